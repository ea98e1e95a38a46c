"""Reading every stored row, to find the damaged ones that nothing else would read for long."""

from collections.abc import Callable, Iterator
from functools import partial

from sqlite_utils import Database

from monitor.store import damage, documents, incidents, observations, outbox, standings, watches
from monitor.store.database import snapshot

_ROWS_IN_A_STEP = 100
#: Each may be tens of megabytes, and results wait while the writer reads it.
_DOCUMENTS_IN_A_STEP = 2

#: By table: reads one row, and so sets it aside if it is damaged.
_READERS: dict[str, Callable[[Database, int], object]] = {
    "watches": lambda db, id_: list(watches.select(db, "WHERE watches.id = ?", [id_])),
    "standings": standings.load,
    "incidents": incidents.get,
    "deliveries": outbox.get,
    "contents": observations.content,
    "documents": documents.read_row,
}

#: Reads some rows after an id. Returns the id to go on from, or None at the table's end.
Step = Callable[[Database, int], int | None]


def steps() -> Iterator[Step]:
    """One for each table."""
    return (partial(_read_some, table) for table in _READERS)


def find_damage(db: Database) -> list[damage.Damage]:
    """What is damaged and not yet set aside. `db` must be writable, and is left as it was."""
    with snapshot(db):
        known = set(damage.unreported(db))
        for step in steps():
            position: int | None = 0
            while position is not None:
                position = step(db, position)
        return [each for each in damage.unreported(db) if each not in known]


def _read_some(table: str, db: Database, after: int) -> int | None:
    most = _DOCUMENTS_IN_A_STEP if table == "documents" else _ROWS_IN_A_STEP
    query = f"SELECT rowid FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {most}"
    ids: list[int] = [id_ for (id_,) in db.conn.execute(query, [after]).fetchall()]
    for id_ in ids:
        _READERS[table](db, id_)
    return ids[-1] if len(ids) == most else None
