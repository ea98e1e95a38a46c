"""The stored figures whose number does not grow with the number of sites."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from prometheus_client.core import GaugeMetricFamily

from monitor.model.incident import Kind
from monitor.model.status import WatchState
from monitor.profiles import PROFILES
from monitor.store.figures import Totals


class FleetCollector(NamedTuple):
    totals: Totals
    sites_shown: int
    webhooks: Sequence[str]
    pending: Mapping[str, int]
    database_bytes: int

    def collect(self) -> Iterator[GaugeMetricFamily]:
        totals = self.totals
        yield GaugeMetricFamily("xenia_sites", "Sites that are watched.", totals.sites)
        yield GaugeMetricFamily(
            "xenia_sites_omitted",
            "Sites that have no series of their own, since there are more than metrics_sites.",
            totals.sites - self.sites_shown,
        )
        watches = GaugeMetricFamily(
            "xenia_watches",
            "Watches in each state. A watch is a site under one profile.",
            labels=["profile", "state"],
        )
        for group in product(PROFILES, WatchState):
            watches.add_metric(group, totals.watches.get(group, 0))
        yield watches
        incidents = GaugeMetricFamily("xenia_incidents_open", "Open incidents.", labels=["kind"])
        for kind in Kind:
            if kind is not Kind.MONITOR:  # It is never stored.
                incidents.add_metric([kind], totals.incidents.get(kind, 0))
        yield incidents
        yield GaugeMetricFamily(
            "xenia_schedule_first_due_timestamp_seconds",
            "When the watch that is first in line is due. It is past during a check, or a backlog.",
            totals.first_due,
        )
        pending = GaugeMetricFamily(
            "xenia_deliveries_pending", "Events that wait to be delivered.", labels=["webhook"]
        )
        oldest = GaugeMetricFamily(
            "xenia_deliveries_oldest_pending_timestamp_seconds",
            "When the delivery that has waited longest was queued. Absent while none waits.",
            labels=["webhook"],
        )
        for webhook in self.webhooks:
            pending.add_metric([webhook], self.pending.get(webhook, 0))
            if webhook in totals.waiting_since:
                oldest.add_metric([webhook], totals.waiting_since[webhook])
        yield pending
        yield oldest
        description = "The database on disk, with its write-ahead log."
        yield GaugeMetricFamily("xenia_database_size_bytes", description, self.database_bytes)
