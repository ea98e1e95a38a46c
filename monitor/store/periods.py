"""History in periods. A check that changes nothing extends the latest one, and writes no row."""

from collections.abc import Iterator

from sqlite_utils import Database

from monitor.model.history import Moment, Period
from monitor.model.status import CheckHealth
from monitor.model.watch import HistoryEntry
from monitor.store import observations
from monitor.store.observations import LARGEST_ID

_FIRSTS = "SELECT first_id FROM periods WHERE watch_id = :watch"


def begin(db: Database, watch_id: int, observation_id: int, health: CheckHealth) -> None:
    """The observation must be spared from pruning."""
    db.conn.execute("INSERT INTO periods VALUES (?, ?, ?)", [watch_id, observation_id, health])


def firsts(
    db: Database, watch_id: int, start: int = 0, before: int = LARGEST_ID
) -> Iterator[HistoryEntry]:
    """The first observation of each period that began in a range of ids, newest first."""
    clauses = f"""WHERE observations.id IN ({_FIRSTS} AND first_id >= :start AND first_id < :before)
        ORDER BY observations.id DESC"""
    return observations.select(db, clauses, {"watch": watch_id, "start": start, "before": before})


def starting_with(db: Database, watch_id: int, first: HistoryEntry) -> Period:
    [(checks, last)] = db.execute(
        f"""SELECT count(*), max(id) FROM observations WHERE watch_id = :watch AND id >= :first
        AND id < coalesce(({_FIRSTS} AND first_id > :first ORDER BY first_id LIMIT 1), :end)""",
        {"watch": watch_id, "first": first.id, "end": LARGEST_ID},
    )
    [(at,)] = db.execute("SELECT observed_at FROM observations WHERE id = ?", [last])
    return Period(first, Moment(last, at), checks)


def last_held(db: Database, watch_id: int, up_to: int) -> int:
    """The id that began the latest period in which everything held, or 0 if there was none."""
    query = f"{_FIRSTS} AND first_id <= :id AND health = :held ORDER BY first_id DESC LIMIT 1"
    row = db.execute(query, {"watch": watch_id, "id": up_to, "held": CheckHealth.HELD}).fetchone()
    return int(row[0]) if row else 0
