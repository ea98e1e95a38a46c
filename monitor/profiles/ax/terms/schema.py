"""Seeing through `$ref`, `anyOf`, `oneOf` and `allOf` to the plain schemas that they offer."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import unquote

from monitor.model import jsontext
from monitor.profiles.ax.rules.documents import dig, is_text, items, strings, walk

Schema = dict[str, Any]

TYPES = frozenset({"array", "boolean", "integer", "null", "number", "object", "string"})
UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")

_COMBINING = ("$ref", "anyOf", "oneOf", "allOf")
_UNREAD_PARTS = (
    *("prefixItems", "contains", "patternProperties", "propertyNames", "dependentSchemas"),
    *("not", "if", "then", "else"),
)
_MOST_FORMS = 256
_MOST_NESTING = 24
#: For one tool, whose references could otherwise multiply without end.
_MOST_STEPS = 20_000


class Forms(NamedTuple):
    #: A value must meet one of these. None of them combines others.
    plain: list[Schema]
    #: The references that were followed to find them.
    followed: frozenset[str]


class Reader:
    """What it cannot follow, it takes to accept anything."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._steps = 0

    def forms(self, schema: Any, above: frozenset[str]) -> Forms:
        """`above` holds the references already being read, at which a recursive schema ends."""
        followed: set[str] = set()
        return Forms(self._forms(schema, above, followed, 0), frozenset(followed))

    def _forms(
        self, schema: Any, above: frozenset[str], followed: set[str], depth: int
    ) -> list[Schema]:
        self._steps += 1
        if schema is False:
            return []
        if not isinstance(schema, dict) or depth > _MOST_NESTING or self._steps > _MOST_STEPS:
            return [{}]
        own = {key: value for key, value in schema.items() if key not in _COMBINING}
        if "const" in own:
            own["enum"] = [own.pop("const")]

        def forms_of(key: str) -> list[list[Schema]]:
            return [
                self._forms(part, above, followed, depth + 1) for part in items(schema.get(key))
            ]

        choices = filter(None, (forms_of("anyOf"), forms_of("oneOf")))
        factors = forms_of("allOf") + [list(chain(*choice)) for choice in choices]
        if isinstance(ref := schema.get("$ref"), str) and ref not in above:
            followed.add(ref)
            factors.append(self._forms(self._find(ref), above | {ref}, followed, depth + 1))
        forms = [own]
        for factor in factors:
            if len(forms) == 1 or len(forms) * len(factor) <= _MOST_FORMS:
                self._steps += len(forms) * len(factor)
                forms = [_both(form, other) for form in forms for other in factor]
        return forms

    def _find(self, ref: str) -> Any:
        """Only within the tool's own schema: nothing is ever fetched."""
        if ref != "#" and not ref.startswith("#/"):
            return None
        found = self._root
        for step in unquote(ref).split("/")[1:]:
            if isinstance(found, list):
                found = {str(index): element for index, element in enumerate(found)}
            key = step.replace("~1", "/").replace("~0", "~")
            found = found.get(key) if isinstance(found, dict) else None
        return found


def types_of(form: Schema) -> frozenset[str]:
    """The types that a plain schema takes. Where a number may go, so may an integer."""
    declared = form.get("type")
    types = TYPES.intersection([declared] if isinstance(declared, str) else strings(declared))
    if not types and declared != []:
        types = TYPES
    if "number" in types:
        types |= {"integer"}
    if isinstance(form.get("enum"), list):
        types &= set(map(type_of, form["enum"]))
    return types


def type_of(value: Any) -> str:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return "integer" if whole else jsontext.type_name(value)


def properties_of(form: Schema) -> Schema:
    properties = form.get("properties")
    return properties if isinstance(properties, dict) else {}


def descriptions_of(form: Schema) -> Iterator[str]:
    """Its own, and those in the parts of it that are not read as places of their own."""
    unread = [form.get(key) for key in _UNREAD_PARTS] + items(form.get("items"))
    found = [dig(holder, "description") for holder in (form, *walk(unread))]
    return filter(is_text, walk(found))


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def _both(outer: Schema, inner: Schema) -> Schema:
    """What meets both. Where they cannot be joined, as in patterns, the outer one stands."""
    both = inner | outer
    for key in outer.keys() & inner.keys():
        if key == "type":
            both[key] = sorted(types_of({key: outer[key]}) & types_of({key: inner[key]}))
        elif key == "description":
            both[key] = [outer[key], inner[key]]
        elif key == "required":
            both[key] = strings(outer[key]) + strings(inner[key])
        elif key == "enum":
            allowed = set(map(jsontext.canonical, items(inner[key])))
            both[key] = [v for v in items(outer[key]) if jsontext.canonical(v) in allowed]
        elif key == "properties":
            ours, theirs = properties_of(outer), properties_of(inner)
            shared = {n: {"allOf": [ours[n], theirs[n]]} for n in ours.keys() & theirs.keys()}
            both[key] = ours | theirs | shared
        elif key == "additionalProperties" and inner[key] is False:
            both[key] = False
        elif key in UPPER_BOUNDS + LOWER_BOUNDS and is_number(outer[key]) and is_number(inner[key]):
            both[key] = (min if key in UPPER_BOUNDS else max)(outer[key], inner[key])
    return both
