"""Checking the bodies of answers against their document. This runs in a child process."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any

from jsonschema import ValidationError

from monitor.profiles.openapi.call import Body, BodyVerdict, Misfit
from monitor.profiles.openapi.description import stored_operations
from monitor.schemas import words
from monitor.schemas.budget import Budget, OverBudgetError, UndecidedError
from monitor.schemas.compare.read_write_only import OneWay
from monitor.schemas.node import Node
from monitor.schemas.validation import Validator
from monitor.text.decoding import file_text
from monitor.text.jsontext import type_name
from monitor.text.strings import printable

#: For one body, and for all of a check. A step is one keyword checked.
_STEPS = 1_000_000
_TOTAL_STEPS = 4_000_000
_MOST_MISFITS = 20
_WHOLE_BODY = "body"


def judge(bodies: Sequence[Body], documents: Mapping[str, bytes]) -> list[BodyVerdict]:
    operations = cache(partial(stored_operations, documents))
    budget = Budget(_STEPS, _TOTAL_STEPS)
    return [
        _judge(
            each.data,
            operations(each.document)[each.operation]
            .responses[each.status]
            .content[each.media_type]
            .schema,
            budget,
        )
        for each in bodies
    ]


def _judge(data: bytes, schema: Node, budget: Budget) -> BodyVerdict:
    found: dict[str, Misfit] = {}
    undecided = ""
    budget.renew()
    try:
        value = _parse(data)
    except ValueError:
        what = "is not JSON" if data.strip() else "is empty"
        return BodyVerdict((Misfit(_WHOLE_BODY, what, "JSON"),))
    except RecursionError:
        return BodyVerdict(undecided="it is nested too deeply")
    try:
        schema = OneWay("output", budget).view(schema)
        for error in Validator(budget).errors(schema, value):
            for misfit in _misfits(error):
                found.setdefault(misfit.place, misfit)
            if len(found) >= _MOST_MISFITS:
                break
    except UndecidedError as error:
        undecided = f"its schema has {error}"
    except (OverBudgetError, RecursionError, ArithmeticError):
        undecided = "it is too large or too complex"
    return BodyVerdict(tuple(found[place] for place in sorted(found)), undecided)


def _parse(data: bytes) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    # Some servers still send JSON in Latin-1, which changes no type or key.
    return json.loads(file_text(data), parse_constant=refuse)


def _misfits(error: ValidationError) -> Iterator[Misfit]:
    keyword, value = error.validator, error.instance
    given: Any = error.validator_value
    steps = _steps(error)
    if keyword in ("anyOf", "oneOf"):
        yield from _of_alternatives(error, steps)
    elif keyword == "required" and isinstance(value, dict):
        for name in (each for each in given if each not in value):
            yield _misfit([*steps, words.name_step(name)], "is missing", "present")
    elif keyword == "type":
        yield _misfit(steps, f"is {_noun(type_name(value))}", " or ".join(map(_noun, given)))
    elif keyword == "enum":
        yield _misfit(steps, "has a value that is not listed", words.one_of(given))
    elif keyword == "not":
        yield _misfit(steps, "is not allowed", "only what the schema allows")
    else:
        limit = (
            f"{keyword} {words.literal(given)}" if isinstance(given, int | float | str) else keyword
        )
        yield _misfit(steps, f"breaks {limit}", f"within {limit}")


def _of_alternatives(error: ValidationError, steps: list[str]) -> Iterator[Misfit]:
    if not error.context:
        # Several fit. A discriminator tells such variants apart by a name, which is no keyword.
        if not (isinstance(error.schema, Node) and error.schema.discriminated):
            yield _misfit(steps, "fits several alternatives", "exactly one of its alternatives")
        return
    branches: dict[object, list[ValidationError]] = {}
    for each in error.context:
        branches.setdefault(
            each.relative_schema_path[0] if each.relative_schema_path else None, []
        ).append(each)
    of_type = [errors for errors in branches.values() if not any(map(_is_wrong_type, errors))]
    tagged = [errors for errors in of_type if not any(map(_is_wrong_tag, errors))]
    meant = of_type if len(of_type) == 1 else tagged
    if len(meant) == 1:
        for each in meant[0]:
            yield from _misfits(each)
    elif of_type:
        yield _misfit(steps, "fits none of its alternatives", "one of its alternatives")
    else:
        allowed: list[Any] = [
            each.validator_value for each in error.context if _is_wrong_type(each)
        ]
        nouns = dict.fromkeys(_noun(name) for names in allowed for name in names)
        yield _misfit(steps, f"is {_noun(type_name(error.instance))}", " or ".join(nouns))


def _is_wrong_type(error: ValidationError) -> bool:
    return error.validator == "type" and not error.relative_path


def _is_wrong_tag(error: ValidationError) -> bool:
    listed: Any = error.validator_value
    return error.validator == "enum" and len(error.relative_path) == 1 and len(listed) == 1


def _steps(error: ValidationError) -> list[str]:
    """Indexes and the keys of maps are left out: they are data, and differ from call to call."""
    schema_path = list(error.absolute_schema_path)
    declared = {name for before, name in pairwise(schema_path) if before == "properties"}
    return [
        "[]" if isinstance(step, int) else words.name_step(step) if step in declared else ".*"
        for step in error.absolute_path
    ]


def _misfit(steps: list[str], found: str, expected: str) -> Misfit:
    place = words.short(words.path(steps), 200) or _WHOLE_BODY
    return Misfit(printable(place), printable(found), printable(expected))


def _noun(type_name: str) -> str:
    article = "an" if type_name[0] in "aio" else "a"
    return type_name if type_name == "null" else f"{article} {type_name}"
