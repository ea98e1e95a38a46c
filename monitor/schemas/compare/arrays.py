"""The demands on an array's items."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from monitor.schemas import words
from monitor.schemas.compare import scalars
from monitor.schemas.compare.gaps import GapOrLink, ShapeCheck
from monitor.schemas.node import Node, in_place
from monitor.schemas.shape import allows_nothing
from monitor.text.strings import counted

_CONTAINS = ("contains", "minContains", "maxContains")


def arrays(check: ShapeCheck) -> Iterator[GapOrLink]:
    shape, target = check.shape, check.target
    last = max(shape.prefix_length, len(target.get("prefixItems", ())))
    # The last of these stands for all further items.
    items = [check.context.alternatives.member(shape, index) for index in range(last + 1)]
    ends = [index for index, item in enumerate(items) if not check.context.alternatives.of(item)]
    most = min([shape.max_size, *ends])
    items = items[: int(min(most, len(items)))]
    yield from scalars.sizes(check, most)
    for index, item in enumerate(items):
        [wanted] = check.context.alternatives.applied_to(target, index)
        yield from check.link("[]" if index == last else f"[{index}]", index, item, wanted)
    if "uniqueItems" in target and most > 1 and not shape.given("uniqueItems"):
        yield _repeats(check, items)
    if "contains" in target and not check.source_has(*_CONTAINS):
        yield from _contains(check, items, most)
    if target.get("unevaluatedItems"):
        yield from _unevaluated(check, most)


def _repeats(check: ShapeCheck, items: list[Node]) -> GapOrLink:
    shape, samples = check.shape, check.context.samples

    def guesses() -> Iterator[Any]:
        for index, item in enumerate(items):
            for value in samples.of(item, 4):
                fixed = {index: value, index + 1: value}
                yield from samples.arrays(shape, max(shape.min_size, index + 2), fixed)

    return check.gap("items may repeat", "unique items", check.only("uniqueItems"), guesses)


def _contains(check: ShapeCheck, items: list[Node], most: float) -> Iterator[GapOrLink]:
    shape, target, samples = check.shape, check.target, check.context.samples
    wanted = target["contains"]
    own = [part for part in shape.parts if "contains" in part]
    least = [p.get("minContains", 1) for p in own if check.fits(p["contains"], wanted)]
    if all(check.fits(item, wanted) for item in items):
        least.append(shape.min_size)
    same = [part for part in own if check.fits(wanted, part["contains"])]
    most = min([most, *(part.get("maxContains", most) for part in same)])

    if max(least, default=0) < target.get("minContains", 1):
        yield check.gap(
            _matching(check, "least", max(least, default=0), wanted),
            _matching(check, "least", target.get("minContains", 1), wanted),
            check.only("contains", "minContains"),
        )
    if most > target.get("maxContains", most):
        count = target["maxContains"] + 1

        def guesses() -> Iterator[Any]:
            both = check.context.alternatives.join("allOf", [items[-1], wanted])
            matching = check.context.alternatives.schema({"items": both})
            for each in chain(check.context.alternatives.within(shape, matching), [shape]):
                yield from samples.arrays(each, max(count, shape.min_size), {})

        yield check.gap(
            _matching(check, "most", most, wanted),
            _matching(check, "most", count - 1, wanted),
            check.only("contains", "maxContains") | {"minContains": 0},
            guesses,
        )


def _matching(check: ShapeCheck, end: str, count: float, wanted: Node) -> str:
    what = words.summary(check.context.alternatives.of(wanted))
    if count == float("inf"):
        return f"any number of items matching: {what}"
    return f"at {end} {counted(int(count), 'item')} matching: {what}"


def _unevaluated(check: ShapeCheck, most: float) -> Iterator[GapOrLink]:
    shape, target = check.shape, check.target
    always = list(in_place(target, ("allOf",)))
    evaluated = max(len(part.get("prefixItems", ())) for part in always)
    if most <= evaluated or any("items" in part for part in always):
        return
    if shape.prefix_length <= evaluated and check.source_has("unevaluatedItems"):
        return
    rest = target["unevaluatedItems"]
    wanted = words.summary(check.context.alternatives.of(rest))
    yield check.gap(
        "any further items",
        "no further items" if allows_nothing(rest) else f"further items are {wanted}",
        dict(target),
        lambda: check.context.samples.arrays(shape, max(evaluated + 1, shape.min_size), {}),
    )
