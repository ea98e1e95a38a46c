"""One watch's check from start to record, the same for the daemon, `--once` and `recheck`."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlite_utils import Database

from monitor.alerts.notifier import Notifier
from monitor.checking import connectivity, paused_checks
from monitor.checking.clock import JUMP_SECONDS, PauseDetector, clock_offset
from monitor.checking.comparing import with_comparisons
from monitor.checking.executor import Executor
from monitor.checking.recorder import Recorder
from monitor.ledger import blindness
from monitor.ledger.record import Recorded
from monitor.model.config import Config
from monitor.model.incident import Kind, Resolution
from monitor.model.observation import Observation
from monitor.model.site import PROGRAMS, Site
from monitor.model.watch import CheckResult
from monitor.net import Network
from monitor.store import incidents, watches
from monitor.store.writer import Writer

if TYPE_CHECKING:  # Only the daemon has metrics, and their library is slow to import.
    from monitor.metrics import Metrics

log = logging.getLogger(__name__)

#: How often a check is tried while this process keeps being paused.
_TRIES = 3


class Checker:
    def __init__(
        self,
        config: Callable[[], Config],
        network: Network,
        reader: Database,
        executor: Executor,
        recorder: Recorder,
        notifier: Notifier,
        metrics: "Metrics | None" = None,
    ) -> None:
        self._config, self._reader = config, reader
        self._executor, self._recorder = executor, recorder
        self._notifier, self._metrics = notifier, metrics
        self._connectivity = connectivity.Connectivity(
            network, config, watches.lately_answering(reader, connectivity.REMEMBERED)
        )
        self._pause_detector = PauseDetector()

    async def check_and_record(
        self, site: Site, profile: str
    ) -> tuple[CheckResult, Recorded | None]:
        while True:
            offset = clock_offset()
            result = await self._check(site, profile)
            result, recorded = await with_comparisons(result, self._recorder.record)
            if recorded:
                self._connectivity.note(site, recorded.watch)
                if self._metrics and recorded.watch.verdict:
                    self._metrics.observed(profile, recorded.watch.verdict)
                if recorded.incidents:
                    self._notifier.wake()
            # If the clock was set back meanwhile, the next due time is far too late: check again.
            if clock_offset() > offset - JUMP_SECONDS:
                return result, recorded

    async def review_blindness(self, writer: Writer) -> int:
        """End an open `blind` incident if our network is back. Returns how many sites it lists."""
        incident = incidents.open_blind(self._reader)
        if incident is None:
            return 0
        config = self._config()
        listed = await writer.run(lambda db: blindness.widen(db, config, time.time()))
        # Any listed site that answers ends it, or a dead canary would hide every later outage.
        back = blindness.some_site_is_back(self._reader, incident)
        if not back and await self._connectivity.is_blind(incident.sites[0].url, None):
            return listed
        await writer.run(lambda db: blindness.end(db, config, Resolution.RECOVERED, time.time()))
        return 0

    async def _check(self, site: Site, profile: str) -> CheckResult:
        """Check, and check again if a pause of this process may have caused a timeout."""
        tries: list[Observation] = []
        for _ in range(_TRIES):
            pauses, started = self._pause_detector.pauses(), time.monotonic()
            observation = await self._executor.check(site, profile)
            seconds = time.monotonic() - started
            if self._metrics:
                self._metrics.finished(profile, seconds)
            blind = await self._is_blind(site, observation)
            paused = self._pause_detector.pauses() != pauses
            if not (paused and paused_checks.may_explain(observation)):
                return CheckResult(site, observation, blind, seconds=seconds)
            log.debug("%s: we were paused during the %s check", site.name, profile)
            tries.append(observation)
        return CheckResult(site, paused_checks.combine(tries))

    async def _is_blind(self, site: Site, observation: Observation) -> bool:
        """Whether our own network is down. It is tested only if this result could alert."""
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
