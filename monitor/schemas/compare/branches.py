"""The demands that offer a choice: `anyOf`, `oneOf`, `not`, and `if` with `then` and `else`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Protocol

from monitor.model.difference import Direction
from monitor.schemas import words
from monitor.schemas.compare import scalars
from monitor.schemas.compare.gaps import Context, Gap, GapOrLink, ShapeCheck
from monitor.schemas.compare.tags import Tags
from monitor.schemas.node import Node
from monitor.schemas.shape import Shape, unresolved
from monitor.text.strings import clip

#: When no branch fits, gaps are counted up to this to find the nearest.
_COUNTED = 10
_ONE = "exactly one of its alternatives"


class BranchCheck(Protocol):
    """What compares a shape with one branch, which may offer choices of its own."""

    context: Context
    direction: Direction | None
    tags: Tags

    @property
    def exact(self) -> "BranchCheck": ...
    def of_shape(self, shape: Shape, target: Node) -> list[GapOrLink]: ...
    def count_gaps(self, findings: list[GapOrLink], most: int) -> int: ...
    def is_empty(self, shape: Shape) -> bool: ...


class Branches:
    def __init__(self, subset: BranchCheck) -> None:
        self._subset = subset
        self._alternatives = subset.context.alternatives

    def findings(self, check: ShapeCheck) -> Iterator[GapOrLink]:
        target = check.target
        for keyword in ("anyOf", "oneOf"):
            if keyword in target and not check.source_has(keyword):
                yield from self._union(check, keyword)
        if "not" in target and (overlap := self._overlap(check.shape, target["not"])):
            what = self._words(target["not"], check.shape)
            demand = check.only("not")
            yield self._gap(check, overlap, f"may be {what}", f"may not be {what}", demand)
        if "if" in target and not check.source_has("if", "then", "else"):
            yield from self._conditional(check)

    def _union(self, check: ShapeCheck, keyword: str) -> Iterator[GapOrLink]:
        shape, branches = check.shape, check.target[keyword]
        check.context.budget.spend(len(branches) // 10)
        same = [branch for branch in branches if branch.digest in shape.digests]
        candidates = same[:1] or self._candidates(shape, branches)
        values = self._alternatives.all_values(shape)
        if values is not None and (len(candidates) != 1 or shape.listed is not None):
            yield from self._by_value(check, keyword, values)
        elif not candidates:
            wanted = words.summary(self._alternatives.of(check.target))
            yield check.gap(words.summary([shape]), wanted, check.only(keyword))
        elif pieces := self._by_tag(shape, candidates):
            for piece in pieces:
                yield from self._union(replace(check, shape=piece), keyword)
        else:
            chosen, findings = self._nearest(shape, candidates)
            others = [each for each in candidates if each is not chosen]
            yield from (self._unless(each, others) for each in findings)
            if keyword == "oneOf":
                yield from self._exclusive(check, chosen)

    def _unless(self, finding: GapOrLink, others: list[Node]) -> GapOrLink:
        """A property that only the nearest branch requires is not simply required."""
        if not isinstance(finding, Gap) or finding.target != words.REQUIRED or not others:
            return finding
        shape = finding.shape
        needs = [s.required - shape.required for node in others for s in self._shapes(node, shape)]
        steps = {words.name_step(name) for names in needs for name in names}
        if self._subset.direction != "input" or not all(needs) or finding.step in steps:
            return finding
        choices = sorted({" with ".join(map(words.short, sorted(names))) for names in needs})
        return replace(finding, target=f"required, unless {' or '.join(choices[:8])} is given")

    def _by_value(self, check: ShapeCheck, keyword: str, values: list[Any]) -> Iterator[GapOrLink]:
        demand = check.only(keyword)
        node = self._alternatives.schema(demand)
        refused = [value for value in values if not check.context.validator.accepts(node, value)]
        yield from scalars.refused_values(check, refused, demand)

    def _candidates(self, shape: Shape, branches: list[Node]) -> list[Node]:
        """The branches of the same type, and among several, those with the same tag."""
        typed = [branch for branch in dict.fromkeys(branches) if self._shapes(branch, shape)]
        if len(typed) == 1:
            return typed
        conflict = self._subset.tags.conflict
        tagged = [b for b in typed if not all(conflict(shape, s) for s in self._shapes(b, shape))]
        return tagged or typed[:1]

    def _shapes(self, node: Node, like: Shape) -> list[Shape]:
        return [each for each in self._alternatives.of(node) if each.type == like.type]

    def _by_tag(self, shape: Shape, candidates: list[Node]) -> list[Shape]:
        """A shape whose tag has several values is split, if they lead to different branches."""
        tags = self._subset.tags
        for name, values in tags.of(shape).items() if len(candidates) > 1 else ():
            theirs = [
                tags.of(each).get(name) for b in candidates for each in self._shapes(b, shape)
            ]
            if len(values) > 1 and all(theirs) and any(each != theirs[0] for each in theirs):
                schema = self._alternatives.schema
                fixed = [
                    schema({"properties": {name: schema({"enum": [v]})}}) for v in values.values()
                ]
                return [each for node in fixed for each in self._alternatives.within(shape, node)]
        return []

    def _nearest(self, shape: Shape, candidates: list[Node]) -> tuple[Node, list[GapOrLink]]:
        """A branch that fits, or else the one that is most like the shape."""
        if len(candidates) == 1:
            return candidates[0], self._subset.of_shape(shape, candidates[0])
        shared = {
            branch: max(len(shape.names.keys() & s.names) for s in self._shapes(branch, shape))
            for branch in candidates
        }
        most = max(shared.values())
        candidates = [b for b in candidates if shared[b] == most or self._is_plausible(b, shape)]
        tried: list[tuple[int, int, int, Node, list[GapOrLink]]] = []
        for branch in sorted(candidates, key=lambda branch: (-shared[branch], branch.digest)):
            findings = self._subset.of_shape(shape, branch)
            if len(candidates) > 1:
                findings = [replace(finding, is_ambiguous=True) for finding in findings]
            gaps = self._subset.count_gaps(findings, _COUNTED)
            if not gaps:
                return branch, findings
            tried.append((-shared[branch], gaps, len(tried), branch, findings))
        return min(tried)[3:]

    def _is_plausible(self, branch: Node, shape: Shape) -> bool:
        """Whether a branch that is less like the shape may still be the one that it fits.

        An output may gain properties, and an input may hold those of another branch. So either
        would seem to fit any unrelated branch, whose properties it merely does not declare.
        """
        if self._subset.direction != "input":
            return self._subset.direction is None
        own = shape.names.keys()
        return not shape.is_discriminated and any(
            each.names.keys() <= own for each in self._shapes(branch, shape)
        )

    def _exclusive(self, check: ShapeCheck, chosen: Node) -> Iterator[GapOrLink]:
        """`oneOf` refuses a value that fits a second branch."""
        others = list(check.target["oneOf"])
        others.remove(chosen)
        conflict = self._subset.tags.conflict
        for other in others:
            theirs = self._shapes(other, check.shape)
            if unresolved(theirs) or all(conflict(check.shape, each) for each in theirs):
                continue  # It cannot be read, or a value's tag tells the two apart.
            if overlap := self._overlap(check.shape, other):
                both = self._alternatives.schema({"allOf": [chosen, other]})
                what = self._words(other, check.shape)
                if self._subset.direction == "output":
                    own, wanted = f"may fit two alternatives at once, one being {what}", _ONE
                else:
                    own, wanted = "accepted", f"refused if it also fits another alternative: {what}"
                yield self._gap(check, overlap, own, wanted, {"not": both})

    def _conditional(self, check: ShapeCheck) -> Iterator[GapOrLink]:
        shape, target, exact = check.shape, check.target, self._subset.exact
        condition = target["if"]
        if "then" in target:
            for met in self._overlap(shape, condition):
                yield from self._subset.of_shape(met, target["then"])
        if "else" in target and exact.count_gaps(exact.of_shape(shape, condition), 1):
            yield from self._subset.of_shape(shape.excluding(condition), target["else"])

    def _overlap(self, shape: Shape, node: Node) -> list[Shape]:
        """The values of `shape` that may also fit `node`."""
        if node.digest in shape.excluded_digests:
            return []
        conflict = self._subset.tags.conflict
        if all(conflict(shape, each) in shape.required for each in self._shapes(node, shape)):
            return []
        both = self._alternatives.within(shape, node)
        return [each for each in both if not self._subset.is_empty(each)]

    def _gap(
        self, check: ShapeCheck, shapes: list[Shape], own: str, wanted: str, demand: dict[str, Any]
    ) -> Gap:
        samples = check.context.samples
        return check.gap(
            own,
            wanted,
            demand,
            lambda: chain.from_iterable(samples.checked(s, samples.guesses(s)) for s in shapes),
        )

    def _words(self, node: Node, like: Shape) -> str:
        shapes = self._shapes(node, like)
        names = sorted({name for shape in shapes for name in shape.required or shape.names})
        if like.type == "object" and names:
            return f"an object with {words.some([clip(name, 40) for name in names], 5)}"
        return words.summary(shapes)
