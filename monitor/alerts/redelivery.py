"""Sending a delivery again, with whatever it needs in order to leave the receiver right."""

from collections.abc import Iterator

from sqlite_utils import Database

from monitor.model.webhook import Delivery, Event, EventType, Progress
from monitor.store import outbox


def redeliver(db: Database, chosen: list[Delivery], now: float) -> list[Delivery]:
    """Returns all that were queued again, in order. Runs inside its caller's transaction."""
    ids = {number for delivery in chosen for number in _requeue(db, delivery, now)}
    return [found for number in sorted(ids) if (found := outbox.get(db, number))]


def _requeue(db: Database, delivery: Delivery, now: float) -> Iterator[int]:
    if delivery.state is Progress.PENDING and delivery.digest_id:
        delivery = outbox.get(db, delivery.digest_id) or delivery
    carried = outbox.carried_by(db, delivery.id)
    for each in carried:
        outbox.requeue(db, each, now, digest_id=delivery.id)
        yield each.id
    outbox.requeue(db, delivery, now)
    yield delivery.id
    for each in carried or [delivery]:
        for companion in _companions(db, each):
            outbox.requeue(db, companion, now)
            yield companion.id


def _companions(db: Database, delivery: Delivery) -> list[Delivery]:
    """An opening that never arrived, and a resolution that must have the last word."""
    if not isinstance(delivery.event, Event):
        return []
    return [
        other
        for other in outbox.for_incident(db, delivery.event.incident.id)
        if other.webhook == delivery.webhook
        and (
            (other.event.type is EventType.OPENED and other.state is Progress.GIVEN_UP)
            or (other.event.type is EventType.RESOLVED and other.state is not Progress.PENDING)
        )
    ]
