"""A watch's standings: one compressed row, rewritten only when something changes."""

import time
import zlib

from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.standing import Standings, documents_of
from monitor.store import damage, documents, schedule


def load(db: Database, watch_id: int) -> Standings:
    row = db.conn.execute("SELECT body FROM standings WHERE watch_id = ?", [watch_id]).fetchone()
    try:
        return decode(zlib.decompress(row[0]), Standings) if row else ()
    except damage.UNREADABLE:
        problem = f"the baseline of {damage.watch_name(db, watch_id)} cannot be read"
        remedy = "that watch starts afresh, and takes what it sees next as its baseline"
        if damage.set_aside(db, "standings.body", watch_id, problem, remedy):
            save(db, watch_id, ())
            schedule.hurry(db, watch_id, time.time())
        return ()


def save(db: Database, watch_id: int, standings: Standings) -> None:
    body = zlib.compress(encode(standings).encode())
    db.conn.execute("INSERT OR REPLACE INTO standings VALUES (?, ?)", [watch_id, body])
    documents.keep_for_standings(db, watch_id, documents_of(standings))
