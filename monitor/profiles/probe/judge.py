"""Whether a predicate holds of a response, and if not, what is there instead."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from monitor.net import Exchange
from monitor.profiles.probe.checks import JsonPath, Predicate
from monitor.text.decoding import page_text
from monitor.text.jsontext import NotJsonError, brief, equal, parse, text_of, type_name
from monitor.text.strings import clip, counted, printable

#: Whether a text of the site's may not be shown.
Withholds = Callable[[str], bool]

WITHHELD = "<withheld: it may hold a secret>"

MISSING = object()
_QUOTED = 400
# What differs in each response: times, and the ids of requests.
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?"
    r"|\w{3}, \d\d[ -]\w{3}[ -]\d{4} \d\d:\d\d:\d\d GMT"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|\b(?:[0-9a-f]{16,}|1\d{9}(?:\d{3})?(?:\.\d+)?)\b",
    re.IGNORECASE,
)


class TooCostlyError(Exception):
    """Judging was given up, since it took too much time or memory."""


class Extension(Predicate, ABC):
    """A predicate beyond PROBE, which judges a response itself. No manifest is read into one."""

    @abstractmethod
    def objection(self, judge: "Judge") -> str | None:
        """As `Judge.objection`. May raise TooCostlyError."""

    def needs_process(self, body_size: int) -> bool:
        """Whether it must be judged in a process that can be ended."""
        return False


class Judge:
    """Holds one whole response, and keeps what it has decoded and parsed."""

    def __init__(self, exchange: Exchange, withholds: Withholds, *, by_charset: bool) -> None:
        """Without `by_charset` every body is UTF-8, as it is for PROBE's reference verifier."""
        self._by_charset = by_charset
        self.exchange = exchange
        self.withholds = withholds
        #: The CPU time that regular expressions have taken on this response.
        self.pattern_seconds = 0.0

    @property
    def document(self) -> Any:
        """The body as JSON, unless it is `not_json`."""
        return self._json[0]

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """Many servers label UTF-8 as something else, and agents mostly read it as UTF-8."""
        return tuple(dict.fromkeys((text_of(self.exchange.body), self._text)))

    @property
    def not_json(self) -> str:
        """Why no `json` predicate can be judged, or nothing if they can."""
        return self._json[1]

    def objection(self, predicate: Predicate) -> str | None:
        """What keeps the predicate from holding, such as `$.name is absent`, or None."""
        if isinstance(predicate, Extension):
            return predicate.objection(self)
        if predicate.source == "status":
            status = self.exchange.status
            return None if status in predicate.value else f"status {status}"
        if predicate.source == "body":
            is_there = any(predicate.value in text for text in self.texts)
            return None if is_there else predicate.claim.replace("contains", "lacks", 1)
        if predicate.source == "header":
            found = self.exchange.headers.get(str(predicate.path[0]), MISSING)
        else:
            found = follow(self.document, predicate.path)
        if holds(predicate, found):
            return None
        return f"{clip(printable(predicate.subject), 120)} {self.instead(predicate, found)}"

    @cached_property
    def _text(self) -> str:
        if not self._by_charset:
            return text_of(self.exchange.body)
        return page_text(self.exchange.body, self.exchange.header("content-type"))

    @cached_property
    def _json(self) -> tuple[Any, str]:
        # JSON is UTF-8 by its standard, so a charset counts only for a body that is not that.
        with suppress(NotJsonError):
            return parse(self.exchange.body), ""
        try:
            return parse(self._text), ""
        except NotJsonError as error:
            return None, str(error)

    def instead(self, predicate: Predicate, found: Any) -> str:
        if found is MISSING:
            return "is absent"
        if predicate.test == "present":
            return "is present"
        if predicate.test in ("minLength", "nonEmpty") and isinstance(found, str | list | dict):
            return f"has a length of {len(found):,}"
        if predicate.test in ("equals", "contains"):
            return f"is {self.quote(found, predicate)}"
        return f'is of type "{type_name(found)}"'

    def quote(self, found: Any, predicate: Predicate) -> str:
        if isinstance(found, list | dict) and not _is_small(found):
            unit = "item" if isinstance(found, list) else "key"
            return f"another {type_name(found)}, of {counted(len(found), unit)}"
        # Judged on more than is shown, so that cutting leaves no stub of a secret or a time.
        text = brief(found[:_QUOTED] if isinstance(found, str) else found, _QUOTED)
        if self.withholds(text):
            return WITHHELD
        if not _VOLATILE.search(predicate.spelling[:_QUOTED]):
            text = _VOLATILE.sub("…", text)
        return clip(text, 120)


def follow(value: Any, path: JsonPath) -> Any:
    for step in path:
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(step, int) and isinstance(value, list) and step < len(value):
            value = value[step]
        else:
            return MISSING
    return value


def holds(predicate: Predicate, found: Any) -> bool:
    test, wanted = predicate.test, predicate.value
    if test == "present":
        return bool(wanted == (found is not MISSING))
    if found is MISSING:
        return False
    if test == "equals":
        return equal(wanted, found)
    if test == "contains":
        return wanted.lower() in found.lower()
    if test == "type":
        return bool(wanted == type_name(found))
    if not isinstance(found, str | list | dict):
        return False
    return bool(wanted == bool(found) if test == "nonEmpty" else len(found) >= wanted)


def _is_small(container: list[Any] | dict[str, Any]) -> bool:
    """Whether it is cheap to write out: a few short values, with nothing nested."""
    if len(container) > 8:
        return False
    parts = [*container, *container.values()] if isinstance(container, dict) else container
    return all(
        len(part) <= _QUOTED
        if isinstance(part, str)
        else not (isinstance(part, list | dict) and part)
        for part in parts
    )
