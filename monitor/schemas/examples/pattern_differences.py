"""Guesses at a string that some patterns match and another does not."""

import string
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from typing import Any

from monitor.schemas.patterns import REPEATS, characters, parsed, shortest

#: Of each sort of guess, for one pattern.
_MOST = 400
_MORE_REPEATS = (1, 2, 3, 10, 70, 300)
_LONGEST_REPEAT = 1_000


def distinguishing_strings(own: Sequence[str], other: str, length: int) -> Iterator[str]:
    """Not all of them match `own`, or miss `other`. `length` is the least that a string needs."""
    trees = [tree for tree in map(parsed, own) if tree is not None]
    for tree in trees:
        yield from islice(_variations(tree), _MOST)
    plain = (shortest(trees[0]) if trees else "").ljust(max(length, 1), "a")
    named = islice(_ruled_out(parsed(other) or ()), _MOST)
    for text in dict.fromkeys([*named, *string.punctuation]):
        # Dialects differ on whether `$` matches before a final line break.
        at_ends = () if text.endswith("\n") else (text + plain, plain + text)
        yield from (*at_ends, plain + text + plain)


def _variations(tree: Any) -> Iterator[str]:
    """The shortest match with one of its parts changed, and then with two."""
    plain = [shortest([piece]) for piece in tree]
    options = [list(islice(_options(str(op), given), _MOST)) for op, given in tree]
    yield "".join(plain)
    for rank in range(max(map(len, options), default=0)):
        for index, each in enumerate(options):
            if rank < len(each):
                yield "".join([*plain[:index], each[rank], *plain[index + 1 :]])
    if sum(map(bool, options)) > 1:
        few = [dict.fromkeys([text, *each[:3]]) for text, each in zip(plain, options, strict=True)]
        yield from map("".join, product(*few))


def _options(op: str, given: Any) -> Iterator[str]:
    if op in ("IN", "ANY", "NOT_LITERAL"):
        yield from characters(op, given)
    elif op == "SUBPATTERN":
        yield from _variations(given[3])
    elif op == "BRANCH":
        yield from chain(map(shortest, given[1]), *map(_variations, given[1]))
    elif op in REPEATS and given[1]:
        least, most, inner = given
        unit = shortest(inner)
        for count in dict.fromkeys(min(least + more, most) for more in _MORE_REPEATS):
            if count * len(unit) <= _LONGEST_REPEAT:
                yield unit * count
        for text in _variations(inner) if least * len(unit) <= _LONGEST_REPEAT else ():
            yield text + unit * (least - 1)
            if most > 1:
                yield unit * max(least - 1, 1) + text


def _ruled_out(tree: Any) -> Iterator[str]:
    """What a pattern names in order to refuse it: in `[^…]` or `(?!…)`, and what `.` skips."""
    for op, given in ((str(op), given) for op, given in tree):
        if op == "NOT_LITERAL":
            yield chr(given)
        elif op == "ANY":
            yield "\n"
        elif op == "IN" and str(given[0][0]) == "NEGATE":
            yield from characters(op, given[1:])
        elif op == "ASSERT_NOT":
            yield shortest(given[1])
        elif op == "BRANCH":
            yield from chain.from_iterable(map(_ruled_out, given[1]))
        elif op in ("SUBPATTERN", "ASSERT", *REPEATS):
            yield from _ruled_out(given[-1])
