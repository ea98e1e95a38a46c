"""Which of a webhook's deliveries go now, and which are summed up in a digest."""

from collections.abc import Collection

from sqlite_utils import Database

from monitor.alerts.formats import FORMATS
from monitor.alerts.truncate import cut_for_json
from monitor.model.frozen import Frozen
from monitor.model.webhook import Delivery, Digest, Event, Mention, Rate, Webhook
from monitor.store import outbox

#: Seconds for which a storm gathers before it is summed up.
GATHER = 7.0


class Capacity(Frozen, frozen=True):
    """What one webhook can be sent just now."""

    webhook: Webhook
    #: The sites that have a delivery in flight.
    busy: frozenset[str]
    #: How many more requests may start.
    room: int
    now: float
    public_url: str | None
    #: Set by `--once`, which waits for no retry and no digest: retries due later stay queued.
    due_by: float | None = None


def take(db: Database, capacity: Capacity) -> list[Delivery]:
    webhook, rate = capacity.webhook, capacity.webhook.rate
    room = capacity.room
    if rate:
        sent = outbox.sent_between(db, webhook.name, capacity.now - rate.seconds, capacity.now)
        left = rate.messages - sent
        if left <= 0:
            return _due_digest(db, capacity, rate)
        room = min(room, left - len(capacity.busy))
    if room <= 0:
        return []
    due = outbox.due(db, webhook.name, capacity.due_by or capacity.now, room + len(capacity.busy))
    return [delivery for delivery in due if delivery.site_key not in capacity.busy][:room]


def _due_digest(db: Database, capacity: Capacity, rate: Rate) -> list[Delivery]:
    """One digest at a time, so that digests too arrive in order."""
    if outbox.DIGEST_QUEUE in capacity.busy:
        return []
    digest = outbox.pending_digest(db, capacity.webhook.name) or _make_digest(db, capacity, rate)
    if digest and (digest.next_attempt_at or 0) <= (capacity.due_by or capacity.now):
        return [digest]
    return []


def _make_digest(db: Database, capacity: Capacity, rate: Rate) -> Delivery | None:
    name = capacity.webhook.name
    if not (_digest_is_due(db, capacity, rate) if capacity.due_by is None else not capacity.busy):
        return None
    pending = outbox.pending_for(db, name, FORMATS[capacity.webhook.format].most_in_digest)
    waiting = [delivery for delivery in pending if delivery.site_key not in capacity.busy]
    if not waiting:
        return None
    url = capacity.public_url and f"{capacity.public_url}/incidents"
    digest = outbox.queue(db, name, Digest(capacity.now, _mentions(waiting), url))
    outbox.fold(db, digest, waiting)
    return digest


def _digest_is_due(db: Database, capacity: Capacity, rate: Rate) -> bool:
    """A time in the future counts as long ago: the clock was set back."""
    name = capacity.webhook.name
    last = outbox.last_digest_at(db, name)
    if last is not None and 0 <= capacity.now - last < max(GATHER, rate.seconds / rate.messages):
        return False
    oldest = outbox.pending_for(db, name, 1)
    return bool(oldest) and abs(capacity.now - oldest[0].queued_at) >= GATHER


def _mentions(deliveries: Collection[Delivery]) -> tuple[Mention, ...]:
    return tuple(
        Mention.of(event, cut_for_json(event.incident.summary, 300))
        for event in (delivery.event for delivery in deliveries)
        if isinstance(event, Event)
    )
