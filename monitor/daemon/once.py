"""Checking without a daemon: `--once` for every watch, and `recheck` for one site's."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress

from monitor import cadence
from monitor.alerts.announce import BLIND_HOLD
from monitor.checking.confirming import until_settled
from monitor.checking.recorder import Recorder
from monitor.daemon import dispatcher, integrity
from monitor.daemon.components import Components, open_store
from monitor.errors import UnservedError
from monitor.ledger.record import Recorded
from monitor.ledger.reload import reload
from monitor.ledger.sweep import sweep
from monitor.model.config import Config
from monitor.model.observation import Observation
from monitor.model.site import PROGRAMS, PROGRAMS_AT_ONCE, Site


async def check_everything(config: Config, on_settled: Callable[[], None]) -> None:
    """Check each watch until it is settled, then try each delivery. Needs the daemon's lock."""
    # Why some watches got no worker. The others are checked all the same.
    unserved: set[str] = set()
    async with _components(config) as parts:
        writer, checker = parts.writer, parts.checker
        await integrity.check_identity(writer, config.settings.database)
        await writer.run(lambda db: reload(db, config, time.time()))
        await checker.review_blindness(writer)

        async def check(site: Site, profile: str) -> tuple[Observation, bool]:
            result, recorded = await checker.check_and_record(site, profile)
            settled = recorded is not None and cadence.is_settled(site, recorded.watch.status)
            return result.observation, settled

        async def work(queue: Iterator[tuple[Site, str]]) -> None:
            for site, profile in queue:
                try:
                    await until_settled(site, [profile], check)
                except UnservedError as error:
                    unserved.add(str(error))
                    return
                on_settled()

        queues = {pool: _watches_in(config, pool) for pool in dispatcher.pools(config)}
        slots = dict.fromkeys(queues, config.settings.fixed_concurrency)
        slots[PROGRAMS] = PROGRAMS_AT_ONCE
        await asyncio.gather(*(work(queues[pool]) for pool in queues for _ in range(slots[pool])))
        if await checker.review_blindness(writer):
            await asyncio.sleep(BLIND_HOLD)
        await writer.run(lambda db: sweep(db, config, time.time()))
        await integrity.log_damage(writer)
        await parts.notifier.try_each_once()
    if unserved:
        raise UnservedError("\n".join(sorted(unserved)))


async def check_site(config: Config, site: Site) -> list[tuple[Observation, Recorded | None]]:
    """Check each of a site's watches one time, also beside a running daemon."""
    async with _components(config) as parts:
        checks = (parts.checker.check_and_record(site, profile) for profile in site.profiles)
        done = await asyncio.gather(*checks)
    return [(result.observation, recorded) for result, recorded in done]


@asynccontextmanager
async def _components(config: Config) -> AsyncIterator[Components]:
    with open_store(config.settings.database) as (writer, reader):
        parts = Components(lambda: config, writer, reader, Recorder(writer, lambda: config))
        await parts.executor.require_supported_broker()
        connected = asyncio.create_task(parts.executor.run())
        try:
            yield parts
        finally:
            connected.cancel()
            with suppress(asyncio.CancelledError):
                await connected


def _watches_in(config: Config, pool: str) -> Iterator[tuple[Site, str]]:
    for site in config.sites.values():
        yield from ((site, profile) for profile in site.profiles if site.pool(profile) == pool)
