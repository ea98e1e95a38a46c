"""Lengths of time as people write them."""

import re

from monitor.errors import OperatorError
from monitor.text.strings import clip, printable
from monitor.text.times import DAY, HOUR, MINUTE

_SHORTEST = 0.001
_LONGEST = 100 * 365 * DAY
_FIX = 'write it like "90s", "1h30m" or "2 days", or as a number of seconds'
_UNITS = {
    word: seconds
    for words, seconds in (
        ("ms msec millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1.0),
        ("m min mins minute minutes", MINUTE),
        ("h hr hrs hour hours", HOUR),
        ("d day days", DAY),
        ("w wk wks week weeks", 7 * DAY),
        ("y yr yrs year years", 365 * DAY),
    )
    for word in words.split()
}
_NUMBER = r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+"
_PART = re.compile(rf"({_NUMBER}) ?([a-zA-Z]+)(?:,? and |, | )?")


def parse_duration(value: object, *, zero_ok: bool = False) -> float:
    """Seconds, from a number of them or from text such as `1h30m` or `2 days`."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise OperatorError(f"this is not a duration; {_FIX}")
    seconds = _from_text(" ".join(value.split())) if isinstance(value, str) else value
    if seconds > _LONGEST:
        raise OperatorError("the duration is over 100 years; shorten it")
    if not (seconds >= _SHORTEST or (zero_ok and seconds == 0)):
        raise OperatorError(f"the duration must be 1ms or more; {_FIX}")
    return float(seconds)


def _from_text(text: str) -> float:
    if re.fullmatch(_NUMBER, text):
        return float(text)
    shown = f'"{printable(clip(text, 30))}"'
    seconds, position = 0.0, 0
    while part := _PART.match(text, position):
        unit = part[2].lower()
        # Some tools read 6M as months, and `keep = "6M"` must not prune after six minutes.
        if unit in ("mo", "month", "months") or (part[2] == "M" and part[0] == text):
            raise OperatorError(f'{shown} is unclear; write minutes as "m" and months in days')
        if unit not in _UNITS:
            break
        seconds += float(part[1]) * _UNITS[unit]
        position = part.end()
    if not text or position < len(text):
        raise OperatorError(f"{shown} is not a duration; {_FIX}")
    return round(seconds, 6)
