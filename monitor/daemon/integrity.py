"""Looking for damage to the database, and reporting what any process has found."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlite_utils import Database

from monitor.checking.health import Health
from monitor.store import damage, identity, scrub
from monitor.store.database import StoreError
from monitor.store.identity import DatabaseFile
from monitor.store.writer import Writer
from monitor.text.strings import counted
from monitor.text.times import HOUR

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
#: Damage is handled when it is found, so health fails only long enough for an alert to go out.
REPORT_SECONDS = 5.0
_MOST_NAMED = 3
SCRUB_EVERY = HOUR
#: The share of one core that the search for damaged rows may use, after its first moments.
_SCRUB_SHARE = 0.01
_UNPACED_SECONDS = 0.25


async def check_identity(writer: Writer, path: Path) -> None:
    """Call it at start, with the daemon's lock."""
    current = await writer.run(lambda db: identity.compare_with_last_run(db, path))
    identity.remember(path, current)


async def log_damage(writer: Writer) -> None:
    """For `--once`, which has no `monitor` incidents."""
    if found := await writer.run(damage.unreported):
        log.error("%s", _summary(found))
        await writer.run(partial(damage.mark_reported, last_id=found[-1].id))


async def watch_file(file: DatabaseFile, health: Health) -> None:
    while True:
        health.report("database file", file.problem())
        await asyncio.sleep(_POLL_SECONDS)


async def report_damage(writer: Writer, health: Health) -> None:
    """A row counts as reported only afterwards, so a crash in between loses no alert."""
    while True:
        with suppress(StoreError):  # The sweep reports it.
            if found := await writer.run(damage.unreported):
                health.report("damage", _summary(found))
                await asyncio.sleep(REPORT_SECONDS)
                await writer.run(partial(damage.mark_reported, last_id=found[-1].id))
            health.report("damage", None)
        await asyncio.sleep(2 * _POLL_SECONDS)


async def scrub_regularly(writer: Writer) -> None:
    while True:
        try:
            await _scrub(writer)
        except StoreError:
            pass  # The sweep reports it.
        except Exception:
            log.exception("the search for damaged rows could not be completed")
        await asyncio.sleep(SCRUB_EVERY)


async def _scrub(writer: Writer) -> None:
    started = time.monotonic()
    for step in scrub.steps():
        position: int | None = 0
        while position is not None:
            position, spent = await writer.run(partial(_timed, step, position))
            if time.monotonic() - started > _UNPACED_SECONDS:
                await asyncio.sleep(spent / _SCRUB_SHARE)


def _timed(step: scrub.Step, after: int, db: Database) -> tuple[int | None, float]:
    started = time.thread_time()
    return step(db, after), time.thread_time() - started


def _summary(found: Sequence[damage.Damage]) -> str:
    named = [f"{each.problem}; {each.remedy}" for each in found[:_MOST_NAMED]]
    if more := len(found) - len(named):
        named.append(f"the table `damage` lists {counted(more, 'more damaged row')}")
    return ". Also, ".join(named)
