"""The schedule: an index on when each watch is due. There is no job for each site."""

from collections.abc import Collection, Container
from contextlib import closing
from typing import NamedTuple

from sqlite_utils import Database

from monitor.store.watches import ACTIVE, Line

#: The share of a pool's slots that retries of outages can count on, and the share that they
#: leave free when they take more. A site that hangs holds its slot for seconds.
OUTAGE_SHARE = 0.1
KEPT_FREE = 0.25


class Due(NamedTuple):
    watch_id: int
    site_key: str
    profile: str
    at: float
    line: Line


def take(
    db: Database, pool: str, now: float, limit: int, running: Collection[Due]
) -> tuple[list[Due], float | None]:
    """Up to `limit` due watches that are not running, and when the next is due.

    Retries go first, but those of a mass outage cannot crowd out the sites that are up.
    """
    slots = limit + len(running)
    owed = max(1, int(slots * OUTAGE_SHARE)) - sum(each.line is Line.OUTAGE for each in running)
    busy = {each.watch_id for each in running}
    due: list[Due] = []
    upcoming: list[float] = []

    def take_from(line: Line, most: int) -> None:
        found, then = _first_in_line(db, pool, line, now, min(most, limit - len(due)), busy)
        due.extend(found)
        busy.update(each.watch_id for each in found)
        upcoming.extend(then)

    take_from(Line.RETRY, limit)
    take_from(Line.OUTAGE, owed)
    take_from(Line.REGULAR, limit)
    take_from(Line.OUTAGE, limit - len(due) - int(slots * KEPT_FREE))
    return due, min(upcoming, default=None)


def _first_in_line(
    db: Database, pool: str, line: Line, now: float, limit: int, busy: Container[int]
) -> tuple[list[Due], list[float]]:
    """Those that are due and, if that leaves room, the time of the one behind them."""
    due: list[Due] = []
    query = (
        f"SELECT watches.id, sites.key, profile, next_due FROM {ACTIVE}"
        " WHERE pool = ? AND line = ? ORDER BY next_due"
    )
    # A cursor left open would hold this reader to an old snapshot.
    with closing(db.conn.execute(query, [pool, line])) as rows:
        for watch_id, site_key, profile, at in rows:
            if len(due) >= limit:
                break
            if at > now:
                return due, [at]
            if watch_id not in busy:
                due.append(Due(watch_id, site_key, profile, at, line))
    return due, []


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


def hurry(db: Database, watch_id: int, now: float) -> None:
    db.execute("UPDATE watches SET next_due = min(next_due, ?) WHERE id = ?", [now, watch_id])


def hurry_excused(db: Database, now: float) -> None:
    db.execute("UPDATE watches SET next_due = min(next_due, ?), excused = 0 WHERE excused", [now])


def rewind(db: Database, now: float) -> None:
    """After the clock was set back, check again whatever seems to have been seen in the future."""
    db.execute(
        "UPDATE watches SET next_due = ?1 WHERE pool IS NOT NULL"
        " AND next_due > ?1 AND coalesce(observed_at, next_due) > ?1",
        [now],
    )
