"""What the operator's assertions can say beyond PROBE, and how each is judged."""

import re
import time
from dataclasses import dataclass
from typing import Any

from monitor.profiles.custom import paths
from monitor.profiles.probe.checks import Predicate
from monitor.profiles.probe.judge import MISSING, Extension, Judge, TooCostlyError, holds
from monitor.text.jsontext import equal, type_name
from monitor.text.strings import clip, counted, printable

#: For all the patterns that are tried on one response.
PATTERN_SECONDS = 2.0

_DECIMAL = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_VERBS = {"min": "is at least", "max": "is at most"}


@dataclass(frozen=True)
class Within(Extension):
    """`value` is in seconds."""

    @property
    def claim(self) -> str:
        return f"an answer within {self.spelling}"

    def objection(self, judge: Judge) -> str | None:
        # The time itself differs on every check, so only the report has it.
        slow = judge.exchange.seconds > self.value
        return f"the answer took over {self.spelling}" if slow else None


@dataclass(frozen=True)
class BodyTest(Extension):
    """`lacks` or `matches`. As for `contains`, the body counts both as labelled and as UTF-8."""

    def objection(self, judge: Judge) -> str | None:
        if self.test == "lacks":
            found = any(self.value in text for text in judge.texts)
            return self.claim.replace("lacks", "contains", 1) if found else None
        found = any(_matches(self.value, text, judge) for text in judge.texts)
        return None if found else self.claim.replace("matches", "does not match", 1)


@dataclass(frozen=True)
class ValueTests(Extension):
    """All the tests of a `header` or `json` check, which one and the same value must meet.

    `value` is the header's name or the JSON path. `test` says which of the selected values must
    meet them: the only `one`, `any` or `every`.
    """

    shown: str
    tests: tuple[Predicate, ...]

    @property
    def subject(self) -> str:
        return f"header {self.shown}" if self.source == "header" else self.shown

    @property
    def claim(self) -> str:
        subject, demands = clip(printable(self.subject), 120), _demands(self.tests)
        if self.test == "one" or all(each.test == "present" for each in self.tests):
            return f"{subject} {demands}"
        return f"{'every' if self.test == 'every' else 'some'} {subject} {demands}"

    def needs_process(self, body_size: int) -> bool:
        return self.source == "json" and paths.may_be_costly(self.value, body_size)

    def objection(self, judge: Judge) -> str | None:
        subject = clip(printable(self.subject), 120)
        selected = self._selected(judge) or [(subject, MISSING)]
        faults = (
            (where, found, unmet)
            for where, found in selected
            if (unmet := self._first_unmet(found, judge))
        )
        if self.test == "any" and any(not self._first_unmet(v, judge) for _, v in selected):
            return None
        if (fault := next(faults, None)) is None:
            return None
        where, found, unmet = fault
        instead = self._instead(unmet, found, judge)
        if self.test == "one" or found is MISSING or unmet.test == "present":
            return f"{subject} {instead}"
        # The path of a value holds the site's own keys.
        where = subject if judge.withholds(where) else clip(printable(where[:200]), 120)
        if self.test == "every" or len(selected) == 1:
            return f"{where} {instead}"
        return f"none of {counted(len(selected), 'value')} fits: {where} {instead}"

    def _selected(self, judge: Judge) -> list[tuple[str, Any]]:
        if self.source == "json":
            return list(paths.select(self.value, judge.document))
        headers = judge.exchange.headers
        return [(self.subject, headers[self.value])] if self.value in headers else []

    def _first_unmet(self, found: Any, judge: Judge) -> Predicate | None:
        return next((each for each in self.tests if not self._meets(each, found, judge)), None)

    def _meets(self, test: Predicate, found: Any, judge: Judge) -> bool:
        if test.test == "matches":
            return isinstance(found, str) and _matches(test.value, found, judge)
        if test.test in ("min", "max"):
            number = _number(found)
            if number is None:
                return False
            return bool(number >= test.value if test.test == "min" else number <= test.value)
        if test.test == "contains" and self.source == "json":
            # Several selected values read as a list, which contains each of them.
            is_item = self.test != "one" and equal(test.value, found)
            return is_item or _contains(found, test.value)
        return holds(test, found)

    def _instead(self, unmet: Predicate, found: Any, judge: Judge) -> str:
        if found is MISSING or unmet.test not in ("matches", "min", "max"):
            return judge.instead(unmet, found)
        wanted = "string" if unmet.test == "matches" else "number"
        if self.source == "json" and type_name(found) != wanted and not isinstance(found, str):
            return f'is of type "{type_name(found)}"'
        return f"is {judge.quote(found, unmet)}"


def _demands(tests: tuple[Predicate, ...]) -> str:
    """`is at least 1 and is at most 5`"""
    return " and ".join(
        f"{_VERBS[each.test]} {each.spelling}" if each.test in _VERBS else each.demand
        for each in tests
    )


def _number(found: Any) -> float | None:
    """APIs put money and large ids in strings, and every header is one."""
    if isinstance(found, str):
        return float(found) if _DECIMAL.fullmatch(found.strip()) else None
    return found if type(found) in (int, float) else None


def _contains(found: Any, wanted: Any) -> bool:
    if isinstance(found, list):
        return any(equal(wanted, item) for item in found)
    return isinstance(found, str | dict) and isinstance(wanted, str) and wanted in found


def _matches(pattern: str, text: str, judge: Judge) -> bool:
    import regex  # Unlike `re`, it can be given a time limit, and lets other threads run.

    left = PATTERN_SECONDS - judge.pattern_seconds
    started = time.thread_time()
    try:
        if left > 0:
            return regex.search(pattern, text, timeout=left, concurrent=True) is not None
    except (TimeoutError, MemoryError):
        pass
    finally:
        judge.pattern_seconds += time.thread_time() - started
    raise TooCostlyError
