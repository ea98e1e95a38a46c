"""The recurring jobs, on APScheduler: sweep, prune and heartbeat."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from monitor.daemon.health import Health
from monitor.ledger.sweep import sweep
from monitor.model.config import Config
from monitor.model.errors import OperatorError
from monitor.model.secret import Secret
from monitor.model.times import HOUR, duration
from monitor.net import Network
from monitor.store import outbox, pruning, schedule
from monitor.store.database import StoreError
from monitor.store.writer import Writer

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
PRUNE_STEP = 500
HEARTBEAT_TIMEOUT = 10.0
#: A difference between the wall clock and the monotonic one that is no mere correction.
JUMP_SECONDS = 2.0


class Jobs:
    def __init__(
        self, config: Callable[[], Config], writer: Writer, network: Network, health: Health
    ) -> None:
        self._config, self._writer, self._network, self._health = config, writer, network, health
        self._scheduler = AsyncIOScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        # The clock may have been set back while we were not running.
        self._rewind_owed = True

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
                "heartbeat", settings.heartbeat_interval, partial(self._beat, settings.heartbeat)
            )

    def _every(self, name: str, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            # APScheduler logs a job that is cancelled at shutdown as an error.
            with suppress(asyncio.CancelledError):
                await job()

        now = datetime.now(UTC)
        self._scheduler.add_job(
            run, "interval", id=name, name=name, seconds=seconds, next_run_time=now
        )

    async def _watch_the_clock(self) -> None:
        """APScheduler follows the wall clock, so one set back a day would stall it for a day."""
        offset = time.time() - time.monotonic()
        while True:
            await asyncio.sleep(1)
            jump = time.time() - time.monotonic() - offset
            offset += jump
            if abs(jump) > JUMP_SECONDS:
                way = "forward" if jump > 0 else "back"
                log.warning("the clock jumped %s by %s", way, duration(abs(jump)))
                self._rewind_owed |= jump < 0
                self.reschedule()

    async def _sweep(self) -> None:
        config = self._config()
        try:
            if self._rewind_owed:
                await self._writer.run(lambda db: schedule.rewind(db, time.time()))
                self._rewind_owed = False
            await self._writer.run(lambda db: sweep(db, config, time.time()))
        except StoreError as error:
            self._health.report("sweep", str(error))
        else:
            self._health.report("sweep", None)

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

    async def _beat(self, url: Secret) -> None:
        if self._health.problems():
            return
        try:
            async with self._network.trusted() as session:
                answer = await session.fetch(
                    url.reveal(), timeout=HEARTBEAT_TIMEOUT, limit=0, redirects=3
                )
        except OperatorError as error:
            log.warning("the heartbeat was not sent: %s", error)
            return
        if answer.status is None and answer.failure:
            log.warning("the heartbeat was not heard: %s", answer.failure.detail)
        elif answer.status and answer.status >= 300:
            log.warning("the heartbeat was refused with status %d", answer.status)
