"""Standard Webhooks: the JSON that `event.schema.json` describes."""

import json
from typing import Any

from monitor.alerts.truncate import most
from monitor.model.webhook import Digest, Event, EventType, Mention, Webhook
from monitor.render.documents import incident_json
from monitor.text.times import rfc3339

#: Under the 20 kB that the standard advises, with room for the longest event type.
BODY_BYTES = 19_900
#: A digest lists every incident's id, and so many always fit.
MOST_IDS = 1500


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    return write(event)


def write(event: Event | Digest) -> bytes:
    """The same bytes every time, so that a retry repeats the first attempt."""
    if isinstance(event, Digest):
        return _digest(event)
    data = incident_json(event.incident, more_changes=event.more_changes)
    return _envelope(event, data | {"more_sites": event.more_sites, "url": event.url})


def _digest(digest: Digest) -> bytes:
    """Every incident's id, then as many of the sites' names as fit, then as many details."""
    mentions = digest.mentions
    names = list(dict.fromkeys(mention.site for mention in mentions if mention.site))
    ids = {
        word: [mention.incident_id for mention in mentions if mention.type is event_type]
        for word, event_type in (
            ("opened", EventType.OPENED),
            ("reminded", EventType.REMINDER),
            ("resolved", EventType.RESOLVED),
        )
    }

    def listing(sites: int, events: int) -> bytes:
        data = {
            "count": len(mentions),
            **ids,
            "sites": names[:sites],
            "more_sites": len(names) - sites,
            "events": [_mention(mention) for mention in mentions[:events]],
            "more_events": len(mentions) - events,
            "url": digest.url,
        }
        return _envelope(digest, data)

    sites = most(len(names), lambda n: len(listing(n, 0)), BODY_BYTES)
    return listing(sites, most(len(mentions), lambda n: len(listing(sites, n)), BODY_BYTES))


def _mention(mention: Mention) -> dict[str, Any]:
    return {
        "type": mention.type,
        "id": mention.incident_id,
        "kind": mention.kind,
        "severity": mention.severity,
        "site": mention.site,
        "summary": mention.summary,
        "resolution": mention.resolution,
    }


def _envelope(event: Event | Digest, data: dict[str, Any]) -> bytes:
    document = {"type": event.type, "timestamp": rfc3339(event.at), "data": data}
    return json.dumps(document, separators=(",", ":")).encode()
