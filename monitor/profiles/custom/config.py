"""The operator's own assertions and affordances, written with PROBE's keys."""

import json
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader
from monitor.config.origin import parse_origin
from monitor.config.problems import nearest, quoted
from monitor.errors import OperatorError
from monitor.model.site import Target
from monitor.profiles.custom.target import Affordance, Assertion, CustomTarget

_MOST_ASSERTIONS = 500
_ABSOLUTE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")


def read(entry: Entry, url: str | None, inherited: Target | None) -> CustomTarget | None:
    mistakes = entry.problems.count
    tables = entry.read({"assertion": values.tables, "affordance": values.tables})
    # Inherited affordances are never kept: they rest on the assertions that were inherited.
    assertions = inherited.assertions if isinstance(inherited, CustomTarget) else ()
    if "assertion" in tables:
        assertions = _assertions(entry, tables["assertion"], url)
    # After a mistake, an assertion that is missing here may well be in the file.
    ids = [each.id for each in assertions] if entry.problems.count == mistakes else None
    affordances = _affordances(entry, tables.get("affordance", []), ids)
    return CustomTarget(assertions, affordances) if assertions else None


def keys() -> dict[str, Iterable[str]]:
    return {
        "[[site.assertion]]": assertion_readers(),
        "an assertion's request": request_readers(Path(), None),
        "[[site.affordance]]": affordance_readers(),
    }


def assertion_readers() -> dict[str, Reader]:
    return {
        "id": values.name,
        "describe": values.string,
        "request": partial(values.table, example='{ path = "/health" }'),
        "expect": read_checks,
        "within": parse_duration,
    }


def request_readers(folder: Path, url: str | None) -> dict[str, Reader]:
    return {
        "method": _method,
        "path": partial(_path, url),
        "headers": partial(values.headers, folder, host_ok=True),
        "body": values.string,
        "follow": values.boolean,
    }


def affordance_readers() -> dict[str, Reader]:
    return {
        "id": values.name,
        "describe": values.string,
        "requires": values.several(values.name),
        "via": read_json,
        "returns": read_json,
    }


def _assertions(
    entry: Entry, tables: list[dict[str, Any]], url: str | None
) -> tuple[Assertion, ...]:
    """`url` is None where the assertions serve many sites."""
    if len(tables) > _MOST_ASSERTIONS:
        entry.report("assertion", f"PROBE allows {_MOST_ASSERTIONS} at most; remove some")
    found = (_assertion(inner, url) for inner in _entries(entry, "assertion", tables))
    return tuple(filter(None, found))


def _affordances(
    entry: Entry, tables: list[dict[str, Any]], assertion_ids: list[str] | None
) -> tuple[Affordance, ...]:
    affordances = []
    for inner in _entries(entry, "affordance", tables):
        found = inner.read(affordance_readers())
        inner.require("requires", '["an assertion\'s id"]')
        if found.get("requires") == ():
            inner.report("requires", "is empty, so nothing proves it; name an assertion's id")
        if assertion_ids is not None:
            _check_requires(inner, found.get("requires", ()), assertion_ids)
        found.pop("returns", None)  # for readers only: PROBE neither checks nor reports it
        if "id" in found and "requires" in found:
            affordances.append(Affordance(**found))
    return tuple(affordances)


def _check_requires(entry: Entry, requires: tuple[str, ...], ids: list[str]) -> None:
    for missing in (wanted for wanted in requires if wanted not in ids):
        near = nearest(missing, ids)
        fix = f"did you mean {quoted(near)}?" if near else "add it, or remove the id"
        problem = f"requires {quoted(missing)}, which is no assertion's id; {fix}"
        entry.report("requires", problem, name_key=False)


def _entries(entry: Entry, kind: str, tables: list[dict[str, Any]]) -> list[Entry]:
    entries, seen = [], set()
    for number, table in enumerate(tables, 1):
        given = table.get("id")
        title = quoted(given) if isinstance(given, str) else number
        inner = entry.inner(f"{kind} {title}", table)
        inner.require("id", '"a-stable-name"')
        if isinstance(given, str):
            if given.strip() in seen:
                inner.report("id", f"is used by an earlier {kind} too; rename one")
            seen.add(given.strip())
        entries.append(inner)
    return entries


def _assertion(entry: Entry, url: str | None) -> Assertion | None:
    found = entry.read(assertion_readers())
    entry.require("request", '{ path = "/health" }')
    entry.require("expect", "[{ status = 200 }]")
    for number, check in enumerate(found.get("expect", ()), 1):
        if problem := _check_problem(check):
            entry.inner(f"expect: check {number}", check).report("", problem)
    if "within" in found:
        found["expect"] = (*found.get("expect", ()), {"within": found.pop("within")})
    if "request" in found:
        request = entry.inner("request", found.pop("request"))
        found |= request.read(request_readers(entry.place.document.folder, url))
        request.require("path", '"/health"')
    return Assertion(**found) if found.keys() >= {"id", "path", "expect"} else None


def _check_problem(check: dict[str, Any]) -> str | None:
    from monitor.profiles.custom.expect import check_problem  # slow to import

    return check_problem(check)


def read_checks(value: object, example: str = "[{ status = 200 }]") -> tuple[dict[str, Any], ...]:
    checks = [value] if isinstance(value, dict) else value
    if not (isinstance(checks, list) and checks and all(isinstance(c, dict) for c in checks)):
        raise OperatorError(f"needs a table for each check; write it like {example}")
    return tuple(read_json(checks))


def read_json(value: Any) -> Any:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise OperatorError("JSON has no dates, times, inf or nan; put it in quotes") from None
    return value


def _method(value: object) -> str:
    method = values.text(value)
    if not values.HTTP_TOKEN.fullmatch(method):
        raise OperatorError('is not an HTTP method; write one like "GET"')
    return method.upper()


def _path(url: str | None, value: object) -> str:
    path = values.text(value)
    # URL parsers drop or reread these, so that "/\\host" would leave the origin.
    if "\\" in path or not path.isprintable():
        raise OperatorError("holds a backslash or a control character; percent-encode it")
    if _ABSOLUTE.match(path) and not (
        url and "://" in path and parse_origin(path) == parse_origin(url)
    ):
        raise OperatorError('must stay on the site\'s own origin; write a path like "/health"')
    return path
