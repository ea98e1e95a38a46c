"""Incidents. Each is read with its site's present name and labels."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.store import announcements, damage, sites
from monitor.store.observations import LARGEST_ID

_OPEN = "resolved_at IS NULL"


def save(db: Database, incident: Incident) -> Incident:
    """Insert or update an incident, and return it with its id."""
    body = encode(replace(incident, id=0, site=None))
    if incident.id:
        db.execute(
            "UPDATE incidents SET resolved_at = ?, body = ? WHERE id = ?",
            [incident.resolved_at, body, incident.id],
        )
        return incident
    cursor = db.execute(
        "INSERT INTO incidents (site_id, kind, opened_at, resolved_at, body)"
        " VALUES ((SELECT id FROM sites WHERE key = ?), ?, ?, ?, ?)",
        [
            *(incident.site and incident.site.key, incident.kind),
            *(incident.opened_at, incident.resolved_at, body),
        ],
    )
    return replace(incident, id=cursor.lastrowid or 0)


def get(db: Database, id_: int) -> Incident | None:
    if not 0 < id_ <= LARGEST_ID:
        return None
    return next(select(db, "WHERE incidents.id = ?", [id_]), None)


def open_at(db: Database, site_key: str) -> list[Incident]:
    """A site's open incidents, oldest first."""
    found = select(db, f"WHERE {_OPEN} AND sites.key = ?", [site_key])
    return sorted((each for each in found if not each.resolution), key=lambda incident: incident.id)


def open_blind(db: Database) -> Incident | None:
    found = select(db, f"WHERE {_OPEN} AND site_id IS NULL AND kind = 'blind'", [])
    return next((each for each in found if each.sites), None)


def listing(
    db: Database, *, only_open: bool, site_key: str | None = None, limit: int = -1
) -> Iterator[Incident]:
    """Newest first."""
    conditions = ["TRUE"]
    if only_open:
        conditions.append(f"incidents.id IN (SELECT id FROM incidents WHERE {_OPEN})")
    if site_key is not None:
        conditions.append("sites.key = :key")
    clauses = f"WHERE {' AND '.join(conditions)} ORDER BY incidents.id DESC LIMIT :limit"
    return select(db, clauses, {"key": site_key, "limit": limit})


def select(
    db: Database, clauses: str, arguments: Sequence[Any] | dict[str, Any]
) -> Iterator[Incident]:
    """Incidents chosen and ordered by SQL. For the store's own modules."""
    rows = db.conn.execute(
        f"SELECT incidents.id, body, {sites.COLUMNS}"
        f" FROM incidents LEFT JOIN sites ON sites.id = site_id {clauses}",
        arguments,
    )
    for id_, body, *site in rows:
        try:
            incident = decode(body, Incident)
        except damage.UNREADABLE:
            incident = _stand_in(db, id_, site[1] or "the monitor")
        yield replace(incident, id=id_, site=site[0] and sites.from_row(*site))


def _stand_in(db: Database, id_: int, name: str) -> Incident:
    """One that was open is closed, since nothing says any longer what would resolve it."""
    query = "SELECT kind, opened_at, resolved_at FROM incidents WHERE id = ?"
    kind, opened_at, resolved_at = db.conn.execute(query, [id_]).fetchone()
    incident = Incident(
        Kind(kind) if kind in tuple(Kind) else Kind.DRIFT,
        Severity.WARNING,
        f"{name}: the record of this incident is damaged",
        opened_at,
        id_,
        detail="If what it told of is still wrong, a new incident says so.",
    )
    ended = replace(incident, resolved_at=resolved_at or time.time(), resolution=Resolution.REMOVED)
    problem = f"incident {id_} of {name} cannot be read"
    remedy = "its details are lost" if resolved_at else "it is closed, and opens anew if it lasts"
    if not damage.set_aside(db, "incidents.body", id_, problem, remedy):
        return ended if resolved_at else incident
    announcements.release(db, id_)
    return save(db, ended)
