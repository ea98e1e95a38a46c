"""Whether due checks are being completed and stored, and alerting when they cannot be."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from monitor.alerts.self_alerts import SelfAlerts, cause_of

log = logging.getLogger(__name__)

#: A problem must stay away for this long before its incident resolves. On a disk that is nearly
#: full, writes work and fail by turns, and that is one incident.
RESOLVE_AFTER_SECONDS = 5.0


class Health:
    """What is wrong just now, by the part that found it."""

    def __init__(self) -> None:
        self._problems: dict[str, tuple[str, ...]] = {}
        self._undecided: set[str] = set()
        self._changed = asyncio.Event()

    def problems(self, *, except_from: str = "") -> list[str]:
        of_parts = (each for part, each in self._problems.items() if part != except_from)
        return list(dict.fromkeys(problem for each in of_parts for problem in each))

    def report(self, part: str, problem: str | None) -> None:
        """Set a part's problem, or clear it with None."""
        self.report_all(part, [problem] if problem else [])

    def report_all(self, part: str, problems: Sequence[str], *, undecided: bool = False) -> None:
        """A part is `undecided` while it waits to see whether something is a problem."""
        if undecided:
            self._undecided.add(part)
        else:
            self._undecided.discard(part)
        if tuple(problems) == self._problems.get(part, ()):
            return
        before = self.problems()
        self._problems[part] = tuple(problems)
        for problem in problems:
            if problem not in before:
                log.error("unhealthy: %s", problem)
        if not self.problems():
            log.info("healthy again")
        self._changed.set()

    async def alert(self, alerts: SelfAlerts) -> None:
        """Keep one incident open for each problem, until cancelled."""
        inherited = alerts.open_causes()
        gone_since: dict[str, float] = {}
        while True:
            self._changed.clear()
            for problem in self.problems():
                alerts.open(problem)
            present = set(map(cause_of, self.problems()))
            inherited -= present
            gone = alerts.open_causes() - present
            if self._undecided:  # A problem from before the restart may yet be found again.
                gone -= inherited
            now = time.monotonic()
            gone_since = {cause: gone_since.get(cause, now) for cause in gone}
            for cause, since in gone_since.items():
                if now - since >= RESOLVE_AFTER_SECONDS:
                    alerts.resolve(cause)
            with suppress(TimeoutError):
                async with asyncio.timeout(RESOLVE_AFTER_SECONDS / 10):
                    await self._changed.wait()
