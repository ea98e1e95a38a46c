"""The stored figures whose number does not grow with the number of sites."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from prometheus_client.core import GaugeMetricFamily

from monitor.model.incident import Kind
from monitor.model.status import WatchState
from monitor.model.webhook import Webhook
from monitor.profiles import PROFILES
from monitor.store.figures import Totals


def of_watches(totals: Totals, sites_shown: int) -> Iterator[GaugeMetricFamily]:
    yield GaugeMetricFamily("xenia_sites", "Sites that are watched.", totals.sites)
    yield GaugeMetricFamily(
        "xenia_sites_omitted",
        "Sites that have no series of their own, since there are more than metrics_sites.",
        totals.sites - sites_shown,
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


def of_outbox(
    webhooks: Sequence[Webhook], counts: Mapping[str, int], waiting_since: Mapping[str, float]
) -> Iterator[GaugeMetricFamily]:
    pending = GaugeMetricFamily(
        "xenia_deliveries_pending", "Events that wait to be delivered.", labels=["webhook"]
    )
    oldest = GaugeMetricFamily(
        "xenia_deliveries_oldest_pending_timestamp_seconds",
        "When the delivery that has waited longest was queued. Absent while none waits.",
        labels=["webhook"],
    )
    for webhook in webhooks:
        pending.add_metric([webhook.name], counts.get(webhook.name, 0))
        if webhook.name in waiting_since:
            oldest.add_metric([webhook.name], waiting_since[webhook.name])
    yield pending
    yield oldest


def of_database(size: int) -> GaugeMetricFamily:
    description = "The database on disk, with its write-ahead log."
    return GaugeMetricFamily("xenia_database_size_bytes", description, size)
