"""Walking through two schemas side by side."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Generic, TypeVar

from monitor.schemas.budget import Budget
from monitor.schemas.compare.gaps import Link
from monitor.schemas.node import MEMBERS, Node, in_place

T = TypeVar("T")
Pair = tuple[Node, Node]
#: The last link that was followed, and the trail before it. None at the root.
Trail = tuple[Link, "Trail"] | None

#: A component that is used all over a schema is looked into at this many places.
MAX_VISITS = 5
#: Following a link that is already known is much quicker than a step of other work.
_LINKS_PER_STEP = 20


@dataclass(frozen=True)
class Place:
    #: From the root to here.
    links: tuple[Link, ...]

    @classmethod
    def at(cls, trail: Trail) -> "Place":
        links = []
        while trail:
            link, trail = trail
            links.append(link)
        return cls(tuple(reversed(links)))

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(link.step for link in self.links)

    def cause(self, own: str | None) -> str:
        """The nearest component around a change that is the same on both sides."""
        causes = (own, *(link.cause for link in reversed(self.links)))
        return next((cause for cause in causes if cause is not None), "")

    def identity(self, own: str | None) -> tuple[str, ...]:
        """What tells this place from others.

        In a recursive schema, all paths into a component lead to the same places.
        """
        cause = self.cause(own)
        if not cause or not any(link.source.cyclic for link in self.links):
            return ("", *self.steps)
        return cause, self.within(own)

    def within(self, own: str | None) -> str:
        """The path to here from the top of the component that is the cause."""
        cause = self.cause(own)
        inside = takewhile(lambda link: link.cause in (cause, None), reversed(self.links))
        return "".join(reversed([link.step for link in inside]))


class Walker(Generic[T]):
    """Finds every `T` that lies behind a pair of schemas. Each pair is examined only once."""

    def __init__(self, examine: Callable[[Node, Node], Sequence[T | Link]], budget: Budget) -> None:
        self._examine = examine
        self._budget = budget
        self._visits = cache(_visits)
        self._known: dict[Pair, tuple[list[T], list[tuple[Link, Pair]]]] = {}

    def walk(self, root: Pair) -> Iterator[tuple[Place, T]]:
        """Breadth first. A recursive schema is looked into once, at the shortest path to it."""
        pending: deque[tuple[Pair, Trail]] = deque([(root, None)])
        visits_left = {root: 0}
        followed = 0
        while pending:
            pair, trail = pending.popleft()
            found, links = self._known.get(pair) or self._first_visit(pair)
            if found:
                place = Place.at(trail)
                self._budget.spend(len(found) + len(place.links))
                yield from ((place, each) for each in found)
            for link, below in links:
                left = visits_left.get(below)
                if left is None:
                    left = self._visits(below)
                if left:
                    visits_left[below] = left - 1
                    pending.append((below, (link, trail)))
            followed += len(links)
            if followed >= _LINKS_PER_STEP:
                self._budget.spend(followed // _LINKS_PER_STEP)
                followed = 0

    def _first_visit(self, pair: Pair) -> tuple[list[T], list[tuple[Link, Pair]]]:
        self._budget.spend()
        found = self._examine(*pair)
        links = [(each, (each.source, each.target)) for each in found if isinstance(each, Link)]
        self._known[pair] = (
            [each for each in found if not isinstance(each, Link)],
            [(link, below) for link, below in links if link.source.digest != link.target.digest],
        )
        return self._known[pair]


def _visits(pair: Pair) -> int:
    """At how many places a pair is reported. -1 is no limit."""
    if any(node.cyclic for node in pair):
        return 1
    has_members = any(not MEMBERS.isdisjoint(part) for node in pair for part in in_place(node))
    return MAX_VISITS if has_members else -1
