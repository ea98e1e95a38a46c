"""Deleting old history, a few rows at a time."""

from collections import defaultdict
from contextlib import closing

from sqlite_utils import Database

from monitor.store import damage, documents, uptime


def prune(db: Database, before: float, after_id: int, limit: int) -> int | None:
    """Look at `limit` observations past `after_id`, and delete the old ones that say nothing.

    A watch's latest result stays, as does its latest conclusive one. Returns the id to go on
    from, or None when newer observations have been reached.
    """
    rows = db.execute(
        "SELECT observations.id, observations.observed_at, watch_id, content_id,"
        " kept OR observations.id IN"
        f" (observation_id, json_extract({damage.valid_json('status')}, '$.conclusive.id'))"
        " FROM observations JOIN watches ON watches.id = watch_id"
        " WHERE observations.id > ? ORDER BY observations.id LIMIT ?",
        [after_id, limit],
    ).fetchall()
    contents: defaultdict[int, set[int]] = defaultdict(set)
    for id_, observed_at, watch_id, content_id, spared in rows:
        if observed_at < before and not spared:
            db.conn.execute("DELETE FROM observations WHERE id = ?", [id_])
            contents[watch_id].add(content_id)
    for watch_id, ids in contents.items():
        _free_unused(db, watch_id, ids)
    if len(rows) < limit or _is_recent(db, min(row[1] for row in rows), before):
        documents.delete_unused(db)
        uptime.prune(db, before)
        return None
    return int(rows[-1][0])


def _free_unused(db: Database, watch_id: int, content_ids: set[int]) -> None:
    """One pass over the watch's history, which mostly ends at its first rows."""
    query = "SELECT content_id FROM observations WHERE watch_id = ?"
    with closing(db.conn.execute(query, [watch_id])) as used:
        for (content_id,) in used:
            content_ids.discard(content_id)
            if not content_ids:
                return
    documents.release(db, watch_id, content_ids)
    db.conn.executemany("DELETE FROM contents WHERE id = ?", [[id_] for id_ in content_ids])


def _is_recent(db: Database, moment: float, before: float) -> bool:
    """A time later than the latest observation's is from a clock that was ahead, and hides more."""
    query = "SELECT observed_at FROM observations ORDER BY id DESC LIMIT 1"
    latest: float = db.execute(query).fetchone()[0]
    return before <= moment <= latest
