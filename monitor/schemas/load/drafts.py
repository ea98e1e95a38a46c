"""One schema's own keywords, from any draft or OpenAPI version, as 2020-12 spells them.

What says nothing, such as `oneOf: []`, is left out. What is malformed becomes an annotation.
"""

import math
import re
from typing import Any

from monitor.schemas.load.annotations import HARMLESS, annotations_of, is_harmless
from monitor.schemas.load.referenced import Referenced
from monitor.schemas.load.references import reference_in
from monitor.schemas.node import (
    ANNOTATIONS,
    IMPLIED_TYPES,
    IN_PLACE,
    LISTS,
    MAPS,
    SINGLE,
    SUBTYPES,
    TYPES,
    UNKNOWN_TYPE,
    as_json,
    whole,
)
from monitor.text.jsontext import type_name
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
#: Every keyword that bears on which values fit.
MEANINGFUL = frozenset(
    {"type", "enum", "required", "pattern", "format", "additionalItems"}
    | (SINGLE | LISTS | MAPS | _COUNTS | _NUMBERS | _FLAGS | _NULLABLE | _REWRITTEN)
) - {SUBTYPES}
#: A bound this far out is none: Zod 4 writes it on every integer.
_LARGEST_SAFE_INTEGER = 2**53 - 1
_NUMERAL = re.compile(r"[-+]?\d{1,100}(\.\d{1,100})?([eE][-+]?\d{1,2})?", re.ASCII)
#: What OpenAPI 3.1 and Zod write for the formats `binary` and `byte` of 3.0.
_AS_FORMAT = {
    ("contentMediaType", "application/octet-stream"): "binary",
    ("contentEncoding", "base64"): "byte",
    ("format", "base64"): "byte",
}

#: drf-spectacular's branches for any JSON. Read strictly, they would refuse null.
_ANY_JSON = [{}, {"type": "null"}]
#: tsoa's member of `allOf` for TypeScript's `& {}`, which it writes beside strings too.
_TSOA_EMPTY = {"type": "object", "properties": {}}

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


def significant(schema: Raw, ignored: frozenset[str]) -> list[str]:
    return [
        keyword
        for keyword in schema
        if keyword in MEANINGFUL
        or not (keyword in HARMLESS or keyword in ignored or is_harmless(keyword))
    ]


def keywords_of(schema: Raw, ignored: frozenset[str], referenced: Referenced) -> Raw:
    """The schemas within the result are still as they were written."""
    found: Raw = {}
    unread = []
    for keyword in significant(schema, ignored):
        value = schema[keyword]
        if keyword == "type":
            found.update(_types(value))
        elif isinstance(value, str) and (keyword, value) in _AS_FORMAT:
            if keyword == "contentEncoding" or "format" not in found:
                found["format"] = _AS_FORMAT[keyword, value]
        elif keyword not in MEANINGFUL:
            unread.append(keyword)
        elif (clean := _clean(keyword, value)) is not None:
            found[keyword] = clean
        elif value and _is_malformed(keyword, value):
            unread.append(keyword)
    if "enum" in found and "type" in found and _contradicts_enum(found):
        _without_type(found)
        unread.append("type")
    if unread and (annotations := annotations_of(schema, unread, referenced)):
        found[ANNOTATIONS] = annotations
    if not _REWRITTEN.isdisjoint(schema):
        for rewrite in (_conjuncts, _constant, _bounds, _tuples, _conditions, _unevaluated):
            rewrite(schema, found)
    return _with_null_as_meant(schema, found)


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


def _is_malformed(keyword: str, value: Any) -> bool:
    """Of a value that `_clean` did not take. Those of the right type are rewritten, or idle."""
    if keyword in _COUNTS or keyword in _NUMBERS:
        number = _as_number(value)
        if number is None:
            return not (value is True and keyword.startswith("exclusive"))
        return number != 0 and abs(number) < _LARGEST_SAFE_INTEGER
    if keyword in _NULLABLE:
        return value is not True
    if keyword in _DEPENDENCIES or keyword == "additionalItems":
        return not is_schema(value)
    if keyword in ("$ref", "$dynamicRef"):
        return not isinstance(value, str)
    return keyword != "const" and not (keyword == "items" and isinstance(value, list))


def _as_number(value: Any) -> int | float | None:
    if isinstance(value, str) and (numeral := _NUMERAL.fullmatch(value.strip())):
        value = float(value) if any(numeral.groups()) else int(value)
    if type(value) not in (int, float) or (isinstance(value, float) and math.isnan(value)):
        return None
    number: int | float = whole(value)
    return number


def _number(keyword: str, value: Any) -> int | float | None:
    number = _as_number(value)
    if number is None or number in (math.inf, -math.inf):
        return None
    outward = number if "max" in keyword.lower() else -number
    if outward >= _LARGEST_SAFE_INTEGER:
        return None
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


def _contradicts_enum(found: Raw) -> bool:
    listed = {type_name(value) for value in found["enum"]} - {"null"}
    return bool(listed) and listed.isdisjoint(e.replace("integer", "number") for e in found["type"])


def _without_type(found: Raw) -> None:
    """Read strictly, `type: integer` beside words allows nothing, and would hide every change."""
    if not {"integer", "number"}.isdisjoint(found.pop("type")):
        pairs = ((value, _as_number(value)) for value in found["enum"])
        found["enum"] = _distinct([value if number is None else number for value, number in pairs])


def _without_idle_members(found: Raw) -> bool:
    """True if a member of `allOf` said only `nullable`, which NestJS wrote for the whole."""
    members = [each for each in found["allOf"] if not _is_only_nullable(each)]
    is_nullable = len(members) < len(found["allOf"])
    found["allOf"] = [each for each in members if each != _TSOA_EMPTY] or members or [{}]
    return is_nullable


def _is_only_nullable(schema: Any) -> bool:
    is_marked = mapping(schema).get("nullable") is True
    return is_marked and significant(schema, frozenset()) == ["nullable"]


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


def _with_null_as_meant(schema: Raw, found: Raw) -> Raw:
    if found.get("oneOf") == _ANY_JSON:
        del found["oneOf"]
    is_nullable = "allOf" in found and _without_idle_members(found)
    if is_nullable or schema.get("nullable") is True or schema.get("x-nullable") is True:
        return _or_null(found)
    return found


def _or_null(found: Raw) -> Raw:
    """`nullable` is read as its authors mean it: null fits, even beside an `enum` or a `$ref`."""
    is_typed = "type" in found or UNKNOWN_TYPE in found
    if not found.keys().isdisjoint(IN_PLACE if is_typed else (*IN_PLACE, *IMPLIED_TYPES)):
        outer = ("readOnly", "writeOnly", ANNOTATIONS)
        flags: Raw = {key: found.pop(key) for key in outer if key in found}
        return {"anyOf": [found, {"type": "null"}], **flags}
    if "type" in found:
        found["type"] = sorted({*found["type"], "null"})
    if "enum" in found:
        found["enum"] = _distinct([*found["enum"], None])
    return found
