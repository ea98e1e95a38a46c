"""One alternative of a schema: values of one type, with every choice between branches made."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

from monitor.schemas.node import ANNOTATIONS, IMPLIED_TYPES, UNKNOWN_TYPE, UNRESOLVED, Node, as_json
from monitor.schemas.ranges import Range
from monitor.text.jsontext import type_name

#: The ending of the `min…` and `max…` keywords that limit a type's size.
SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
#: Our own keyword, for properties that some branch requires. A value may hold them.
MENTIONS = "x-mentions"


@dataclass(frozen=True, eq=False)
class Shape:
    type: str
    #: A value fits all of these. Only their own keywords count: their branches are parts too.
    parts: tuple[Node, ...] = ()
    #: The parts whose properties count as declared. The others only select among the values.
    declaring: tuple[Node, ...] = ()
    #: A value fits none of these.
    excluded: tuple[Node, ...] = ()

    def including(self, part: Node, declares: bool) -> "Shape":
        declaring = (*self.declaring, part) if declares else self.declaring
        return Shape(self.type, (*self.parts, part), declaring, self.excluded)

    def excluding(self, *nodes: Node) -> "Shape":
        return Shape(self.type, self.parts, self.declaring, self.excluded + nodes)

    def given(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    @cached_property
    def digests(self) -> frozenset[str]:
        return frozenset(part.digest for part in self.parts)

    @cached_property
    def excluded_digests(self) -> frozenset[str]:
        return frozenset(node.digest for node in self.excluded)

    @cached_property
    def owners(self) -> frozenset[str]:
        return frozenset(part.owner for part in self.parts)

    @property
    def is_discriminated(self) -> bool:
        """Whether OpenAPI's `discriminator` picks it by name, whichever other branches fit."""
        return any(part.discriminated for part in self.parts)

    @property
    def is_unmeant(self) -> bool:
        """Whether it fits only since `type` was left out beside `properties` or `items`."""
        if self.given("type") or self.given("enum"):
            return False
        implied = {name for keyword, name in IMPLIED_TYPES.items() if self.given(keyword)}
        return bool(implied) and self.type not in implied

    @cached_property
    def unresolved(self) -> frozenset[str]:
        """Its references that cannot be followed."""
        return frozenset(self.given(UNRESOLVED))

    @cached_property
    def annotations(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for each in self.given(ANNOTATIONS):
            for keyword, value in each.items():
                found.setdefault(keyword, set()).add(value)
        return found

    @cached_property
    def listed(self) -> dict[str, Any] | None:
        """The values that its enums leave, by their JSON. None if it has no enum."""
        found = None
        for values in self.given("enum"):
            own = {as_json(value): value for value in values if type_name(value) == self.type}
            found = own if found is None else {key: own[key] for key in found if key in own}
        return found

    @cached_property
    def range(self) -> Range:
        return Range.of(self.parts)

    @cached_property
    def min_size(self) -> int:
        """Of a string, an array or an object."""
        sizes = [0, *self.given("min" + SIZES[self.type])]
        if self.type == "array":
            sizes += [part.get("minContains", 1) for part in self.parts if "contains" in part]
        return int(max(*sizes, len(self.required)))

    @cached_property
    def max_size(self) -> float:
        sizes: list[float] = self.given("max" + SIZES[self.type])
        return min(sizes, default=inf)

    @cached_property
    def required(self) -> frozenset[str]:
        if self.type != "object":
            return frozenset()
        return self.needed_with(*(name for names in self.given("required") for name in names))

    def needed_with(self, *names: str) -> frozenset[str]:
        """These properties, and those that `dependentRequired` demands with them."""
        found, pending = set(names), list(names)
        rules = self.given("dependentRequired")
        while rules and pending:
            name = pending.pop()
            more = {other for rule in rules for other in rule.get(name, ())} - found
            found |= more
            pending += more
        return frozenset(found)

    @cached_property
    def forbidden(self) -> frozenset[str]:
        """The properties ruled out by the likes of `not: {required: [name]}`."""
        return frozenset(
            node["required"][0]
            for node in self.excluded
            if len(node.get("required", ())) == 1
            and node.keys() <= {"required", "type", ANNOTATIONS}
            and "object" in node.get("type", ["object"])
        )

    @cached_property
    def names(self) -> dict[str, None]:
        """The properties that a value may be made of, in order of name."""
        found: set[str] = set()
        for part in self.declaring:
            found.update(
                part.get("properties", ()), part.get("required", ()), part.get(MENTIONS, ())
            )
            for name, others in part.get("dependentRequired", {}).items():
                found.update([name], others)
        return dict.fromkeys(sorted(found - self.forbidden))

    @cached_property
    def key_patterns(self) -> list[str]:
        return sorted({key for part in self.declaring for key in part.get("patternProperties", ())})

    @cached_property
    def is_map(self) -> bool:
        """Whether it declares values under keys of the sender's choosing.

        Beside named properties, `additionalProperties: true` only repeats the default.
        An object that demands more properties than it names is a map too.
        """
        keywords = ("additionalProperties", "unevaluatedProperties")
        rest = [part[key] for part in self.declaring for key in keywords if key in part]
        if any(map(allows_nothing, rest)):
            return False
        if not self.key_patterns and max(self.given("minProperties"), default=0) > len(self.names):
            return True
        return any(rest) or (bool(rest) and not self.names)

    @property
    def prefix_length(self) -> int:
        return max(map(len, self.given("prefixItems")), default=0)


def unknown_types(shapes: Iterable[Shape]) -> set[str]:
    return {name for shape in shapes for names in shape.given(UNKNOWN_TYPE) for name in names}


def unresolved(shapes: Iterable[Shape]) -> frozenset[str]:
    return frozenset(reference for shape in shapes for reference in shape.unresolved)


def allows_nothing(node: Node) -> bool:
    return "not" in node and not node["not"]


def allows_type(node: Node, name: str) -> bool:
    """By its `type` alone."""
    types = node.get("type")
    return types is None or name in types or (name == "number" and "integer" in types)
