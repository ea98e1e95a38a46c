"""Comparing two schemas from their roots, and judging what is found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from monitor.model.difference import Difference, Direction, Effect, Example
from monitor.schemas import words
from monitor.schemas.budget import OverBudgetError, UndecidedError
from monitor.schemas.compare.annotations import WithoutAnnotations
from monitor.schemas.compare.declarations import CONTENT, Declarations, Edit
from monitor.schemas.compare.gaps import Context, Gap, Link
from monitor.schemas.compare.proof import Confirm, prove
from monitor.schemas.compare.subset import SubsetCheck
from monitor.schemas.compare.traversal import Pair, Place, Walker
from monitor.schemas.digests import digest_of
from monitor.schemas.load.annotations import DEFAULT
from monitor.schemas.node import Node
from monitor.schemas.shape import unknown_types

#: Of each effect, for one pair of schemas.
MAX_DIFFERENCES = 100
TOO_COMPLEX = "too large or complex to compare in full"

_GRAVEST_FIRST = (Effect.BREAKING, Effect.RISKY, Effect.DEPRECATED, Effect.SAFE)

#: Each with its place in a report.
_Nested = list[tuple[Pair, str]]


@dataclass(frozen=True)
class Subject:
    """How a report names the whole value (`arguments`), and a path within it (`argument`)."""

    whole: str
    prefix: str
    #: Callers had to send it, so none relies on its default.
    was_required: bool = False

    def at(self, steps: Sequence[str]) -> str:
        path = words.path(steps)
        return f"{self.prefix} {path}" if path else self.whole


class Comparison:
    """Compares any number of pairs in one direction, and shares the work between them."""

    def __init__(self, context: Context, direction: Direction) -> None:
        self._context = context
        self._direction = direction
        self._subset = SubsetCheck(context, direction)
        self._limits_only = WithoutAnnotations(context.budget).view
        declarations = Declarations(context, self._subset.tags, direction)
        self._walk_edits = Walker[Edit](declarations.findings, context.budget).walk
        self._walk_gaps = Walker[Gap](self._subset.findings, context.budget).walk

    def compare(
        self, old: Node, new: Node, subject: Subject, confirm: Confirm = lambda _: True
    ) -> list[Difference]:
        """Gravest first. An example is used only if `confirm` accepts it."""
        nested: _Nested = []
        found, seen = self._compare(old, new, subject, confirm, nested), {(old, new)}
        # A change in a shared component, such as the base, is told once.
        told = set(map(_change, found))
        for pair, where in nested:  # It grows, where a subtype holds a base in turn.
            if pair not in seen:
                seen.add(pair)
                for each in self._compare(*pair, Subject(where, where), confirm, nested):
                    if not each.cause or _change(each) not in told:
                        told.add(_change(each))
                        # An example would be only a part of the value, and would lack its tag.
                        found.append(replace(each, effect=_effect(each), example=None))
        return gravest_first(found)

    def _compare(
        self, old: Node, new: Node, subject: Subject, confirm: Confirm, nested: _Nested
    ) -> list[Difference]:
        if old.digest == new.digest:
            return []
        found: list[Difference] = []
        is_complete = True
        edits = self._edits(old, new, subject, nested)
        for search in (edits, self._gaps(old, new, subject, confirm)):
            self._context.budget.renew()
            try:
                for difference in search:
                    found.append(difference)  # noqa: PERF402 (what precedes an error is kept)
            except (OverBudgetError, RecursionError):
                is_complete = False
        if not is_complete:
            found = [too_complex(subject, new), *(d for d in found if d.effect is not Effect.SAFE)]
        return found

    def _edits(
        self, old: Node, new: Node, subject: Subject, nested: _Nested
    ) -> Iterator[Difference]:
        """Adds the nested schemas that it meets to `nested`."""
        told = set()
        for place, edit in self._walk_edits((old, new)):
            if edit.nested:
                nested.append((edit.nested, subject.at([*place.steps, edit.step])))
                continue
            key = place.identity(edit.cause), edit.step, edit.after
            # Among branches that no tag tells apart, a harmless change may be no change at all.
            is_guess = edit.effect is Effect.SAFE and any(each.is_ambiguous for each in place.links)
            if key in told or is_guess or _is_moot(edit, place, subject):
                continue
            told.add(key)
            where = subject.at([*place.steps, edit.step])
            cause, within = _origin(place, edit)
            yield Difference(edit.effect, where, edit.before, edit.after, cause, None, within)

    def _gaps(
        self, old: Node, new: Node, subject: Subject, confirm: Confirm
    ) -> Iterator[Difference]:
        is_input = self._direction == "input"
        old, new = self._limits_only(old), self._limits_only(new)
        root = (old, new) if is_input else (new, old)
        proved = set()
        for place, gap in self._walk_gaps(root):
            where = subject.at([*place.steps, gap.step])
            before, after = (gap.source, gap.target) if is_input else (gap.target, gap.source)
            key = place.identity(gap.cause), gap.step, after
            if key in proved:
                continue
            effect, values = self._judge(root, place, gap, confirm)
            if effect is not None:
                example = Example(self._direction, subject.whole, values[0]) if values else None
                cause, within = _origin(place, gap)
                yield Difference(effect, where, before, after, cause, example, within)
            if values:
                proved.add(key)
            if len(proved) > MAX_DIFFERENCES:
                raise OverBudgetError

    def _judge(
        self, root: Pair, place: Place, gap: Gap, confirm: Confirm
    ) -> tuple[Effect | None, list[object]]:
        """The effect is None for a gap that lies in an alternative without values."""
        if gap.is_allowed:
            return Effect.SAFE, []
        path: list[Gap | Link] = [*place.links, gap]
        undecided = self._context.validator.undecided
        # `jsonschema` finds no value in a variant that only a discriminator sets apart. Servers do.
        when_empty = Effect.RISKY if any(each.shape.is_discriminated for each in path) else None
        try:
            if any(self._subset.is_surely_empty(each.shape) for each in path):
                return when_empty, []
            if values := prove(self._context, root, place, gap, confirm):
                return Effect.BREAKING, values
            if any(self._subset.is_empty(each.shape) for each in path):
                return when_empty, []
            sources = [root[0], *(link.source for link in place.links)]
            is_blocked = self._context.validator.undecided > undecided or not all(
                map(self._context.samples.of, sources)
            )
        except UndecidedError:
            is_blocked = True
        # A newly required property, or a tighter bound, breaks callers even with no example.
        is_certain = is_blocked if gap.target == words.REQUIRED else gap.is_certain
        is_plain = not any(
            each.is_ambiguous or self._subset.may_overlap_excluded(each.shape) for each in path
        )
        is_read = not (unknown_types([gap.shape]) or gap.shape.unresolved)
        return Effect.BREAKING if is_certain and is_plain and is_read else Effect.RISKY, []


def _is_moot(edit: Edit, place: Place, subject: Subject) -> bool:
    """Whether it lies in a mere condition, or is a default that no caller can have relied on."""
    if not edit.keyword:
        return any(link.step.startswith("(") for link in place.links)
    if edit.keyword != DEFAULT:
        return False
    if not place.links:
        return subject.was_required
    return place.links[-1].key in place.links[-1].shape.required


def _origin(place: Place, found: Edit | Gap) -> tuple[str, str]:
    """The component in which it lies, if any, and its place there."""
    cause = place.cause(found.cause)
    return cause, cause and f"${place.within(found.cause)}{found.step}"


def _effect(nested: Difference) -> Effect:
    """No validator enforces a `contentSchema`, so a break in it is not certain."""
    is_unsure = nested.effect is Effect.BREAKING and CONTENT in nested.where
    return Effect.RISKY if is_unsure else nested.effect


def _change(difference: Difference) -> Difference:
    """The same at each place that uses its component."""
    return replace(difference, where="", example=None)


def _rank(difference: Difference) -> tuple[int, bool]:
    return _GRAVEST_FIRST.index(difference.effect), difference.example is None


def too_complex(subject: Subject, new: Node) -> Difference:
    """It names the version, so that to accept it does not accept the next."""
    after = f"version {new.digest[:8]} of it, which is {TOO_COMPLEX}"
    return Difference(Effect.RISKY, subject.whole, "a schema", after)


def gravest_first(found: Iterable[Difference]) -> list[Difference]:
    """One for each `where` and `after`. A change is safe only where nothing worse was found."""
    distinct: dict[tuple[str, str], Difference] = {}
    for each in sorted(found, key=_rank):
        distinct.setdefault((each.where, each.after), each)
    doubtful = {each.where for each in distinct.values() if each.effect is not Effect.SAFE}
    ordered = sorted(
        distinct.values(), key=lambda d: (TOO_COMPLEX not in d.after, d.where, d.after)
    )
    kept = [
        each for each in ordered if each.effect is not Effect.SAFE or each.where not in doubtful
    ]
    return [
        each
        for effect in _GRAVEST_FIRST
        for each in _capped([each for each in kept if each.effect is effect])
    ]


def _capped(found: list[Difference]) -> list[Difference]:
    """The last stands for all that are left out, so that to accept it accepts no others."""
    if len(found) <= MAX_DIFFERENCES:
        return found
    shown, rest = found[: MAX_DIFFERENCES - 1], found[MAX_DIFFERENCES - 1 :]
    digest = digest_of([(each.where, each.before, each.after) for each in rest])[:8]
    after = f"{rest[0].after}, and more changes follow it (digest {digest})"
    return [*shown, Difference(rest[0].effect, rest[0].where, rest[0].before, after)]
