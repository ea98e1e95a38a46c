"""Comparing what no value can show. Whatever differs is told, unless a rule here says why not."""

from collections.abc import Iterator, Sequence
from functools import partial

from monitor.model.difference import Direction, Effect
from monitor.schemas import words
from monitor.schemas.budget import Budget
from monitor.schemas.digests import assign_digests
from monitor.schemas.load.annotations import DEFAULT, DEPRECATED, DISCRIMINATOR, MAPPED, VARIANTS
from monitor.schemas.node import ANNOTATIONS, SUBTYPES, Node, mapped, only_member
from monitor.schemas.shape import Shape

#: An old alternative, and the new ones that may stand for it.
Matched = tuple[Shape, list[Shape]]

_NO_LIMITS = frozenset({ANNOTATIONS, SUBTYPES, "contentSchema"})


class WithoutAnnotations:
    """Copies of schemas that hold only their limits, so that equal limits have equal digests."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._copies: dict[Node, Node] = {}
        self._unfilled: list[tuple[Node, Node]] = []

    def view(self, node: Node) -> Node:
        root = self._copy(set(), node)
        while self._unfilled:
            self._budget.spend()
            copy, node = self._unfilled.pop()
            for keyword, value in node.items():
                if keyword not in _NO_LIMITS:
                    copy[keyword] = mapped(keyword, value, partial(self._copy, set()))
        return assign_digests(root)

    def _copy(self, wrappers: set[Node], node: Node) -> Node:
        if not node.annotated:
            return node
        if node not in self._copies:
            keywords = node.keys() - _NO_LIMITS
            member = only_member(node, *keywords) if len(keywords) == 1 else None
            if member is not None and node not in wrappers:
                return self._copy(wrappers | {node}, member)
            copy = self._copies[node] = Node(owner=node.owner)
            copy.discriminated = node.discriminated
            self._unfilled.append((copy, node))
        return self._copies[node]


def differences(
    matched: Sequence[Matched], direction: Direction
) -> Iterator[tuple[str, Effect, str, str]]:
    """The keyword, the effect, and words for before and after."""
    before = [old for old, _ in matched]
    after = list(dict.fromkeys(new for _, matches in matched for new in matches))
    for keyword in sorted({key for shape in before + after for key in shape.annotations}):
        old, new = _values(before, keyword), _values(after, keyword)
        if keyword == DEPRECATED:
            yield from _deprecation(matched)
        elif (
            # Both tests, since a keyword may move between a union and its branches.
            _unquoted(old) != _unquoted(new)
            and not all(_is_kept(each, keyword) for each in matched)
            and not _is_harmless(keyword, old, new, before, direction)
        ):
            yield keyword, Effect.RISKY, *_words(keyword, old, new)


def _deprecation(matched: Sequence[Matched]) -> Iterator[tuple[str, Effect, str, str]]:
    had_any = any(DEPRECATED in old.annotations for old, _ in matched)
    marked = [
        (old, new)
        for old, new in matched
        if DEPRECATED not in old.annotations and all(DEPRECATED in e.annotations for e in new)
        # A mark that moves out of a branch now covers the null beside it too.
        if old.type != "null" or not had_any
    ]
    if marked:
        after = "deprecated"
        if any(old.type != "null" for old, new in matched if (old, new) not in marked):
            after += f" as {words.summary([each for _, new in marked for each in new])}"
        if sunset := max(_values(marked[0][1], DEPRECATED)):
            after += f", with its sunset on {words.short(sunset)}"
        yield DEPRECATED, Effect.DEPRECATED, "supported", after


def _is_harmless(
    keyword: str, old: set[str], new: set[str], before: list[Shape], direction: Direction
) -> bool:
    if keyword == VARIANTS:
        return True  # `Declarations` judges them, since it knows which have tags of their own.
    if keyword == DEFAULT:
        return direction == "output"
    if keyword.startswith(MAPPED) and old and new:
        # A schema that is renamed, unless the value now leads to what another value did.
        keys = {key for shape in before for key in shape.annotations if key.startswith(MAPPED)}
        return all(new.isdisjoint(_values(before, key)) for key in keys)
    return keyword.startswith(DISCRIMINATOR) and not old


def _values(shapes: Sequence[Shape], keyword: str) -> set[str]:
    return {value for shape in shapes for value in shape.annotations.get(keyword, ())}


def _unquoted(values: set[str]) -> set[str]:
    return {value.strip('"') for value in values}


def _is_kept(matched: Matched, keyword: str) -> bool:
    old, matches = matched
    return any(new.annotations.get(keyword) == old.annotations.get(keyword) for new in matches)


def _words(keyword: str, old: set[str], new: set[str]) -> tuple[str, str]:
    name = words.short(keyword)
    before, after = words.differing(" or ".join(sorted(old)), " or ".join(sorted(new)))
    return (
        f"{name} {before}" if old else f"no {name}",
        f"{name} {after}" if new else f"no {name}",
    )
