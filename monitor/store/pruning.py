"""Deleting old history, a few rows at a time."""

from sqlite_utils import Database


def prune(db: Database, before: float, after_id: int, limit: int) -> int | None:
    """Look at `limit` observations past `after_id`, and delete the old ones that say nothing.

    A watch's latest result stays, as does its latest conclusive one. Returns the id to go on
    from, or None when newer observations have been reached.
    """
    rows = db.execute(
        "SELECT observations.id, observations.observed_at, watch_id, content_id,"
        " kept OR observations.id IN (observation_id, json_extract(tally, '$.conclusive_id'))"
        " FROM observations JOIN watches ON watches.id = watch_id"
        " WHERE observations.id > ? ORDER BY observations.id LIMIT ?",
        [after_id, limit],
    ).fetchall()
    old = [
        (id_, watch, content)
        for id_, at, watch, content, spared in rows
        if at < before and not spared
    ]
    db.conn.executemany("DELETE FROM observations WHERE id = ?", [row[:1] for row in old])
    db.conn.executemany(
        "DELETE FROM contents WHERE id = :content AND NOT EXISTS"
        " (SELECT 1 FROM observations WHERE watch_id = :watch AND content_id = :content)",
        [{"watch": watch, "content": content} for watch, content in {row[1:] for row in old}],
    )
    return rows[-1][0] if len(rows) == limit and rows[-1][1] < before else None
