"""The demands that concern a value as a whole: its type, its enum, its size and its bounds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from monitor.schemas import words
from monitor.schemas.compare.gaps import Gap, GapOrLink, ShapeCheck
from monitor.schemas.compare.pattern_inclusion import includes, is_respelling, is_same_id
from monitor.schemas.examples.pattern_differences import distinguishing_strings
from monitor.schemas.examples.strings import MAX_LENGTH, strings
from monitor.schemas.node import as_json
from monitor.schemas.patterns import depends_on_dialect, lengths, matches_everything
from monitor.schemas.ranges import Range, exact
from monitor.schemas.shape import SIZES

#: Each format holds every value of those before it.
_WIDER = (
    ("int32", "double"),
    ("float", "double"),
    ("url", "uri", "uri-reference", "iri-reference"),
    ("uri", "iri", "iri-reference"),
    ("email", "idn-email"),
    ("hostname", "idn-hostname"),
    ("uuid4", "uuid"),
)
#: What each format of integers says. At 64 bits, a bound is too far out to be one.
_INTEGERS: dict[str, dict[str, int]] = {
    **{f"int{n}": {"minimum": -(2 ** (n - 1)), "maximum": 2 ** (n - 1) - 1} for n in (8, 16, 32)},
    **{f"uint{n}": {"minimum": 0, "maximum": 2**n - 1} for n in (8, 16, 32)},
    **{name: {} for name in ("int", "int64", "integer")},
    **{name: {"minimum": 0} for name in ("uint", "uint64")},
}
#: Formats that are hints for code generators and forms, and refuse nothing that was sent before.
_HINTS = {"int64", "double", "float", "password", "binary"}
#: Zod 4's names for the pattern that it writes beside them.
_HINTS |= {"starts_with", "ends_with", "includes", "cuid", "cuid2", "ulid", "nanoid", "emoji"}
#: Of one enum, so that a long one leaves room for the other differences.
MAX_VALUES = 25
#: How many ordinary strings are held against a pattern, before those that are made for it.
_USUAL_STRINGS = 200


def formats(check: ShapeCheck) -> Iterator[GapOrLink]:
    """JSON Schema does not enforce `format`, so no value can prove this. Servers often do."""
    wanted, own = check.target.get("format"), check.shape.given("format")
    if wanted is None or wanted in own or check.direction is None:
        return
    applies = "number" if wanted.startswith(("int", "uint", "float", "double")) else "string"
    types = [each for each in check.target.get("type", ()) if each != "null"]
    is_meant = check.shape.type != "null" if len(types) == 1 else check.shape.type == applies
    is_wider = any(wanted in row[row.index(e) :] for e in own for row in _WIDER if e in row)
    if wanted in _INTEGERS and check.shape.type == "number":
        is_wider = _range(check) == _range(check, wanted)
    if is_meant and not is_wider and (own or wanted not in _HINTS):
        source = f"format {words.short(own[0])}" if own else "no format"
        yield check.gap(source, f"format {words.short(wanted)}")


def _range(check: ShapeCheck, *more_formats: str) -> Range:
    """The source's numbers, within what its formats say, which generators may also spell out."""
    names = [*check.shape.given("format"), *more_formats] if check.direction else []
    implied = [_INTEGERS[name] | {"multipleOf": 1} for name in names if name in _INTEGERS]
    return Range.of([*check.shape.parts, *implied]) if implied else check.shape.range


def enum(check: ShapeCheck) -> Iterator[GapOrLink]:
    if "enum" not in check.target:
        return
    shape, allowed = check.shape, check.target["enum"]
    values = check.context.alternatives.all_values(shape)
    if values is not None:
        known = set(map(as_json, allowed))
        values = [value for value in values if as_json(value) not in known]
    if values is not None and shape.listed is not None:
        yield from refused_values(check, values, check.only("enum"))
    elif values != []:
        yield check.gap(words.summary([shape]), words.one_of(allowed), check.only("enum"))


def refused_values(check: ShapeCheck, values: list[Any], demand: dict[str, Any]) -> Iterator[Gap]:
    """A gap for each value, so that a further one is told apart from those already known."""
    for value in values[:MAX_VALUES]:
        text = words.literal(value)
        yield check.gap(f"may be {text}", f"may not be {text}", demand, partial(list, [value]))


def numbers(check: ShapeCheck) -> Iterator[GapOrLink]:
    own, written, target = _range(check), check.shape.range, check.target
    wanted = Range.of([target])
    if wanted.low and (own.low is None or own.low < wanted.low):
        demand = check.only("minimum", "exclusiveMinimum")
        near = partial(own.numbers, [wanted.low.at])
        gap = check.gap(words.low(written.low), words.low(Range.of([demand]).low), demand, near)
        yield replace(gap, is_certain=check.direction == "input")
    if wanted.high and (own.high is None or own.high < wanted.high):
        demand = check.only("maximum", "exclusiveMaximum")
        near = partial(own.numbers, [-wanted.high.at])
        gap = check.gap(words.high(written.high), words.high(Range.of([demand]).high), demand, near)
        yield replace(gap, is_certain=check.direction == "input")
    if (step := wanted.step) and not own.all_multiples_of(step):
        yield check.gap(
            words.step(written),
            words.step(wanted),
            check.only("type", "multipleOf"),
            # Checked exactly, since floating point makes 0.3 no multiple of 0.1.
            lambda: (number for number in own.numbers([step / 2]) if exact(number) % step),
        )


def patterns(check: ShapeCheck) -> Iterator[GapOrLink]:
    wanted, own = check.target.get("pattern"), check.shape.given("pattern")
    if wanted is None or wanted in own or matches_everything(wanted):
        return
    if any(includes(wanted, each) for each in own):
        return
    if check.direction and is_respelling(wanted, own, check.shape.given("format")):
        return
    if check.direction == "output" and is_same_id(wanted, own, check.shape.given("format")):
        return
    before, after = words.patterns(own), words.patterns([wanted])
    if len(own) == 1:
        before, after = (f"matching {each}" for each in words.differing(own[0], wanted))
    yield check.gap(before, after, check.only("pattern"), partial(_unmatched, check, own, wanted))


def _unmatched(check: ShapeCheck, own: list[str], wanted: str) -> Iterator[str]:
    shape, matches = check.shape, check.context.validator.matches
    usual = islice(strings(shape), _USUAL_STRINGS)
    for text in chain(usual, distinguishing_strings(own, wanted, min(shape.min_size, MAX_LENGTH))):
        if (
            shape.min_size <= len(text) <= shape.max_size
            and not any(depends_on_dialect(each, text) for each in (*own, wanted))
            and not matches(wanted, text)
            and all(matches(each, text) for each in own)
        ):
            yield text


def sizes(check: ShapeCheck, most: float | None = None) -> Iterator[GapOrLink]:
    """`most` is the source's greatest size, where its members allow less than it states."""
    shape = check.shape
    spans = [lengths(each) for each in shape.given("pattern")] if shape.type == "string" else []
    low, high = (end + SIZES[shape.type] for end in ("min", "max"))
    least = max([shape.min_size, *(span[0] for span in spans)])
    most = min([shape.max_size if most is None else most, *(span[1] for span in spans)])
    if least < check.target.get(low, 0):
        yield _size_gap(check, "min", shape.min_size, least)
    if most > check.target.get(high, most):
        size = max(check.target[high] + 1, least)
        yield _size_gap(check, "max", shape.max_size, size)


def _size_gap(check: ShapeCheck, end: str, own: float, size: int) -> Gap:
    shape, samples = check.shape, check.context.samples
    keyword = end + SIZES[shape.type]

    def guesses() -> Iterator[Any]:
        if shape.type == "string":
            yield from strings(shape, size)
        elif shape.type == "array":
            yield from samples.arrays(shape, size, {})
        else:
            yield from samples.objects(shape, {}, size)

    wanted = words.size(shape.type, end, check.target[keyword])
    gap = check.gap(words.size(shape.type, end, own), wanted, check.only(keyword), guesses)
    return replace(gap, is_certain=check.direction == "input" and _may_have_size(check, size))


def _may_have_size(check: ShapeCheck, size: int) -> bool:
    """False for more unique items than there are."""
    shape, alternatives = check.shape, check.context.alternatives
    if shape.type == "array" and shape.given("uniqueItems"):
        items = alternatives.of(alternatives.member(shape, shape.prefix_length))
        few = [alternatives.all_values(each) for each in items]
        return None in few or sum(len(values or ()) for values in few) >= size
    return True
