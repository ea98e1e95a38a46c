"""What two schemas declare at one place: properties that come and go, and limits that change.

An input that is no longer declared is a loss even if no value is refused: it is now ignored.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from monitor.model.difference import Direction, Effect
from monitor.schemas import words
from monitor.schemas.budget import UndecidedError
from monitor.schemas.compare.gaps import Context, Link
from monitor.schemas.compare.tags import Tags
from monitor.schemas.node import Node, declared_names
from monitor.schemas.shape import Shape, allows_nothing


@dataclass(frozen=True)
class Edit:
    effect: Effect
    before: str
    after: str
    step: str = ""
    cause: str | None = None


class Declarations:
    """Here a link's source is always the old schema, and its target the new one."""

    def __init__(self, context: Context, tags: Tags, direction: Direction) -> None:
        self._budget = context.budget
        self._alternatives = context.alternatives
        self._tags = tags
        self._direction = direction

    def findings(self, old: Node, new: Node) -> list[Edit | Link]:
        try:
            return list(self._compare(old, new))
        except UndecidedError as error:
            return [Edit(Effect.RISKY, "a schema", str(error))]

    def _compare(self, old: Node, new: Node) -> Iterator[Edit | Link]:
        before, after = self._alternatives.of(old), self._alternatives.of(new)
        if any(shape.is_unknown for shape in before + after):
            return
        cause = new.owner if new.owner == old.owner else None
        if words.summary(before) != words.summary(after):
            yield Edit(Effect.SAFE, words.summary(before), words.summary(after), cause=cause)
        for shape in before:
            self._budget.spend(1 + len(after) // 5)
            matches = [each for each in after if each.type == shape.type]
            if len(before) > 1 or len(after) > 1:
                matches = [each for each in matches if not self._tags.conflict(shape, each)]
            if not matches or any(each.digests == shape.digests for each in matches):
                continue
            if shape.type == "object":
                alike = [each for each in matches if each.names.keys() == shape.names.keys()]
                yield from self._properties(shape, alike or matches)
            elif shape.type == "array":
                for index in range(shape.prefix_length + 1):
                    step = "[]" if index == shape.prefix_length else f"[{index}]"
                    yield self._link(shape, matches, step, index, cause)
        yield from self._added(old, after, cause)

    def _properties(self, shape: Shape, matches: list[Shape]) -> Iterator[Edit | Link]:
        self._budget.spend(len(shape.names) * len(matches) // 5)
        for name, owner in _declared(shape).items():
            step = words.name_step(name)
            cause = owner if any(owner in each.owners for each in matches) else None
            was = words.REQUIRED if name in shape.required else words.OPTIONAL
            keeping = [each for each in matches if name in each.names]
            if keeping:
                yield self._link(shape, keeping, step, name, cause)
                if len(matches) == 1 and (name in shape.required) != (name in keeping[0].required):
                    now = words.OPTIONAL if name in shape.required else words.REQUIRED
                    if not shape.excluded and all("anyOf" not in part for part in shape.parts):
                        yield Edit(Effect.SAFE, was, now, step, cause)
            elif not allows_nothing(self._alternatives.member(shape, name)):
                effect = Effect.BREAKING if self._direction == "input" else Effect.SAFE
                yield Edit(effect, was, words.REMOVED, step, cause)
        rest = [node for each in matches for node in each.given("additionalProperties")]
        if shape.is_map and rest:
            own = self._alternatives.join("allOf", shape.given("additionalProperties"))
            yield Link(shape, ".*", None, own, self._alternatives.join("anyOf", rest))

    def _added(self, old: Node, after: list[Shape], cause: str | None) -> Iterator[Edit]:
        known = set(declared_names(old))
        for shape in after:
            for name in _declared(shape) if shape.type == "object" else ():
                if name not in known:
                    now = words.REQUIRED if name in shape.required else words.OPTIONAL
                    yield Edit(Effect.SAFE, words.UNDECLARED, now, words.name_step(name), cause)

    def _link(
        self, shape: Shape, matches: list[Shape], step: str, key: str | int, cause: str | None
    ) -> Link:
        member = self._alternatives.member
        new = self._alternatives.join("anyOf", (member(each, key) for each in matches))
        return Link(shape, step, key, member(shape, key), new, cause, len(matches) > 1)


def _declared(shape: Shape) -> dict[str, str]:
    """Each property under `properties`, with the component that declares it."""
    owners = {name: part.owner for part in shape.parts for name in part.get("properties", ())}
    return {name: owners[name] for name in shape.names if name in owners}
