"""From a gap to a whole value that the source takes and the target refuses."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from monitor.schemas.gaps import Gap, Link, Tools
from monitor.schemas.places import Place

#: How many values of a shape are tried against a demand, and how many that it refuses are kept.
_TRIED = 200
_KEPT = 12
#: How many parents are tried around each value.
_PARENTS = 6

Confirm = Callable[[Any], bool]


def prove(tools: Tools, root: Place, place: Place, gap: Gap, confirm: Confirm) -> list[Any]:
    """One example in a list, or none. `jsonschema` has checked it against both roots."""
    keys = [link.key for link in place.links]
    location = tuple(key for key in keys if key is not None)
    wholes = (
        whole for value in _examples(tools, gap) for whole in _wrapped(tools, place.links, value)
    )
    for whole in islice(wholes, _KEPT * _PARENTS):
        if (
            tools.validator.accepts(root.source, whole)
            and tools.validator.refuses_at(root.target, whole, location)
            and confirm(whole)
        ):
            return [whole]
    return []


def _examples(tools: Tools, gap: Gap) -> Iterator[Any]:
    if gap.demand is None:
        return
    values = islice(tools.samples.checked(gap.shape, gap.guesses()), _TRIED)
    refused = (each for each in values if tools.validator.accepts(gap.demand, each) is False)
    yield from islice(refused, _KEPT)


def _wrapped(tools: Tools, links: tuple[Link, ...], value: Any) -> Iterator[Any]:
    """`value` within the smallest valid parents, up to the root."""
    if not links:
        yield value
        return
    link, samples = links[-1], tools.samples
    if link.key is not None:
        guesses = samples.around(link.shape, link.key, value)
    else:
        members = samples.of(tools.alternatives.member(link.shape, value))
        guesses = samples.around(link.shape, value, members[0]) if members else ()
    for parent in islice(samples.checked(link.shape, guesses), _PARENTS):
        yield from _wrapped(tools, links[:-1], parent)
