"""Which of a webhook's deliveries go now, and which are summed up in a digest."""

from collections.abc import Collection

from sqlite_utils import Database

from monitor.alerts.fitting import cut_for_json
from monitor.alerts.formats import FORMATS
from monitor.model.frozen import Frozen
from monitor.model.webhook import Delivery, Digest, Event, Mention, Rate, Webhook
from monitor.store import outbox

#: Requests in flight to one webhook, each about another site.
AT_ONCE = 16
#: Seconds for which a storm gathers before it is summed up.
GATHER = 7.0


class Turn(Frozen, frozen=True):
    webhook: Webhook
    #: The lines that have a delivery in flight.
    busy: frozenset[str]
    now: float
    public_url: str | None
    #: For a last round before exit, which waits for nothing: retries after this time stay.
    last_call: float | None = None


def take(db: Database, turn: Turn) -> list[Delivery]:
    webhook, rate = turn.webhook, turn.webhook.rate
    room = AT_ONCE - len(turn.busy)
    if rate:
        sent = outbox.sent_between(db, webhook.name, turn.now - rate.seconds, turn.now)
        left = rate.messages - sent
        if left <= 0:
            return _due_digest(db, turn, rate)
        room = min(room, left - len(turn.busy))
    if room <= 0:
        return []
    due = outbox.due(db, webhook.name, turn.last_call or turn.now, room + len(turn.busy))
    return [delivery for delivery in due if delivery.site_key not in turn.busy][:room]


def _due_digest(db: Database, turn: Turn, rate: Rate) -> list[Delivery]:
    """One digest at a time, so that digests too arrive in order."""
    if outbox.DIGEST_LINE in turn.busy:
        return []
    digest = outbox.pending_digest(db, turn.webhook.name) or _sum_up(db, turn, rate)
    if digest and (digest.next_attempt_at or 0) <= (turn.last_call or turn.now):
        return [digest]
    return []


def _sum_up(db: Database, turn: Turn, rate: Rate) -> Delivery | None:
    name = turn.webhook.name
    if not (_ripe(db, turn, rate) if turn.last_call is None else not turn.busy):
        return None
    pending = outbox.pending_for(db, name, FORMATS[turn.webhook.format].most_in_digest)
    waiting = [delivery for delivery in pending if delivery.site_key not in turn.busy]
    if not waiting:
        return None
    url = turn.public_url and f"{turn.public_url}/incidents"
    digest = outbox.queue(db, name, Digest(turn.now, _mentions(waiting), url))
    outbox.fold(db, digest, waiting)
    return digest


def _ripe(db: Database, turn: Turn, rate: Rate) -> bool:
    """A time in the future counts as long ago: the clock was set back."""
    name = turn.webhook.name
    last = outbox.last_digest_at(db, name)
    if last is not None and 0 <= turn.now - last < max(GATHER, rate.seconds / rate.messages):
        return False
    oldest = outbox.pending_for(db, name, 1)
    return bool(oldest) and abs(turn.now - oldest[0].queued_at) >= GATHER


def _mentions(deliveries: Collection[Delivery]) -> tuple[Mention, ...]:
    return tuple(
        Mention(
            event.type,
            event.incident.id,
            event.incident.kind,
            event.incident.severity,
            cut_for_json(event.incident.summary, 300),
            event.incident.site.name if event.incident.site else None,
            event.incident.resolution,
        )
        for event in (delivery.event for delivery in deliveries)
        if isinstance(event, Event)
    )
