"""The timestamps of evidence: UTC, with leap seconds, and to any precision."""

import re
from datetime import UTC, date, datetime

from monitor.text.times import DAY

_TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\dT(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d|23:59:60)(?:\.\d+)?Z", re.ASCII
)
_EPOCH = date(1970, 1, 1).toordinal()
_EARLIEST = datetime(1, 1, 2, tzinfo=UTC).timestamp()
_LATEST = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()


def is_timestamp(text: str) -> bool:
    if not _TIMESTAMP.fullmatch(text):
        return False
    try:
        # Python has no year 0, which is a leap year as 2000 is.
        date.fromisoformat("2000" + text[4:10] if text.startswith("0000") else text[:10])
    except ValueError:
        return False
    return True


def order(timestamp: str) -> str:
    """A key that sorts valid timestamps exactly."""
    return timestamp[:19] + timestamp[20:-1].rstrip("0")


def seconds(timestamp: str) -> float:
    """A valid timestamp as Unix time, within the years that `datetime` can print."""
    if timestamp.startswith("0000"):
        return _EARLIEST
    days = date.fromisoformat(timestamp[:10]).toordinal() - _EPOCH
    clock = int(timestamp[11:13]) * 3600 + int(timestamp[14:16]) * 60 + float(timestamp[17:-1])
    return min(max(days * DAY + clock, _EARLIEST), _LATEST)
