"""Walking through two schemas side by side."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from monitor.schemas.budget import Budget
from monitor.schemas.gaps import Link
from monitor.schemas.node import Node

T = TypeVar("T")

#: A component that is used all over a schema is looked into at this many places.
MAX_VISITS = 5


@dataclass(frozen=True)
class Place:
    source: Node
    target: Node
    #: From the root to here.
    links: tuple[Link, ...] = ()

    def after(self, link: Link) -> "Place":
        return Place(link.source, link.target, (*self.links, link))

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(link.step for link in self.links)

    def cause(self, own: str | None) -> str:
        """The nearest component around a change that is the same on both sides."""
        causes = (own, *(link.cause for link in reversed(self.links)))
        return next((cause for cause in causes if cause is not None), "")


def walk(
    root: Place, findings: Callable[[Node, Node], Sequence[T | Link]], budget: Budget
) -> Iterator[tuple[Place, T]]:
    """Breadth first. A recursive schema is looked at once, at the shortest path to it."""
    places = deque([root])
    visits: Counter[tuple[Node, Node]] = Counter()
    while places:
        place = places.popleft()
        pair = place.source, place.target
        if place.source.digest == place.target.digest:
            continue
        found = findings(*pair)
        visits[pair] += 1
        budget.spend(1 + len(place.links) // 10)
        if visits[pair] > 1 and (place.source.cyclic or place.target.cyclic):
            continue
        if visits[pair] > MAX_VISITS and any(isinstance(each, Link) for each in found):
            continue
        budget.spend(len(found) // 5)
        for finding in found:
            if isinstance(finding, Link):
                places.append(place.after(finding))
            else:
                yield place, finding
