"""Splitting a schema into shapes, and finding the schema of a shape's members."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from monitor.schemas.budget import Budget
from monitor.schemas.digests import ANYTHING, NOTHING, assign_digests
from monitor.schemas.node import (
    ANNOTATIONS,
    MEMBERS,
    TYPES,
    Node,
    as_json,
    declared_names,
    in_place,
)
from monitor.schemas.shape import MENTIONS, SIZES, Shape, allows_nothing, allows_type
from monitor.schemas.validation import Validator

#: Beyond these, a choice is left open. The shape then stands for more values than really fit,
#: which can leave a difference risky, but cannot hide it.
MAX_SHAPES = 512
#: For the combinations of several independent choices.
MAX_COMBINATIONS = 64

#: Marks a schema that selects among values without declaring properties.
_SELECTS = "x-selects"
_FEW_NUMBERS = 32


class Alternatives:
    def __init__(self, budget: Budget, validator: Validator) -> None:
        self._budget = budget
        self._validator = validator
        self._shapes: dict[Node, list[Shape]] = {}
        self._splitting: set[Node] = set()
        self._made: dict[str, Node] = {}
        self._joined: dict[tuple[str, tuple[Node, ...]], Node] = {}
        self._values: dict[Shape, list[Any] | None] = {}

    def of(self, node: Node) -> list[Shape]:
        """Shapes that together hold every value of `node`."""
        if node not in self._shapes:
            self._splitting.add(node)
            try:
                found = [each for name in TYPES for each in self._split([Shape(name)], node, True)]
                self._shapes[node] = [shape for shape in found if self._may_have_values(shape)]
            finally:
                self._splitting.discard(node)
        return self._shapes[node]

    def within(self, shape: Shape, node: Node) -> list[Shape]:
        """The values of `shape` that also fit `node`."""
        return [each for each in self._split([shape], node, False) if self._may_have_values(each)]

    def schema(self, keywords: dict[str, Any]) -> Node:
        """A synthetic node. Equal ones are the same object, so that a walk over them ends."""
        node = assign_digests(Node(keywords))
        return self._made.setdefault(node.digest, node)

    def join(self, keyword: str, nodes: Iterable[Node]) -> Node:
        """`allOf` or `anyOf` these."""
        members = tuple(dict.fromkeys(node for node in nodes if node or keyword == "anyOf"))
        if len(members) <= 1:
            return members[0] if members else ANYTHING if keyword == "allOf" else NOTHING
        if (keyword, members) not in self._joined:
            self._joined[keyword, members] = assign_digests(Node({keyword: list(members)}))
        return self._joined[keyword, members]

    def member(self, shape: Shape, key: str | int) -> Node:
        """The schema of a property, or of the item at an index."""
        return self.join(
            "allOf",
            (
                node if part in shape.declaring else self.selecting(node)
                for part in shape.parts
                if not MEMBERS.isdisjoint(part)
                for node in self.applied_to(part, key)
            ),
        )

    def selecting(self, node: Node) -> Node:
        return self.schema({"allOf": [node], _SELECTS: True}) if node else node

    def applied_to(self, part: Node, key: str | int) -> list[Node]:
        """What one schema's own keywords demand of a member."""
        if isinstance(key, int):
            prefix = part.get("prefixItems", ())
            return [prefix[key]] if key < len(prefix) else [part.get("items", ANYTHING)]
        found = [part["properties"][key]] if key in part.get("properties", ()) else []
        for pattern, node in part.get("patternProperties", {}).items():
            if self._validator.matches(pattern, key):
                found.append(node)
        if not found and "additionalProperties" in part:
            found.append(part["additionalProperties"])
        return found

    def all_values(self, shape: Shape) -> list[Any] | None:
        """Every value of a shape that has only a few, and None for any other."""
        if shape not in self._values:
            values: list[Any] | None = None
            if shape.listed is not None:
                values = list(shape.listed.values())
            elif shape.type in ("null", "boolean"):
                values = [None] if shape.type == "null" else [True, False]
            elif shape.type == "number":
                values = shape.range.all_numbers(_FEW_NUMBERS)
            if values and not _is_plain(shape):
                values = [each for each in values if self.holds(shape, each) is not False]
            self._values[shape] = values
        return self._values[shape]

    def holds(self, shape: Shape, value: Any) -> bool | None:
        """Whether `value`, which is of the shape's type, is one of its values. None if unknown."""
        verdict: bool | None = True
        for nodes, wanted in ((shape.excluded, False), (shape.parts, True)):
            for node in nodes:
                answer = self._validator.accepts(node, value)
                if answer is None:
                    verdict = None
                elif answer != wanted:
                    return False
        return verdict

    def _split(self, shapes: list[Shape], node: Node, declares: bool) -> list[Shape]:
        """`shapes` are all of one type. They are split together, for the limits to see them all."""
        if not shapes or not allows_type(node, shapes[0].type) or allows_nothing(node):
            return []
        done: list[Shape] = []
        found: list[Shape] = []
        declares = declares and _SELECTS not in node
        for shape in shapes:
            self._budget.spend(1 + len(shape.parts) // 20)
            if node in (shape.declaring if declares else shape.parts):
                done.append(shape)
            else:
                shape = shape.including(node, declares)
                found.append(shape.excluding(node["not"]) if "not" in node else shape)
        for member in node.get("allOf", ()):
            found = self._split(found, member, declares)
        for keyword in ("anyOf", "oneOf"):
            if keyword in node:
                found = self._by_branch(found, node[keyword], keyword == "oneOf", declares)
        return done + (self._by_condition(found, node, declares) if "if" in node else found)

    def _by_branch(
        self, shapes: list[Shape], branches: list[Node], exclusive: bool, declares: bool
    ) -> list[Shape]:
        if len(shapes) * len(branches) > (MAX_COMBINATIONS if len(shapes) > 1 else MAX_SHAPES):
            return self._declare(shapes, self.join("anyOf", branches), declares)
        found = []
        tags = _tags(branches) if declares and shapes and shapes[0].type == "object" else {}
        for index, branch in enumerate(branches):
            others = branches[:index] + branches[index + 1 :] if exclusive else []
            split = self._split([s.excluding(*others) for s in shapes], branch, declares)
            for shape in split:
                # A value carries its tag, even if the schema lets it be left out.
                if missing := sorted(tags.get(branch, set()) - shape.required):
                    shape = shape.including(self.schema({"required": missing}), True)
                found.append(shape)
        return found

    def _by_condition(self, shapes: list[Shape], node: Node, declares: bool) -> list[Shape]:
        conditional = self.schema({key: node[key] for key in ("if", "then", "else") if key in node})
        shapes = self._declare(shapes, conditional, declares)
        if 2 * len(shapes) > MAX_COMBINATIONS:
            return shapes
        met = self._split(shapes, node["if"], declares)
        met = self._split(met, node.get("then", ANYTHING), declares)
        unmet = [shape.excluding(node["if"]) for shape in shapes]
        unmet = self._split(unmet, node.get("else", ANYTHING), declares)
        return [shape for shape in met + unmet if not self._is_contradictory(shape)]

    def _declare(self, shapes: list[Shape], node: Node, declares: bool) -> list[Shape]:
        """Let values hold the properties that `node` declares in any of its branches."""
        if not declares or not shapes or shapes[0].type != "object":
            return shapes
        required = {name for part in in_place(node) for name in part.get("required", ())}
        properties = dict.fromkeys(declared_names(node), ANYTHING)
        part = self.schema({"properties": properties, MENTIONS: sorted(required)})
        return [shape.including(part, True) for shape in shapes]

    def _may_have_values(self, shape: Shape) -> bool:
        if self._is_contradictory(shape) or self.all_values(shape) == []:
            return False
        is_open = shape.is_map or shape.key_patterns or shape.listed
        return bool(is_open) or shape.required <= shape.names.keys()

    def _is_contradictory(self, shape: Shape) -> bool:
        if shape.excluded and not shape.digests.isdisjoint(shape.excluded_digests):
            return True
        if shape.type == "number":
            return shape.range.is_empty
        if shape.type in SIZES and shape.min_size > shape.max_size:
            return True
        if shape.required & shape.forbidden:
            return True
        return any(self._is_impossible(shape, name) for name in sorted(shape.required))

    def _is_impossible(self, shape: Shape, name: str) -> bool:
        """Whether the parts disagree about a required property, as on the value of a tag."""
        if len(shape.parts) == 1 and name in shape.parts[0].get("properties", ()):
            return allows_nothing(shape.parts[0]["properties"][name])
        node = self.member(shape, name)
        if allows_nothing(node):
            return True
        return "allOf" in node and node not in self._splitting and not self.of(node)


def _tags(branches: list[Node]) -> dict[Node, set[str]]:
    """For each branch, the properties that are fixed at one value, and at another elsewhere."""
    fixed = {
        branch: {
            name: as_json(each["enum"])
            for part in in_place(branch, ("allOf",))
            for name, schema in part.get("properties", {}).items()
            for each in (in_place(schema, ("allOf",)) if "allOf" in schema else [schema])
            if len(each.get("enum", ())) == 1
        }
        for branch in branches
    }
    values = Counter(name for name, _ in {pair for own in fixed.values() for pair in own.items()})
    return {branch: {name for name in own if values[name] > 1} for branch, own in fixed.items()}


def _is_plain(shape: Shape) -> bool:
    """Whether nothing but a type and an enum limits it, so that no value needs checking."""
    plain = {"type", "enum", "format", "anyOf", "allOf", ANNOTATIONS}
    return (
        not shape.excluded
        and shape.type != "number"
        and all(part.keys() <= plain for part in shape.parts)
    )
