"""Reading the checks of the operator's assertions: PROBE's, and those that only these have."""

import re
from collections.abc import Iterable
from typing import Any

from monitor.config.duration import parse_duration
from monitor.errors import OperatorError
from monitor.profiles.custom import paths
from monitor.profiles.custom.predicates import BodyTest, ValueTests, Within
from monitor.profiles.probe import checks
from monitor.profiles.probe.checks import Check, MalformedError, Mask, Predicate, spell
from monitor.text.jsontext import brief

_BOUNDS = ("matches", "min", "max")
_KEYS = checks.TESTS | {
    "header": (*checks.TESTS["header"], *_BOUNDS),
    "json": (*checks.TESTS["json"], "contains", *_BOUNDS, "every"),
    "within": (),
}
_STATUS_TEXT = re.compile(r"[1-5]xx|[1-9][0-9][0-9]", re.IGNORECASE)


def separated(given: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """`within` may share a table with another check, but is a check of its own."""
    found = []
    for check in given:
        if "within" in check and check.keys() & checks.TESTS.keys():
            rest = {key: value for key, value in check.items() if key != "within"}
            found += [rest, {"within": check["within"]}]
        else:
            found.append(check)
    return found


def check_problem(given: dict[str, Any]) -> str | None:
    """Why a check is malformed or could never hold, or None if it is sound."""
    try:
        for check in separated([given]):
            read_check(check)
    except MalformedError as error:
        return str(error)
    return None


def read_check(check: Any, mask: Mask = str) -> Check:
    """A check that PROBE could hold is read as PROBE reads it. Raises MalformedError."""
    source = checks.source_of(check, _KEYS)
    if source == "within":
        return (_within(check["within"]),)
    if source == "status":
        return (_status(check["status"]),)
    if source == "body":
        return _body(check, mask)
    subject = check[source]
    is_path = source == "json" and isinstance(subject, str)
    is_plain = not is_path or paths.plain_steps(subject) is not None
    if len(check) == 1:
        raise MalformedError(f"a {source} check needs {checks.either(_tests_of(source))}")
    if is_plain and check.keys() <= {source, *checks.TESTS[source]}:
        return _as_probe(check, mask)
    return (_value_tests(source, check, mask),)


def _as_probe(check: dict[str, Any], mask: Mask) -> Check:
    if problem := checks.check_problem(check):
        raise MalformedError(problem)
    return checks.read_check(check, mask)


def _within(given: object) -> Within:
    try:
        seconds = parse_duration(given)
    except OperatorError as error:
        raise MalformedError(f"within: {error}") from None
    spelling = f"{seconds * 1000:g}ms" if seconds < 1 else f"{seconds:g}s"
    return Within("time", (), "within", seconds, spelling)


def _status(given: object) -> Predicate:
    spelt = set()
    for each in (given or [None]) if isinstance(given, list) else [given]:
        if checks.is_status(each):
            spelt.add(f"{each:.0f}")
        elif isinstance(each, str) and _STATUS_TEXT.fullmatch(each.strip()):
            spelt.add(each.strip().lower())
        else:
            raise MalformedError(
                'status must be a number such as 200, a class such as "2xx", or a list of them'
            )
    statuses = frozenset(
        status
        for text in spelt
        for status in range(int(text.replace("x", "0")), int(text.replace("x", "9")) + 1)
    )
    return Predicate("status", (), "in", statuses, " or ".join(sorted(spelt)))


def _body(check: dict[str, Any], mask: Mask) -> Check:
    test, value = check["body"], check.get("value")
    if test == "contains":
        return _as_probe(check, mask)
    if test not in ("lacks", "matches"):
        raise MalformedError('body must be "contains", "lacks" or "matches", with a value')
    if not isinstance(value, str) or not value:
        raise MalformedError(f'body = "{test}" needs a value, which is text and not empty')
    if test == "matches":
        _try_pattern(value)
    return (BodyTest("body", (), test, value, mask(spell(value))),)


def _value_tests(source: str, check: dict[str, Any], mask: Mask) -> ValueTests:
    subject = check[source]
    if source == "header":
        subject = checks.path_of(source, subject)[0]
    elif not isinstance(subject, str):
        raise MalformedError("json must be a path, such as $.items[*].id")
    if not isinstance(every := check.get("every", False), bool):
        raise MalformedError("every must be true or false")
    tests = tuple(_test(source, key, check[key], mask) for key in _tests_of(source) if key in check)
    if not tests:
        raise MalformedError(f"every needs one of {checks.either(_tests_of(source))} beside it")
    if "min" in check and "max" in check and check["min"] > check["max"]:
        raise MalformedError("min is above max, so the check can never hold")
    if check.get("present") is False and len(tests) > 1:
        raise MalformedError("what is absent meets no other test; use a filter, as in [?@.id == 3]")
    if source == "header" or paths.selects_one(subject):
        if every:
            raise MalformedError("every needs a path that selects several values, as with [*]")
        which = "one"
    else:
        which = "every" if every else "any"
    spelling = " and ".join(f"{each.test} {each.spelling}" for each in tests)
    steps = (subject,) if source == "header" else paths.plain_steps(subject) or ()
    return ValueTests(source, steps, which, subject, spelling, mask(subject), tests)


def _tests_of(source: str) -> tuple[str, ...]:
    return tuple(key for key in _KEYS[source] if key != "every")


def _test(source: str, key: str, value: Any, mask: Mask) -> Predicate:
    if key in checks.TESTS[source]:
        return _as_probe({source: "$" if source == "json" else "x", key: value}, mask)[0]
    if key == "matches":
        _try_pattern(value)
    if key in ("min", "max") and type(value) not in (int, float):
        raise MalformedError(f"{key} must be a number")
    return Predicate(source, (), key, value, mask(spell(value)))


def _try_pattern(pattern: object) -> None:
    import regex

    if not isinstance(pattern, str):
        raise MalformedError("matches must be a regular expression, in 'single quotes'")
    try:
        regex.compile(pattern)
    except (regex.error, ValueError, RecursionError, OverflowError) as error:
        reason = brief(str(error)).strip('"')
        raise MalformedError(f"the pattern is no regular expression ({reason})") from None
