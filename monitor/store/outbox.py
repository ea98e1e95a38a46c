"""Deliveries. Those to one webhook about one site form a queue, and only its first is due."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import uuid4

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.model.frozen import Frozen, decode, encode
from monitor.model.webhook import Delivery, Digest, Event, EventType, Mention, Progress
from monitor.store import announcements, damage, incidents
from monitor.store.observations import LARGEST_ID
from monitor.text.strings import clip

#: A digest waits behind nothing. What it carries keeps its place in its own queue.
DIGEST_QUEUE = "digest"
NEVER_OPENED = "its opening was given up"

_SELECT = """SELECT id, message_id, webhook, site_key, event, state, queued_at, next_attempt_at,
    attempts, finished_at, reason, digest_id FROM deliveries"""
_PENDING = "deliveries INDEXED BY deliveries_line WHERE state = 'pending'"


class _Stored(Frozen, frozen=True):
    event: Event | Digest


def new_message_id() -> str:
    return f"msg_{uuid4().hex}"


def queue(db: Database, webhook: str, event: Event | Digest) -> Delivery:
    site_key, incident_id = DIGEST_QUEUE, None
    if isinstance(event, Event):
        site_key = event.incident.site.key if event.incident.site else ""
        incident_id = event.incident.id
    stored = encode(_Stored(event))
    cursor = db.execute(
        """INSERT INTO deliveries
        (message_id, webhook, site_key, incident_id, type, event, queued_at, state)
        VALUES (?, ?, ?, ?, ?, ?, ?, 'pending')""",
        [new_message_id(), webhook, site_key, incident_id, event.type, stored, event.at],
    )
    _make_first_due(db, webhook, site_key)
    return _select(db, "id = ?", cursor.lastrowid)[0]


def get(db: Database, delivery_id: int) -> Delivery | None:
    return next(iter(_select(db, "id = ?", delivery_id)), None)


def find(db: Database, message_id: str) -> Delivery | None:
    return next(iter(_select(db, "message_id = ?", message_id)), None)


def recent(
    db: Database, limit: int, webhook: str | None = None, state: str | None = None
) -> list[Delivery]:
    """Newest first. A limit of 0 is all."""
    where = """type != 'incident.firing' AND webhook = coalesce(?, webhook)
        AND state = coalesce(?, state) ORDER BY id DESC LIMIT ?"""
    return _select(db, where, webhook, state, min(limit, LARGEST_ID) or -1)


def for_incident(db: Database, incident_id: int) -> list[Delivery]:
    """Who was told, oldest first. What went in a digest has its `digest_id`."""
    return _select(db, "incident_id = ? AND type != 'incident.firing' ORDER BY id", incident_id)


def carried_by(db: Database, digest_id: int) -> list[Delivery]:
    return _select(db, "digest_id = ? ORDER BY id", digest_id)


def pending_counts(db: Database) -> dict[str, int]:
    """By webhook. A digest counts as the events that it carries."""
    query = f"SELECT webhook, count(*) FROM {_PENDING} AND site_key != ? GROUP BY webhook"
    return dict(db.execute(query, [DIGEST_QUEUE]).fetchall())


def pending_for(db: Database, webhook: str, limit: int = -1) -> list[Delivery]:
    """Oldest first."""
    where = f"id IN (SELECT id FROM {_PENDING} AND webhook = ? ORDER BY id LIMIT ?) ORDER BY id"
    return _select(db, where, webhook, limit)


def last_digest_at(db: Database, webhook: str) -> float | None:
    query = """SELECT queued_at FROM deliveries WHERE incident_id IS NULL AND webhook = ?
        ORDER BY id DESC LIMIT 1"""
    row = db.execute(query, [webhook]).fetchone()
    return row[0] if row else None


def pending_digest(db: Database, webhook: str) -> Delivery | None:
    where = "state = 'pending' AND webhook = ? AND site_key = ? ORDER BY id LIMIT 1"
    return next(iter(_select(db, where, webhook, DIGEST_QUEUE)), None)


def has_pending(db: Database, webhook: str, incident_id: int) -> bool:
    return any(
        state == Progress.PENDING for _, state in _types_and_states(db, webhook, incident_id)
    )


def missed_opening(db: Database, webhook: str, incident_id: int) -> bool:
    """Whether the opening was given up, and no reminder has made up for it."""
    sent = _types_and_states(db, webhook, incident_id)
    reminded = (EventType.REMINDER, Progress.DELIVERED) in sent
    return (EventType.OPENED, Progress.GIVEN_UP) in sent and not reminded


def due(db: Database, webhook: str, now: float, limit: int) -> list[Delivery]:
    """First attempts come before retries."""
    where = "webhook = ? AND next_attempt_at <= ? ORDER BY next_attempt_at, id LIMIT ?"
    return _select(db, where, webhook, now, limit)


def sent_between(db: Database, webhook: str, start: float, end: float) -> int:
    """How many messages the receiver took."""
    query = """SELECT count(*) FROM deliveries WHERE state = 'delivered' AND digest_id IS NULL
        AND webhook = ? AND finished_at > ? AND finished_at <= ?"""
    return int(db.execute(query, [webhook, start, end]).fetchone()[0])


def skip_backoff(db: Database, webhook: str, now: float) -> None:
    """End the backoff of a webhook's deliveries."""
    query = "UPDATE deliveries SET next_attempt_at = 1 WHERE webhook = ? AND next_attempt_at > ?"
    db.execute(query, [webhook, now])


def mark_delivered(db: Database, delivery: Delivery, now: float) -> None:
    _count_attempt(db, delivery, None)
    _finish(db, delivery, Progress.DELIVERED, None, now)


def mark_failed(db: Database, delivery: Delivery, reason: str, retry_at: float) -> None:
    _count_attempt(db, delivery, reason)
    # One that lost its place to a redelivery, while it was being sent, stays behind it.
    query = "UPDATE deliveries SET next_attempt_at = ? WHERE id = ? AND next_attempt_at NOT NULL"
    db.execute(query, [retry_at, delivery.id])


def give_up(db: Database, delivery: Delivery, reason: str, now: float) -> None:
    """Also gives up what would make no sense to a receiver that missed this."""
    for lost in _finish(db, delivery, Progress.GIVEN_UP, reason, now):
        if isinstance(lost.event, Event) and lost.event.type is EventType.OPENED:
            where = "incident_id = ? AND webhook = ? AND +state = 'pending'"
            for later in _select(db, where, lost.event.incident.id, lost.webhook):
                _finish(db, later, Progress.GIVEN_UP, NEVER_OPENED, now)


def drop_firing(db: Database, webhook: str, incident_id: int, site_key: str) -> None:
    query = "DELETE FROM deliveries WHERE incident_id = ? AND webhook = ? AND type = ?"
    if db.execute(query, [incident_id, webhook, EventType.FIRING]).rowcount:
        _make_first_due(db, webhook, site_key)


def fold(db: Database, digest: Delivery, carried: Collection[Delivery]) -> None:
    query = "UPDATE deliveries SET digest_id = ?, next_attempt_at = NULL WHERE id = ?"
    db.conn.executemany(query, [(digest.id, delivery.id) for delivery in carried])


def requeue(db: Database, delivery: Delivery, now: float, *, digest_id: int | None = None) -> None:
    """Put a delivery back at its old place in the queue, with its old id and body."""
    db.execute(
        """UPDATE deliveries SET state = 'pending', queued_at = ?, next_attempt_at = NULL,
        finished_at = NULL, digest_id = ? WHERE id = ?""",
        [now, digest_id, delivery.id],
    )
    db.execute(
        """UPDATE deliveries SET next_attempt_at = NULL
        WHERE state = 'pending' AND webhook = ? AND site_key = ?""",
        [delivery.webhook, delivery.site_key],
    )
    _make_first_due(db, delivery.webhook, delivery.site_key)


def prune(db: Database, before: float, limit: int) -> int:
    """Delete up to `limit` that were delivered before a time. What was given up stays."""
    query = """DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries
        WHERE state = 'delivered' AND queued_at < ? AND finished_at < ? LIMIT ?)"""
    return db.execute(query, [before, before, limit]).rowcount


def _finish(
    db: Database, delivery: Delivery, state: Progress, reason: str | None, now: float
) -> list[Delivery]:
    """Returns it and what it carries."""
    finished = [delivery, *carried_by(db, delivery.id)]
    if delivery.event.type is EventType.FIRING:
        db.execute("DELETE FROM deliveries WHERE id = ?", [delivery.id])
    db.execute(
        """UPDATE deliveries SET state = ?, reason = coalesce(?, reason), finished_at = ?,
        next_attempt_at = NULL WHERE id = ? OR digest_id = ?""",
        [state, reason, now, delivery.id, delivery.id],
    )
    for site_key in {each.site_key for each in finished}:
        _make_first_due(db, delivery.webhook, site_key)
    return finished


def _make_first_due(db: Database, webhook: str, site_key: str) -> None:
    """Make the first of a queue due, unless it already has a time or travels in a digest."""
    db.execute(
        f"""UPDATE deliveries SET next_attempt_at = 0
        WHERE id = (SELECT min(id) FROM {_PENDING} AND webhook = ? AND site_key = ?)
        AND next_attempt_at IS NULL AND digest_id IS NULL""",
        [webhook, site_key],
    )


def _count_attempt(db: Database, delivery: Delivery, reason: str | None) -> None:
    query = """UPDATE deliveries SET attempts = attempts + 1, reason = coalesce(?, reason)
        WHERE id = ? OR digest_id = ?"""
    db.execute(query, [reason, delivery.id, delivery.id])


def _types_and_states(db: Database, webhook: str, incident_id: int) -> set[tuple[str, str]]:
    query = "SELECT type, state FROM deliveries WHERE incident_id = ? AND webhook = ?"
    return set(db.execute(query, [incident_id, webhook]))


def _select(db: Database, where: str, *values: object) -> list[Delivery]:
    return [_delivery(db, row) for row in db.execute(f"{_SELECT} WHERE {where}", values)]


def _delivery(db: Database, row: Sequence[Any]) -> Delivery:
    number, message_id, webhook, site_key, event, state, *rest = row
    try:
        stored = decode(event, _Stored)
    except damage.UNREADABLE:
        stored = _Stored(_stand_in(db, number))
        problem = f"the message of delivery {number}, to {webhook}, cannot be read"
        if damage.set_aside(db, "deliveries.event", number, problem, "a short one takes its place"):
            db.execute("UPDATE deliveries SET event = ? WHERE id = ?", [encode(stored), number])
    try:
        progress = Progress(state)
    except ValueError:
        progress = _inferred_state(db, number)
    return Delivery(number, message_id, webhook, site_key, stored.event, progress, *rest)


def _inferred_state(db: Database, delivery_id: int) -> Progress:
    """Of one that has finished, nothing says how. Given up, it would hold back a resolution."""
    query = "SELECT webhook, site_key, finished_at FROM deliveries WHERE id = ?"
    webhook, site_key, finished_at = db.execute(query, [delivery_id]).fetchone()
    state = Progress.PENDING if finished_at is None else Progress.DELIVERED
    problem = f"the state of delivery {delivery_id}, to {webhook}, cannot be read"
    if damage.set_aside(db, "deliveries.state", delivery_id, problem, f"it counts as {state}"):
        db.execute("UPDATE deliveries SET state = ? WHERE id = ?", [state, delivery_id])
        _make_first_due(db, webhook, site_key)
    return state


def _stand_in(db: Database, delivery_id: int) -> Event | Digest:
    """A message with only the incident's summary, so that the alert still arrives."""
    query = "SELECT type, incident_id, queued_at FROM deliveries WHERE id = ?"
    stored_type, incident_id, at = db.execute(query, [delivery_id]).fetchone()
    incident = incidents.get(db, incident_id or 0)
    if incident is None:
        events = (d.event for d in carried_by(db, delivery_id) if isinstance(d.event, Event))
        return Digest(at, tuple(Mention.of(e, clip(e.incident.summary, 100)) for e in events))
    event_type = EventType(stored_type) if stored_type in tuple(EventType) else EventType.OPENED
    short = replace(incident, changes=(), sites=(), outstanding=(), told={}, ended={})
    if event_type is not EventType.RESOLVED:
        short = replace(short, resolved_at=None, resolution=None, resolved_by=None)
    key = _dedup_key(db, incident_id)
    return Event(event_type, at, short, key, more_changes=len(incident.changes))


def _dedup_key(db: Database, incident_id: int) -> str:
    if announcement := announcements.get(db, incident_id):
        return announcement.dedup_key
    key = f"json_extract({damage.valid_json('event')}, '$.event.dedup_key')"
    query = f"SELECT max({key}) FROM deliveries WHERE incident_id = ?"
    return db.execute(query, [incident_id]).fetchone()[0] or uuid4().hex
