"""`[[site.mcp.call]]` and `[[mcp_servers.call]]`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from monitor.config import values
from monitor.config.entry import Reader
from monitor.config.keys import unknown_key
from monitor.config.problems import nearest, quoted
from monitor.errors import OperatorError
from monitor.model.config import Listed
from monitor.profiles.custom.config import read_checks, read_json
from monitor.profiles.mcp.target import Call, McpTarget

_MOST_CALLS = 100


def call_readers() -> dict[str, Reader]:
    return {
        "tool": values.text,
        "id": values.name,
        "arguments": lambda value: read_json(values.table(value)),
        "expect": _checks,
        "pin": values.boolean,
    }


def read_calls(value: object, *, of_file: bool = False) -> tuple[Call, ...]:
    """With `of_file`, each names its server."""
    readers = call_readers() | ({"server": values.text} if of_file else {})
    calls: dict[tuple[str, str], Call] = {}
    for number, table in enumerate(values.tables(value), 1):
        try:
            call = _call(table, readers)
        except OperatorError as error:
            raise OperatorError(f"number {number}: {error}") from None
        if calls.setdefault((call.server, call.id), call) is not call:
            raise OperatorError(f'two have the id {quoted(call.id)}; give one its own id = "…"')
    if len(calls) > _MOST_CALLS:
        raise OperatorError(f"there are more than {_MOST_CALLS}; remove some")
    return tuple(calls.values())


def with_own_calls(file: Path, servers: list[Listed], calls: Sequence[Call]) -> list[Listed]:
    """Gives each server of a client's file the calls that name it, and no others."""
    names = [each.name for each in servers]
    if stray := next((call.server for call in calls if call.server not in names), None):
        near = nearest(stray, names)
        fix = f"did you mean {quoted(near)}?" if near else "correct it, or remove the call"
        raise OperatorError(f"{file}: has no server {quoted(stray)}, which a call names; {fix}")
    return [
        each._replace(
            target=replace(each.target, call=tuple(c for c in calls if c.server == each.name))
        )
        if isinstance(each.target, McpTarget)
        else each
        for each in servers
    ]


def _call(table: dict[str, Any], readers: dict[str, Reader]) -> Call:
    fields = {}
    for key, value in table.items():
        if key not in readers:
            raise OperatorError(unknown_key(key, tuple(readers)))
        try:
            fields[key] = readers[key](value)
        except OperatorError as error:
            raise OperatorError(f"{key}: {error}") from None
    for key in ("tool", "server"):
        if key in readers and key not in fields:
            raise OperatorError(f'{key} is missing; add {key} = "NAME"')
    return Call(**{"id": fields["tool"], **fields})


def _checks(value: object) -> tuple[dict[str, Any], ...]:
    from monitor.profiles.custom.expect import check_problem  # slow to import

    checks = () if value == [] else read_checks(value, '[{ json = "$.hits", nonEmpty = true }]')
    for number, check in enumerate(checks, 1):
        if check.keys() & {"status", "header"}:
            raise OperatorError("a tool's answer has no status or header; use json, body or within")
        if problem := check_problem(check):
            raise OperatorError(f"check {number}: {problem}")
    return checks
