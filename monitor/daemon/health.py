"""Whether due checks are being completed and stored, and telling people when they cannot be."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from monitor.model.incident import Incident, Kind, Resolution, Severity

log = logging.getLogger(__name__)

#: On a disk that is nearly full, writes work and fail by turns. That is one incident.
CALM_SECONDS = 5.0


class Health:
    """What is wrong just now, by the part that found it."""

    def __init__(self) -> None:
        self._problems: dict[str, str] = {}
        self._changed = asyncio.Event()

    def problems(self) -> list[str]:
        return list(dict.fromkeys(self._problems.values()))

    def report(self, part: str, problem: str | None) -> None:
        """Set a part's problem, or clear it with None."""
        if problem == self._problems.get(part):
            return
        if problem is None:
            del self._problems[part]
            if not self._problems:
                log.info("healthy again")
        else:
            if problem not in self._problems.values():
                log.error("unhealthy: %s", problem)
            self._problems[part] = problem
        self._changed.set()

    async def tell(self, send: Callable[[Incident], Awaitable[None]]) -> None:
        """Tell of each spell of bad health once, and of its end, with no need of the store."""
        while True:
            await self._until(healthy=False)
            problem = self.problems()[0]
            incident = Incident(
                Kind.MONITOR,
                Severity.CRITICAL,
                f"The monitor cannot do its job: {problem}",
                time.time(),
                detail="Losses may go untold until this is mended. It then carries on by itself.",
            )
            await send(incident)
            await self._until_calm()
            await send(replace(incident, resolved_at=time.time(), resolution=Resolution.RECOVERED))

    async def _until(self, *, healthy: bool) -> None:
        while bool(self._problems) == healthy:
            self._changed.clear()
            await self._changed.wait()

    async def _until_calm(self) -> None:
        while True:
            await self._until(healthy=True)
            try:
                await asyncio.wait_for(self._until(healthy=False), CALM_SECONDS)
            except TimeoutError:
                return
