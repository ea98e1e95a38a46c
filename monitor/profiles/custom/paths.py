"""The path of a `json` check: RFC 9535, and PROBE's shorthand for what the RFC cannot read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from monitor.process.offload import is_large
from monitor.profiles.probe.checks import JsonPath, MalformedError, steps_of
from monitor.profiles.probe.judge import MISSING, follow
from monitor.text.jsontext import MAX_DEPTH, brief

if TYPE_CHECKING:
    import jsonpath

#: Descendants, patterns and a second root may each take far longer than the body is long.
_MAY_REVISIT = re.compile(r"\.\.|match\(|search\(|.\$", re.DOTALL)
#: The RFC lets blanks stand between steps. For PROBE they are part of the key.
_BLANK_BEFORE_STEP = re.compile(r"[ \t\r\n][.\[]")


def plain_steps(path: str) -> JsonPath | None:
    """The keys and indexes of a path that means what it does to PROBE. It needs no library."""
    steps = steps_of(path)
    if steps is None or "*" in steps:
        return None
    if _BLANK_BEFORE_STEP.search(path):
        with suppress(MalformedError):
            _by_the_rfc(path)
            return None
    return steps


def selects_one(path: str) -> bool:
    """Whether the path can select one value at most. Raises MalformedError."""
    return plain_steps(path) is not None or _compiled(path).singular_query()


def select(path: str, document: Any) -> Iterator[tuple[str, Any]]:
    """Each selected value, after its own path."""
    if (steps := plain_steps(path)) is not None:
        if (found := follow(document, steps)) is not MISSING:
            yield path, found
    elif isinstance(document, list | dict):  # The library would parse a string as JSON.
        yield from ((match.path, match.obj) for match in _compiled(path).finditer(document))


def may_be_costly(path: str, body_size: int) -> bool:
    """Whether a body could make the library use much time or memory, to which it has no limit."""
    return plain_steps(path) is None and (is_large(body_size) or bool(_MAY_REVISIT.search(path)))


@lru_cache(maxsize=1024)
def _compiled(path: str) -> "jsonpath.JSONPath":
    try:
        return _by_the_rfc(path)
    except MalformedError:
        if (steps := steps_of(path)) is None:
            raise
    # The shorthand with a star, as in `$.sub-systems.*`.
    selectors = (step if step == "*" else json.dumps(step, ensure_ascii=False) for step in steps)
    return _by_the_rfc("$" + "".join(f"[{each}]" for each in selectors))


@lru_cache(maxsize=1024)
def _by_the_rfc(path: str) -> "jsonpath.JSONPath":
    import jsonpath

    try:
        compiled = _environment().compile(path)
    except (jsonpath.JSONPathError, RecursionError) as error:
        reason = brief(getattr(error, "message", "nested too deep")).strip('"')
        if not path.startswith("$"):
            reason = "it does not start with $"
        raise MalformedError(
            f"json {brief(path)} is no JSONPath ({reason}); write one like $.items[*].id, "
            "with a key that has punctuation in brackets: $['a-b'][*]"
        ) from None
    assert isinstance(compiled, jsonpath.JSONPath)  # Only the library's own syntax joins paths.
    return compiled


@cache
def _environment() -> "jsonpath.JSONPathEnvironment":
    import jsonpath  # slow to import, and most paths do not need it

    environment = jsonpath.JSONPathEnvironment(strict=True)
    environment.max_recursion_depth = 2 * MAX_DEPTH  # deeper than any body that was parsed
    return environment
