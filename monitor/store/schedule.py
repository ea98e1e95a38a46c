"""The schedule: an index on when each watch is due. There is no job for each site."""

from collections.abc import Container
from typing import NamedTuple

from sqlite_utils import Database

from monitor.store.watches import ACTIVE


class Due(NamedTuple):
    watch_id: int
    site_key: str
    profile: str
    at: float


def take(
    db: Database, pool: str, now: float, limit: int, running: Container[int]
) -> tuple[list[Due], float | None]:
    """Up to `limit` due watches that are not running, retries first, and when the next is due."""
    due: list[Due] = []
    upcoming: list[float] = []
    for retrying in (True, False):
        cursor = db.conn.execute(
            f"SELECT watches.id, sites.key, profile, next_due FROM {ACTIVE}"
            " WHERE pool = ? AND retrying = ? ORDER BY next_due",
            [pool, retrying],
        )
        for row in cursor:
            if row[0] in running:
                continue
            if row[3] > now or len(due) == limit:
                upcoming.append(row[3])
                break
            due.append(Due(*row))
        # A cursor left open would hold this reader to an old snapshot.
        cursor.close()
    return due, min(upcoming, default=None)


def enter(db: Database, site_key: str, profile: str, pool: str, due: float) -> None:
    """Schedule a watch, which may be new, or back with the history that it had."""
    db.conn.execute(
        "INSERT INTO watches (site_id, profile, pool, next_due)"
        " SELECT id, ?, ?, ? FROM sites WHERE key = ? ON CONFLICT (site_id, profile)"
        " DO UPDATE SET pool = excluded.pool, next_due = excluded.next_due",
        [profile, pool, due, site_key],
    )


def leave(db: Database, watch_id: int) -> None:
    db.execute(
        "UPDATE watches SET pool = NULL, next_due = NULL, review_at = NULL, excused = 0"
        " WHERE id = ?",
        [watch_id],
    )


def hurry(db: Database, site_key: str, now: float) -> None:
    """Check a site at once, ahead of any backlog."""
    db.execute(
        "UPDATE watches SET next_due = min(next_due, ?), retrying = 1"
        " WHERE pool IS NOT NULL AND site_id = (SELECT id FROM sites WHERE key = ?)",
        [now, site_key],
    )


def hurry_excused(db: Database, now: float) -> None:
    db.execute("UPDATE watches SET next_due = min(next_due, ?), excused = 0 WHERE excused", [now])


def rewind(db: Database, now: float) -> None:
    """After the clock was set back, check again whatever seems to have been seen in the future."""
    db.execute(
        "UPDATE watches SET next_due = ?1 WHERE pool IS NOT NULL"
        " AND next_due > ?1 AND coalesce(observed_at, next_due) > ?1",
        [now],
    )
