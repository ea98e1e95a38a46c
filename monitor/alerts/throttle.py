"""Keeps requests within a service's own limits. Unlike a webhook's `rate`, it only delays them."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from monitor.model.webhook import Rate


@dataclass
class Throttle:
    """A request counts until its window has passed since its answer, however slow its way there."""

    limits: Sequence[Rate] = ()
    in_flight: int = 0
    #: The receiver asked for no requests before this time.
    paused_until: float = 0.0
    _answered_at: deque[float] = field(default_factory=deque)

    def room(self, now: float) -> float:
        """How many requests may start now."""
        if now < self.paused_until:
            return 0
        left = (limit.messages - len(self._within(limit, now)) for limit in self.limits)
        return max(0, min(left, default=math.inf) - self.in_flight)

    def opens_at(self, now: float) -> float:
        """When there is room again, if nothing is in flight."""
        full = (limit for limit in self.limits if len(self._within(limit, now)) >= limit.messages)
        ends = (self._answered_at[-limit.messages] + limit.seconds for limit in full)
        return max([now, self.paused_until, *ends])

    def start(self) -> None:
        self.in_flight += 1

    def finish(self, now: float) -> None:
        self.in_flight -= 1
        self._answered_at.append(now)
        if len(self._answered_at) > max((limit.messages for limit in self.limits), default=0):
            self._answered_at.popleft()

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def _within(self, limit: Rate, now: float) -> list[float]:
        """Times in the future do not count: the clock was set back."""
        return [at for at in self._answered_at if at <= now < at + limit.seconds]
