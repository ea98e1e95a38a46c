"""When a maintenance window is open. Pure."""

import math
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

from monitor.model.silence import Maintenance

#: Windows that overlap count as one. Some do for ever, so we look only this many ahead.
_MOST_JOINED = 60


def window(maintenance: Maintenance, now: float) -> tuple[float, float] | None:
    """The start and end of the window that is open now, or else of the next."""
    after = math.floor(now - maintenance.duration)
    return _first_window(maintenance.cron, maintenance.timezone, maintenance.duration, after)


def open_until(maintenance: Maintenance, now: float) -> float | None:
    span = window(maintenance, now)
    return span[1] if span and span[0] <= now else None


@lru_cache(maxsize=256)
def _first_window(cron: str, zone: str, duration: float, after: int) -> tuple[float, float] | None:
    starts = _starts(cron, zone, after)
    first = next(starts, None)
    if first is None:
        return None
    end = first + duration
    for start in islice(starts, _MOST_JOINED):
        if start > end:
            break
        end = start + duration
    return first, end


def _starts(cron: str, zone: str, after: int) -> Iterator[float]:
    for start in CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(zone))):
        # In the hour that autumn repeats, cronsim may name a time in its first pass.
        if start.timestamp() > after:
            yield start.timestamp()
