"""Reading an OpenAPI document into its operations."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from monitor.profiles.openapi import media, swagger
from monitor.profiles.openapi.operation import Body, Content, Operation, Parameter, Response
from monitor.profiles.openapi.security import requirements
from monitor.schemas.load.graph import Graph
from monitor.schemas.load.reading import UnreadableError
from monitor.text.jsonvalues import Raw, mapping, sequence, text
from monitor.text.strings import clip, excerpt, printable

MAX_OPERATIONS = 20_000
#: Parameters, responses, headers and media types, counted at each use.
MAX_PARTS = 1_000_000

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_LOCATIONS = ("path", "query", "header", "cookie")
#: OpenAPI says to ignore these as parameters: media types and security describe them.
_IGNORED_HEADERS = ("accept", "content-type", "authorization")
_TEMPLATE = re.compile(r"\{([^{}]*)\}")
_MAX_HOPS = 32
_ANY_STRING = {"type": "string"}


@dataclass(frozen=True)
class Document:
    title: str
    #: Of the API, as its `info` gives it.
    version: str
    #: By identity.
    operations: Mapping[str, Operation]
    #: Every reference of an operation that leads nowhere, or to another document.
    unresolved: tuple[str, ...]


def is_openapi(value: Any) -> bool:
    """Whether it says that it is, in any version."""
    return isinstance(value, dict) and any(
        isinstance(value.get(key), str | int | float) for key in ("openapi", "swagger")
    )


def read_document(value: Any) -> Document:
    """`value` comes from `schemas.reading.read`, and is not kept. Raises UnreadableError."""
    if not is_openapi(value):
        raise UnreadableError("it is not an OpenAPI document: it has no `openapi` or `swagger` key")
    version = str(value.get("openapi", value.get("swagger")))
    if version.partition(".")[0] not in ("2", "3"):
        raise UnreadableError(f"it is OpenAPI {_shown(version)}; only 2.0, 3.0 and 3.1 can be read")
    is_swagger = version.startswith("2")
    # From 3.1 on, a document may hold only components or webhooks.
    needs_paths = is_swagger or version.split(".")[1:2] in ([], ["0"])
    if "paths" not in value and (
        needs_paths or value.keys().isdisjoint(("components", "webhooks"))
    ):
        raise UnreadableError("it has no `paths`, so it may be cut short")
    if not isinstance(value.get("paths", {}), dict):
        raise UnreadableError("its `paths` is not an object")
    reader = _Reader(value, is_swagger)
    operations = {each.identity: each for each in reader.operations()}
    info = mapping(value.get("info"))
    unresolved = reader.graph.unresolved.union(*(each.unresolved for each in operations.values()))
    # One $ref that leads nowhere is common. But YAML that is cut short is still YAML.
    section = "definitions" if is_swagger else "components"
    if not value.get(section) and any(each.startswith(f"#/{section}/") for each in unresolved):
        raise UnreadableError(f"its $refs lead to `{section}`, which it lacks: it may be cut short")
    return Document(
        text(info.get("title")), str(info.get("version", "")), operations, tuple(sorted(unresolved))
    )


def _is_object_or_null(value: Any) -> bool:
    """Some generators write null for each method that a path lacks, or for an empty path."""
    return isinstance(value, dict | None)


def _shown(site_text: str) -> str:
    return clip(printable(site_text), 80)


class _Reader:
    def __init__(self, root: Raw, is_swagger: bool) -> None:
        self.graph = Graph(root)
        self._root = root
        self._is_swagger = is_swagger
        self._parts = 0
        #: Of the operation that is being read.
        self._unresolved: set[str] = set()
        schemes = root.get("securityDefinitions") or mapping(root.get("components")).get(
            "securitySchemes"
        )
        self._schemes = {name: self._resolve(each) for name, each in mapping(schemes).items()}

    def operations(self) -> Iterator[Operation]:
        identities: set[str] = set()
        for path, given in sorted(mapping(self._root.get("paths")).items()):
            item = {} if path.startswith("x-") else self._path_item(path, given)
            for method in (each for each in _METHODS if isinstance(item.get(each), dict)):
                name = f"{method.upper()} {path}"
                # OpenAPI forbids paths that differ only in their parameters' names, but some do.
                identity = _TEMPLATE.sub("{}", name)
                identity = name if identity in identities else identity
                identities.add(identity)
                if len(identities) > MAX_OPERATIONS:
                    raise UnreadableError(f"it has more than {MAX_OPERATIONS:,} operations")
                yield self._operation(name, identity, item, item[method])

    def _path_item(self, path: str, given: Any) -> Raw:
        item = self._resolve(given)
        if item is None:
            # To go on would report the path's operations as withdrawn.
            raise UnreadableError(
                f"the path {_shown(path)} has a $ref that cannot be followed "
                f"({_shown(given['$ref'])}); bundle the document into one file"
            )
        item = item | mapping(given)
        if not all(map(_is_object_or_null, (given, *map(item.get, _METHODS)))):
            raise UnreadableError(f"the path {_shown(path)}, or a method of it, is not an object")
        return item

    def _operation(self, name: str, identity: str, item: Raw, given: Raw) -> Operation:
        self._unresolved = set()
        listed = [*sequence(item.get("parameters")), *sequence(given.get("parameters"))]
        parameters = [each for each in map(self._resolve, listed) if each]
        body = given.get("requestBody")
        if self._is_swagger:
            # The operation's own parameters come first, since they override those of its path.
            body = swagger.request_body(parameters[::-1], self._inherited(given, "consumes"))
        return Operation(
            id=name,
            identity=identity,
            deprecated=given.get("deprecated") is True,
            parameters=self._parameters(_TEMPLATE.findall(name), parameters),
            body=self._body(body),
            responses=self._responses(given),
            security=requirements(self._inherited(given, "security"), self._schemes),
            unresolved=frozenset(self._unresolved),
            summary=excerpt(text(given.get("summary")) or text(given.get("description"))),
        )

    def _inherited(self, operation: Raw, key: str) -> Any:
        return self._root.get(key) if operation.get(key) is None else operation[key]

    def _parameters(self, in_path: list[str], listed: list[Raw]) -> dict[str, Parameter]:
        found = {}
        implied = [{"in": "path", "name": name, "schema": _ANY_STRING} for name in in_path]
        for given in implied + listed:
            location, name = text(given.get("in")), str(given.get("name", ""))
            key = name.lower() if location == "header" else name
            if location == "path" and name in in_path:
                key = f"#{in_path.index(name)}"
            if location in _LOCATIONS and not (location == "header" and key in _IGNORED_HEADERS):
                written = swagger.parameter(given) if self._is_swagger else given
                found[f"{location} {key}"] = self._parameter(location, name, written)
        return found

    def _parameter(self, location: str, name: str, given: Raw) -> Parameter:
        required = location == "path" or given.get("required") is True
        if content := self._content(given):
            return Parameter(location, name, required, content[min(content)], min(content))
        style = text(given.get("style")) or (
            "form" if location in ("query", "cookie") else "simple"
        )
        if given.get("explode", style == "form") is True and style != "deepObject":
            style += ", exploded"
        return Parameter(location, name, required, self.graph.node(given.get("schema")), style)

    def _body(self, given: Any) -> Body | None:
        body = self._resolve(given)
        return Body(body.get("required") is True, self._content(body)) if body else None

    def _responses(self, operation: Raw) -> dict[str, Response]:
        found = {}
        for status, given in mapping(operation.get("responses")).items():
            if status.startswith("x-"):
                continue
            response = self._resolve(given) or {}
            if self._is_swagger:
                response = swagger.response(response, self._inherited(operation, "produces"))
            headers = {
                name.lower(): self._parameter("header", name, self._resolve(header) or {})
                for name, header in mapping(response.get("headers")).items()
                if name.lower() != "content-type"
            }
            key = status if status == "default" else status.upper()
            found[key] = Response(self._content(response), headers)
        return found

    def _content(self, parent: Raw) -> Content:
        return {
            media.normal(media_type): self.graph.node((self._resolve(given) or {}).get("schema"))
            for media_type, given in mapping(parent.get("content")).items()
        }

    def _resolve(self, given: Any) -> Raw | None:
        """An object, or what its `$ref` points to. None if that cannot be followed."""
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise UnreadableError(f"it has more than {MAX_PARTS:,} parameters and responses")
        found = mapping(given)
        for _ in range(_MAX_HOPS):
            if not isinstance(reference := found.get("$ref"), str):
                return found
            target = self.graph.references.target(reference)
            if not isinstance(target, dict):
                break
            found = target
        self._unresolved.add(found.get("$ref", given["$ref"]))
        return None
