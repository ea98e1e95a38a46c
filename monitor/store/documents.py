"""The large documents that schemas stand in. Each is stored once, by its digest."""

import zlib
from collections.abc import Collection, Iterable, Mapping

from sqlite_utils import Database

from monitor.model.terms import Schema
from monitor.store import damage

#: In place of a content's id, for a document that a watch's standings refer to.
_STANDINGS = 0


def add(db: Database, watch_id: int, content_id: int, documents: Mapping[str, bytes]) -> None:
    db.conn.executemany("INSERT OR IGNORE INTO documents VALUES (?, ?)", documents.items())
    _use(db, watch_id, content_id, documents)


def keep_for_standings(db: Database, watch_id: int, digests: Collection[str]) -> None:
    release(db, watch_id, [_STANDINGS])
    _use(db, watch_id, _STANDINGS, digests)


def release(db: Database, watch_id: int, content_ids: Iterable[int]) -> None:
    db.conn.executemany(
        "DELETE FROM document_uses WHERE watch_id = ? AND content_id = ?",
        [[watch_id, id_] for id_ in content_ids],
    )


def delete_unused(db: Database) -> None:
    db.conn.execute("DELETE FROM documents WHERE digest NOT IN (SELECT digest FROM document_uses)")


def get(db: Database, digest: str) -> bytes | None:
    """Compressed with zlib, as in `Observation.documents`."""
    row = db.conn.execute("SELECT rowid FROM documents WHERE digest = ?", [digest]).fetchone()
    return read_row(db, row[0]) if row else None


def read_row(db: Database, row_id: int) -> bytes | None:
    """One that is damaged is deleted, so that the next check that sees it stores it anew."""
    query = "SELECT digest, CAST(body AS BLOB) FROM documents WHERE rowid = ?"
    digest, body = db.conn.execute(query, [row_id]).fetchone()
    try:
        zlib.decompress(body)
    except damage.UNREADABLE:
        query = "SELECT min(watch_id) FROM document_uses WHERE digest = ?"
        (user,) = db.conn.execute(query, [digest]).fetchone()
        whose = f" of {damage.watch_name(db, user)}" if user else ""
        problem = f"a stored document{whose} cannot be read"
        remedy = "unless the site still serves it, whatever has changed since is told as weakened"
        if damage.set_aside(db, "documents.body", row_id, problem, remedy):
            db.conn.execute("DELETE FROM documents WHERE rowid = ?", [row_id])
        return None
    return bytes(body)


def of_schemas(db: Database, schemas: Iterable[Schema]) -> dict[str, bytes]:
    """Those that these stand in, as far as they are stored."""
    digests = {schema.document for schema in schemas} - {""}
    return {digest: body for digest in digests if (body := get(db, digest)) is not None}


def _use(db: Database, watch_id: int, content_id: int, digests: Iterable[str]) -> None:
    db.conn.executemany(
        "INSERT OR IGNORE INTO document_uses VALUES (?, ?, ?)",
        [[watch_id, content_id, digest] for digest in digests],
    )
