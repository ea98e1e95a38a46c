"""Comparing two schemas from their roots, and judging what is found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from monitor.model.difference import Difference, Direction, Effect, Example
from monitor.schemas import words
from monitor.schemas.budget import OverBudgetError, UndecidedError
from monitor.schemas.declarations import Declarations
from monitor.schemas.fitting import Fitting
from monitor.schemas.gaps import Gap, Link, Tools
from monitor.schemas.node import Node
from monitor.schemas.places import Place, walk
from monitor.schemas.proof import Confirm, prove

#: Of each effect, for one pair of schemas.
MAX_DIFFERENCES = 100
TOO_COMPLEX = "too large or complex to compare in full"

_GRAVEST_FIRST = (Effect.BREAKING, Effect.UNPROVED, Effect.SAFE)


@dataclass(frozen=True)
class Subject:
    """What people call a value, and what they put before the path to a part of it."""

    whole: str
    prefix: str

    def at(self, steps: Sequence[str]) -> str:
        path = words.path(steps)
        return f"{self.prefix} {path}" if path else self.whole


class Comparison:
    """Compares any number of pairs in one direction, and shares the work between them."""

    def __init__(self, tools: Tools, direction: Direction) -> None:
        self._tools = tools
        self._direction = direction
        self._fitting = Fitting(tools, direction)
        self._declarations = Declarations(tools, self._fitting.tags, direction)

    def compare(
        self, old: Node, new: Node, subject: Subject, confirm: Confirm = lambda _: True
    ) -> list[Difference]:
        """Gravest first. `confirm` has the last word on each example."""
        if old.digest == new.digest:
            return []
        found: list[Difference] = []
        is_complete = True
        for search in (self._edits(old, new, subject), self._gaps(old, new, subject, confirm)):
            self._tools.budget.renew()
            try:
                for difference in search:
                    found.append(difference)  # noqa: PERF402 (what precedes an error is kept)
            except (OverBudgetError, RecursionError):
                is_complete = False
        if not is_complete:
            found = [too_complex(subject), *(d for d in found if d.effect is not Effect.SAFE)]
        return gravest_first(found)

    def _edits(self, old: Node, new: Node, subject: Subject) -> Iterator[Difference]:
        for place, edit in walk(Place(old, new), self._declarations.findings, self._tools.budget):
            where = subject.at([*place.steps, edit.step])
            yield Difference(edit.effect, where, edit.before, edit.after, place.cause(edit.cause))

    def _gaps(
        self, old: Node, new: Node, subject: Subject, confirm: Confirm
    ) -> Iterator[Difference]:
        is_input = self._direction == "input"
        root = Place(old, new) if is_input else Place(new, old)
        proved: set[tuple[str, str]] = set()
        for place, gap in walk(root, self._fitting.findings, self._tools.budget):
            where = subject.at([*place.steps, gap.step])
            before, after = (gap.source, gap.target) if is_input else (gap.target, gap.source)
            if (where, after) in proved:
                continue
            effect, values = self._judge(root, place, gap, confirm)
            if effect is not None:
                example = Example(self._direction, subject.whole, values[0]) if values else None
                yield Difference(effect, where, before, after, place.cause(gap.cause), example)
            if values:
                proved.add((where, after))
            if len(proved) > MAX_DIFFERENCES:
                raise OverBudgetError

    def _judge(
        self, root: Place, place: Place, gap: Gap, confirm: Confirm
    ) -> tuple[Effect | None, list[object]]:
        """The effect is None for a gap that lies in an alternative without values."""
        if gap.is_allowed:
            return Effect.SAFE, []
        undecided = self._tools.validator.undecided
        path: list[Gap | Link] = [*place.links, gap]
        try:
            if any(self._fitting.is_surely_empty(each.shape) for each in path):
                return None, []
            if values := prove(self._tools, root, place, gap, confirm):
                return Effect.BREAKING, values
            if any(self._fitting.is_empty(each.shape) for each in path):
                return None, []
        except UndecidedError:
            return Effect.UNPROVED, []
        # What is required needs no example, if only an unreadable neighbour stands in its way.
        is_certain = (
            gap.target == words.REQUIRED
            and self._tools.validator.undecided > undecided
            and not any(each.is_ambiguous or each.shape.excluded for each in path)
            and not gap.shape.is_unknown
        )
        return Effect.BREAKING if is_certain else Effect.UNPROVED, []


def _rank(difference: Difference) -> tuple[int, bool]:
    return _GRAVEST_FIRST.index(difference.effect), difference.example is None


def too_complex(subject: Subject) -> Difference:
    return Difference(Effect.UNPROVED, subject.whole, "a schema", TOO_COMPLEX)


def gravest_first(found: Iterable[Difference]) -> list[Difference]:
    """One for each `where` and `after`. A change is safe only where nothing worse was found."""
    distinct: dict[tuple[str, str], Difference] = {}
    for each in sorted(found, key=_rank):
        distinct.setdefault((each.where, each.after), each)
    doubtful = {each.where for each in distinct.values() if each.effect is not Effect.SAFE}
    ordered = sorted(distinct.values(), key=lambda d: (d.after != TOO_COMPLEX, d.where, d.after))
    kept = [
        each for each in ordered if each.effect is not Effect.SAFE or each.where not in doubtful
    ]
    return [
        each
        for effect in _GRAVEST_FIRST
        for each in [each for each in kept if each.effect is effect][:MAX_DIFFERENCES]
    ]
