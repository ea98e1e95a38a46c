"""For each open incident: who may yet be told of it, and who was."""

from collections.abc import Iterable

from sqlite_utils import Database

from monitor.model.frozen import Frozen, encode
from monitor.model.incident import Severity
from monitor.model.site import SiteRef
from monitor.store import damage


class Announcement(Frozen, frozen=True):
    incident_id: int
    site_key: str
    dedup_key: str
    #: The webhooks that may yet hear it open.
    untold: tuple[str, ...]
    #: When to think again about telling them.
    held_until: float | None = None


class AsTold(Frozen, frozen=True):
    """How an incident looked when a webhook heard it open."""

    site: SiteRef | None = None
    #: The keys of the changes that had come and gone by then.
    left_out: tuple[str, ...] = ()
    #: Alertmanager knows an alert by its labels, of which this is one.
    severity: Severity | None = None


def get(db: Database, incident_id: int) -> Announcement | None:
    query = """SELECT site_key, dedup_key, untold, held_until FROM announcements
        WHERE incident_id = ?"""
    if row := db.execute(query, [incident_id]).fetchone():
        untold = damage.or_default(row[2], tuple[str, ...], ())
        return Announcement(incident_id, row[0], row[1], untold, row[3])
    return None


def save(db: Database, announcement: Announcement, now: float) -> None:
    db.execute(
        """INSERT OR REPLACE INTO announcements
        (incident_id, site_key, dedup_key, untold, held_at, held_until)
        VALUES (?, ?, ?, ?, ?, ?)""",
        [
            announcement.incident_id,
            announcement.site_key,
            announcement.dedup_key,
            encode(announcement.untold),
            None if announcement.held_until is None else now,
            announcement.held_until,
        ],
    )


def unheard(db: Database, incident_ids: Iterable[int]) -> frozenset[int]:
    """Those of the incidents that are held back, and that nobody has been told of."""
    query = """SELECT 1 FROM announcements WHERE incident_id = ?1 AND held_until IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM told WHERE incident_id = ?1)"""
    return frozenset(id_ for id_ in incident_ids if db.conn.execute(query, [id_]).fetchone())


def close(db: Database, incident_id: int) -> None:
    db.execute("DELETE FROM announcements WHERE incident_id = ?", [incident_id])
    db.execute("DELETE FROM told WHERE incident_id = ?", [incident_id])


def released(db: Database, now: float, limit: int) -> list[int]:
    """The incidents whose hold has ended, or began later than now: the clock was set back."""
    query = """SELECT incident_id FROM announcements WHERE held_until <= :now
        UNION ALL SELECT incident_id FROM announcements WHERE held_at > :now LIMIT :limit"""
    return sorted({row[0] for row in db.execute(query, {"now": now, "limit": limit})})


def release(db: Database, incident_id: int) -> None:
    """Have the next sweep think again about one incident."""
    db.execute("UPDATE announcements SET held_until = 0 WHERE incident_id = ?", [incident_id])


def reconsider(db: Database, site_key: str | None = None) -> None:
    """End the holds that concern one site, or all. Those that still apply are made again."""
    query = """UPDATE announcements SET held_until = 0
        WHERE held_until > 0 AND site_key IN ('', coalesce(?, site_key))"""
    db.execute(query, [site_key])


def mark_told(db: Database, incident_id: int, webhook: str, heard: AsTold, now: float) -> None:
    query = "INSERT INTO told (incident_id, webhook, heard, told_at) VALUES (?, ?, ?, ?)"
    db.execute(query, [incident_id, webhook, encode(heard), now])


def told(db: Database, incident_id: int) -> dict[str, AsTold]:
    """By webhook."""
    rows = db.execute("SELECT webhook, heard FROM told WHERE incident_id = ?", [incident_id])
    return {webhook: damage.or_default(heard, AsTold, AsTold()) for webhook, heard in rows}


def to_repeat(db: Database, webhook: str, every: float, now: float, limit: int) -> list[int]:
    """The incidents that a webhook last heard of `every` seconds ago or more."""
    # A clock that was set back must not put the next repeat off.
    db.execute("UPDATE told SET told_at = ? WHERE webhook = ? AND told_at > ?", [now, webhook, now])
    query = """SELECT incident_id FROM told WHERE webhook = ? AND told_at <= ?
        ORDER BY told_at LIMIT ?"""
    return [row[0] for row in db.execute(query, [webhook, now - every, limit])]


def count_from(db: Database, incident_id: int, webhook: str, moment: float) -> None:
    """Set the time from which the next repeat is counted."""
    query = "UPDATE told SET told_at = ? WHERE incident_id = ? AND webhook = ?"
    db.execute(query, [moment, incident_id, webhook])
