"""The terms of a tool's input schema.

A place is an argument, or a part of one. Where a place may take several forms, a term holds
only what is true of them all, so that one more form never reads as a narrowing.
"""

import hashlib
import json
import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from monitor.model import jsontext
from monitor.model.terms import Rule, Term
from monitor.profiles.ax.rules.documents import strings
from monitor.profiles.ax.terms.schema import (
    LOWER_BOUNDS,
    TYPES,
    UPPER_BOUNDS,
    Reader,
    Schema,
    descriptions_of,
    is_number,
    properties_of,
    type_of,
    types_of,
)

_MOST_PLACES = 2000
_MOST_DEPTH = 8
_LONGEST_NOTE = 200
#: The kinds of value that can be limited further, with their types and their bounds.
_KINDS = {
    "string": ({"string"}, ("minLength", "maxLength")),
    "number": ({"number", "integer"}, ("minimum", "maximum")),
    "boolean": ({"boolean"}, ()),
    "array": ({"array"}, ("minItems", "maxItems")),
    "object": ({"object"}, ("minProperties", "maxProperties")),
}
_JUDGED = (
    *("type", "enum", "description", "properties", "required", "additionalProperties", "items"),
    *("$defs", "definitions", *UPPER_BOUNDS, *LOWER_BOUNDS),
)


class _Place(NamedTuple):
    #: `room`, `filter.since`, `tags[]`. Empty for the arguments as a whole.
    path: str
    schema: Any
    #: The term that all of this place's terms come and go with.
    owner: str = ""
    refs: frozenset[str] = frozenset()
    depth: int = 0
    is_argument: bool = False

    @property
    def name(self) -> str:
        return f"argument {self.path}" if self.path else "the arguments"


def argument_terms(input_schema: Any) -> Iterator[Term]:
    reader = Reader(input_schema)
    # Breadth first, so that the limit on places is spent on the outermost.
    places = deque([_Place("", input_schema)])
    for _ in range(_MOST_PLACES):
        if not places:
            return
        place = places.popleft()
        forms, followed = reader.forms(place.schema, place.refs)
        for found in _read(place._replace(refs=place.refs | followed), forms):
            if isinstance(found, Term):
                yield found
            elif found.depth <= _MOST_DEPTH:
                places.append(found)


def wording(name: str, holders: Iterable[Schema], within: str = "") -> Term:
    """There even when empty, so that a description that is added is a change of it."""
    texts = {text for holder in holders for text in descriptions_of(holder)}
    return Term(Rule.WORDING, name, tuple(sorted(texts)), within=within)


def note(name: str, holder: Schema, *, less: Collection[str], within: str = "") -> Iterator[Term]:
    if rest := {key: value for key, value in holder.items() if key not in less}:
        text = jsontext.canonical(_unordered(rest))
        if len(text) > _LONGEST_NOTE:
            text = f"{text[:_LONGEST_NOTE]}… {hashlib.sha256(text.encode()).hexdigest()[:12]}"
        yield Term(Rule.NOTE, name, (text,), within=within)


def _read(place: _Place, forms: list[Schema]) -> Iterator[Term | _Place]:
    if place.is_argument:
        yield Term(Rule.PROMISE, place.name, within=place.owner)
        place = place._replace(owner=place.name)
    name, owner = place.name, place.owner
    yield wording(f"description of {name}", forms, owner)
    types = frozenset().union(*map(types_of, forms))
    if place.path and types != TYPES:
        yield Term(Rule.ACCEPTS, f"type of {name}", tuple(sorted(types)), within=owner)
    details = [{key: form[key] for key in form.keys() - set(_JUDGED)} for form in forms]
    if details := [each for each in details if each]:
        whole = details[0] if len(details) == 1 else {"anyOf": details}
        yield from note(f"details of {name}", whole, less=(), within=owner)

    kinds = [kind for kind, (of_kind, _) in _KINDS.items() if types & of_kind]
    for kind in kinds:
        of_kind = place
        if place.path and len(kinds) > 1 and types != TYPES:
            # A kind that is added brings its limits with it, and they narrow nothing.
            of_kind = place._replace(owner=f"{name} as {kind}")
            yield Term(Rule.NOTE, of_kind.owner, within=owner)
        yield from _read_kind(of_kind, kind, [f for f in forms if types_of(f) & _KINDS[kind][0]])


def _read_kind(place: _Place, kind: str, forms: list[Schema]) -> Iterator[Term | _Place]:
    types, bounds = _KINDS[kind]
    if all(isinstance(form.get("enum"), list) for form in forms):
        values = {_spell(v) for form in forms for v in form["enum"] if type_of(v) in types}
        if values != {"true", "false"}:
            name = f"{kind} values of {place.name}"
            yield Term(Rule.ACCEPTS, name, tuple(sorted(values)), within=place.owner)
    for key in bounds:
        limit, spelt = max(_cap(form, key) for form in forms)
        if math.isfinite(limit):
            yield Term(Rule.CAP, f"{key} of {place.name}", (spelt,), limit, place.owner)
    if kind == "object":
        yield from _read_object(place, forms)
    if kind == "array" and any("items" in form or types_of(form) != TYPES for form in forms):
        each = {"anyOf": [form.get("items") for form in forms]}
        yield _Place(f"{place.path}[]", each, place.owner, place.refs, place.depth + 1)


def _read_object(place: _Place, forms: list[Schema]) -> Iterator[Term | _Place]:
    for key in sorted(set.intersection(*(set(strings(form.get("required"))) for form in forms))):
        yield Term(Rule.DEMAND, f"required argument {_below(place, key)}", within=place.owner)
    rest = [form.get("additionalProperties") for form in forms]
    if all(schema is False for schema in rest):
        yield Term(Rule.DEMAND, f"ban on other keys in {place.name}", within=place.owner)
    elif any(isinstance(schema, dict) and schema for schema in rest):
        yield _Place(f"{place.path}.*", {"anyOf": rest}, place.owner, place.refs, place.depth + 1)
    schemas: dict[str, list[Any]] = {}
    for form in forms:
        for key, schema in properties_of(form).items():
            schemas.setdefault(key, []).append(schema)
    for key in sorted(schemas):
        either = {"anyOf": schemas[key]}
        yield _Place(_below(place, key), either, place.owner, place.refs, place.depth + 1, True)


def _below(place: _Place, key: str) -> str:
    step = key if key.replace("-", "_").isidentifier() else json.dumps(key, ensure_ascii=False)
    return f"{place.path}.{step}" if place.path else step


def _cap(form: Schema, key: str) -> tuple[float, str]:
    """A bound as a number that falls as the bound tightens, and as words. Infinite for none."""
    sign = 1 if key in UPPER_BOUNDS else -1
    caps = [(math.inf, "")]
    bound = form.get(key)
    if is_number(bound) and not (sign < 0 and key != "minimum" and form[key] <= 0):
        caps.append((sign * float(form[key]), jsontext.canonical(bound)))
    exclusive = f"exclusive{key.capitalize()}"
    if is_number(form.get(exclusive)):
        edge = sign * float(form[exclusive])
        inside = math.nextafter(edge, -math.inf)
        if "number" not in types_of(form):
            inside = float(math.floor(inside))
        caps.append((inside, f"{jsontext.canonical(form[exclusive])} (exclusive)"))
    return min(caps)


def _spell(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False) if type(value) is str else jsontext.canonical(value)
    )


def _unordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unordered(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return sorted(map(_unordered, value), key=jsontext.canonical)
    return value
