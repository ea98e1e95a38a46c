"""The demands on an object's properties. A value is made of declared properties only."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from monitor.schemas import words
from monitor.schemas.compare import scalars
from monitor.schemas.compare.gaps import Gap, GapOrLink, ShapeCheck
from monitor.schemas.digests import ANYTHING
from monitor.schemas.node import Node, declared_names, in_place
from monitor.schemas.shape import allows_nothing

_ANY_KEY = ".*"


def objects(check: ShapeCheck) -> Iterator[GapOrLink]:
    shape = check.shape
    is_open = shape.is_map or shape.key_patterns
    yield from scalars.sizes(check, None if is_open else min(shape.max_size, len(shape.names)))
    yield from _required(check)
    yield from _named(check)
    if is_open:
        yield from _unnamed(check)
    elif not shape.names:
        yield from _free_form(check)
    if "propertyNames" in check.target:
        yield from _keys(check)


def _with(check: ShapeCheck, name: str) -> Iterator[Any]:
    """Guesses at objects that have this property."""
    context, shape = check.context, check.shape
    for value in context.samples.of(context.alternatives.member(shape, name)):
        yield from context.samples.objects(shape, {name: value})


def _may_have(check: ShapeCheck, name: str) -> bool:
    shape, alternatives = check.shape, check.context.alternatives
    matches = check.context.validator.matches
    is_declared = (
        name in shape.names or shape.is_map or any(matches(p, name) for p in shape.key_patterns)
    )
    return is_declared and bool(alternatives.of(alternatives.member(shape, name)))


def _required(check: ShapeCheck) -> Iterator[GapOrLink]:
    shape = check.shape
    absent = words.REMOVED if check.direction == "output" else words.UNDECLARED
    for name in check.target.get("required", ()):
        if name not in shape.required:
            own = words.OPTIONAL if name in shape.names else absent
            demand = {"required": [name]}
            yield check.gap(own, words.REQUIRED, demand, step=words.name_step(name))
    for name, others in check.target.get("dependentRequired", {}).items():
        missing = set(others) - shape.required - shape.needed_with(name)
        for other in sorted(missing) if _may_have(check, name) else ():
            yield check.gap(
                f"optional with {words.short(name)}",
                f"required with {words.short(name)}",
                {"dependentRequired": {name: [other]}},
                partial(_with, check, name),
                words.name_step(other),
            )


def _named(check: ShapeCheck) -> Iterator[GapOrLink]:
    shape, target, alternatives = check.shape, check.target, check.context.alternatives
    declared = target.get("properties", {})
    names = list(shape.names)
    if check.direction is None:
        names += [name for name in declared if name not in names and _may_have(check, name)]
    evaluated = declared_names(target) if "unevaluatedProperties" in target else None
    check.context.budget.spend(len(names) // 10)
    for name in names:
        wanted = alternatives.applied_to(target, name)
        if evaluated is not None and name not in evaluated and not _evaluates(check, name):
            wanted = [target["unevaluatedProperties"]]
        for node in wanted:
            own = alternatives.member(shape, name)
            if own.digest == node.digest:
                continue
            if not allows_nothing(node):
                yield from check.link(words.name_step(name), name, own, node)
            elif alternatives.of(own) and (check.direction != "output" or name in declared):
                yield _banned(check, name)


def _evaluates(check: ShapeCheck, name: str) -> bool:
    applied_to = check.context.alternatives.applied_to
    return any(applied_to(part, name) for part in in_place(check.target))


def _banned(check: ShapeCheck, name: str) -> Gap:
    return check.gap(
        words.REQUIRED if name in check.shape.required else words.OPTIONAL,
        words.REMOVED if check.direction == "input" else "not allowed",
        {"not": check.context.alternatives.schema({"required": [name]})},
        partial(_with, check, name),
        words.name_step(name),
    )


def _unnamed(check: ShapeCheck) -> Iterator[GapOrLink]:
    """The values of a map: under each `patternProperties`, and under any other key."""
    shape, target, alternatives = check.shape, check.target, check.context.alternatives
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
            keys = check.context.samples.free_keys(shape, 4, wanted_pattern)
            keys.sort(key=lambda key: wanted not in alternatives.applied_to(target, key))
            step = _ANY_KEY if wanted_pattern is None else f"./{words.short(wanted_pattern)}/"
            if not allows_nothing(wanted):
                yield from check.link(step, keys[0] if keys else "", own, wanted)
            elif check.direction != "output":
                guesses = partial(_with, check, keys[0]) if keys else tuple
                # Keys of which nothing was said were never declared, so a ban proves nothing.
                demand = dict(target) if own else None
                yield check.gap(words.OPTIONAL, words.REMOVED, demand, guesses, step)


def _under(part: Node, pattern: str | None) -> Node:
    """What a schema surely demands under the keys of `pattern`, or under keys of no pattern."""
    if pattern in part.get("patternProperties", ()):
        found: Node = part["patternProperties"][pattern]
        return found
    return ANYTHING if pattern and "patternProperties" in part else _rest(part)


def _rest(part: Node) -> Node:
    found: Node = part.get("additionalProperties", part.get("unevaluatedProperties", ANYTHING))
    return found


def _free_form(check: ShapeCheck) -> Iterator[GapOrLink]:
    """An object that declares nothing may well be used as a map, but no example can say so."""
    rest = _rest(check.target)
    is_closed = any(allows_nothing(_rest(part)) for part in check.shape.parts)
    if check.direction and rest and not allows_nothing(rest) and not is_closed:
        wanted = words.summary(check.context.alternatives.of(rest))
        yield check.gap("any value", wanted, step=_ANY_KEY)


def _keys(check: ShapeCheck) -> Iterator[GapOrLink]:
    shape, context, wanted = check.shape, check.context, check.target["propertyNames"]
    own = context.alternatives.join(
        "allOf", [context.alternatives.schema({"type": ["string"]}), *shape.given("propertyNames")]
    )
    for name in shape.names:
        is_refused = not context.validator.accepts(wanted, name)
        if is_refused and context.validator.accepts(own, name) and _may_have(check, name):
            yield _banned(check, name)
    if shape.is_map or shape.key_patterns:
        yield from check.link(".(key)", None, own, wanted)
