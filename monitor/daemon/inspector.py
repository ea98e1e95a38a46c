"""One watch's check from start to record, the same for the daemon, `--once` and `recheck`."""

import time
from collections.abc import Awaitable, Callable

from sqlite_utils import Database

from monitor.daemon import sight
from monitor.ledger import blindness
from monitor.ledger.record import Recorded
from monitor.model.config import Config
from monitor.model.incident import Kind, Resolution
from monitor.model.observation import Observation
from monitor.model.site import PROGRAMS, Site
from monitor.model.watch import Result
from monitor.net import Network
from monitor.store import incidents, watches
from monitor.store.writer import Writer

#: Runs a check, here or on a worker.
Check = Callable[[Site, str], Awaitable[Observation]]
Record = Callable[[Result], Awaitable[Recorded | None]]


class Inspector:
    def __init__(
        self,
        config: Callable[[], Config],
        network: Network,
        reader: Database,
        check: Check,
        record: Record,
    ) -> None:
        self._config, self._reader, self._check, self._record = config, reader, check, record
        self._sight = sight.Sight(
            network, config, watches.lately_answering(reader, sight.REMEMBERED)
        )

    async def inspect(self, site: Site, profile: str) -> tuple[Observation, Recorded | None]:
        observation = await self._check(site, profile)
        recorded = await self._record(
            Result(site, observation, await self._is_blind(site, observation))
        )
        if recorded:
            self._sight.note(site, recorded.watch)
        return observation, recorded

    async def review_blindness(self, writer: Writer) -> int:
        """End an open `blind` incident if we can see again. Returns how many sites it lists."""
        incident = incidents.open_blind(self._reader)
        if incident is None:
            return 0
        config = self._config()
        listed = await writer.run(lambda db: blindness.widen(db, config, time.time()))
        if await self._sight.is_blind(incident.sites[0].url, None):
            return listed
        await writer.run(lambda db: blindness.end(db, config, Resolution.RECOVERED, time.time()))
        return 0

    async def _is_blind(self, site: Site, observation: Observation) -> bool:
        """Others are tried only when this result could lead to an alert."""
        cause = observation.cause
        if not (cause and cause.could_be_our_network) or site.pool(observation.profile) == PROGRAMS:
            return False
        if any(each.kind is Kind.UNAVAILABLE for each in incidents.open_at(self._reader, site.key)):
            return False
        known = watches.of_site(self._reader, site.key)
        if site.from_watchlist and not any(watch.tally.has_baseline for watch in known):
            return False
        address = next((watch.address for watch in known if watch.address), observation.address)
        return await self._sight.is_blind(site.url, address)
