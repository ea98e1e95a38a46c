"""Reading the parts of an operation: parameters, bodies and responses."""

from collections.abc import Callable
from typing import Any, TypeVar

from monitor.profiles.openapi import media, swagger
from monitor.profiles.openapi.fields import other_fields
from monitor.profiles.openapi.operation import Body, Content, Encoding, Media, Parameter, Response
from monitor.schemas.load.annotations import sunset
from monitor.schemas.load.graph import Graph
from monitor.schemas.load.reading import UnreadableError
from monitor.schemas.node import Node, as_json
from monitor.text.jsonvalues import Raw, mapping, text

T = TypeVar("T")

#: Parameters, responses, headers, media types and servers, counted at each use.
MAX_PARTS = 1_000_000

#: OpenAPI says to ignore these as parameters: media types and security describe them.
_IGNORED_HEADERS = ("accept", "content-type", "authorization")
_MAX_HOPS = 32
_ANY_STRING = {"type": "string"}

# The fields of each object that have rules of their own.
_STYLE = frozenset({"style", "explode", "allowReserved"})
_PARAMETER = _STYLE | {"in", "name", "required", "deprecated", "schema", "content"}
_PARAMETER |= {"nullable"}  # NestJS wrote it here. A parameter is text, so it says nothing.
_ENCODING = _STYLE | {"contentType", "headers"}
_MEDIA = frozenset({"schema", "itemSchema", "encoding"})
_BODY = frozenset({"required", "content"})
_RESPONSE = frozenset({"content", "headers", "links"})


def deprecation(given: Raw) -> str:
    if given.get("deprecated") is not True:
        return ""
    return f"deprecated, with its sunset on {date}" if (date := sunset(given)) else "deprecated"


class PartReader:
    def __init__(self, root: Raw, is_swagger: bool) -> None:
        self.graph = Graph(root)
        self._is_swagger = is_swagger
        self._count = 0
        #: By the id of the object as written, which each entry holds so that the id stays its own.
        self._shared: dict[tuple[str, int], tuple[Raw, Any, int]] = {}
        #: The references that could not be followed, since the caller last cleared this.
        self.unresolved: set[str] = set()
        #: Likewise, the fields that hold the wrong type of value, and what they should hold.
        self.malformed: dict[str, str] = {}

    def parameters(self, in_path: list[str], listed: list[Raw]) -> dict[str, Parameter]:
        found = {}
        declared = {str(each.get("name")) for each in listed if each.get("in") == "path"}
        implied = [
            {"in": "path", "name": name, "schema": _ANY_STRING}
            for name in in_path
            if name not in declared
        ]
        for given in implied + listed:
            location, name = text(given.get("in")), str(given.get("name", ""))
            key = name.lower() if location == "header" else name
            if location == "path" and name in in_path:
                key = f"#{in_path.index(name)}"
            elif location == "querystring":
                key = ""  # Its name is never sent.
            is_body = self._is_swagger and location in ("body", "formData")
            if not (is_body or (location == "header" and key in _IGNORED_HEADERS)):
                found[f"{location} {key}"] = self._once("parameter", given, self._listed)
        return found

    def body(self, given: Any) -> Body | None:
        if not (body := self.resolve(given, "requestBody")):
            return None
        return Body(self.flag(body, "required"), self._content(body), other_fields(body, _BODY))

    def responses(self, operation: Raw, produces: Any) -> dict[str, Response]:
        found = {}
        for status, given in self.object_at(operation, "responses").items():
            if status.startswith("x-"):
                continue
            response = self.resolve(given, "responses") or {}
            if self._is_swagger:
                response = swagger.response(response, produces)
            key = status if status == "default" else status.upper()
            found[key] = self._once("response", response, self._response)
        return found

    def resolve(self, given: Any, field: str) -> Raw | None:
        """An object, or what its `$ref` points to. None if that cannot be followed."""
        self.count(1)
        if not isinstance(given, dict | None):
            self.malformed[field] = "objects"
        found = mapping(given)
        for _ in range(_MAX_HOPS):
            if not isinstance(reference := found.get("$ref"), str):
                return found
            target = self.graph.references.target(reference)
            if not isinstance(target, dict):
                break
            found = target
        self.unresolved.add(found.get("$ref", given["$ref"]))
        return None

    def count(self, parts: int) -> None:
        self._count += parts
        if self._count > MAX_PARTS:
            raise UnreadableError(f"it has more than {MAX_PARTS:,} parameters and responses")

    def object_at(self, holder: Raw, field: str) -> Raw:
        found: Raw = self._typed(holder, field, dict, "an object") or {}
        return found

    def list_at(self, holder: Raw, field: str) -> list[Any]:
        return self._typed(holder, field, list, "a list") or []

    def flag(self, holder: Raw, field: str, default: bool = False) -> bool:
        value = holder.get(field)
        if value in ("true", "false"):
            return bool(value == "true")
        value = self._typed(holder, field, bool, "true or false")
        return default if value is None else bool(value)

    def _typed(self, holder: Raw, field: str, type_: type, words: str) -> Any:
        value = holder.get(field)
        if isinstance(value, type_):
            return value
        # PHP and Lua write an empty object as `[]`, and an empty list as `{}`.
        if value not in (None, [], {}):
            self.malformed[field] = words
        return None

    def _once(self, kind: str, given: Raw, read: Callable[[Raw], T]) -> T:
        """Most parameters and responses are components. One with a fault is read at each use."""
        found: T
        if known := self._shared.get((kind, id(given))):
            _, found, parts = known
            self.count(parts)
            return found
        before, found = self._count, read(given)
        if not (self.unresolved or self.malformed):
            self._shared[kind, id(given)] = given, found, self._count - before
        return found

    def _response(self, given: Raw) -> Response:
        other = other_fields(given, _RESPONSE)
        for name, link in self.object_at(given, "links").items():
            other[f"link {name}"] = _link(self.resolve(link, "links") or {})
        return Response(self._content(given), self._headers(given), other)

    def _listed(self, given: Raw) -> Parameter:
        written = swagger.parameter(given) if self._is_swagger else given
        return self._parameter(text(given.get("in")), str(given.get("name", "")), written)

    def _parameter(self, location: str, name: str, given: Raw) -> Parameter:
        other = other_fields(given, _PARAMETER)
        if content := self._content(given):
            style = min(content)
            schema, _, encodings, more = content[style]
            other |= more
            other |= {f"encoding of {key}": repr(each[:3]) for key, each in encodings.items()}
            if location == "querystring" and style == media.FORM:
                style = "form, exploded"
        else:
            schema = self._schema(given, "schema")
            style = self._style(given, "form" if location in ("query", "cookie") else "simple")
        return Parameter(
            location,
            name,
            location == "path" or self.flag(given, "required"),
            schema,
            style,
            self.flag(given, "allowReserved"),
            deprecation(given),
            other,
        )

    def _style(self, given: Raw, default: str) -> str:
        style = str(given.get("style") or default)
        explodes = self.flag(given, "explode", style in ("form", "cookie"))
        return f"{style}, exploded" if explodes and style != "deepObject" else style

    def _headers(self, holder: Raw) -> dict[str, Parameter]:
        return {
            name.lower(): self._parameter("header", name, self.resolve(header, "headers") or {})
            for name, header in self.object_at(holder, "headers").items()
            if name.lower() != "content-type"
        }

    def _content(self, parent: Raw) -> Content:
        found = {}
        for written, given in self.object_at(parent, "content").items():
            media_type, each = media.normal(written), self.resolve(given, "content") or {}
            encodings = self.object_at(each, "encoding") if media.is_form(media_type) else {}
            found[media_type] = Media(
                self._schema(each, "schema"),
                self._schema(each, "itemSchema") if "itemSchema" in each else None,
                {name: self._encoding(encoding) for name, encoding in encodings.items()},
                self._other(each, _MEDIA),
            )
        return found

    def _encoding(self, written: Any) -> Encoding:
        given = self.resolve(written, "encoding") or {}
        media_types = filter(None, map(media.normal, text(given.get("contentType")).split(",")))
        return Encoding(
            "" if _STYLE.isdisjoint(given) else self._style(given, "form"),
            self.flag(given, "allowReserved"),
            tuple(sorted(media_types)),
            self._headers(given),
            self._other(given, _ENCODING),
        )

    def _other(self, given: Raw, known: frozenset[str]) -> dict[str, str]:
        """Such as `itemEncoding`, whose headers may be references."""
        behind = self.graph.referenced.described
        return {key: each + behind(given[key]) for key, each in other_fields(given, known).items()}

    def _schema(self, holder: Raw, field: str) -> Node:
        schema = holder.get(field)
        if not isinstance(schema, dict | bool | None) and schema != []:
            self.malformed[field] = "a schema"
        return self.graph.node(schema)


def _link(given: Raw) -> str:
    """Of its server, only the URL counts."""
    kept = {key: given[key] for key in other_fields(given, frozenset({"server"}))}
    url = mapping(given.get("server")).get("url")
    return as_json(kept | {"server": url} if url else kept)
