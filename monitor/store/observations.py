"""History. Every observation is a small row; what repeats is stored once, in `contents`."""

import hashlib
import heapq
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.model.change import Change
from monitor.model.frozen import decode, encode
from monitor.model.observation import ManifestStatus, Observation, Verdict
from monitor.model.report import Report
from monitor.model.status import CheckHealth
from monitor.model.watch import HistoryEntry
from monitor.store import damage, documents, sites, varying

#: For any query on `observations`: the health of the period that each belongs to.
HEALTH = f"""coalesce((SELECT {damage.valid_member("periods.health", CheckHealth.UNKNOWN)}
    FROM periods
    WHERE periods.watch_id = observations.watch_id AND first_id <= observations.id
    ORDER BY first_id DESC LIMIT 1), 'unknown')"""
_VERDICT = damage.valid_member("observations.verdict", Verdict.UNKNOWN)
_READING = damage.valid_member("reading", ManifestStatus.UNSEEN)
_ENTRIES = (
    f"SELECT observations.id, profile, observations.observed_at, {_VERDICT}, {_READING},"
    f" changes, {HEALTH}, {sites.COLUMNS} FROM observations JOIN watches ON watches.id = watch_id"
    " JOIN sites ON sites.id = site_id"
)
LARGEST_ID = 2**63 - 1
_DAMAGED = "The stored report of this check is damaged, and cannot be read."


def add(db: Database, watch_id: int, observation: Observation, seconds: float | None = None) -> int:
    """Store an observation with how long its check took, and return its id."""
    content_id, first = _content(db, watch_id, observation)
    at, values = observation.observed_at, observation.report.values
    shared = (watch_id, observation.verdict, observation.reading, content_id)
    cursor = db.conn.execute(
        "INSERT INTO observations"
        " (watch_id, verdict, reading, content_id, observed_at, varying, milliseconds)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        [*shared, at, varying.pack(values, first, at), seconds and math.ceil(1000 * seconds)],
    )
    return cursor.lastrowid or 0


def next_id(db: Database) -> int:
    """The id that `add` gives next in this transaction."""
    query = """SELECT 1 + max(coalesce((SELECT max(id) FROM observations), 0),
        coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'observations'), 0))"""
    return int(db.conn.execute(query).fetchone()[0])


def set_changes(db: Database, id_: int, changes: Sequence[Change]) -> None:
    db.execute("UPDATE observations SET changes = ? WHERE id = ?", [encode(changes), id_])


def keep(db: Database, ids: Iterable[int | None]) -> None:
    """Spare these from pruning."""
    db.conn.executemany("UPDATE observations SET kept = 1 WHERE id = ?", [[id_] for id_ in ids])


def get(db: Database, id_: int) -> tuple[HistoryEntry, Observation] | None:
    """An observation, with its report exactly as it was."""
    if not 0 < id_ <= LARGEST_ID:
        return None
    entry = next(select(db, "WHERE observations.id = ?", [id_]), None)
    if entry is None:
        return None
    query = "SELECT varying, content_id FROM observations WHERE id = ?"
    packed, content_id = db.execute(query, [id_]).fetchone()
    seen = content(db, content_id)
    try:
        values = varying.unpack(packed, seen.report.values, entry.observed_at)
    except damage.UNREADABLE:
        return entry, Observation.unseen(entry.profile, entry.observed_at, _DAMAGED)
    report = Report(seen.report.shape, values)
    return entry, replace(seen, profile=entry.profile, observed_at=entry.observed_at, report=report)


def content(db: Database, content_id: int) -> Observation:
    """What some observations share. It has no time, and its report has the first one's values."""
    query = """SELECT watch_id, profile, first_values, body FROM contents
        LEFT JOIN watches ON watches.id = watch_id WHERE contents.id = ?"""
    row = db.conn.execute(query, [content_id]).fetchone()
    if row is None:  # The id itself is damaged.
        return Observation.unseen("", 0.0, _DAMAGED)
    watch_id, profile, first, body = row
    try:
        seen = decode(zlib.decompress(body), Observation)
        values = decode(first, tuple[varying.Value, ...])
    except damage.UNREADABLE:
        return _replace_content(db, content_id, watch_id, profile)
    return replace(seen, report=Report(seen.report.shape, values))


def _replace_content(db: Database, content_id: int, watch_id: int, profile: str) -> Observation:
    stand_in = Observation.unseen(profile, 0.0, _DAMAGED)
    problem = f"a stored report of {damage.watch_name(db, watch_id)} cannot be read"
    if damage.set_aside(db, "contents.body", content_id, problem, "its history goes on without it"):
        # With another digest, so that the next check that sees the same stores it anew.
        db.conn.execute(
            "UPDATE contents SET digest = randomblob(16), first_values = '[]', body = ?"
            " WHERE id = ?",
            [zlib.compress(encode(stand_in).encode()), content_id],
        )
    return stand_in


def history(
    db: Database,
    site_key: str,
    profile: str | None = None,
    limit: int | None = None,
    before: int = LARGEST_ID,
) -> Iterator[HistoryEntry]:
    """A site's observations below the id `before`, newest first, under profiles old and new."""
    # One query over all of them would sort the site's whole history to find the newest few.
    clauses = "WHERE watch_id = ? AND observations.id < ? ORDER BY observations.id DESC"
    each = [
        select(db, clauses, [watch_id, before]) for watch_id in watch_ids(db, site_key, profile)
    ]
    return islice(heapq.merge(*each, key=lambda entry: -entry.id), limit)


def watch_ids(db: Database, site_key: str, profile: str | None) -> list[int]:
    """Of every watch that a site ever had, or of one profile's."""
    rows = db.execute(
        "SELECT watches.id FROM watches JOIN sites ON sites.id = site_id"
        " WHERE key = ? AND profile = coalesce(?, profile)",
        [site_key, profile],
    )
    return [watch_id for (watch_id,) in rows]


def select(
    db: Database, clauses: str, arguments: Sequence[Any] | dict[str, Any]
) -> Iterator[HistoryEntry]:
    """Entries chosen and ordered by SQL. For the store's own modules."""
    rows = db.execute(f"{_ENTRIES} {clauses}", arguments)
    for id_, profile, observed_at, verdict, reading, changes, health, *site in rows:
        yield HistoryEntry(
            id=id_,
            site=sites.from_row(*site),
            profile=profile,
            observed_at=observed_at,
            verdict=Verdict(verdict),
            reading=ManifestStatus(reading),
            changes=damage.or_default(changes, tuple[Change, ...], ()) if changes else (),
            health=CheckHealth(health),
        )


def _content(
    db: Database, watch_id: int, observation: Observation
) -> tuple[int, Sequence[varying.Value]]:
    """The id of the row that holds all that repeats, and the values that it was first seen with."""
    report = observation.report
    shared = replace(
        observation,
        observed_at=0.0,
        report=Report(report.shape),
        retry_after=None,
        address=None,
        documents={},
    )
    body = encode(shared).encode()
    digest = hashlib.sha256(body).digest()[:16]
    row = db.conn.execute(
        "SELECT id, first_values FROM contents WHERE watch_id = ? AND digest = ?",
        [watch_id, digest],
    ).fetchone()
    if row:
        first = damage.or_default(row[1], list[varying.Value], [])
        if len(first) == len(report.values):
            if observation.documents:  # One may have been deleted as damaged.
                documents.add(db, watch_id, row[0], observation.documents)
            return row[0], first
        _replace_content(db, row[0], watch_id, observation.profile)
    cursor = db.conn.execute(
        "INSERT INTO contents (watch_id, digest, first_values, body) VALUES (?, ?, ?, ?)",
        [watch_id, digest, encode(report.values), zlib.compress(body)],
    )
    content_id = cursor.lastrowid or 0
    documents.add(db, watch_id, content_id, observation.documents)
    return content_id, report.values
