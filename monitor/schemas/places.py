"""A place that a walk through two schemas has reached, and how it got there."""

from collections import Counter
from dataclasses import dataclass

from monitor.schemas.gaps import Link
from monitor.schemas.node import Node

#: A component that is used all over a schema is reported at this many places.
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


class Visits:
    """Ends a walk: a recursive schema is looked at once, at the shortest path to it."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[Node, Node]] = Counter()

    def admit(self, source: Node, target: Node) -> bool:
        self._counts[source, target] += 1
        most = 1 if source.cyclic or target.cyclic else MAX_VISITS
        return source.digest != target.digest and self._counts[source, target] <= most
