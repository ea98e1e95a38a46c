"""Whether a pattern takes all the strings that another does. False only means "not shown"."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from monitor.schemas.patterns import parsed

_LONGEST = 1_000
#: What `parsed` only approximates, and what a piece that is added may disturb.
_UNSURE = re.compile(r"\\[pPk1-9]|\(\?[>(]|\(\?P=|[*+?}]\+")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")

_ZOD_DATE = r"^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29"
#: By format: the start of the patterns with which Zod 4 spells out what Zod 3 enforced too.
_ZOD = {
    "email": (r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)", r"^(?:[A-Za-z0-9_'+\-]+\.)*[A-Za-z0-9_'+"),
    "uuid": ("^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB]",),
    "date": (_ZOD_DATE,),
    "date-time": (_ZOD_DATE,),
    "time": (r"^(?:[01]\d|2[0-3]):[0-5]\d",),
    "duration": (r"^P(?:(\d+W)|(?!.*W)(?=\d|T\d)",),
    "ipv4": (r"^(?:(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9][0-9]|[0-9])\.){3}",),
    "ipv6": ("^(([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}|",),
    "byte": ("^$|^(?:[0-9a-zA-Z+/]{4})*",),
}
#: By Zod 4's format: the patterns that one Zod or another has written for it. Zod 3 took a ULID
#: in either case, though it wrote the first.
ZOD_IDS = {
    "cuid": (r"^[cC][^\s-]{8,}$", "^[cC][0-9a-z]{6,}$"),
    "ulid": (
        "^[0-9A-HJKMNP-TV-Z]{26}$",
        "^[0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{26}$",
        "^[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}$",
    ),
}
#: From 2.12, pydantic writes this on every `Decimal`.
_PYDANTIC_DECIMAL = r"^(?!^[-+.]*$)[+-]?0*"
#: FastAPI 0.115 anchored the pattern of `grant_type` in its OAuth form.
_FASTAPI_GRANT = ("password", "^password$")


def is_respelling(pattern: str, earlier: Sequence[str], formats: Collection[str]) -> bool:
    """Whether it is only a framework's way to write what strings of these formats were held to."""
    if not earlier and pattern.startswith(_PYDANTIC_DECIMAL):
        return True
    if (*earlier, pattern) == _FASTAPI_GRANT:
        return True
    if earlier and any("time" in name for name in formats):
        return False  # These patterns vary with options, such as whether an offset is allowed.
    starts = tuple(start for name in formats for start in _ZOD.get(name, ()))
    return all(each.startswith(starts) for each in (pattern, *earlier))


def is_same_id(pattern: str, others: Sequence[str], formats: Collection[str]) -> bool:
    """Every real id fits each of them, but a caller may have sent a made-up one that does not."""
    spellings = {each for name in formats for each in ZOD_IDS.get(name, ())}
    return bool(others) and spellings.issuperset((pattern, *others))


def includes(wide: str, narrow: str) -> bool:
    """True if `wide` is `narrow` with optional pieces added, or with pieces that take more."""
    if max(len(wide), len(narrow)) > _LONGEST or _UNSURE.search(f"{wide} {narrow}"):
        return False
    outer, inner = parsed(wide), parsed(narrow)
    if outer is None or inner is None or outer.state.flags != inner.state.flags:
        return False
    # A pattern may match any part of a string, so what it no longer demands at an end is no loss.
    return any(_left_over(outer, list(inner)[start:]) is not None for start in (0, 1))


def _left_over(wide: Any, narrow: Sequence[Any]) -> int | None:
    """How many of `narrow`'s pieces remain once all of `wide`'s are matched or skipped."""
    at = 0
    for op, given in wide:
        if at < len(narrow) and _covers(str(op), given, str(narrow[at][0]), narrow[at][1]):
            at += 1
        elif not (str(op) in _REPEATS and given[0] == 0):
            return None
    return len(narrow) - at


def _covers(op: str, wide: Any, narrow_op: str, narrow: Any) -> bool:
    if op == narrow_op and repr(wide) == repr(narrow):
        return True
    if op in _REPEATS and narrow_op in _REPEATS:
        return wide[0] <= narrow[0] <= narrow[1] <= wide[1] and _left_over(wide[2], narrow[2]) == 0
    if op == narrow_op == "SUBPATTERN":
        return wide[1:3] == narrow[1:3] and _left_over(wide[3], narrow[3]) == 0
    if op == narrow_op == "BRANCH":
        return all(any(_left_over(other, each) == 0 for other in wide[1]) for each in narrow[1])
    if op == "IN" and narrow_op in ("IN", "LITERAL"):
        members = narrow if narrow_op == "IN" else [(narrow_op, narrow)]
        is_negated = any(str(each[0]) == "NEGATE" for each in (*wide, *members))
        return not is_negated and all(any(_holds(o, each) for o in wide) for each in members)
    return False


def _holds(wide: tuple[Any, Any], narrow: tuple[Any, Any]) -> bool:
    """Of two members of classes: a character, a range, or the likes of a digit."""
    if "CATEGORY" in (str(wide[0]), str(narrow[0])):
        return wide == narrow
    outer, inner = (
        given if isinstance(given, tuple) else (given, given) for _, given in (wide, narrow)
    )
    return bool(outer[0] <= inner[0] and inner[1] <= outer[1])
