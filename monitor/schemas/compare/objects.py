"""The demands on an object's properties. A value is made of declared properties only."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from monitor.schemas import words
from monitor.schemas.compare import scalars
from monitor.schemas.compare.gaps import Finding, Gap, Question
from monitor.schemas.digests import ANYTHING
from monitor.schemas.node import Node, declared_names, in_place
from monitor.schemas.shape import allows_nothing

_ANY_KEY = ".*"


def objects(question: Question) -> Iterator[Finding]:
    shape = question.shape
    is_open = shape.is_map or shape.key_patterns
    yield from scalars.sizes(question, None if is_open else min(shape.max_size, len(shape.names)))
    yield from _required(question)
    yield from _named(question)
    if is_open:
        yield from _unnamed(question)
    elif not shape.names:
        yield from _free_form(question)
    if "propertyNames" in question.target:
        yield from _keys(question)


def _with(question: Question, name: str) -> Iterator[Any]:
    """Guesses at objects that have this property."""
    context, shape = question.context, question.shape
    for value in context.samples.of(context.alternatives.member(shape, name)):
        yield from context.samples.objects(shape, {name: value})


def _may_have(question: Question, name: str) -> bool:
    shape, alternatives = question.shape, question.context.alternatives
    matches = question.context.validator.matches
    is_declared = (
        name in shape.names or shape.is_map or any(matches(p, name) for p in shape.key_patterns)
    )
    return is_declared and bool(alternatives.of(alternatives.member(shape, name)))


def _required(question: Question) -> Iterator[Finding]:
    shape = question.shape
    absent = words.REMOVED if question.direction == "output" else words.UNDECLARED
    for name in question.target.get("required", ()):
        if name not in shape.required:
            own = words.OPTIONAL if name in shape.names else absent
            demand = {"required": [name]}
            yield question.gap(own, words.REQUIRED, demand, step=words.name_step(name))
    for name, others in question.target.get("dependentRequired", {}).items():
        missing = set(others) - shape.required - shape.needed_with(name)
        for other in sorted(missing) if _may_have(question, name) else ():
            yield question.gap(
                f"optional with {words.short(name)}",
                f"required with {words.short(name)}",
                {"dependentRequired": {name: [other]}},
                partial(_with, question, name),
                words.name_step(other),
            )


def _named(question: Question) -> Iterator[Finding]:
    shape, target, alternatives = question.shape, question.target, question.context.alternatives
    declared = target.get("properties", {})
    names = list(shape.names)
    if question.direction is None:
        names += [name for name in declared if name not in names and _may_have(question, name)]
    evaluated = declared_names(target) if "unevaluatedProperties" in target else None
    question.context.budget.spend(len(names) // 10)
    for name in names:
        wanted = alternatives.applied_to(target, name)
        if evaluated is not None and name not in evaluated and not _evaluates(question, name):
            wanted = [target["unevaluatedProperties"]]
        for node in wanted:
            own = alternatives.member(shape, name)
            if own.digest == node.digest:
                continue
            if not allows_nothing(node):
                yield from question.link(words.name_step(name), name, own, node)
            elif alternatives.of(own) and (question.direction != "output" or name in declared):
                yield _banned(question, name)


def _evaluates(question: Question, name: str) -> bool:
    applied_to = question.context.alternatives.applied_to
    return any(applied_to(part, name) for part in in_place(question.target))


def _banned(question: Question, name: str) -> Gap:
    return question.gap(
        words.REQUIRED if name in question.shape.required else words.OPTIONAL,
        words.REMOVED if question.direction == "input" else "not allowed",
        {"not": question.context.alternatives.schema({"required": [name]})},
        partial(_with, question, name),
        words.name_step(name),
    )


def _unnamed(question: Question) -> Iterator[Finding]:
    """The values of a map: under each `patternProperties`, and under any other key."""
    shape, target, alternatives = question.shape, question.target, question.context.alternatives
    by_pattern = target.get("patternProperties", {})
    rest = _rest(target)
    for pattern in [*shape.key_patterns, *([None] if shape.is_map else [])]:
        own = alternatives.join("allOf", (_under(part, pattern) for part in shape.parts))
        if pattern in by_pattern:
            demands = {pattern: by_pattern[pattern]}
        else:
            # Which of the target's patterns such a key matches is left to the example.
            others = [each for each in by_pattern if each not in shape.key_patterns]
            demands = {pattern: rest} | {each: by_pattern[each] for each in others}
        for wanted_pattern, wanted in demands.items():
            if not wanted or own.digest == wanted.digest:
                continue
            keys = question.context.samples.free_keys(shape, 4, wanted_pattern)
            keys.sort(key=lambda key: wanted not in alternatives.applied_to(target, key))
            step = _ANY_KEY if wanted_pattern is None else f"./{words.short(wanted_pattern)}/"
            if not allows_nothing(wanted):
                yield from question.link(step, keys[0] if keys else "", own, wanted)
            elif question.direction != "output":
                guesses = partial(_with, question, keys[0]) if keys else tuple
                # Keys of which nothing was said were never declared, so a ban proves nothing.
                demand = dict(target) if own else None
                yield question.gap(words.OPTIONAL, words.REMOVED, demand, guesses, step)


def _under(part: Node, pattern: str | None) -> Node:
    """What a schema surely demands under the keys of `pattern`, or under keys of no pattern."""
    if pattern in part.get("patternProperties", ()):
        found: Node = part["patternProperties"][pattern]
        return found
    return ANYTHING if pattern and "patternProperties" in part else _rest(part)


def _rest(part: Node) -> Node:
    found: Node = part.get("additionalProperties", part.get("unevaluatedProperties", ANYTHING))
    return found


def _free_form(question: Question) -> Iterator[Finding]:
    """An object that declares nothing may well be used as a map, but no example can say so."""
    rest = _rest(question.target)
    is_closed = any(allows_nothing(_rest(part)) for part in question.shape.parts)
    if question.direction and rest and not allows_nothing(rest) and not is_closed:
        wanted = words.summary(question.context.alternatives.of(rest))
        yield question.gap("any value", wanted, step=_ANY_KEY)


def _keys(question: Question) -> Iterator[Finding]:
    shape, context, wanted = question.shape, question.context, question.target["propertyNames"]
    own = context.alternatives.join(
        "allOf", [context.alternatives.schema({"type": ["string"]}), *shape.given("propertyNames")]
    )
    for name in shape.names:
        is_refused = not context.validator.accepts(wanted, name)
        if is_refused and context.validator.accepts(own, name) and _may_have(question, name):
            yield _banned(question, name)
    if shape.is_map or shape.key_patterns:
        yield from question.link(".(key)", None, own, wanted)
