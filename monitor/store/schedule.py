"""The schedule: an index on when each watch is due. There is no job for each site."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.lane import Lane, Reason, interval_class
from monitor.model.site import Site


class Due(NamedTuple):
    watch_id: int
    site_key: str
    profile: str
    at: float
    lane: Lane


# It steps through the index from lane to lane, so its cost does not grow with a backlog. The answer
# is one row, since Python gives up its lock for each, and a busy writer is slow to hand it back.
_FIRST_IN_EACH_LANE = """
    WITH RECURSIVE lanes (number) AS (
        SELECT min(line) FROM watches WHERE pool = :pool
        UNION ALL
        SELECT (SELECT min(line) FROM watches WHERE pool = :pool AND line > number)
        FROM lanes WHERE number IS NOT NULL
    )
    SELECT CAST(json_group_array(json_array(
        watches.id, sites.key || '', profile || '', next_due, CAST(line AS INTEGER))) AS BLOB)
    FROM lanes CROSS JOIN watches CROSS JOIN sites
    WHERE sites.id = site_id AND watches.id IN (
        SELECT id FROM watches
        WHERE pool = :pool AND line = number AND next_due <= :until
            AND id NOT IN (SELECT value FROM json_each(:running))
        ORDER BY next_due LIMIT :limit
    )"""


def first_in_each_lane(
    db: Database, pool: str, until: float, limit: int, running: Collection[int]
) -> list[Due]:
    """Up to `limit` watches of each lane that are due by `until`, apart from those running."""
    values = {"pool": pool, "until": until, "limit": limit, "running": encode(list(running))}
    (rows,) = db.conn.execute(_FIRST_IN_EACH_LANE, values).fetchall()[0]
    # With the casts above, a damaged name or lane harms no other row.
    found = decode(rows.decode(errors="replace"), list[tuple[int, str, str, float, int]])
    return [
        Due(id_, key, profile, at, Lane.from_number(number))
        for id_, key, profile, at, number in found
    ]


def enter(db: Database, site: Site, profile: str, due: float) -> None:
    """Schedule a watch, which may be new, or back with the history that it had."""
    interval = interval_class(site.interval)
    db.conn.execute(
        "INSERT INTO watches (site_id, profile, pool, next_due, line)"
        " SELECT id, :profile, :pool, :due, :new FROM sites WHERE key = :key"
        " ON CONFLICT (site_id, profile) DO UPDATE SET pool = :pool, next_due = :due,"
        " line = CASE WHEN observed_at IS NULL THEN :new ELSE :changed | (line & :slow) END",
        {
            "key": site.key,
            "profile": profile,
            "pool": site.pool(profile),
            "due": due,
            "new": Lane(Reason.NEW, interval=interval).number,
            "changed": Lane(Reason.CHANGED, interval=interval).number,
            "slow": Lane(slow=True).number,
        },
    )


def move(db: Database, moved: Iterable[Due]) -> None:
    """Put watches in other lanes, until their next check."""
    rows = ((each.lane.number, each.watch_id) for each in moved)
    db.conn.executemany("UPDATE watches SET line = ? WHERE id = ?", rows)


def leave(db: Database, watch_id: int) -> None:
    db.execute(
        "UPDATE watches SET pool = NULL, next_due = NULL, review_at = NULL, excused = 0"
        " WHERE id = ?",
        [watch_id],
    )


def hurry(db: Database, watch_id: int, now: float) -> None:
    db.execute("UPDATE watches SET next_due = min(next_due, ?) WHERE id = ?", [now, watch_id])


def hurry_down_while_offline(db: Database, now: float) -> None:
    db.execute("UPDATE watches SET next_due = min(next_due, ?), excused = 0 WHERE excused", [now])


def rewind(db: Database, now: float) -> None:
    """After the clock was set back, check again whatever seems to have been seen in the future."""
    db.execute(
        "UPDATE watches SET next_due = ?1 WHERE pool IS NOT NULL"
        " AND next_due > ?1 AND coalesce(observed_at, next_due) > ?1",
        [now],
    )
