"""Building the requests that `call` names, from a document's examples and servers."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

from monitor.net.exchange import FetchError
from monitor.net.request import TRANSPORT_HEADERS, is_token
from monitor.net.urls import join_url, parse_url
from monitor.profiles.openapi import swagger
from monitor.profiles.openapi.call import Call, is_named, no_example
from monitor.profiles.openapi.description import id_of
from monitor.profiles.openapi.document import Document
from monitor.profiles.openapi.operation import Operation, Parameter
from monitor.profiles.openapi.servers import TEMPLATE, filled
from monitor.schemas.load.references import References
from monitor.text.jsonvalues import Raw, mapping, sequence, text
from monitor.text.strings import clip, printable

MAX_CALLS = 200
_MAX_REQUEST_CHARACTERS = 8_000
_MAX_SERVERS = 20
_MAX_HOPS = 32
_LOCATIONS = ("path", "query", "querystring", "header", "cookie")

#: With these, a server would take a GET for another method, or for another path.
_OVERRIDE = re.compile(
    r"_method|x-(?:http-)?method(?:-override)?|x-(?:original|rewrite)-ur[il]", re.IGNORECASE
)
_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}


class _SkipError(Exception):
    """The message says why an operation is not called."""


def plan(root: Raw, url: str, document: Document, patterns: tuple[str, ...]) -> tuple[Call, ...]:
    """One for each GET or HEAD operation that a pattern names. `url` is the document's."""
    planner, calls, sendable = _Planner(root, url), [], 0
    for operation in document.operations.values():
        if not is_named(operation.id, patterns):
            continue
        try:
            if sendable == MAX_CALLS:
                raise _SkipError(f"only {MAX_CALLS} operations of a document are called")
            calls.append(planner.call(operation))
            sendable += 1
        except _SkipError as skip:
            calls.append(Call(id_of(operation), skipped=str(skip)))
    return tuple(calls)


def servers_of(root: Raw, url: str, *overrides: Raw) -> tuple[str, ...]:
    """The usable ones. `overrides` are an operation and its path, which may have their own."""
    base, found = parse_url(url), []
    if "swagger" in root:
        given = swagger.servers(root, root.get("schemes"))
    else:
        given = next(filter(None, (sequence(e.get("servers")) for e in (*overrides, root))), [])
    written = [filled(mapping(each)) for each in given[:_MAX_SERVERS]] or ["/"]
    for address in written:
        try:
            server = join_url(base, address or "/")
        except FetchError:
            continue
        if not (server.credentials or re.search(r"[?#{]", address) or _climbs(server.target)):
            found.append(str(server).rstrip("/"))
    return tuple(found)


def _climbs(path: str) -> bool:
    """Whether a server could read it as leading out of the path that it seems to be under."""
    segments = re.split(r"[/\\]", unquote(unquote(path)))
    return any(segment.partition(";")[0] in (".", "..") for segment in segments)


class _Planner:
    def __init__(self, root: Raw, url: str) -> None:
        self._root, self._url = root, url
        self._references = References(root)

    def call(self, operation: Operation) -> Call:
        method, _, path = operation.id.partition(" ")
        given = mapping(self._root["paths"][path])
        item = self._resolve(given) | given
        own = item[method.lower()]
        if operation.unresolved:
            raise _SkipError("it has a $ref that cannot be followed")
        if operation.body and operation.body.required:
            raise _SkipError("it requires a request body")
        servers = servers_of(self._root, self._url, own, item)
        if not servers:
            raise _SkipError("none of its servers has a usable URL")
        listed = map(
            self._resolve, [*sequence(item.get("parameters")), *sequence(own.get("parameters"))]
        )
        written = {(text(each.get("in")), str(each.get("name"))): each for each in listed}
        values = [
            (each, self._example(written.get((each.location, each.name), {})))
            for each in operation.parameters.values()
            if each.required and each.location in _LOCATIONS
        ]
        lacking = [each for each, value in values if value is None]
        if wanted := [each for each in lacking if each.location != "header"]:
            raise _SkipError(no_example(wanted[0].location, wanted[0].name))
        target, headers = _request(path, [pair for pair in values if pair[1] is not None])
        return Call(
            id_of(operation),
            method=method,
            servers=servers,
            target=target,
            headers=headers,
            lacks=tuple(each.name for each in lacking),
            responses={status: tuple(each.content) for status, each in operation.responses.items()},
        )

    def _example(self, parameter: Raw) -> Any:
        """What the document gives as an example, or else as a value that is certainly allowed."""
        holders = [parameter, *map(mapping, mapping(parameter.get("content")).values())]
        holders += [part for each in holders for part in self._parts(each.get("schema"))]
        if (value := self._value_in(holders)) is not None:
            return value
        item = self._value_in([part for each in holders for part in self._parts(each.get("items"))])
        return None if item is None else [item]

    def _value_in(self, holders: list[Raw]) -> Any:
        examples = (value for each in holders for value in self._examples(each))
        allowed = (
            value
            for each in holders
            for value in (each.get("const"), each.get("default"), *sequence(each.get("enum"))[:1])
        )
        return next((value for value in (*examples, *allowed) if value is not None), None)

    def _examples(self, holder: Raw) -> Iterator[Any]:
        yield from (holder.get("example"), holder.get("x-example"))
        yield from sequence(holder.get("examples"))
        for each in mapping(holder.get("examples")).values():
            yield self._resolve(each).get("value")

    def _parts(self, schema: Any) -> list[Raw]:
        """A schema, and those that it wraps."""
        parts = [mapping(schema)]
        for part in parts:
            wrapped = [m for key in ("allOf", "anyOf", "oneOf") for m in sequence(part.get(key))]
            if reference := text(part.get("$ref")):
                wrapped.append(self._references.target(reference))
            parts += map(mapping, wrapped[: _MAX_HOPS - len(parts)])
        return parts

    def _resolve(self, given: Any) -> Raw:
        found = mapping(given)
        for _ in range(_MAX_HOPS):
            if reference := text(found.get("$ref")):
                found = mapping(self._references.target(reference))
        return found


def _request(
    path: str, values: list[tuple[Parameter, Any]]
) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The path with its query, and the headers."""
    in_path, headers = {}, []
    query: list[str] = []
    cookies: list[str] = []
    for parameter, value in values:
        name = parameter.name
        if _OVERRIDE.fullmatch(name):
            raise _SkipError(f"its parameter {name} could turn it into another request")
        if not parameter.is_text:
            value = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        if parameter.location == "path":
            in_path[name] = _in_path(parameter, value)
        elif parameter.location == "header":
            headers.append(_header(name, unquote(_joined(parameter, value))))
        elif parameter.location == "querystring" and not isinstance(value, dict):
            raise _SkipError("its query string is not a form")
        else:
            (cookies if parameter.location == "cookie" else query).extend(_pairs(parameter, value))
    if cookies:
        headers.append(("Cookie", "; ".join(cookies)))
    if re.search(r"[?#\\\s]", path) or not path.isprintable():
        raise _SkipError("its path holds a character that no path may hold")
    target = TEMPLATE.sub(lambda name: in_path.get(name[1], ""), path)
    if _climbs(target) or "" in in_path.values():
        raise _SkipError("its path or example would lead to another path")
    target += f"?{'&'.join(query)}" if query else ""
    if len(target) + len(str(headers)) > _MAX_REQUEST_CHARACTERS:
        raise _SkipError("its examples are too long to send")
    return target, tuple(headers)


def _header(name: str, value: str) -> tuple[str, str]:
    if not is_token(name) or name.lower() in TRANSPORT_HEADERS or not value.isprintable():
        raise _SkipError(f"its header {clip(printable(name), 60)} cannot be sent")
    return name, value


def _in_path(parameter: Parameter, value: Any) -> str:
    if parameter.style.startswith("matrix"):
        return "".join(f";{pair}" for pair in _pairs(parameter, value))
    if parameter.style.startswith("label"):
        return "." + _joined(parameter, value, "." if _is_exploded(parameter) else ",")
    return _joined(parameter, value)


def _pairs(parameter: Parameter, value: Any) -> list[str]:
    """As `name=value`, in the parameter's style."""
    name = _encoded(parameter.name)
    if isinstance(value, dict) and parameter.style == "deepObject":
        return [f"{name}%5B{_encoded(key)}%5D={_encoded(each)}" for key, each in value.items()]
    if isinstance(value, dict) and _is_exploded(parameter):
        if any(map(_OVERRIDE.fullmatch, value)):
            raise _SkipError("its example could turn it into another request")
        return [f"{_encoded(key)}={_encoded(each)}" for key, each in value.items()]
    if isinstance(value, list) and _is_exploded(parameter):
        return [f"{name}={_encoded(each)}" for each in value]
    return [f"{name}={_joined(parameter, value, _DELIMITERS.get(parameter.style, ','))}"]


def _joined(parameter: Parameter, value: Any, delimiter: str = ",") -> str:
    if isinstance(value, dict):
        between = "=" if _is_exploded(parameter) else delimiter
        return delimiter.join(_encoded(k) + between + _encoded(v) for k, v in value.items())
    return delimiter.join(map(_encoded, value if isinstance(value, list) else [value]))


def _is_exploded(parameter: Parameter) -> bool:
    return parameter.style.endswith("exploded")


def _encoded(value: Any) -> str:
    written = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return quote(written, safe="", errors="replace")
