"""Plain words for what a schema allows."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from monitor.schemas.digests import digest_of
from monitor.schemas.node import TYPES, as_json
from monitor.schemas.ranges import Bound, Range, plain
from monitor.schemas.shape import SIZES, Shape
from monitor.text.strings import clip, counted

REMOVED = "removed"
UNDECLARED = "not declared"
REQUIRED = "required"
OPTIONAL = "optional"

_NOUNS = {
    "string": "a string",
    "number": "a number",
    "integer": "an integer",
    "boolean": "a boolean",
    "object": "an object",
    "array": "an array",
    "null": "null",
}
_UNITS = {"string": ("character", ""), "array": ("item", ""), "object": ("property", "properties")}
_LISTED = 8


def short(text: str, limit: int = 80) -> str:
    """Texts that differ only in what is cut still differ, by a short digest."""
    return text if len(text) <= limit else f"{clip(text, limit - 9)} #{digest_of(text)[:7]}"


def differing(old: str, new: str) -> tuple[str, str]:
    """Two long texts are shown from shortly before the point at which they part."""
    same = sum(takewhile(bool, map(str.__eq__, old, new)))
    if max(len(old), len(new)) > 80 and same > 20:
        old, new = f"…{old[same - 20 :]}", f"…{new[same - 20 :]}"
    return short(old), short(new)


def some(texts: Sequence[str], most: int = _LISTED) -> str:
    """`a, b and 3 more`."""
    more = f" and {len(texts) - most:,} more" if texts[most:] else ""
    return ", ".join(texts[:most]) + more


def literal(value: Any) -> str:
    return short(as_json(value))


def one_of(values: Iterable[Any]) -> str:
    texts = sorted({literal(value) for value in values})
    if len(texts) == 1:
        return f"only {texts[0]}"
    rest = texts[_LISTED:]
    more = f" and {len(rest):,} more #{digest_of(rest)[:7]}" if rest else ""
    return f"one of {', '.join(texts[:_LISTED])}{more}"


def types(shapes: Sequence[Shape]) -> str:
    """`a string or null`."""
    names = {_type_name(shape) for shape in shapes}
    if names.issuperset(TYPES):
        return "any value"
    if "number" in names:
        names.discard("integer")
    return " or ".join(noun for name, noun in _NOUNS.items() if name in names) or "no value"


def size(kind: str, end: str, limit: float) -> str:
    """`at most 10 characters`. `end` is `min` or `max`."""
    if limit == (0 if end == "min" else float("inf")):
        return f"no {end}imum {'length' if kind == 'string' else 'size'}"
    return f"at {'least' if end == 'min' else 'most'} {counted(int(limit), *_UNITS[kind])}"


def low(bound: Bound | None) -> str:
    if bound is None:
        return "no minimum"
    return f"{'more than' if bound.exclusive else 'at least'} {plain(bound.at)}"


def high(bound: Bound | None) -> str:
    if bound is None:
        return "no maximum"
    return f"{'less than' if bound.exclusive else 'at most'} {plain(-bound.at)}"


def step(numbers: Range) -> str:
    if numbers.step is None:
        return "a number"
    return "an integer" if numbers.step == 1 else f"a multiple of {plain(numbers.step)}"


def patterns(given: Iterable[str]) -> str:
    return " and ".join(f"matching {short(each)}" for each in sorted(set(given))) or "no pattern"


def summary(shapes: Sequence[Shape]) -> str:
    """Types, values and limits, without what lies within arrays and objects."""
    free = [shape for shape in shapes if shape.listed is None or shape.type in ("null", "boolean")]
    listed = [v for shape in shapes if shape not in free for v in (shape.listed or {}).values()]
    limited = sorted({f"{types([s])} ({limits})" for s in free if (limits := _limits(s))})
    unlimited = [shape for shape in free if not _limits(shape)]
    phrases = [*([one_of(listed)] if listed else []), *limited]
    if unlimited or not phrases:
        phrases.append(types(unlimited))
    return short(" or ".join(phrases), 200)


def contrast(old: Sequence[Shape], new: Sequence[Shape]) -> tuple[str, str]:
    """Summaries of both. Of two long lists of values, only those that went and came."""
    before, after = ({text for s in side for text in s.listed or ()} for side in (old, new))
    if not before or not after or max(len(before), len(after)) <= _LISTED:
        return summary(old), summary(new)

    def side(shapes: Sequence[Shape], own: set[str], other: set[str]) -> str:
        only = [short(text) for text in sorted(own - other)]
        listed = counted(len(own), "value") + (f", including {some(only)}" if only else "")
        free = [shape for shape in shapes if shape.listed is None]
        return f"{listed} or {summary(free)}" if free else listed

    return side(old, before, after), side(new, after, before)


def path(steps: Iterable[str]) -> str:
    """`items[].price`, from `name_step`s and the likes of `[]`."""
    return "".join(steps).removeprefix(".")


def name_step(name: str) -> str:
    """A name that could be mistaken for a path is quoted."""
    is_plain = re.fullmatch(r"[\w$@+-]+", name)
    return "." + short(name if is_plain else json.dumps(name, ensure_ascii=False))


def _type_name(shape: Shape) -> str:
    return "integer" if shape.type == "number" and shape.range.all_multiples_of(1) else shape.type


def _limits(shape: Shape) -> str:
    found = []
    if shape.type == "number":
        numbers = shape.range
        found += [low(numbers.low)] if numbers.low else []
        found += [high(numbers.high)] if numbers.high else []
        found += [step(numbers)] if numbers.step not in (None, 1) else []
    elif shape.type in SIZES:
        for end, tightest in (("min", max), ("max", min)):
            if limits := shape.given(end + SIZES[shape.type]):
                found.append(size(shape.type, end, tightest(limits)))
    if shape.type == "string" and shape.given("pattern"):
        found.append(patterns(shape.given("pattern")))
    return ", ".join(found)
