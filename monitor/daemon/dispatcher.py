"""Starting the checks that are due. The schedule is in the database; only what runs is here."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from sqlite_utils import Database

from monitor.daemon.checker import PAUSE_SECONDS
from monitor.daemon.health import Health
from monitor.model.config import Config
from monitor.model.site import PROGRAMS, PROGRAMS_AT_ONCE, Site
from monitor.model.times import duration
from monitor.store import schedule
from monitor.store.database import StoreError, explained

log = logging.getLogger(__name__)

#: Commands write to the schedule too, and cannot wake us.
LONGEST_WAIT = 1.0
#: Checks that start together share their wake-ups and a commit, and cost a third less. So while
#: checks come thick, each may start late by this share of the shortest wait in the config.
SLACK_SHARE = 0.02
LONGEST_SLACK = 0.2
#: Longer than any one check may take.
STALL_SECONDS = 180.0
PROGRAMS_STALL_SECONDS = 3600.0
#: A watch whose check failed in a way that we did not foresee is still due, and must not spin.
FAULT_PAUSE = 10.0

#: Checks a watch that was due at the given time, and records the result.
Job = Callable[[Site, str, float], Awaitable[None]]


def slots(config: Config, pool: str) -> int:
    return PROGRAMS_AT_ONCE if pool == PROGRAMS else config.settings.concurrency


def pools(config: Config) -> set[str]:
    return {site.pool(profile) for site in config.sites.values() for profile in site.profiles}


@dataclass
class _Pool:
    name: str
    running: set[schedule.Due] = field(default_factory=set)
    #: When a check last finished, or the pool was last seen idle.
    progress: float = field(default_factory=time.monotonic)


class Dispatcher:
    def __init__(
        self, config: Callable[[], Config], reader: Database, job: Job, health: Health
    ) -> None:
        self._config, self._reader, self._job, self._health = config, reader, job, health
        self._pools: dict[str, _Pool] = {}
        self._wake = asyncio.Event()
        self._last_look = time.monotonic()
        self.reconfigure()

    def reconfigure(self) -> None:
        for name in pools(self._config()):
            self._pools.setdefault(name, _Pool(name))
        self._slack = _slack(self._config())
        self.wake()

    def wake(self) -> None:
        self._wake.set()

    async def run(self) -> None:
        """Cancelling this cancels the checks in flight, which are then due again."""
        async with asyncio.TaskGroup() as checks:
            while True:
                self._wake.clear()
                wait = self._start_due(checks)
                if not self._is_full():
                    await asyncio.sleep(self._slack)
                    wait -= self._slack
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._wake.wait()

    def _is_full(self) -> bool:
        """Whether a backlog may be waiting for the next free slot."""
        config = self._config()
        return any(len(pool.running) >= slots(config, name) for name, pool in self._pools.items())

    def _start_due(self, checks: asyncio.TaskGroup) -> float:
        """Returns how long to wait, if nothing wakes us."""
        self._discount_any_pause()
        self._discount_known_problems()
        config, now = self._config(), time.time()
        try:
            with explained(config.settings.database):
                upcoming = [self._fill(pool, config, now, checks) for pool in self._pools.values()]
        except StoreError as error:
            self._health.report("schedule", str(error))
            return LONGEST_WAIT
        self._health.report("schedule", next(filter(None, map(_stall, self._pools.values())), None))
        return min([LONGEST_WAIT, *(at - now for at in upcoming if at is not None and at > now)])

    def _discount_any_pause(self) -> None:
        """No check could finish while this process stood still, so that time is no stall."""
        now = time.monotonic()
        gap, self._last_look = now - self._last_look, now
        if gap > LONGEST_WAIT + PAUSE_SECONDS:
            for pool in self._pools.values():
                pool.progress = min(pool.progress + gap, now)

    def _discount_known_problems(self) -> None:
        """Checks that wait for a worker or for the disk are a symptom, not a second problem."""
        if self._health.problems(except_from="schedule"):
            for pool in self._pools.values():
                if not _stall(pool):
                    pool.progress = time.monotonic()

    def _fill(
        self, pool: _Pool, config: Config, now: float, checks: asyncio.TaskGroup
    ) -> float | None:
        """Start what there is room for. Returns when the pool's next watch is due."""
        if not pool.running:
            pool.progress = time.monotonic()
        room = slots(config, pool.name) - len(pool.running)
        if room <= 0:
            return None
        due, upcoming = schedule.take(self._reader, pool.name, now, room, pool.running)
        for each in due:
            # In the middle of a reload, the schedule may list what the config no longer does.
            site = config.sites.get(each.site_key)
            if site and each.profile in site.profiles:
                pool.running.add(each)
                checks.create_task(self._run(pool, site, each))
        return upcoming

    async def _run(self, pool: _Pool, site: Site, due: schedule.Due) -> None:
        try:
            await self._job(site, due.profile, due.at)
            pool.progress = time.monotonic()
        except Exception:
            log.exception("%s: the %s check could not be completed", site.name, due.profile)
            await asyncio.sleep(FAULT_PAUSE)
        finally:
            pool.running.discard(due)
            self.wake()


def _slack(config: Config) -> float:
    waits = (min(site.interval, site.retry, site.expires_after) for site in config.sites.values())
    return min(SLACK_SHARE * min(waits, default=0), LONGEST_SLACK)


def _stall(pool: _Pool) -> str | None:
    limit = PROGRAMS_STALL_SECONDS if pool.name == PROGRAMS else STALL_SECONDS
    if time.monotonic() - pool.progress < limit:
        return None
    return f"checks are due, and none has been completed and stored for over {duration(limit)}"
