"""The process's own counters, and one scrape of them and of the store."""

import logging
import sqlite3
import time
from collections.abc import Callable
from itertools import product

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from monitor.errors import OperatorError
from monitor.metrics import per_site
from monitor.metrics.fleet import FleetCollector
from monitor.model.config import Config
from monitor.model.observation import Verdict
from monitor.product import VERSION
from monitor.profiles import PROFILES
from monitor.store import database, figures, outbox

log = logging.getLogger(__name__)

#: However low `metrics_sites` is, so many sites in trouble keep their series.
ROOM_FOR_TROUBLE = 1_000
_RESULTS = ("delivered", "failed", "given_up")
_DURATIONS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_LAGS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600)


class Metrics:
    """Any method may be called from any thread, but `text` from only one at a time."""

    def __init__(
        self,
        config: Callable[[], Config],
        healthy: Callable[[], bool],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._config, self._clock = config, clock
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        self._complaint = ""
        self._lag = Histogram(
            "xenia_schedule_lag_seconds",
            "How long after it was due each check started.",
            ["profile"],
            buckets=_LAGS,
            registry=registry,
        )
        self._duration = Histogram(
            "xenia_check_duration_seconds",
            "How long each check took.",
            ["profile"],
            buckets=_DURATIONS,
            registry=registry,
        )
        self._observations = Counter(
            "xenia_observations",
            "Observations that this process has made, by the standard's own verdict.",
            ["profile", "verdict"],
            registry=registry,
        )
        self._deliveries = Counter(
            "xenia_deliveries",
            "Attempts to deliver an event to a webhook. One that failed is tried again.",
            ["webhook", "result"],
            registry=registry,
        )
        self._reloaded = Gauge(
            "xenia_config_last_reload_successful",
            "0 if the config was refused at the last reload, so that an older one is in use.",
            registry=registry,
        )
        self._readable = Gauge(
            "xenia_database_readable",
            "0 if this scrape could not read the database, and lacks all that comes from it.",
            registry=registry,
        )
        Gauge(
            "xenia_healthy",
            "1 while due checks are being completed and stored, as /healthz says.",
            registry=registry,
        ).set_function(healthy)
        Info("xenia_build", "The running release.", registry=registry).info({"version": VERSION})
        ProcessCollector(registry=registry)
        self._reloaded.set(True)
        for profile, verdict in product(PROFILES, Verdict):
            self._lag.labels(profile)
            self._duration.labels(profile)
            self._observations.labels(profile, verdict)

    def started(self, profile: str, lag_seconds: float) -> None:
        self._lag.labels(profile).observe(max(lag_seconds, 0))

    def finished(self, profile: str, seconds: float) -> None:
        self._duration.labels(profile).observe(max(seconds, 0))

    def observed(self, profile: str, verdict: str) -> None:
        self._observations.labels(profile, verdict).inc()

    def delivery(self, webhook: str, result: str) -> None:
        self._deliveries.labels(webhook, result).inc()

    def reloaded(self, ok: bool) -> None:
        self._reloaded.set(ok)

    def text(self) -> bytes:
        """One scrape, in Prometheus's text format 0.0.4. It blocks: call it in a thread."""
        config = self._config()
        self._follow_webhooks({webhook.name for webhook in config.webhooks})
        stored = self._stored_if_readable(config)
        self._readable.set(bool(stored))
        return b"".join([generate_latest(self._registry), *stored])

    def _follow_webhooks(self, names: set[str]) -> None:
        counted = {s.labels["webhook"] for f in self._deliveries.collect() for s in f.samples}
        for name, result in product(sorted(counted | names), _RESULTS):
            self._deliveries.labels(name, result)
            if name not in names:
                self._deliveries.remove(name, result)

    def _stored_if_readable(self, config: Config) -> list[bytes]:
        try:
            stored = _stored(config, self._clock())
        except (OperatorError, sqlite3.Error, OSError) as error:
            if str(error) != self._complaint:
                log.warning("/metrics shows no sites: %s", error)
            self._complaint = str(error)
            return []
        self._complaint = ""
        return stored


def _stored(config: Config, now: float) -> list[bytes]:
    path, most = config.settings.database, config.settings.metrics_sites
    with database.read_only(path) as db, database.snapshot(db):
        totals = figures.totals(db, now)
        if is_every_site := totals.sites <= most:
            shown = figures.every_site(db)
        else:
            shown = figures.sites_in_trouble(db, now, max(most, ROOM_FOR_TROUBLE))
        webhooks, pending = [each.name for each in config.webhooks], outbox.pending_counts(db)
        fleet = FleetCollector(totals, len(shown), webhooks, pending, database.size(path))
        batches = figures.of_sites(db, shown, now)
        return [generate_latest(fleet), *per_site.exposition(batches, is_every_site=is_every_site)]
