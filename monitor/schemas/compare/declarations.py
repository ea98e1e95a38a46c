"""What two schemas declare at one place: properties that come and go, and limits that change.

A property that is no longer declared is told even if no value is refused: an input is now ignored,
and an output no longer comes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from monitor.model.difference import Direction, Effect
from monitor.schemas import words
from monitor.schemas.budget import UndecidedError
from monitor.schemas.compare import annotations
from monitor.schemas.compare.gaps import Context, Link
from monitor.schemas.compare.tags import Tags
from monitor.schemas.load.annotations import DISCRIMINATOR, VARIANTS
from monitor.schemas.node import SUBTYPES, UNRESOLVED, Node, as_json, declared_names, in_place
from monitor.schemas.shape import Shape, allows_nothing, unknown_types, unresolved

#: The step from a string into what its `contentSchema` describes.
CONTENT = "<content>"
#: Keywords whose schemas declare nothing, so that only their annotations count.
_CONDITIONS = ("not", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties")


@dataclass(frozen=True)
class Edit:
    effect: Effect
    before: str
    after: str
    step: str = ""
    cause: str | None = None
    #: The annotation that it is about, if any.
    keyword: str = ""
    #: Two versions of a subtype, or of what a string encodes, which are yet to be compared.
    nested: tuple[Node, Node] | None = None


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
        cause = new.owner if new.owner == old.owner else None
        if unknown_types(before) != unknown_types(after):
            yield Edit(Effect.RISKY, _type_words(before), _type_words(after), cause=cause)
            return
        is_read = unresolved(before) == unresolved(after)
        was, now = words.contrast(before, after)
        if was != now and is_read:
            goes = self._direction == "output" and _has_values(before) and not _has_values(after)
            yield Edit(Effect.RISKY if goes else Effect.SAFE, was, now, cause=cause)
        matched = [(shape, self._matches(shape, before, after)) for shape in before]
        matched = [(shape, matches) for shape, matches in matched if matches]
        for shape, matches in matched:
            if matches[0].digests != shape.digests:
                yield from self._members(shape, matches, cause)
        if is_read:
            yield from self._added(old, after, cause)
            named, renamed = self._named_variants(before), self._named_variants(after)
            if named - renamed and renamed - named:
                gone, came = (words.one_of(sorted(e)) for e in (named - renamed, renamed - named))
                yield Edit(Effect.RISKY, f"tagged {gone}", f"tagged {came}", cause=cause)
        if is_read and (old.annotated or new.annotated):
            for keyword, effect, was, now in annotations.differences(matched, self._direction):
                yield Edit(effect, was, now, cause=cause, keyword=keyword)

    def _named_variants(self, shapes: list[Shape]) -> set[str]:
        """Those whose tag is the name of their component, since nothing else gives them one."""
        return {
            branch.owner
            for shape in shapes
            if VARIANTS in shape.annotations
            if shape.annotations.get(DISCRIMINATOR, set()).isdisjoint(
                map(as_json, self._tags.of(shape))
            )
            for union in shape.parts
            for branch in (*union.get("oneOf", ()), *union.get("anyOf", ()))
            if shape.type == "object" and union.discriminated and branch in shape.parts
        }

    def _matches(self, shape: Shape, before: list[Shape], after: list[Shape]) -> list[Shape]:
        """The new alternatives that may stand for an old one."""
        self._budget.spend(1 + len(after) // 5)
        matches = [each for each in after if each.type == shape.type]
        if same := [each for each in matches if each.digests == shape.digests]:
            return same
        if len(before) > 1 or len(after) > 1:
            matches = [each for each in matches if not self._tags.conflict(shape, each)]
        return [each for each in matches if _is_alike(shape, each)] or matches

    def _members(
        self, shape: Shape, matches: list[Shape], cause: str | None
    ) -> Iterator[Edit | Link]:
        theirs = [pair for each in matches for pair in _conditions_of(each)]
        for step, own in _conditions_of(shape):
            if others := [node for other, node in theirs if other == step]:
                yield Link(shape, step, None, own, self._alternatives.join("anyOf", others))
        if shape.type == "object":
            yield from self._properties(shape, matches)
            yield from self._subtypes(shape, matches, cause)
        elif shape.type == "string":
            old, *new = (
                self._alternatives.join("allOf", each.given("contentSchema"))
                for each in (shape, *matches)
            )
            if old or any(new):
                nested = old, self._alternatives.join("anyOf", new)
                yield Edit(Effect.SAFE, "", "", CONTENT, nested=nested)
        elif shape.type == "array":
            for index in range(int(min(shape.prefix_length + 1, shape.max_size))):
                step = "[]" if index == shape.prefix_length else f"[{index}]"
                yield self._link(shape, matches, step, index, cause)

    def _properties(self, shape: Shape, matches: list[Shape]) -> Iterator[Edit | Link]:
        self._budget.spend(len(shape.names) * len(matches) // 5)
        for name, owner in _declared(shape).items():
            step = words.name_step(name)
            cause = owner if any(owner in each.owners for each in matches) else None
            was = words.REQUIRED if name in shape.required else words.OPTIONAL
            keeping = [each for each in matches if name in each.names]
            if keeping:
                yield self._link(shape, keeping, step, name, cause)
                always = all(name in each.required for each in keeping)
                now = words.REQUIRED if always else words.OPTIONAL
                if was != now and not shape.excluded and not shape.given("anyOf"):
                    yield Edit(Effect.SAFE, was, now, step, cause)
            elif unresolved(matches) <= shape.unresolved and not allows_nothing(
                self._alternatives.member(shape, name)
            ):
                effect = Effect.BREAKING if self._direction == "input" else Effect.RISKY
                yield Edit(effect, was, words.REMOVED, step, cause)
        rest = [node for each in matches for node in each.given("additionalProperties")]
        if (shape.is_map or any(node.annotated for node in rest)) and rest:
            own = self._alternatives.join("allOf", shape.given("additionalProperties"))
            yield Link(shape, ".*", None, own, self._alternatives.join("anyOf", rest))

    def _subtypes(self, shape: Shape, matches: list[Shape], cause: str | None) -> Iterator[Edit]:
        old, new = _subtypes_of([shape]), _subtypes_of(matches)
        self._budget.spend((len(old) + len(new)) // 5)
        by_name = {each.owner: each for each in new.values() if each.owner}
        # A value that is declared as one subtype is none of its siblings.
        declared = set(old.values()).intersection(shape.parts)
        for tag, before in old.items():
            is_read = before.owner and UNRESOLVED not in before
            if before in declared or not declared.issubset(in_place(before, ("allOf",))):
                continue
            step = f"<{words.short(tag)}>"
            after = new.get(tag, by_name.get(before.owner))
            if after is None and is_read and not any(before.owner in m.owners for m in matches):
                effect = Effect.BREAKING if self._direction == "input" else Effect.RISKY
                yield Edit(effect, "a subtype", words.REMOVED, step, cause)
            elif after is not None and UNRESOLVED not in (*before, *after):
                yield Edit(Effect.SAFE, "", "", step, nested=(before, after))

    def _added(self, old: Node, after: list[Shape], cause: str | None) -> Iterator[Edit]:
        known = set(declared_names(old))
        objects = [shape for shape in after if shape.type == "object"]
        for name in sorted({name for shape in objects for name in _declared(shape)} - known):
            always = all(name in shape.required for shape in objects if name in shape.names)
            now = words.REQUIRED if always else words.OPTIONAL
            yield Edit(Effect.SAFE, words.UNDECLARED, now, words.name_step(name), cause)

    def _link(
        self, shape: Shape, matches: list[Shape], step: str, key: str | int, cause: str | None
    ) -> Link:
        member = self._alternatives.member
        new = self._alternatives.join("anyOf", (member(each, key) for each in matches))
        return Link(shape, step, key, member(shape, key), new, cause, len(matches) > 1)


def _subtypes_of(shapes: list[Shape]) -> dict[str, Node]:
    found = (each for shape in shapes for each in shape.given(SUBTYPES))
    return {tag: each[tag] for each in found for tag in sorted(each)}


def _type_words(shapes: list[Shape]) -> str:
    unknown = " or ".join(map(words.literal, sorted(unknown_types(shapes))))
    return f"the unknown type {unknown}" if unknown else words.summary(shapes)


def _has_values(shapes: list[Shape]) -> bool:
    """An output that can only be null has gone, for its readers."""
    return any(shape.type != "null" for shape in shapes)


def _is_alike(old: Shape, new: Shape) -> bool:
    if old.listed and new.listed:
        return not old.listed.keys().isdisjoint(new.listed)
    return old.names.keys() == new.names.keys()


def _conditions_of(shape: Shape) -> Iterator[tuple[str, Node]]:
    for keyword in _CONDITIONS:
        yield from ((f"({keyword})", node) for node in shape.given(keyword))
    for by_pattern in shape.given("patternProperties"):
        yield from ((f"./{words.short(key)}/", node) for key, node in by_pattern.items())


def _declared(shape: Shape) -> dict[str, str]:
    """Each property under `properties`, with the component that declares it."""
    owners = {name: part.owner for part in shape.parts for name in part.get("properties", ())}
    return {name: owners[name] for name in shape.names if name in owners}
