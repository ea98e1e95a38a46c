"""Finding the cycles of a graph, in linear time and without recursion."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def components(root: T, successors: Callable[[T], Iterable[T]]) -> Iterator[list[T]]:
    """Tarjan's strongly connected components. Each comes after all those that it leads to."""
    order = {root: 0}
    lowest = {root: 0}
    unfinished = [root]
    path = [(root, iter(successors(root)), 0)]
    while path:
        vertex, remaining, position = path[-1]
        for successor in remaining:
            if successor not in order:
                order[successor] = lowest[successor] = len(order)
                path.append((successor, iter(successors(successor)), len(unfinished)))
                unfinished.append(successor)
                break
            if successor in lowest:
                lowest[vertex] = min(lowest[vertex], order[successor])
        else:
            path.pop()
            if lowest[vertex] < order[vertex]:
                parent = path[-1][0]
                lowest[parent] = min(lowest[parent], lowest[vertex])
                continue
            component = unfinished[position:]
            del unfinished[position:]
            for member in component:
                del lowest[member]
            yield component
