"""Schemas, edits of them, re-spellings and values, for Hypothesis."""

import copy
from itertools import product

from hypothesis import strategies as st
from jsonschema import Draft202012Validator

NAMES = ["a", "b", "c"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 2.5, "", "a", "b", "ab", "abc", "A1", "12"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]

small = st.integers(0, 3)
names = st.lists(st.sampled_from(NAMES), unique=True, max_size=2)


def typed(name, **optional):
    return st.fixed_dictionaries({"type": st.just(name)}, optional=optional)


def schemas(enums=True, closed=True):
    patterns = st.sampled_from(["^a", "^[a-z]+$", r"\d", "b$"])
    bounds = dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], small)
    leaves = [
        typed("string", minLength=small, maxLength=small, pattern=patterns),
        typed("integer", minimum=small, maximum=small, multipleOf=st.sampled_from([2, 3])),
        typed("number", **bounds, multipleOf=st.sampled_from([0.5, 2])),
        st.lists(st.sampled_from(TYPES), min_size=1, max_size=3, unique=True).map(
            lambda types: {"type": types}
        ),
        st.just({}),
    ]
    if enums:
        values = st.lists(st.sampled_from(SCALARS), min_size=1, max_size=3, unique_by=repr)
        leaves.append(st.fixed_dictionaries({"enum": values}))

    def parents(inner):
        several = st.lists(inner, min_size=2, max_size=3)
        objects = typed(
            "object",
            properties=st.dictionaries(st.sampled_from(NAMES), inner, min_size=1),
            required=names,
            additionalProperties=(st.just(False) | inner) if closed else st.just(True),
        )
        return st.one_of(
            objects,
            typed(
                "object",
                properties=st.fixed_dictionaries(dict.fromkeys(NAMES, inner)),
                dependentRequired=st.dictionaries(st.sampled_from(NAMES), names, max_size=1),
                minProperties=small,
                maxProperties=small,
            ),
            typed("array", items=inner, minItems=small, maxItems=small, uniqueItems=st.booleans()),
            typed("array", items=inner, prefixItems=several, contains=inner, maxContains=small),
            *(st.fixed_dictionaries({key: several}) for key in ("anyOf", "oneOf", "allOf")),
            st.fixed_dictionaries({"not": inner}),
            st.fixed_dictionaries({"if": inner, "then": inner}, optional={"else": inner}),
        )

    return st.recursive(st.one_of(leaves), parents, max_leaves=6)


def subschemas(schema):
    yield schema
    for keyword, value in list(schema.items()):
        if keyword == "properties":
            value = list(value.values())
        if keyword not in ("dependentRequired", "enum", "const"):
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, dict):
                    yield from subschemas(each)


def unshared(value):
    if isinstance(value, dict):
        return {key: unshared(each) for key, each in value.items()}
    return [unshared(each) for each in value] if isinstance(value, list) else value


@st.composite
def edited(draw, **options):
    """A schema, and a copy in which one place has lost, gained or changed keywords."""
    old = unshared(draw(schemas(**options)))
    new = copy.deepcopy(old)
    place = draw(st.sampled_from(list(subschemas(new))))
    if place and draw(st.booleans()):
        # Beside these, a missing type is still meant, which `jsonschema` does not know.
        kept = {"type"} if place.keys() & {"properties", "items"} else set()
        del place[draw(st.sampled_from(sorted(place.keys() - kept)))]
    else:
        place.update(unshared(draw(schemas(**options))))
    return (old, new) if draw(st.booleans()) else (new, old)


@st.composite
def respelt(draw):
    """A schema, and a copy that says the same in other words."""
    old = unshared(draw(schemas()))
    new, definitions = copy.deepcopy(old), {}
    for place in reversed(list(subschemas(new))):
        spelling = draw(st.sampled_from([_as_is, _described, _referred, _split, _listed]))
        written = spelling(dict(place), definitions)
        place.clear()
        place.update(written)
    return old, {**new, "$defs": definitions}


def _as_is(schema, _):
    return schema


def _described(schema, _):
    return {"description": "words", **dict(reversed(schema.items()))}


def _referred(schema, definitions):
    name = f"d{len(definitions)}"
    definitions[name] = schema
    return {"$ref": f"#/$defs/{name}"}


def _split(schema, _):
    moved = {key: schema.pop(key) for key in ("required", "minimum", "pattern") if key in schema}
    return {"allOf": [schema, moved]}


def _listed(schema, _):
    if schema.keys() == {"enum"}:
        return {"anyOf": [{"const": value} for value in schema["enum"]]}
    if schema.keys() == {"type"} and isinstance(schema["type"], list):
        return {"anyOf": [{"type": name} for name in schema["type"]]}
    return {k: v[::-1] if k in ("anyOf", "oneOf", "allOf") else v for k, v in schema.items()}


def values_near(*schemas_):
    """Many small values, built from what fits the schemas' parts."""
    validators = [Draft202012Validator(each) for s in schemas_ for each in subschemas(s)]
    found = [*SCALARS, [], {}]
    for _ in range(2):
        fitting = [[value for value in found if v.is_valid(value)] for v in validators]
        members = {repr(v): v for each in fitting for v in each[:1] + each[-1:]}.values()
        members = list(members)[:4]
        found += [list(each) for size in (1, 2) for each in product(members, repeat=size)]
        found += [[each] * size for each in members for size in (3, 4)]
        found += [{name: each} for name in NAMES for each in members]
        found += [{"a": x, other: y} for other in "bc" for x, y in product(members, repeat=2)]
        found += [dict.fromkeys(NAMES, each) for each in members]
    return found


def is_declared(schema, value):
    """Whether `value` is surely made of properties that `schema` declares."""
    if not isinstance(value, dict | list) or not value:
        return True
    for keyword in ("anyOf", "oneOf"):
        taken = [b for b in schema.get(keyword, ()) if Draft202012Validator(b).is_valid(value)]
        if taken and all(is_declared(branch, value) for branch in taken):
            return True
    if any(is_declared(part, value) for part in schema.get("allOf", ())):
        return True
    if isinstance(value, dict):
        declared = schema.get("properties", {})
        return all(key in declared and is_declared(declared[key], value[key]) for key in value)
    items = schema.get("prefixItems", []) + [schema.get("items", {})] * len(value)
    return all(map(is_declared, items, value))
