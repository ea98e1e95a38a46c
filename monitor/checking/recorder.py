"""Getting results into the ledger."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence

from monitor.checking.health import Health
from monitor.ledger.record import Receipt, record
from monitor.model.config import Config
from monitor.model.observation import Observation, Obstacle
from monitor.model.watch import CheckResult
from monitor.store.database import StoreError
from monitor.store.writer import Writer

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
#: How long a result waits for others to share its commit.
GATHER_SECONDS = 0.02
#: With more results than this waiting for the next commit, checks come faster than we store them.
MOST_WAITING = 50


class Recorder:
    """Writes each result at once, and raises StoreError if it cannot. Commands use this one."""

    def __init__(self, writer: Writer, config: Callable[[], Config]) -> None:
        self._writer, self._config = writer, config

    async def record(self, result: CheckResult) -> Receipt:
        return (await self._commit([result]))[0]

    async def _commit(self, results: Sequence[CheckResult]) -> list[Receipt]:
        config = self._config()
        return await self._writer.run(lambda db: record(db, config, results, time.time()))


class BatchRecorder(Recorder):
    """The daemon's: many results share a commit, and none is dropped while the disk is full."""

    def __init__(self, writer: Writer, config: Callable[[], Config], health: Health) -> None:
        super().__init__(writer, config)
        self._health = health
        self._waiting: list[tuple[CheckResult, asyncio.Future[Receipt]]] = []
        self._arrived = asyncio.Event()

    @property
    def is_behind(self) -> bool:
        return len(self._waiting) > MOST_WAITING

    async def record(self, result: CheckResult) -> Receipt:
        """Returns once the result is on disk, however long that takes."""
        done: asyncio.Future[Receipt] = asyncio.get_running_loop().create_future()
        self._waiting.append((result, done))
        self._arrived.set()
        return await done

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            # A waiting result holds its check's slot, so do not wait for more if slots are few.
            if 2 * len(self._waiting) < self._config().settings.fixed_concurrency:
                await asyncio.sleep(GATHER_SECONDS)
            self._arrived.clear()
            batch, self._waiting = self._waiting, []
            outcomes = await self._write_what_can_be([result for result, _ in batch])
            for (_, done), outcome in zip(batch, outcomes, strict=True):
                if not done.cancelled():
                    done.set_result(outcome)

    async def _write_what_can_be(self, results: Sequence[CheckResult]) -> list[Receipt]:
        """A result that trips a bug of ours becomes an unknown one, and harms no other."""
        try:
            return await self._write(results)
        except Exception:
            if len(results) > 1:
                return [(await self._write_what_can_be([result]))[0] for result in results]
            site, seen = results[0].site, results[0].observation
            log.exception("%s: the %s result could not be recorded", site.name, seen.profile)
        note = "The result could not be recorded; the log has the details."
        unseen = Observation.unseen(seen.profile, seen.observed_at, note, Obstacle.BUG)
        return await self._write([CheckResult(site, unseen)])

    async def _write(self, results: Sequence[CheckResult]) -> list[Receipt]:
        while True:
            try:
                recorded = await self._commit(results)
            except StoreError as error:
                self._health.report("recorder", str(error))
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self._health.report("recorder", None)
                return recorded
