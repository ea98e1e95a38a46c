"""One schema's own keywords, from any draft or OpenAPI version, as 2020-12 spells them.

What is malformed, such as `oneOf: []` or `required: true`, is left out.
"""

import math
from typing import Any

from monitor.schemas.load.references import reference_in
from monitor.schemas.node import IN_PLACE, LISTS, MAPS, SINGLE, TYPES, UNKNOWN_TYPE, as_json, whole
from monitor.text.jsonvalues import Raw, mapping, strings

_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_COUNTS = frozenset(
    end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")
)
_NUMBERS = frozenset({*_BOUNDS, *_BOUNDS.values(), "multipleOf"})
_FLAGS = frozenset({"uniqueItems", "readOnly", "writeOnly"})
_NULLABLE = frozenset({"nullable", "x-nullable"})
_DEPENDENCIES = frozenset({"dependencies", "dependentRequired", "dependentSchemas"})
#: Keywords that are rewritten together with others. Most schemas have none.
_REWRITTEN = frozenset(
    {"$ref", "$dynamicRef", "const", "items", "additionalProperties", *_BOUNDS.values()}
    | {"unevaluatedItems", "unevaluatedProperties", "if", "then", "else"}
    | _DEPENDENCIES
)
#: Every keyword that bears on which values fit. The rest is prose.
MEANINGFUL = frozenset(
    {"type", "enum", "required", "pattern", "format", "additionalItems"}
    | (SINGLE | LISTS | MAPS | _COUNTS | _NUMBERS | _FLAGS | _NULLABLE | _REWRITTEN)
)

#: What real documents write for JSON's types.
_TYPE_NAMES = {name: name for name in (*TYPES, "integer")} | {
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "str": "string",
    "file": "string",
    "list": "array",
    "dict": "object",
    "none": "null",
}


def keywords_of(schema: Raw) -> Raw:
    """The schemas within the result are still as they were written."""
    found: Raw = {}
    for keyword, value in schema.items():
        if keyword == "type":
            found.update(_types(value))
        elif keyword in MEANINGFUL and (clean := _clean(keyword, value)) is not None:
            found[keyword] = clean
    if not _REWRITTEN.isdisjoint(schema):
        for rewrite in (_conjuncts, _constant, _bounds, _tuples, _conditions, _unevaluated):
            rewrite(schema, found)
    if schema.get("nullable") is True or schema.get("x-nullable") is True:
        return _or_null(found)
    return found


def is_schema(value: Any) -> bool:
    return isinstance(value, dict | bool)


def _clean(keyword: str, value: Any) -> Any:
    """None for a value that is malformed, or says nothing."""
    if keyword in ("format", "pattern"):
        return value if isinstance(value, str) and value else None
    if keyword in MAPS:
        return value if isinstance(value, dict) and value else None
    if keyword in SINGLE:
        return value if is_schema(value) else None
    if keyword in _FLAGS:
        return True if value is True else None
    if keyword in _COUNTS or keyword in _NUMBERS:
        return _number(keyword, value)
    if not isinstance(value, list) or not value:
        return None
    if keyword == "required":
        return _names(value) or None
    if keyword == "enum":
        return _distinct(value)
    return value if keyword in LISTS else None


def _number(keyword: str, value: Any) -> int | float | None:
    if type(value) not in (int, float) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    number: int | float = whole(value)
    if keyword in _COUNTS:
        says_nothing = number == 0 and keyword.startswith("min") and keyword != "minContains"
        return None if says_nothing or number < 0 or isinstance(number, float) else number
    return None if keyword == "multipleOf" and number <= 0 else number


def _names(values: Any) -> list[str]:
    return sorted(set(strings(values)))


def _distinct(values: list[Any]) -> list[Any]:
    if all(isinstance(value, str) for value in values):
        return sorted(set(values))
    by_text = {as_json(value): whole(value) for value in values}
    return [by_text[text] for text in sorted(by_text)]


def _types(value: Any) -> Raw:
    if isinstance(value, str) and value in TYPES:
        return {"type": [value]}
    written = {str(name).lower() for name in (value if isinstance(value, list) else [value])}
    if value is None or not written or "any" in written:
        return {}
    if not written <= _TYPE_NAMES.keys():
        return {UNKNOWN_TYPE: sorted(written)}
    names = {_TYPE_NAMES[name] for name in written}
    types = sorted(names - {"integer"} if "number" in names else names)
    return {"type": types, "format": "binary"} if value == "file" else {"type": types}


def _add_to_all_of(found: Raw, schema: Raw) -> None:
    found["allOf"] = [*found.get("allOf", ()), schema]


def _conjuncts(schema: Raw, found: Raw) -> None:
    if (reference := reference_in(schema)) is not None:
        _add_to_all_of(found, {"$ref": reference})
    for keyword in sorted(_DEPENDENCIES & schema.keys()):
        for name, needs in sorted(mapping(schema[keyword]).items()):
            if _names(needs):
                found.setdefault("dependentRequired", {})[name] = _names(needs)
            elif is_schema(needs):
                _add_to_all_of(found, {"if": {"type": "object", "required": [name]}, "then": needs})


def _constant(schema: Raw, found: Raw) -> None:
    if "const" in schema and "enum" in found:
        _add_to_all_of(found, {"const": schema["const"]})
    elif "const" in schema:
        found["enum"] = [whole(schema["const"])]


def _bounds(schema: Raw, found: Raw) -> None:
    for inclusive, exclusive in _BOUNDS.items():
        if schema.get(exclusive) is True and inclusive in found:
            found[exclusive] = found.pop(inclusive)


def _tuples(schema: Raw, found: Raw) -> None:
    if isinstance(schema.get("items"), list):
        if schema["items"]:
            found["prefixItems"] = schema["items"]
        if is_schema(schema.get("additionalItems")):
            found["items"] = schema["additionalItems"]


def _conditions(_: Raw, found: Raw) -> None:
    if "if" not in found:
        found.pop("then", None)
        found.pop("else", None)


def _unevaluated(_: Raw, found: Raw) -> None:
    """With nothing else to evaluate a member, `unevaluated…` are their simpler relatives."""
    if found.keys().isdisjoint((*IN_PLACE, "contains")):
        if "unevaluatedItems" in found:
            found.setdefault("items", found.pop("unevaluatedItems"))
        if "unevaluatedProperties" in found:
            found.setdefault("additionalProperties", found.pop("unevaluatedProperties"))


def _or_null(found: Raw) -> Raw:
    """`nullable` is read as its authors mean it: null fits, even beside an `enum` or a `$ref`."""
    if not found.keys().isdisjoint(IN_PLACE):
        flags: Raw = {key: found.pop(key) for key in ("readOnly", "writeOnly") if key in found}
        return {"anyOf": [found, {"type": "null"}], **flags}
    if "type" in found:
        found["type"] = sorted({*found["type"], "null"})
    if "enum" in found:
        found["enum"] = _distinct([*found["enum"], None])
    return found
