"""Times are seconds since the Unix epoch, and durations are seconds. These are their words."""

from datetime import UTC, datetime
from functools import lru_cache

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
#: The start of the year 1, and the end of 9999.
_FIRST, _LAST = -62_135_596_800.0, 253_402_300_799.999


def in_calendar(moment: float) -> float:
    """The nearest time that has a date. One flipped bit can put a stored time far past any."""
    return min(max(moment, _FIRST), _LAST)


def rfc3339(moment: float) -> str:
    """A time in UTC, to the millisecond."""
    date = datetime.fromtimestamp(in_calendar(moment), UTC)
    return date.isoformat(timespec="milliseconds")[:-6] + "Z"


def rfc3339_or_none(moment: float | None) -> str | None:
    return None if moment is None else rfc3339(moment)


def to_second(moment: float) -> str:
    """A time in UTC for people to read."""
    return rfc3339(moment)[:-5] + "Z"


def duration(seconds: float) -> str:
    """A length of time in its two largest units, as the config spells it: `1h30m`."""
    if seconds < 1:
        return f"{max(seconds, 0):.1g}s"
    return _in_two_units(round(seconds))


@lru_cache(maxsize=4096)  # A large fleet's table spells the same few again and again.
def _in_two_units(rest: int) -> str:
    parts: list[tuple[int, str]] = []
    for unit, size in (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1)):
        count, rest = divmod(rest, int(size))
        if count or parts:
            parts.append((count, unit))
    return "".join(f"{count}{unit}" for count, unit in parts[:2] if count)


def when(moment: float, now: float) -> str:
    """`2026-12-25T09:30:00Z (in 5m)`"""
    return f"{to_second(moment)} ({relative(moment, now)})"


def relative(moment: float, now: float) -> str:
    """`in 5m` or `3h ago`."""
    moment = in_calendar(moment)
    if abs(moment - now) < 1:
        return "now"
    return f"in {duration(moment - now)}" if moment > now else f"{duration(now - moment)} ago"
