"""PagerDuty's Events API, version 2."""

from typing import Any

from monitor.alerts.formats.common import LINK_LABEL, NoDigestError, as_body
from monitor.alerts.truncate import cut
from monitor.alerts.wording import compose, defuse
from monitor.errors import OperatorError
from monitor.model.webhook import Digest, Event, EventType, Webhook
from monitor.product import NAME
from monitor.text.strings import printable
from monitor.text.times import rfc3339

_SUMMARY = 1024
_SOURCE = 255
_DETAILS = 16_000


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    if isinstance(event, Digest):
        raise NoDigestError
    if webhook.routing_key is None:
        raise OperatorError("the webhook has no routing_key; add it")
    keys = {"routing_key": webhook.routing_key.reveal(), "dedup_key": f"{NAME}-{event.dedup_key}"}
    if event.type is EventType.RESOLVED:
        return as_body(keys | {"event_action": "resolve"})
    links = [{"href": event.url, "text": LINK_LABEL}] if event.url else []
    trigger = {"event_action": "trigger", "client": NAME, "links": links}
    return as_body({**keys, **trigger, "payload": _payload(event)})


def _payload(event: Event) -> dict[str, Any]:
    message, incident, site = compose(event), event.incident, event.incident.site
    labels = {printable(k): printable(v) for k, v in site.labels.items()} if site else {}
    payload = {
        "summary": cut(message.title, _SUMMARY, defuse),
        "source": cut(printable(site.url or site.name), _SOURCE) if site else NAME,
        "severity": message.tone,
        "timestamp": rfc3339(incident.opened_at),
        "class": incident.kind,
        "custom_details": {"details": message.text(_DETAILS, defuse), "labels": labels},
    }
    return payload | ({"component": incident.profile} if incident.profile else {})
