"""One watch's check from start to record, the same for the daemon, `--once` and `recheck`."""

import logging
import time
from collections.abc import Awaitable, Callable

from sqlite_utils import Database

from monitor.checking import connectivity, paused_checks
from monitor.checking.clock import JUMP_SECONDS, PauseDetector, clock_offset
from monitor.checking.comparing import with_comparisons
from monitor.ledger import blindness
from monitor.ledger.record import Receipt, Recorded, Uncompared
from monitor.model.config import Config
from monitor.model.incident import Kind, Resolution
from monitor.model.observation import Observation
from monitor.model.site import PROGRAMS, Site
from monitor.model.watch import CheckResult
from monitor.net import Network
from monitor.store import incidents, watches
from monitor.store.writer import Writer

log = logging.getLogger(__name__)

_TRIES = 3

#: Runs a check, here or on a worker.
Check = Callable[[Site, str], Awaitable[Observation]]
Record = Callable[[CheckResult], Awaitable[Receipt]]


class Checker:
    def __init__(
        self,
        config: Callable[[], Config],
        network: Network,
        reader: Database,
        check: Check,
        record: Record,
    ) -> None:
        self._config, self._reader, self._check, self._record = config, reader, check, record
        self._connectivity = connectivity.Connectivity(
            network, config, watches.lately_answering(reader, connectivity.REMEMBERED)
        )
        self._pause_detector = PauseDetector()

    async def check_and_record(
        self, site: Site, profile: str
    ) -> tuple[CheckResult, Recorded | None]:
        while True:
            offset = clock_offset()
            result = await self._unpaused_result(site, profile)
            while isinstance(recorded := await self._record(result), Uncompared):
                result = await with_comparisons(result, recorded.pairs, recorded.documents)
            if recorded:
                self._connectivity.note(site, recorded.watch)
            # If the clock was set back meanwhile, this has put the next check far into the future.
            if clock_offset() > offset - JUMP_SECONDS:
                return result, recorded

    async def review_blindness(self, writer: Writer) -> int:
        """End an open `blind` incident if we can see again. Returns how many sites it lists."""
        incident = incidents.open_blind(self._reader)
        if incident is None:
            return 0
        config = self._config()
        listed = await writer.run(lambda db: blindness.widen(db, config, time.time()))
        # A canary that is itself dead must not keep us blind, and so hide every later outage.
        back = blindness.some_site_is_back(self._reader, incident)
        if not back and await self._connectivity.is_blind(incident.sites[0].url, None):
            return listed
        await writer.run(lambda db: blindness.end(db, config, Resolution.RECOVERED, time.time()))
        return 0

    async def _unpaused_result(self, site: Site, profile: str) -> CheckResult:
        """A site is not blamed for the time that ran out while we were not listening."""
        tries: list[Observation] = []
        for _ in range(_TRIES):
            pauses = self._pause_detector.pauses()
            observation = await self._check(site, profile)
            blind = await self._is_blind(site, observation)
            if self._pause_detector.pauses() == pauses or not paused_checks.may_explain(
                observation
            ):
                return CheckResult(site, observation, blind)
            log.debug("%s: we were paused during the %s check", site.name, profile)
            tries.append(observation)
        return CheckResult(site, paused_checks.what_stands(tries))

    async def _is_blind(self, site: Site, observation: Observation) -> bool:
        """Others are tried only when this result could lead to an alert."""
        cause = observation.cause
        if not (cause and cause.could_be_our_network) or site.pool(observation.profile) == PROGRAMS:
            return False
        if any(each.kind is Kind.UNAVAILABLE for each in incidents.open_at(self._reader, site.key)):
            return False
        known = watches.of_site(self._reader, site.key)
        if site.from_watchlist and not any(watch.status.baseline.exists for watch in known):
            return False
        address = next((watch.address for watch in known if watch.address), observation.address)
        return await self._connectivity.is_blind(site.url, address)
