"""Whether one schema allows all that another does, at one place. Members come back as links."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from monitor.model.difference import Direction
from monitor.schemas import words
from monitor.schemas.budget import UndecidedError
from monitor.schemas.compare import output_additions, scalars
from monitor.schemas.compare.arrays import arrays
from monitor.schemas.compare.branches import Branches
from monitor.schemas.compare.gaps import Context, Gap, GapOrLink, Link, ShapeCheck
from monitor.schemas.compare.objects import objects
from monitor.schemas.compare.tags import Tags
from monitor.schemas.node import Node, declared_names, in_place
from monitor.schemas.shape import Shape, allows_type, unknown_types, unresolved

_BY_TYPE = {
    "string": (scalars.sizes, scalars.patterns),
    "number": (scalars.numbers,),
    "array": (arrays,),
    "object": (objects,),
}


class SubsetCheck:
    """No findings, here or behind any link, means that every value of the source fits."""

    def __init__(self, context: Context, direction: Direction | None) -> None:
        self.context = context
        self.direction = direction
        self.tags = Tags(context.alternatives)
        #: For conditions and exclusions, where the allowances for a direction would mislead.
        self.exact: SubsetCheck = SubsetCheck(context, None) if direction else self
        self._branches = Branches(self)
        self._known: dict[tuple[Node, Node], list[GapOrLink]] = {}
        self._open: set[tuple[Node, Node]] = set()
        self._entered: set[tuple[Shape, Node]] = set()
        self._empty: dict[Shape, list[Node]] = {}

    def findings(self, source: Node, target: Node) -> list[GapOrLink]:
        pair = source, target
        # A recursive pair is assumed to fit. Any gap in it is found by the outer call.
        if source.digest == target.digest or pair in self._open:
            return []
        if pair not in self._known:
            self._open.add(pair)
            try:
                self._known[pair] = list(self._of_schema(source, target))
            except UndecidedError as error:
                self._known[pair] = [Gap(Shape("null"), str(error), str(error))]
            finally:
                self._open.remove(pair)
        return self._known[pair]

    def of_shape(self, shape: Shape, target: Node) -> list[GapOrLink]:
        if target.digest in shape.digests or (shape, target) in self._entered:
            return []
        self.context.budget.spend()
        self._entered.add((shape, target))
        try:
            check = ShapeCheck(self.context, self.direction, shape, target, self.exact.fits)
            return list(self._answer(check))
        finally:
            self._entered.remove((shape, target))

    def count_gaps(self, findings: list[GapOrLink], most: int) -> int:
        """How many gaps there are among these and behind their links, counting up to `most`."""
        pending, seen, count = list(findings), set(), 0
        for finding in pending:
            self.context.budget.spend()
            if isinstance(finding, Gap):
                count += not finding.is_allowed
                if count == most:
                    break
            elif (finding.source, finding.target) not in seen:
                seen.add((finding.source, finding.target))
                pending += self.findings(finding.source, finding.target)
        return count

    def fits(self, source: Node, target: Node) -> bool:
        return not self.count_gaps(self.findings(source, target), 1)

    def is_empty(self, shape: Shape) -> bool:
        """Whether a `not` or another `oneOf` branch excludes all of its values."""
        return bool(self._excluding_all(shape))

    def is_surely_empty(self, shape: Shape) -> bool:
        """Whether it stays empty if values may also have the properties of other branches."""
        return any(shape.names.keys() >= set(declared_names(n)) for n in self._excluding_all(shape))

    def may_overlap_excluded(self, shape: Shape) -> bool:
        """False if each branch that it must not fit is of another type, or has another tag."""
        others = (each for node in shape.excluded for each in self.context.alternatives.of(node))
        return any(e.type == shape.type and not self.tags.conflict(shape, e) for e in others)

    def _excluding_all(self, shape: Shape) -> list[Node]:
        if shape not in self._empty:
            self._empty[shape] = []
            self._empty[shape] = [node for node in shape.excluded if self._is_within(shape, node)]
        return self._empty[shape]

    def _is_within(self, shape: Shape, excluded: Node) -> bool:
        if not allows_type(excluded, shape.type):
            return False
        # The other exclusions cost time, and help only against a schema that has some of its own.
        needed = any(not {"not", "oneOf", "if"}.isdisjoint(part) for part in in_place(excluded))
        others = tuple(node for node in shape.excluded if needed and node is not excluded)
        findings = self.exact.of_shape(replace(shape, excluded=others), excluded)
        return not self.exact.count_gaps(findings, 1)

    def _of_schema(self, source: Node, target: Node) -> Iterator[GapOrLink]:
        shapes, wanted = self.context.alternatives.of(source), self.context.alternatives.of(target)
        if self.direction and unknown_types(shapes) != unknown_types(wanted):
            return  # No value can show this. It is told with the declarations.
        for shape in shapes:
            self.context.budget.spend(1 + (len(shapes) + len(wanted)) // 20)
            peers = [each for each in shapes if each.type == shape.type]
            matches = [each for each in wanted if each.type == shape.type]
            if _is_unread(shape, matches) or (self.direction and shape.is_unmeant):
                continue
            if self.direction == "output" and output_additions.is_quoted_number(shape, shapes):
                continue
            if not matches:
                gap = self._whole_gap(shape, target, words.types(shapes), words.types(wanted))
                gap.cause = target.owner if target.owner == source.owner else None
                yield gap
            elif self.direction == "output" and output_additions.enum_is_open(
                shape, peers, matches
            ):
                continue
            elif variant := self._unmatched_variant(shape, peers, matches):
                gap = self._whole_gap(
                    shape, target, f"may have {variant}", f"may not have {variant}"
                )
                gap.is_allowed = self.direction == "output"
                yield gap
            else:
                yield from self.of_shape(shape, target)

    def _whole_gap(self, shape: Shape, target: Node, own: str, wanted: str) -> Gap:
        cause = target.owner if target.owner in shape.owners else None
        guesses = partial(self.context.samples.guesses, shape)
        return Gap(shape, own, wanted, target, guesses, cause=cause)

    def _unmatched_variant(self, shape: Shape, peers: list[Shape], matches: list[Shape]) -> str:
        """Words for a variant that the target lacks. A lone object whose tag changed is none."""
        if shape.type != "object" or len(peers) == len(matches) == 1:
            return ""
        if self.direction == "output" and output_additions.is_new_by_discriminator(
            shape, peers, matches
        ):
            return f"the variant {words.short(shape.parts[-1].owner)}"
        tags = []
        for match in matches:
            if (tag := self.tags.conflict(shape, match)) is None:
                return ""
            tags.append(tag)
        if len(matches) == 1 and all(self.tags.conflict(peer, matches[0]) for peer in peers):
            return ""
        return self.tags.label(shape, min(tags))

    def _answer(self, check: ShapeCheck) -> Iterator[GapOrLink]:
        shape, target = check.shape, check.target
        if not allows_type(target, shape.type):
            wanted = words.types(self.context.alternatives.of(target))
            yield check.gap(words.types([shape]), wanted, check.only("type"))
            return
        yield from scalars.enum(check)
        values = self.context.alternatives.all_values(shape)
        if values is None:
            yield from scalars.formats(check)
        for rule in _BY_TYPE.get(shape.type, ()):
            if values is None:
                yield from rule(check)
            elif shape.type in ("string", "number"):
                yield from self._on_known_values(values, rule(check))
        if values is not None and shape.type in ("array", "object"):
            refused = [each for each in values if not self.context.validator.accepts(target, each)]
            yield from scalars.refused_values(check, refused, dict(target))
            return
        for member in target.get("allOf", ()):
            yield from self.of_shape(shape, member)
        yield from self._branches.findings(check)

    def _on_known_values(
        self, values: list[object], findings: Iterator[GapOrLink]
    ) -> Iterator[GapOrLink]:
        """Where all of the source's values are known, a demand that they all meet is no gap."""
        accepts = self.context.validator.accepts
        for gap in findings:
            if not isinstance(gap, Link) and gap.demand is not None:
                refused = [value for value in values if not accepts(gap.demand, value)]
                if refused:
                    yield replace(gap, guesses=partial(list, refused))


def _is_unread(shape: Shape, matches: list[Shape]) -> bool:
    """Whether the answer lies behind a `$ref` that only one side cannot follow.

    The document's reader names those. What an object declares beside one is still compared.
    """
    theirs = unresolved(matches)
    return not shape.unresolved <= theirs or (shape.unresolved != theirs and shape.type != "object")
