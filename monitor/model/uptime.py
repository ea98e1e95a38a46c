"""The share of judged time in which a site answered and nothing critical was lost."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from monitor.text.times import DAY

WINDOWS = {"24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY}
LONGEST_WINDOW = max(WINDOWS.values())


class Span(NamedTuple):
    """A time in which a watch's checks came when due, and all found it up or all found it down."""

    starts_at: float
    #: While it lasts, when the next check is due.
    ends_at: float
    up: bool


class Uptime(NamedTuple):
    """In seconds."""

    up: float
    judged: float

    @property
    def share(self) -> float | None:
        return self.up / self.judged if self.judged else None


def by_window(spans: Sequence[Span], now: float) -> dict[str, Uptime]:
    """Where the spans of several watches overlap, the site is down while any of them is."""
    return {name: _between(spans, now - length, now) for name, length in WINDOWS.items()}


def _between(spans: Sequence[Span], start: float, end: float) -> Uptime:
    edges = sorted(
        (min(max(at, start), end), span.up, step)
        for span in spans
        for at, step in ((span.starts_at, 1), (span.ends_at, -1))
    )
    running: Counter[bool] = Counter()
    up = down = 0.0
    for at, is_up, step in edges:
        if running[False]:
            down += at - start
        elif running[True]:
            up += at - start
        running[is_up] += step
        start = at
    return Uptime(up, up + down)
