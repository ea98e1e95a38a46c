"""Reading an OpenAPI document into its operations and webhooks."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from monitor.profiles.openapi import identity, swagger
from monitor.profiles.openapi.fields import Fields, other_fields
from monitor.profiles.openapi.operation import Callback, Operation, Scheme
from monitor.profiles.openapi.parts import PartReader, deprecation
from monitor.profiles.openapi.security import requirements, scheme_fields, way_in
from monitor.profiles.openapi.servers import TEMPLATE, Endpoint, Server, read_servers
from monitor.schemas.load.annotations import sunset
from monitor.schemas.load.reading import UnreadableError
from monitor.text.jsonvalues import Raw, mapping, text
from monitor.text.strings import clip, excerpt, printable

MAX_OPERATIONS = 20_000
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")

_KNOWN_VERSION = re.compile(r"2(\.0(\.\d+)?)?|3(\.[012](\.[\w.-]+)?)?")
#: Callbacks within callbacks.
_MAX_CALLBACK_DEPTH = 3
_USUAL_DIALECTS = ("https://spec.openapis.org/oas/3.", "https://json-schema.org/draft/2020-12/")

# The fields of each object that have rules of their own, or count only where they are used.
_SERVER = frozenset({"url", "variables", "name"})
_PATH_ITEM = frozenset({*METHODS, "additionalOperations", "parameters", "servers", "$ref"})
_OPERATION = frozenset(
    {"parameters", "requestBody", "responses", "callbacks", "deprecated", "security", "servers"}
    | {"consumes", "produces", "schemes"}
)
_ROOT = frozenset(
    {"openapi", "swagger", "$self", "$schema", "paths", "webhooks", "components", "security"}
    | {"servers", "host", "basePath", "schemes", "consumes", "produces"}
    | {"definitions", "parameters", "responses", "securityDefinitions"}
)


@dataclass(frozen=True)
class Document:
    title: str
    #: Of the API, as its `info` gives it.
    version: str
    #: By identity.
    operations: Mapping[str, Operation]
    #: By name.
    webhooks: Mapping[str, Operation]
    #: Every reference of an operation that leads nowhere, or to another document.
    unresolved: tuple[str, ...]
    #: The other parts that could not be read, each with the reason.
    unread: Mapping[str, str]


def is_openapi(value: Any) -> bool:
    """Whether it says that it is, in any version."""
    return isinstance(value, dict) and any(
        isinstance(value.get(key), str | int | float) for key in ("openapi", "swagger")
    )


def read_document(value: Any, is_wanted: Callable[[str], bool] = lambda _: True) -> Document:
    """`value` comes from `schemas.reading.read`, and is not kept. Raises UnreadableError.

    Operations whose id is not wanted are left out.
    """
    if not is_openapi(value):
        raise UnreadableError("it is not an OpenAPI document: it has no `openapi` or `swagger` key")
    version = str(value.get("openapi", value.get("swagger")))
    if version.partition(".")[0] not in ("2", "3"):
        raise UnreadableError(f"it is OpenAPI {_shown(version)}; only 2.0 to 3.2 can be read")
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
    if not _KNOWN_VERSION.fullmatch(version):
        why = "only versions 2.0 to 3.2 are known, so what this one adds may be missed"
        reader.unread[f"OpenAPI {_shown(version)}"] = why
    operations, webhooks = reader.operations(is_wanted), reader.webhooks()
    info = mapping(value.get("info"))
    unresolved = reader.parts.graph.unresolved.union(
        *(each.unresolved for each in (*operations.values(), *webhooks.values()))
    )
    # One $ref that leads nowhere is common. But YAML that is cut short is still YAML.
    section = "definitions" if is_swagger else "components"
    if not value.get(section) and any(each.startswith(f"#/{section}/") for each in unresolved):
        raise UnreadableError(f"its $refs lead to `{section}`, which it lacks: it may be cut short")
    title, release = text(info.get("title")), str(info.get("version", ""))
    return Document(title, release, operations, webhooks, tuple(sorted(unresolved)), reader.unread)


def _is_object_or_null(value: Any) -> bool:
    """Some generators write null for each method that a path lacks, or for an empty path."""
    return isinstance(value, dict | None)


def _shown(site_text: str) -> str:
    return clip(printable(site_text), 80)


class _Reader:
    def __init__(self, root: Raw, is_swagger: bool) -> None:
        self.parts = PartReader(root, is_swagger)
        self.unread: dict[str, str] = {}
        self._root = root
        self._is_swagger = is_swagger
        self._schemes = mapping(
            root.get("securityDefinitions")
            or mapping(root.get("components")).get("securitySchemes")
        )
        self._servers = self._own_servers(root) or ((Server("", "", ""),), {})
        self._security = self.parts.list_at(root, "security")
        self._webhooks = self.parts.object_at(root, "webhooks")
        self._other = other_fields(root, _ROOT)
        if text(root.get("jsonSchemaDialect")).startswith(_USUAL_DIALECTS):
            del self._other["jsonSchemaDialect"]
        self._note_malformed("the document")

    def operations(self, is_wanted: Callable[[str], bool]) -> dict[str, Operation]:
        found: dict[str, Operation] = {}
        for path, given in sorted(mapping(self._root.get("paths")).items()):
            item = {} if path.startswith("x-") else self._path_item(path, given)
            methods = dict(self._methods(item))
            self._note_malformed(path)
            for method, operation in methods.items():
                if not is_wanted(name := f"{method} {path}"):
                    continue
                # OpenAPI forbids paths that differ only in their parameters' names, but some do.
                key = name if identity(name) in found else identity(name)
                self.parts.unresolved.clear()
                found[key] = self._operation(name, item, operation, path)
                self._note_malformed(name)
                if len(found) > MAX_OPERATIONS:
                    raise UnreadableError(f"it has more than {MAX_OPERATIONS:,} operations")
        return found

    def webhooks(self) -> dict[str, Operation]:
        if len(self._webhooks) > MAX_OPERATIONS:
            raise UnreadableError(f"it has more than {MAX_OPERATIONS:,} webhooks")
        found = {}
        for name, given in sorted(self._webhooks.items()):
            self.parts.unresolved.clear()
            sent = self._sent("", "", given, depth=1)
            first = next(iter(sent.values()), Operation(name))
            is_deprecated = all(each.deprecation for each in sent.values())
            found[name] = Operation(
                name,
                first.deprecation if is_deprecated else "",
                first.sunset,
                callbacks=sent,
                unresolved=frozenset(self.parts.unresolved),
                summary=first.summary,
            )
            self._note_malformed(f"webhook {name}")
        return found

    def _note_malformed(self, owner: str) -> None:
        for field, wanted in sorted(self.parts.malformed.items()):
            self.unread[f"`{field}` of {_shown(owner)}"] = f"it should hold {wanted}"
        self.parts.malformed.clear()

    def _path_item(self, path: str, given: Any) -> Raw:
        item = self.parts.resolve(given, "paths")
        if item is None:
            # To go on would report the path's operations as withdrawn.
            raise UnreadableError(
                f"the path {_shown(path)} has a $ref that cannot be followed "
                f"({_shown(given['$ref'])}); bundle the document into one file"
            )
        item = item | mapping(given)
        if not all(map(_is_object_or_null, (given, *map(item.get, METHODS)))):
            raise UnreadableError(f"the path {_shown(path)}, or a method of it, is not an object")
        return item

    def _methods(self, item: Raw) -> Iterator[tuple[str, Raw]]:
        listed = [(each.upper(), each, item.get(each)) for each in METHODS]
        for method, given in self.parts.object_at(item, "additionalOperations").items():
            if method.lower() in METHODS:
                self.parts.malformed["additionalOperations"] = (
                    "only methods with no field of their own"
                )
            else:
                listed.append((method, "additionalOperations", given))
        for method, field, given in listed:
            if isinstance(given, dict):
                yield method, given
            elif given is not None:
                self.parts.malformed[field] = "an operation"

    def _operation(
        self, name: str, item: Raw, given: Raw, path: str | None, depth: int = 0
    ) -> Operation:
        """`path` is None for a request that the API sends, whose URL is the caller's."""
        parts = self.parts
        listed = [*parts.list_at(item, "parameters"), *parts.list_at(given, "parameters")]
        parameters = [found for each in listed if (found := parts.resolve(each, "parameters"))]
        body = given.get("requestBody")
        if self._is_swagger and not body:
            # The operation's own parameters come first, since they override those of its path.
            body = swagger.request_body(parameters[::-1], self._inherited(given, "consumes"))
        other = other_fields(item, _PATH_ITEM) | other_fields(given, _OPERATION)
        security = parts.list_at(given, "security")
        endpoint = Endpoint((), "")
        if path is not None:
            servers, more = self._own_servers(given) or self._own_servers(item) or self._servers
            parts.count(len(servers))
            endpoint, other = Endpoint(servers, path), {**self._other, **more, **other}
            security = self._security if given.get("security") is None else security
        schemes = self._used_schemes(security)
        return Operation(
            id=name,
            deprecation=deprecation(given),
            sunset=sunset(given),
            endpoint=endpoint,
            parameters=parts.parameters(TEMPLATE.findall(path or ""), parameters),
            body=parts.body(body),
            responses=parts.responses(given, self._inherited(given, "produces")),
            security=requirements(security, schemes),
            schemes={
                way_in(key, schemes): Scheme(deprecation(each), scheme_fields(each))
                for key, each in schemes.items()
            },
            callbacks=self._callbacks(given, depth + 1),
            other=other,
            unresolved=frozenset(parts.unresolved),
            summary=excerpt(text(given.get("summary")) or text(given.get("description"))),
        )

    def _inherited(self, operation: Raw, key: str) -> Any:
        return self._root.get(key) if operation.get(key) is None else operation[key]

    def _own_servers(self, holder: Raw) -> tuple[tuple[Server, ...], Fields] | None:
        listed = self.parts.list_at(holder, "servers")
        if self._is_swagger and (holder is self._root or holder.get("schemes")):
            listed = swagger.servers(self._root, self._inherited(holder, "schemes"))
        servers: set[Server] = set()
        other: dict[str, str] = {}
        for given in filter(None, (self.parts.resolve(each, "servers") for each in listed)):
            if not isinstance(given.get("url"), str):
                self.parts.malformed["servers"] = "a `url` for each server"
            for server in read_servers(given):
                self.parts.count(1 + len(text(given.get("url"))) // 100)
                servers.add(server)
            other |= {f"server {k}": value for k, value in other_fields(given, _SERVER).items()}
        return (tuple(sorted(servers)), other) if servers else None

    def _used_schemes(self, security: list[Any]) -> dict[str, Raw]:
        """From 3.2 on, a requirement may name a scheme by a reference."""
        found = {}
        for requirement in security:
            for name in self.parts.resolve(requirement, "security") or {}:
                given = self._schemes.get(name) or ({"$ref": name} if "#" in name else {})
                found[name] = self.parts.resolve(given, "securitySchemes") or {}
        return found

    def _callbacks(self, operation: Raw, depth: int) -> dict[Callback, Operation]:
        found: dict[Callback, Operation] = {}
        listed = self.parts.object_at(operation, "callbacks")
        if listed and depth > _MAX_CALLBACK_DEPTH:
            self.parts.malformed["callbacks"] = f"at most {_MAX_CALLBACK_DEPTH} levels"
            return found
        for name, given in listed.items():
            for url, item in (self.parts.resolve(given, "callbacks") or {}).items():
                if not url.startswith("x-"):
                    found |= self._sent(name, url, item, depth)
        return found

    def _sent(self, name: str, url: str, given: Any, depth: int) -> dict[Callback, Operation]:
        item = (self.parts.resolve(given, "callbacks" if name else "webhooks") or {}) | mapping(
            given
        )
        return {
            Callback(name, url, method): self._operation(method, item, operation, None, depth)
            for method, operation in self._methods(item)
        }
