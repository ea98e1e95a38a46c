"""The demands that concern a value as a whole: its type, its enum, its size and its bounds."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from monitor.schemas import words
from monitor.schemas.compare.gaps import Finding, Gap, Question
from monitor.schemas.examples.pattern_differences import telling_apart
from monitor.schemas.examples.patterns import depends_on_dialect, matches_everything
from monitor.schemas.examples.strings import MAX_LENGTH, strings
from monitor.schemas.node import UNKNOWN_TYPE, UNRESOLVED, as_json
from monitor.schemas.ranges import Range, exact
from monitor.schemas.shape import SIZES

#: Pairs of formats in which the second holds every value of the first.
_WIDER_FORMATS = {("int32", "int64"), ("float", "double"), ("uri", "uri-reference")}
#: Formats that are hints for code generators and forms, and refuse nothing that was sent before.
_HINTS = {"int64", "double", "float", "password", "binary"}
#: Of one enum, so that a long one leaves room for the other differences.
MAX_VALUES = 25
#: How many ordinary strings are held against a pattern, before those that are made for it.
_USUAL_STRINGS = 200


def unreadable(question: Question) -> Iterator[Finding]:
    for keyword, what in ((UNRESOLVED, "a $ref that cannot be followed"), (UNKNOWN_TYPE, "a type")):
        if keyword in question.target and not question.source_has(keyword):
            given = words.literal(question.target[keyword])
            yield question.gap(words.summary([question.shape]), f"{what}: {given}")


def formats(question: Question) -> Iterator[Finding]:
    """JSON Schema does not enforce `format`, so no value can prove this. Servers often do."""
    wanted, own = question.target.get("format"), question.shape.given("format")
    if wanted is None or wanted in own or question.direction is None:
        return
    applies = "number" if wanted.startswith(("int", "uint", "float", "double")) else "string"
    is_wider = any((each, wanted) in _WIDER_FORMATS for each in own)
    if question.shape.type == applies and not is_wider and (own or wanted not in _HINTS):
        source = f"format {words.short(own[0])}" if own else "no format"
        yield question.gap(source, f"format {words.short(wanted)}")


def enum(question: Question) -> Iterator[Finding]:
    if "enum" not in question.target:
        return
    shape, allowed = question.shape, question.target["enum"]
    values = question.context.alternatives.all_values(shape)
    if values is not None:
        known = set(map(as_json, allowed))
        values = [value for value in values if as_json(value) not in known]
    if values is not None and shape.listed is not None:
        yield from refused_values(question, values, question.only("enum"))
    elif values != []:
        yield question.gap(words.summary([shape]), words.one_of(allowed), question.only("enum"))


def refused_values(question: Question, values: list[Any], demand: dict[str, Any]) -> Iterator[Gap]:
    """A gap for each value, so that a further one is told apart from those already known."""
    for value in values[:MAX_VALUES]:
        text = words.literal(value)
        yield question.gap(f"may be {text}", f"may not be {text}", demand, partial(list, [value]))


def numbers(question: Question) -> Iterator[Finding]:
    own, target = question.shape.range, question.target
    wanted = Range.of([target])
    if wanted.low and (own.low is None or own.low < wanted.low):
        demand = question.only("minimum", "exclusiveMinimum")
        near = partial(own.numbers, [wanted.low.at])
        yield question.gap(words.low(own.low), words.low(Range.of([demand]).low), demand, near)
    if wanted.high and (own.high is None or own.high < wanted.high):
        demand = question.only("maximum", "exclusiveMaximum")
        near = partial(own.numbers, [-wanted.high.at])
        yield question.gap(words.high(own.high), words.high(Range.of([demand]).high), demand, near)
    if (step := wanted.step) and not own.all_multiples_of(step):
        yield question.gap(
            words.step(own),
            words.step(wanted),
            question.only("type", "multipleOf"),
            # Checked exactly, since floating point makes 0.3 no multiple of 0.1.
            lambda: (number for number in own.numbers([step / 2]) if exact(number) % step),
        )


def patterns(question: Question) -> Iterator[Finding]:
    wanted, own = question.target.get("pattern"), question.shape.given("pattern")
    if wanted is not None and wanted not in own and not matches_everything(wanted):
        guesses = partial(_unmatched, question, own, wanted)
        demand = question.only("pattern")
        yield question.gap(words.patterns(own), words.patterns([wanted]), demand, guesses)


def _unmatched(question: Question, own: list[str], wanted: str) -> Iterator[str]:
    shape, matches = question.shape, question.context.validator.matches
    usual = islice(strings(shape), _USUAL_STRINGS)
    for text in chain(usual, telling_apart(own, wanted, min(shape.min_size, MAX_LENGTH))):
        if (
            shape.min_size <= len(text) <= shape.max_size
            and not any(depends_on_dialect(each, text) for each in (*own, wanted))
            and not matches(wanted, text)
            and all(matches(each, text) for each in own)
        ):
            yield text


def sizes(question: Question, most: float | None = None) -> Iterator[Finding]:
    """`most` is the source's greatest size, where its members allow less than it states."""
    shape = question.shape
    low, high = (end + SIZES[shape.type] for end in ("min", "max"))
    most = shape.max_size if most is None else most
    if shape.min_size < question.target.get(low, 0):
        yield _size_gap(question, "min", shape.min_size, shape.min_size)
    if most > question.target.get(high, most):
        size = max(question.target[high] + 1, shape.min_size)
        yield _size_gap(question, "max", shape.max_size, size)


def _size_gap(question: Question, end: str, own: float, size: int) -> Gap:
    shape, samples = question.shape, question.context.samples
    keyword = end + SIZES[shape.type]

    def guesses() -> Iterator[Any]:
        if shape.type == "string":
            yield from strings(shape, size)
        elif shape.type == "array":
            yield from samples.arrays(shape, size, {})
        else:
            yield from samples.objects(shape, {}, size)

    wanted = words.size(shape.type, end, question.target[keyword])
    return question.gap(words.size(shape.type, end, own), wanted, question.only(keyword), guesses)
