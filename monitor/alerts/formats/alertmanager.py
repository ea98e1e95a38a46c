"""Prometheus Alertmanager's API, version 2. An alert is its labels, so they never change."""

import re

from monitor.alerts.formats.common import NoDigestError, as_body
from monitor.alerts.wording import compose, defuse
from monitor.model.webhook import Digest, Event, EventType, Webhook
from monitor.text.strings import printable
from monitor.text.times import HOUR, MINUTE, rfc3339

#: Seconds between repeats. They also tell an Alertmanager that restarted, which forgets.
REPEAT = 30.0
#: How long an alert fires unrepeated. Alertmanager then tells people that it is resolved, so this
#: outlasts a monitor that is down overnight, and a daily `--once`.
LEASE = 25 * HOUR

_DESCRIPTION = 8000


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    if isinstance(event, Digest):
        raise NoDigestError
    message = compose(event)
    lasts = {EventType.RESOLVED: 0.0, EventType.TEST: MINUTE}.get(event.type, LEASE)
    alert = {
        "labels": _labels(event),
        "annotations": {
            "summary": defuse(message.title),
            "description": message.text(_DESCRIPTION, defuse),
        },
        # An end before the start is refused, and the clock may have been set back.
        "startsAt": rfc3339(min(event.incident.opened_at, now)),
        "endsAt": rfc3339(now + lasts),
    }
    return as_body([alert | ({"generatorURL": event.url} if event.url else {})])


def _labels(event: Event) -> dict[str, str]:
    incident = event.incident
    site = event.first_site or incident.site
    name = "test" if event.type is EventType.TEST else incident.kind
    labels = {_label_name(key): value for key, value in site.labels.items()} if site else {}
    labels |= {
        "alertname": f"Xenia{name.capitalize()}",
        "site": site.name if site else "",
        "profile": incident.profile or "",
        "kind": incident.kind,
        "severity": incident.severity,
        "incident": str(incident.id or ""),
        "dedup_key": event.dedup_key,
    }
    return {key: printable(value) for key, value in labels.items() if value}


def _label_name(key: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", key)
    return name if name[:1].isalpha() else f"label_{name}"
