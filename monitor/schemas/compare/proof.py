"""From a gap to a whole value that the source takes and the target refuses."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from monitor.schemas.compare.gaps import Context, Gap, Link
from monitor.schemas.compare.traversal import Pair, Place

#: How many values of a shape are tried against a demand, and how many that it refuses are kept.
_TRIED = 200
_KEPT = 12
#: How many parents are tried around each value.
_PARENTS = 8

Confirm = Callable[[Any], bool]


def prove(context: Context, root: Pair, place: Place, gap: Gap, confirm: Confirm) -> list[Any]:
    """One example in a list, or none. `jsonschema` has checked it against both roots."""
    source, target = root
    keys = [link.key for link in place.links]
    location = tuple(key for key in keys if key is not None)
    for value in _examples(context, gap):
        for whole in islice(_wrapped(context, place.links, value), _PARENTS):
            if (
                context.validator.accepts(source, whole)
                and context.validator.refuses_at(target, whole, location)
                and confirm(whole)
            ):
                return [whole]
    return []


def _examples(context: Context, gap: Gap) -> Iterator[Any]:
    if gap.demand is None:
        return
    values = islice(context.samples.checked(gap.shape, gap.guesses()), _TRIED)
    refused = (each for each in values if context.validator.accepts(gap.demand, each) is False)
    yield from islice(refused, _KEPT)


def _wrapped(context: Context, links: tuple[Link, ...], value: Any) -> Iterator[Any]:
    """`value` within the smallest valid parents, up to the root."""
    if not links:
        yield value
        return
    link, samples = links[-1], context.samples
    if link.key is not None:
        guesses = samples.around(link.shape, link.key, value)
    else:
        members = samples.of(context.alternatives.member(link.shape, value))
        guesses = samples.around(link.shape, value, members[0]) if members else ()
    for parent in islice(samples.checked(link.shape, guesses), _PARENTS):
        yield from _wrapped(context, links[:-1], parent)
