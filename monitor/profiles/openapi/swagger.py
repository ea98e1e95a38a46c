"""The parts of OpenAPI 2.0 that 3.0 writes differently, in 3.0's words."""

from typing import Any

from monitor.text.jsonvalues import Raw, mapping, sequence, text

_JSON = ["application/json"]
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}


def parameter(given: Raw) -> Raw:
    """A parameter or a header, which in 2.0 is its own schema."""
    written = text(given.get("collectionFormat"))
    found = {**given, "schema": _schema(given)}
    if given.get("type") == "array":
        found["explode"] = written == "multi"
    return found | ({"style": _STYLES[written]} if written in _STYLES else {})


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
    return {"required": bool(required), "content": _content(forms, schema)}


def response(given: Raw, produces: Any) -> Raw:
    headers = {name: parameter(mapping(h)) for name, h in mapping(given.get("headers")).items()}
    media_types = (_media_types(produces) or _JSON) if "schema" in given else []
    return {"headers": headers, "content": _content(media_types, given.get("schema"))}


def _schema(given: Raw) -> Any:
    # Some documents use `schema` as 3.0 does. Members that are no keywords, as `in`, do no harm.
    return given["schema"] if "schema" in given and "type" not in given else given


def _media_types(given: Any) -> list[str]:
    return [each for each in sequence(given) if isinstance(each, str)]


def _content(media_types: list[str], schema: Any) -> Raw:
    return {media_type: {"schema": schema} for media_type in media_types}
