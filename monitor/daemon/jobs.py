"""The recurring jobs, on APScheduler: sweep, prune and heartbeat."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from monitor.checking.clock import JUMP_SECONDS, clock_offset
from monitor.checking.health import Health
from monitor.errors import OperatorError
from monitor.ledger.sweep import sweep
from monitor.model.config import Config
from monitor.net import Network
from monitor.secrets.secret import Secret
from monitor.store import outbox, pruning, schedule
from monitor.store.database import StoreError
from monitor.store.writer import Writer
from monitor.text.times import HOUR, duration

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
PRUNE_STEP = 500
HEARTBEAT_TIMEOUT = 10.0


class _Every(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own trigger lists every run that a jump of the clock skipped, even millions."""

    def __init__(self, seconds: float) -> None:
        self._gap = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self._gap if previous_fire_time else now


class Jobs:
    def __init__(
        self, config: Callable[[], Config], writer: Writer, network: Network, health: Health
    ) -> None:
        self._config, self._writer, self._network, self._health = config, writer, network, health
        self._scheduler = AsyncIOScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        # The clock may have been set back while we were not running.
        self._pending_rewinds = 1

    async def run(self) -> None:
        self._scheduler.start()
        self.reschedule()
        try:
            await self._watch_the_clock()
        finally:
            self._scheduler.shutdown(wait=False)

    def reschedule(self) -> None:
        """Start every job afresh, with the present config and the present time."""
        settings = self._config().settings
        self._scheduler.remove_all_jobs()
        self._every("sweep", SWEEP_SECONDS, self._sweep)
        if settings.keep is not None:
            self._every(
                "prune", min(max(settings.keep / 10, 1), HOUR), partial(self._prune, settings.keep)
            )
        if settings.heartbeat:
            self._every(
                "heartbeat",
                settings.heartbeat_interval,
                partial(self._send_heartbeat, settings.heartbeat),
            )

    def _every(self, name: str, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            # APScheduler logs a job that is cancelled at shutdown as an error.
            with suppress(asyncio.CancelledError):
                await job()

        self._scheduler.add_job(run, _Every(seconds), id=name, name=name)

    async def _watch_the_clock(self) -> None:
        """APScheduler follows the wall clock, so one set back a day would stall it for a day."""
        offset = clock_offset()
        while True:
            await asyncio.sleep(1)
            jump = clock_offset() - offset
            offset += jump
            if abs(jump) > JUMP_SECONDS:
                way = "forward" if jump > 0 else "back"
                log.warning("the clock jumped %s by %s", way, duration(abs(jump)))
                self._pending_rewinds += jump < 0
                self.reschedule()

    async def _sweep(self) -> None:
        """Also reports a write that failed anywhere, such as the notifier's."""
        with suppress(StoreError):
            if self._writer.trouble:
                await self._writer.try_again()
            if pending := self._pending_rewinds:
                await self._writer.run(lambda db: schedule.rewind(db, time.time()))
                self._pending_rewinds -= pending
            config = self._config()
            await self._writer.run(lambda db: sweep(db, config, time.time()))
        self._health.report("writer", self._writer.trouble)

    async def _prune(self, keep: float) -> None:
        """Each step is its own short transaction, so that results are recorded in between."""
        before = time.time() - keep
        position: int | None = 0
        with suppress(StoreError):  # The sweep reports it.
            while position is not None:
                step = partial(pruning.prune, before=before, after_id=position, limit=PRUNE_STEP)
                position = await self._writer.run(step)
            while await self._writer.run(lambda db: outbox.prune(db, before, PRUNE_STEP)):
                pass

    async def _send_heartbeat(self, url: Secret) -> None:
        if self._health.problems():
            return
        settings = self._config().settings
        try:
            async with self._network.trusted(settings.ca_file, settings.proxy) as session:
                answer = await session.fetch(
                    url.reveal(), timeout=HEARTBEAT_TIMEOUT, limit=0, redirects=3, as_browser=True
                )
        except OperatorError as error:
            log.warning("the heartbeat was not sent: %s", error)
            return
        if answer.status is None and answer.failure:
            log.warning("the heartbeat got no answer: %s", answer.failure.detail)
        elif answer.status and answer.status >= 300:
            log.warning("the heartbeat was refused with status %d", answer.status)
