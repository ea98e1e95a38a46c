"""History from oldest to newest, for a reader that may take its time."""

import heapq
from collections.abc import Iterator

from sqlite_utils import Database

from monitor.model.watch import HistoryEntry
from monitor.store.observations import select, watch_ids

_PAGE = 500


def entries(
    db: Database, site_key: str | None, profile: str | None, since: float
) -> Iterator[HistoryEntry]:
    """What is stored now, and nothing that is added meanwhile."""
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM observations").fetchall()
    if site_key is None:
        return _pages(db, "profile = coalesce(?, profile)", profile, since, last)
    watches = watch_ids(db, site_key, profile)
    each = [_pages(db, "watch_id = ?", watch_id, since, last) for watch_id in watches]
    return heapq.merge(*each, key=lambda entry: entry.id)


def _pages(
    db: Database, condition: str, value: object, since: float, last: int
) -> Iterator[HistoryEntry]:
    # A query left open for a slow pipe would keep the daemon's write-ahead log growing.
    clauses = (
        f"WHERE {condition} AND observations.observed_at >= ? AND observations.id > ?"
        f" AND observations.id <= ? ORDER BY observations.id LIMIT {_PAGE}"
    )
    after = 0
    while page := list(select(db, clauses, [value, since, after, last])):
        yield from page
        after = page[-1].id
