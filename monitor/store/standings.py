"""A watch's standings: one compressed row, rewritten only when something changes."""

import zlib

from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.standing import Standings


def load(db: Database, watch_id: int) -> Standings:
    row = db.conn.execute("SELECT body FROM standings WHERE watch_id = ?", [watch_id]).fetchone()
    return decode(zlib.decompress(row[0]), Standings) if row else ()


def save(db: Database, watch_id: int, standings: Standings) -> None:
    body = zlib.compress(encode(standings).encode())
    db.conn.execute("INSERT OR REPLACE INTO standings VALUES (?, ?)", [watch_id, body])
