"""Deleting old history, a few rows at a time."""

from collections import defaultdict
from contextlib import closing

from sqlite_utils import Database

from monitor.store import damage, documents, uptime

_IS_LATEST = (
    "observations.id IN"
    f" (observation_id, json_extract({damage.valid_json('status')}, '$.conclusive.id'))"
)
_IS_EVIDENCE = f"""observations.id IN (
    SELECT each.value FROM incidents, json_each({damage.valid_json("incidents.body")}) AS each
    WHERE incidents.site_id = (SELECT site_id FROM watches WHERE id = :watch)
    AND each.key IN ('last_good', 'first_bad', 'opened_by', 'resolved_by'))"""


def prune(db: Database, before: float, after_id: int, limit: int) -> int | None:
    """Look at `limit` observations past `after_id`, and delete the old ones that say nothing.

    A watch's latest result stays, as does its latest conclusive one. One that stays only for its
    changes gives up its large documents. Returns the id to go on from, or None when newer
    observations have been reached.
    """
    rows = db.execute(
        "SELECT observations.id, observations.observed_at, watch_id, content_id,"
        f" kept OR {_IS_LATEST}, EXISTS (SELECT 1 FROM document_uses AS uses WHERE"
        " (uses.watch_id, uses.content_id) = (observations.watch_id, observations.content_id))"
        " FROM observations JOIN watches ON watches.id = watch_id"
        " WHERE observations.id > ? ORDER BY observations.id LIMIT ?",
        [after_id, limit],
    ).fetchall()
    contents: defaultdict[int, set[int]] = defaultdict(set)
    with_documents: defaultdict[int, set[int]] = defaultdict(set)
    for id_, observed_at, watch_id, content_id, spared, has_documents in rows:
        if observed_at < before and not spared:
            db.conn.execute("DELETE FROM observations WHERE id = ?", [id_])
            contents[watch_id].add(content_id)
        elif observed_at < before and has_documents:
            with_documents[watch_id].add(content_id)
    for watch_id, ids in contents.items():
        unused = _unused(db, watch_id, ids, "TRUE", before)
        documents.release(db, watch_id, unused)
        db.conn.executemany("DELETE FROM contents WHERE id = ?", [[id_] for id_ in unused])
    for watch_id, ids in with_documents.items():
        needed = f"observations.observed_at >= :before OR {_IS_LATEST} OR {_IS_EVIDENCE}"
        documents.release(db, watch_id, _unused(db, watch_id, ids, needed, before))
    if len(rows) < limit or _is_recent(db, min(row[1] for row in rows), before):
        documents.delete_unused(db)
        uptime.prune(db, before)
        return None
    return int(rows[-1][0])


def _unused(db: Database, watch_id: int, content_ids: set[int], by: str, before: float) -> set[int]:
    """Those that no observation uses for which the SQL `by` holds. It mostly reads few rows."""
    query = f"""SELECT content_id FROM observations JOIN watches ON watches.id = watch_id
        WHERE watch_id = :watch AND ({by})"""
    with closing(db.conn.execute(query, {"watch": watch_id, "before": before})) as used:
        for (content_id,) in used:
            content_ids.discard(content_id)
            if not content_ids:
                break
    return content_ids


def _is_recent(db: Database, moment: float, before: float) -> bool:
    """A time later than the latest observation's is from a clock that was ahead, and hides more."""
    query = "SELECT observed_at FROM observations ORDER BY id DESC LIMIT 1"
    latest: float = db.execute(query).fetchone()[0]
    return before <= moment <= latest
