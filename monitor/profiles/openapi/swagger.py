"""The parts of OpenAPI 2.0 that 3.0 writes differently, in 3.0's words."""

from typing import Any

from monitor.schemas.load.annotations import SUNSET_KEYS
from monitor.text.jsonvalues import Raw, mapping, sequence, text

_JSON = ["application/json"]
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
#: What a parameter has besides the keywords of its schema.
_OWN = frozenset(
    {"in", "name", "required", "deprecated", "allowEmptyValue", "style", "explode", "schema"}
    | {"allowReserved", "content", *SUNSET_KEYS}
)


def servers(root: Raw, schemes: Any) -> list[Raw]:
    host = text(root.get("host"))
    starts = [f"{each}://{host}" for each in sequence(schemes) if host] or [host and f"//{host}"]
    return [{"url": f"{start}/{text(root.get('basePath')).lstrip('/')}"} for start in starts]


def parameter(given: Raw) -> Raw:
    """A parameter or a header, which in 2.0 is its own schema."""
    own = {key: given[key] for key in _OWN.intersection(given)}
    return own | {"schema": _schema(given)} | _style(given)


def request_body(parameters: list[Raw], consumes: Any) -> Raw | None:
    """From the `body` parameter, or from those in `formData`."""
    media_types = _media_types(consumes)
    for given in parameters:
        if given.get("in") == "body":
            content = _content(media_types or _JSON, given.get("schema"))
            return {"required": given.get("required"), "content": content}
    fields = {text(each.get("name")): each for each in parameters if each.get("in") == "formData"}
    if not fields:
        return None
    required = [name for name, field in fields.items() if field.get("required") is True]
    properties = {name: _schema(field) for name, field in fields.items()}
    schema = {"type": "object", "properties": properties, "required": required}
    has_file = any(field.get("type") == "file" for field in fields.values())
    forms = [each for each in media_types if each.lower().startswith(_FORMS)] or [_FORMS[has_file]]
    encoding = {name: _style(field) for name, field in fields.items() if _style(field)}
    content = {each: {"schema": schema, "encoding": encoding} for each in forms}
    return {"required": bool(required), "content": content}


def response(given: Raw, produces: Any) -> Raw:
    headers = {name: parameter(mapping(h)) for name, h in mapping(given.get("headers")).items()}
    media_types = (_media_types(produces) or _JSON) if "schema" in given else []
    other = {key: each for key, each in given.items() if key != "schema"}
    return {"content": _content(media_types, given.get("schema"))} | other | {"headers": headers}


def _schema(given: Raw) -> Any:
    if "schema" in given and "type" not in given:
        return given["schema"]  # Some documents use `schema` as 3.0 does.
    dropped = {"collectionFormat", *_OWN}
    if given.get("in") == "formData":
        dropped.remove("deprecated")
    return {key: each for key, each in given.items() if key not in dropped}


def _style(given: Raw) -> Raw:
    if given.get("type") != "array":
        return {}
    written = text(given.get("collectionFormat"))
    if written in ("", "csv", "multi"):
        return {"explode": written == "multi"}
    return {"explode": False, "style": _STYLES.get(written, written)}


def _media_types(given: Any) -> list[str]:
    return [each for each in sequence(given) if isinstance(each, str)]


def _content(media_types: list[str], schema: Any) -> Raw:
    return {media_type: {"schema": schema} for media_type in media_types}
