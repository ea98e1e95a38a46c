"""Telling the variants of an object apart by a tag: a property with a fixed value in each."""

from typing import Any

from monitor.schemas import words
from monitor.schemas.alternatives import Alternatives
from monitor.schemas.node import Node, in_place
from monitor.schemas.shape import Shape

#: For each property that has an enum, its values by their JSON.
Enums = dict[str, dict[str, Any]]


class Tags:
    def __init__(self, alternatives: Alternatives) -> None:
        self._alternatives = alternatives
        self._known: dict[Shape, Enums] = {}

    def of(self, shape: Shape) -> Enums:
        if shape not in self._known:
            found = {}
            for name in shape.names if shape.type == "object" else ():
                if values := self._listed(self._alternatives.member(shape, name)):
                    found[name] = values
            self._known[shape] = found
        return self._known[shape]

    def conflict(self, one: Shape, other: Shape) -> str | None:
        """The tag by which the two are different variants, if there is one."""
        theirs = self.of(other)
        for name, values in self.of(one).items():
            if name in theirs and values.keys().isdisjoint(theirs[name]):
                is_required = name in one.required and name in other.required
                if is_required or len(values) == 1 or len(theirs[name]) == 1:
                    return name
        return None

    def label(self, shape: Shape, tag: str) -> str:
        """`kind "card"`."""
        return words.short(f"{tag} {' or '.join(self.of(shape)[tag])}")

    def _listed(self, node: Node) -> dict[str, Any]:
        if not any("enum" in part for part in in_place(node)):
            return {}
        shapes = self._alternatives.of(node)
        if any(shape.listed is None for shape in shapes):
            return {}
        return {text: value for shape in shapes for text, value in (shape.listed or {}).items()}
