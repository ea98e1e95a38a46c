"""`[site.ax]`: the flags of `xray`, as keys."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader
from monitor.config.origin import parse_origin
from monitor.errors import OperatorError
from monitor.model.site import Target
from monitor.profiles.ax.target import (
    AxTarget,
    has_open_quote,
    is_credential_name,
    is_url,
    volatile_keys,
)
from monitor.secrets.secret import Secret


def ax_readers(folder: Path) -> dict[str, Reader]:
    path = partial(values.path, folder)
    return {
        "cli": _command,
        "http": _url,
        "routes": path,
        "mcp": _mcp,
        "headers": partial(values.headers, folder),
        "call_tools": values.boolean,
        "inventory": path,
        "conformance": values.boolean,
        "mock": values.text,
        "guard": _command,
        "home": path,
        "env": partial(_env, folder),
        "state": values.several(_command),
        "volatile": lambda value: volatile_keys(values.several(values.string)(value)),
        "events": _command,
        "sample": lambda value: tuple((key, values.scalar(v)) for key, v in _pairs(value).items()),
        "name": values.name,
        "failure_copy_allow": path,
        "failure-copy-allow": path,
        "width": values.whole_number(1, 10_000),
        "timeout": _timeout,
        "commit": values.text,
    }


def read(entry: Entry, origin: str | None, inherited: Target | None) -> AxTarget | None:
    table = entry.read({"ax": values.table}).get("ax")
    return None if table is None else _target(entry.inner("ax", table))


def keys() -> dict[str, Iterable[str]]:
    return {"[site.ax]": ax_readers(Path())}


def _target(entry: Entry) -> AxTarget:
    folder = entry.place.document.folder
    found = entry.read(ax_readers(folder))
    fields = {key.replace("-", "_"): value for key, value in found.items()}
    target = AxTarget(**fields, directory=str(folder), config=str(entry.place.document.root))
    if len(found) == len(entry.data):  # a key that failed would look missing
        _check_together(entry, target)
    return target


def _check_together(entry: Entry, target: AxTarget) -> None:
    if not (target.cli or target.http or target.mcp):
        entry.report("", "there is nothing to check; add cli, http or mcp")
    if target.http:
        entry.require("routes", '"routes.json"')
    if target.conformance:
        entry.require("inventory", '"inventory.json"')
    if target.headers and not target.mcp_url:
        entry.report("headers", "are sent to an mcp URL only; remove them, or use env")
    if (secrets := target.secret_names) and not target.lists_only:
        entry.report(
            "env",
            f"secrets ({', '.join(secrets)}) go only to a watch that just lists an MCP server's "
            "tools; remove them, or remove cli, http, guard and call_tools",
        )


def _command(value: object) -> str:
    if isinstance(value, list):
        raise values.wrong_type(value, "the command line as one string")
    line = values.text(value)
    if has_open_quote(line):
        raise OperatorError("has a quote that is never closed; close it")
    return line


def _url(value: object) -> str:
    url = values.text(value)
    if not is_url(url):
        raise OperatorError('is not an http(s) URL; write it like "http://127.0.0.1:8080"')
    parse_origin(url)
    return url.rstrip("/")


def _mcp(value: object) -> str:
    if isinstance(value, str) and is_url(value):
        _url(value)
        return value.strip()
    return _command(value)


def _pairs(value: object) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    pairs = [item.partition("=") for item in values.several(values.string)(value)]
    if not all(key and equals for key, equals, _ in pairs):
        raise OperatorError('an item is not KEY=VALUE; write ["KEY=value"] or { KEY = "value" }')
    return {key: given for key, _, given in pairs}


def _env(folder: Path, value: object) -> tuple[tuple[str, str | Secret], ...]:
    variables: dict[str, str | Secret] = {}
    for name, given in _pairs(value).items():
        if not values.VARIABLE.fullmatch(name):
            raise OperatorError("a name is not a variable's; use letters, digits and _")
        plain = given if isinstance(given, dict) else values.scalar(given)
        if "\x00" in plain:
            raise OperatorError(f"{name} holds a NUL character; remove it")
        is_secret = isinstance(plain, dict) or is_credential_name(name)
        variables[name] = values.secret(folder, plain) if is_secret else str(plain)
    return tuple(variables.items())


def _timeout(value: object) -> float:
    """A bare number is milliseconds, as the flag has it."""
    is_bare = re.fullmatch(r"[0-9.]+", str(value).strip())
    return parse_duration(f"{value}ms" if is_bare else value)
