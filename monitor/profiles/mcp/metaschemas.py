"""Walking a tool's schema, and finding what a meta-schema would refuse in it.

These are tables, since `jsonschema` is slow on a large listing and cannot coerce as Ajv does.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from monitor.text import jsontext
from monitor.text.jsonvalues import mapping

Schema = dict[str, Any]
#: By keyword: whether it may have a value.
Dialect = Mapping[str, Callable[[Any], bool]]

TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")
_BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum"
_COUNTS = "minLength maxLength minItems maxItems minProperties maxProperties"
_TEXTS = (
    "$id $schema $ref $comment title description pattern format contentMediaType contentEncoding"
)
_FLAGS = "readOnly writeOnly uniqueItems"
#: Keywords that hold one schema, a list of them, or schemas by name.
_ONE = "additionalProperties contains propertyNames if then else not"
_LISTS = "allOf anyOf oneOf"
_NAMED = "properties patternProperties definitions"
_LATER_ONE = "items unevaluatedItems unevaluatedProperties contentSchema"
_LATER_NAMED = "$defs dependentSchemas"
_BY_NAME = frozenset(f"{_NAMED} {_LATER_NAMED} dependencies".split())
_NUMERAL = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*", re.ASCII)

#: The keywords that hold schemas.
APPLICATORS_7 = frozenset(f"{_ONE} {_LISTS} {_NAMED} items additionalItems dependencies".split())
APPLICATORS_2020 = (APPLICATORS_7 - {"additionalItems"}).union(
    f"{_LATER_ONE} {_LATER_NAMED} prefixItems".split()
)


def subschemas(
    schema: Any, applicators: Collection[str] = APPLICATORS_2020, path: str = ""
) -> Iterator[tuple[str, Schema]]:
    """Each with its path, which is empty or ends in a dot. No `$ref` is followed."""
    pending = [(path, schema)]
    while pending:
        path, node = pending.pop()
        if not isinstance(node, dict):
            continue
        yield path, node
        path = path if len(path) < 200 else f"{path[:150]}…."
        for key in sorted((each for each in node if each in applicators), reverse=True):
            value = node[key]
            if key in _BY_NAME or isinstance(value, list):
                steps = sorted(mapping(value).items()) if key in _BY_NAME else [*enumerate(value)]
                pending += ((f"{path}{key}.{step}.", each) for step, each in reversed(steps))
            else:
                pending.append((f"{path}{key}.", value))


def invalid_keywords(node: Schema, dialect: Dialect) -> Iterator[str]:
    """Each as in `maximum is "50"`. What the node holds is not looked into."""
    for key in sorted(key for key in node if key in dialect and not dialect[key](node[key])):
        yield f"{key} is {jsontext.brief(node[key], 40)}"


def by_keyword(*groups: tuple[str, Callable[[Any], bool]]) -> dict[str, Callable[[Any], bool]]:
    return {keyword: fits for keywords, fits in groups for keyword in keywords.split()}


def _is(*types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types


def _list_of(fits: Callable[[Any], bool], least: int = 0) -> Callable[[Any], bool]:
    return lambda value: type(value) is list and len(value) >= least and all(map(fits, value))


def _set_of(fits: Callable[[Any], bool], least: int = 0) -> Callable[[Any], bool]:
    is_list = _list_of(fits, least)
    return lambda value: is_list(value) and len(set(map(jsontext.canonical, value))) == len(value)


def _named(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: type(value) is dict and all(map(fits, value.values()))


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0 and value % 1 == 0


def _is_type(value: Any) -> bool:
    return value in TYPES or _set_of(TYPES.__contains__, 1)(value)


def _coerced(value: Any) -> float | None:
    """The number that Ajv's `coerceTypes` makes of a value."""
    if isinstance(value, str):
        return float(value) if _NUMERAL.fullmatch(value) else None
    return None if isinstance(value, list | dict) else (value or 0) + 0


def _coerces_to_flag(value: Any) -> bool:
    return value in ("true", "false", 0, 1, None)


def _coerces_to_schema(value: Any) -> bool:
    return isinstance(value, dict) or _coerces_to_flag(value)


_is_schema, _is_number, _is_names = _is(dict, bool), _is(int, float), _set_of(_is(str))
_is_scalar = _is(str, int, float, bool, type(None))

DRAFT_2020: Dialect = by_keyword(
    (f"{_TEXTS} $anchor $dynamicAnchor $dynamicRef", _is(str)),
    ("$id", lambda value: isinstance(value, str) and "#" not in value[:-1]),
    (f"{_FLAGS} deprecated", _is(bool)),
    (_BOUNDS, _is_number),
    ("multipleOf", lambda value: _is_number(value) and value > 0),
    (f"{_COUNTS} minContains maxContains", _is_count),
    ("type", _is_type),
    ("enum examples", _is(list)),
    ("required", _is_names),
    ("dependentRequired", _named(_is_names)),
    ("dependencies", _named(lambda value: _is_schema(value) or _is_names(value))),
    (f"{_ONE} {_LATER_ONE}", _is_schema),
    (f"{_LISTS} prefixItems", _list_of(_is_schema, 1)),
    (f"{_NAMED} {_LATER_NAMED}", _named(_is_schema)),
)

#: As VS Code checks it, with `coerceTypes`: `"50"` and `true` pass for numbers.
COERCED_DRAFT_7: Dialect = by_keyword(
    (_TEXTS, _is_scalar),
    (_FLAGS, _coerces_to_flag),
    (_BOUNDS, lambda value: _coerced(value) is not None),
    ("multipleOf", lambda value: (_coerced(value) or 0) > 0),
    (_COUNTS, lambda value: _is_count(_coerced(value))),
    ("type", _is_type),
    ("enum", _set_of(lambda value: True, 1)),
    ("examples", _is(list)),
    ("required", _set_of(_is_scalar)),
    ("dependencies", _named(lambda value: _coerces_to_schema(value) or _set_of(_is_scalar)(value))),
    ("items", lambda value: _coerces_to_schema(value) or _list_of(_coerces_to_schema, 1)(value)),
    (f"{_ONE} additionalItems", _coerces_to_schema),
    (_LISTS, _list_of(_coerces_to_schema, 1)),
    (_NAMED, _named(_coerces_to_schema)),
)

#: What Ajv cannot compile, with no meta-schema. It cares only for the type of a keyword's value.
COMPILED_DRAFT_7: Dialect = by_keyword(
    ("$ref pattern format", _is(str)),
    ("uniqueItems nullable", _is(bool)),
    (f"{_BOUNDS} {_COUNTS} multipleOf", _is_number),
    ("type", lambda value: not value or value in TYPES or _list_of(TYPES.__contains__)(value)),
    ("enum", _list_of(lambda value: True, 1)),
    (f"required {_LISTS}", _is(list)),
    ("items", _is(dict, bool, list)),
    (_ONE, _is_schema),
    ("properties patternProperties dependencies", _is(dict)),
    ("id", lambda value: False),
)
