"""Starting the checks that are due. The schedule is in the database; only what runs is here."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from sqlite_utils import Database

from monitor.checking.clock import PAUSE_SECONDS
from monitor.checking.health import Health
from monitor.checking.recorder import BatchRecorder
from monitor.daemon import admission, limits
from monitor.daemon.components import Components
from monitor.metrics import Metrics
from monitor.model.config import Config
from monitor.model.lane import Lane, Reason
from monitor.model.site import PROGRAMS, PROGRAMS_AT_ONCE, Site
from monitor.net.host_limit import TICKET, Ticket
from monitor.store import schedule
from monitor.store.database import StoreError, explained
from monitor.store.schedule import Due
from monitor.text.times import duration

log = logging.getLogger(__name__)

#: Commands write to the schedule too, and cannot wake us.
LONGEST_WAIT = 1.0
#: Checks that start together share their wake-ups and a commit, and cost a third less. So while
#: checks come thick, each may start late by this share of the shortest wait in the config.
SLACK_SHARE = 0.05
LONGEST_SLACK = 0.4
#: Between two batches of a backlog. A busy event loop lengthens it, and so slows the backlog down.
BATCH_PAUSE = 0.02
#: If one round of the event loop takes longer than this, the process is overloaded.
LONGEST_ROUND = 0.05
#: Longer than any one check may take.
STALL_SECONDS = 180.0
PROGRAMS_STALL_SECONDS = 3600.0
#: A check of a program is late once it has waited this long to start, and a whole interval too.
LATE_SECONDS = 180.0
_LATE = (
    "checks of programs wait longer than their interval to start; "
    "mend or remove the programs that hang or keep the CPU busy, or raise `interval`"
)
#: After an unexpected error the watch is still due. Without this pause it would spin.
FAULT_PAUSE = 10.0


def slots(config: Config, pool: str) -> int:
    if pool == PROGRAMS:
        return PROGRAMS_AT_ONCE
    if config.settings.broker:
        # More jobs than the workers take would wait in the broker, where there are no lanes.
        return config.settings.fixed_concurrency
    return config.settings.concurrency or limits.most_checks()


def pools(config: Config) -> set[str]:
    return {site.pool(profile) for site in config.sites.values() for profile in site.profiles}


class _Check(NamedTuple):
    due: Due
    ticket: Ticket
    task: asyncio.Task[None]


@dataclass
class _Pool:
    name: str
    #: By the id of the watch.
    running: dict[int, _Check] = field(default_factory=dict)
    in_lane: Counter[Lane] = field(default_factory=Counter)
    #: When each lane last started a check, as a sequence number.
    served: dict[Lane, int] = field(default_factory=dict)
    #: When a check last finished, or the pool was last seen idle.
    progress: float = field(default_factory=time.monotonic)
    #: For programs only: when no due check was last waiting to start, and whether one is late.
    caught_up: float = field(default_factory=time.monotonic)
    late: bool = False


class _Wait(NamedTuple):
    """Seconds until the next look at the schedule. After `least`, wake early if a check ends."""

    least: float
    most: float


class Dispatcher:
    def __init__(
        self,
        config: Callable[[], Config],
        reader: Database,
        parts: Components,
        recorder: BatchRecorder,
        health: Health,
        metrics: Metrics,
    ) -> None:
        self._config, self._reader, self._parts = config, reader, parts
        self._recorder, self._health, self._metrics = recorder, health, metrics
        self._pools: dict[str, _Pool] = {}
        self._starts = count()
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
                late = await _loop_is_late()
                overloaded = late or self._recorder.is_behind or self._parts.network.is_crowded
                self._wake.clear()
                wait = await self._start_due(checks, overloaded=overloaded)
                if wait.least:
                    await asyncio.sleep(wait.least)
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait.most - wait.least):
                        await self._wake.wait()

    async def _start_due(self, checks: asyncio.TaskGroup, *, overloaded: bool) -> _Wait:
        self._discount_any_pause()
        self._discount_known_problems()
        pools = list(self._pools.values())
        try:
            with explained(self._config().settings.database):
                waits = [await self._fill(pool, checks, overloaded=overloaded) for pool in pools]
        except StoreError as error:
            self._health.report("schedule", str(error))
            return _Wait(self._slack, LONGEST_WAIT)
        problems = [_stall(pool) or (_LATE if pool.late else None) for pool in pools]
        self._health.report("schedule", next(filter(None, problems), None))
        least = min((wait.least for wait in waits), default=0.0)
        return _Wait(least, min((wait.most for wait in waits), default=LONGEST_WAIT))

    def _discount_any_pause(self) -> None:
        """No check could finish while this process stood still, so that time is no stall."""
        now = time.monotonic()
        gap, self._last_look = now - self._last_look, now
        if gap > LONGEST_WAIT + PAUSE_SECONDS:
            for pool in self._pools.values():
                pool.progress = min(pool.progress + gap, now)
                pool.caught_up = min(pool.caught_up + gap, now)

    def _discount_known_problems(self) -> None:
        """Checks that wait for a worker or for the disk are a symptom, not a second problem."""
        if self._health.problems(except_from="schedule"):
            for pool in self._pools.values():
                if not _stall(pool):
                    pool.progress = time.monotonic()
                if not pool.late:
                    pool.caught_up = time.monotonic()

    async def _fill(self, pool: _Pool, checks: asyncio.TaskGroup, *, overloaded: bool) -> _Wait:
        """Start one batch of due checks, as far as there are slots."""
        if not pool.running:
            pool.progress = time.monotonic()
        config, now = self._config(), time.time()
        first = schedule.first_in_each_lane(
            self._reader, pool.name, now + LONGEST_WAIT, admission.BATCH, pool.running
        )
        due = [each for each in first if each.at <= now and _is_configured(config, each)]
        room = slots(config, pool.name)
        admitted = admission.admit(due, pool.in_lane, pool.served, room, overloaded=overloaded)
        for each in admitted:
            self._start(pool, config.sites[each.site_key], each, checks)
        if pool.name == PROGRAMS:
            _review_lateness(pool, config, due)

        if len(admitted) == admission.BATCH:
            return _Wait(BATCH_PAUSE, BATCH_PAUSE)
        upcoming = min((each.at - now for each in first if each.at > now), default=LONGEST_WAIT)
        if len(admitted) == len(due):
            return _Wait(self._slack, upcoming)
        await self._put_back(pool, {each.lane for each in set(due) - set(admitted)})
        return _Wait(0, min(upcoming, LONGEST_ROUND) if overloaded else upcoming)

    def _start(self, pool: _Pool, site: Site, due: Due, checks: asyncio.TaskGroup) -> None:
        def release(_: object) -> None:
            del pool.running[due.watch_id]
            pool.in_lane[due.lane] -= 1
            self.wake()

        ticket = Ticket(due.lane)
        task = checks.create_task(self._run(pool, site, due, ticket))
        task.add_done_callback(release)
        pool.running[due.watch_id] = _Check(due, ticket, task)
        pool.in_lane[due.lane] += 1
        pool.served[due.lane] = next(self._starts)

    async def _run(self, pool: _Pool, site: Site, due: Due, ticket: Ticket) -> None:
        TICKET.set(ticket)
        try:
            self._metrics.started(due.profile, time.time() - due.at)
            await self._parts.checker.check_and_record(site, due.profile)
            pool.progress = time.monotonic()
        except Exception:
            log.exception("%s: the %s check could not be completed", site.name, due.profile)
            await asyncio.sleep(FAULT_PAUSE)

    async def _put_back(self, pool: _Pool, full: Set[Lane]) -> None:
        """Free these lanes of checks that queue at a silent address. They have sent nothing yet."""
        full = {lane for lane in full if lane.reason is not Reason.SILENT_ADDRESS}
        silent = self._parts.network.silent_addresses() if full else ()
        moved = []
        for due, ticket, task in pool.running.values() if silent else ():
            if ticket.waits_for in silent and due.lane in full:
                task.cancel()
                moved.append(due._replace(lane=due.lane._replace(reason=Reason.SILENT_ADDRESS)))
        if moved:
            await self._parts.writer.run(lambda db: schedule.move(db, moved))


async def _loop_is_late() -> bool:
    started = time.monotonic()
    await asyncio.sleep(0)
    return time.monotonic() - started > LONGEST_ROUND


def _is_configured(config: Config, due: Due) -> bool:
    """In the middle of a reload, the schedule may list what the config no longer does."""
    return due.site_key in config.sites and due.profile in config.sites[due.site_key].profiles


def _slack(config: Config) -> float:
    waits = (min(site.interval, site.retry, site.expires_after) for site in config.sites.values())
    return min(SLACK_SHARE * min(waits, default=0), LONGEST_SLACK)


def _review_lateness(pool: _Pool, config: Config, due: list[Due]) -> None:
    """Other checks may keep ending while one never starts, which `_stall` does not notice."""
    no_slot = [each.due for each in pool.running.values() if each.ticket.waits_for == PROGRAMS]
    waiting = [each for each in (*due, *no_slot) if _is_configured(config, each)]
    if not waiting:
        pool.caught_up = time.monotonic()
    # Time for which the daemon was not running does not count.
    behind_for, now = time.monotonic() - pool.caught_up, time.time()
    # The problem ends only well below the limit, so that a long backlog is one incident.
    share = 0.25 if pool.late else 1.0
    pool.late = any(
        min(now - each.at, behind_for)
        > share * max(config.sites[each.site_key].interval, LATE_SECONDS)
        for each in waiting
    )


def _stall(pool: _Pool) -> str | None:
    limit = PROGRAMS_STALL_SECONDS if pool.name == PROGRAMS else STALL_SECONDS
    if time.monotonic() - pool.progress < limit:
        return None
    return f"checks are due, and none has been completed and stored for over {duration(limit)}"
