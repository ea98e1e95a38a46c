"""PROBE's checks, read into predicates."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from monitor.net.request import is_token
from monitor.text.jsontext import brief, canonical
from monitor.text.strings import clip, printable

#: Takes secrets out of a text that is to be shown.
Mask = Callable[[str], str]
JsonPath = tuple[str | int, ...]

TYPES = ("array", "boolean", "null", "number", "object", "string")

#: The keys that a check may have, by the one that says what it looks at.
TESTS: dict[str, tuple[str, ...]] = {
    "status": (),
    "header": ("contains", "equals", "present"),
    "json": ("equals", "minLength", "nonEmpty", "present", "type"),
    "body": ("value",),
}
_ARGUMENTS: dict[str, tuple[tuple[type, ...], str]] = {
    "contains": ((str,), "a string"),
    "value": ((str,), "a string"),
    "present": ((bool,), "true or false"),
    "nonEmpty": ((bool,), "true or false"),
    "minLength": ((int, float), "a number"),
}
_STEP = re.compile(r"\.([^.\[\]]+)|\[([0-9]{1,18})\]")
_PATH = re.compile(rf"\$(?:{_STEP.pattern})*")


class MalformedError(ValueError):
    """Part of a manifest cannot be evaluated. The message says which and why."""


@dataclass(frozen=True)
class Predicate:
    """One thing that must be true of a response. A check has one or more."""

    #: `status`, `header`, `json` or `body`; for an extension, also `time`.
    source: str
    #: Within the source: a header's lower-case name, or the steps of a JSON path.
    path: JsonPath
    #: `in` for a status; else PROBE's own key, such as `contains`.
    test: str
    value: Any
    #: The value as it may be shown.
    spelling: str

    @property
    def subject(self) -> str:
        return subject_of(self.source, self.path)

    @property
    def claim(self) -> str:
        """In words: `status 200`, `$.name is of type "string"`."""
        return f"{clip(printable(self.subject), 120)} {self.demand}"

    @property
    def demand(self) -> str:
        """The claim without its subject."""
        value = clip(printable(self.spelling[:200]), 120)
        if self.source == "status":
            return value
        if self.test == "present":
            return "is present" if self.value else "is absent"
        if self.test == "nonEmpty":
            return "is not empty" if self.value else "is empty"
        verbs = {"type": "is of type", "minLength": "has a length of at least"}
        return f"{verbs.get(self.test, self.test)} {value}"


Check = tuple[Predicate, ...]


def subject_of(source: str, path: JsonPath) -> str:
    if source == "json":
        return "$" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return f"header {path[0]}" if path else source


def check_problem(check: object) -> str | None:
    """Why a check is malformed or could never hold, or None if it is sound."""
    try:
        read_check(check)
    except MalformedError as error:
        return str(error)
    assert isinstance(check, dict)
    # These can be evaluated, so in a site's manifest they merely fail.
    statuses = _listed(check.get("status", 200))
    if not (statuses and all(map(is_status, statuses))):
        return "status must be a number such as 200, or a list of them"
    if "type" in check and check["type"] not in TYPES:
        return f"type must be one of {', '.join(TYPES)}"
    if "header" in check and not isinstance(check.get("equals", ""), str):
        return "a header's equals must be a string"
    return None


def read_check(check: object, mask: Mask = str) -> Check:
    """Raises MalformedError."""
    if not isinstance(check, dict):
        raise MalformedError("a check must be an object with one of status, header, json or body")
    source = source_of(check, TESTS)
    if source == "status":
        statuses = sorted({int(each) for each in _listed(check["status"]) if is_status(each)})
        spelling = " or ".join(map(str, statuses)) or spell(check["status"])
        return (Predicate(source, (), "in", frozenset(statuses), spelling),)
    path = path_of(source, check[source])
    predicates = []
    for key in TESTS[source]:
        if key in check:
            value = check[key]
            if key in _ARGUMENTS and type(value) not in _ARGUMENTS[key][0]:
                raise MalformedError(f"{key} must be {_ARGUMENTS[key][1]}")
            test = "contains" if key == "value" else key
            predicates.append(Predicate(source, path, test, value, mask(spell(value))))
    if not predicates:
        raise MalformedError(f"a {source} check needs {either(TESTS[source])}")
    return tuple(predicates)


def source_of(check: dict[Any, Any], keys: Mapping[str, tuple[str, ...]]) -> str:
    """What a check looks at, given the `keys` that each source takes. Raises MalformedError."""
    sources = [key for key in keys if key in check]
    if len(sources) > 1:
        raise MalformedError(f"{' and '.join(sources)} must each have a check of their own")
    if not sources:
        found = f"unknown check {brief(next(iter(check)))}" if check else "empty check"
        raise MalformedError(f"{found}; use {either(tuple(keys))}")
    (source,) = sources
    for key in check:
        if key != source and key not in keys[source]:
            takes = either(keys[source]) or "no other key"
            raise MalformedError(f"unknown key {brief(key)}; a {source} check takes {takes}")
    return source


def path_of(source: str, text: object) -> JsonPath:
    if source == "body":
        if text != "contains":
            raise MalformedError('body must be "contains", with the text in value')
        return ()
    if source == "header":
        if not isinstance(text, str) or not is_token(text):
            raise MalformedError("header must be a header's name, such as content-type")
        return (text.lower(),)
    steps = steps_of(text) if isinstance(text, str) else None
    if steps is None:
        raise MalformedError(
            "json must be a path of $, .key and [n] only, such as $.items[0].name"
            + (f", not {brief(text)}" if isinstance(text, str) else "")
        )
    return steps


def steps_of(path: str) -> JsonPath | None:
    """None for a path that is not in PROBE's grammar."""
    if not _PATH.fullmatch(path):
        return None
    return tuple(key or int(index) for key, index in _STEP.findall(path))


def spell(value: Any) -> str:
    try:
        return json.dumps(json.loads(canonical(value)), ensure_ascii=False)
    except TypeError:  # TOML has dates.
        raise MalformedError("a date or time must be quoted, since JSON has none") from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_status(value: Any) -> bool:
    return type(value) in (int, float) and 100 <= value <= 999 and value == int(value)


def either(words: tuple[str, ...]) -> str:
    return " or ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
