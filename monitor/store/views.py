"""What pages ask the store about a few watches. `fleet` has what they ask about all."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.incident import Incident
from monitor.model.observation import Observation
from monitor.model.status import CheckHealth
from monitor.store import incidents, observations
from monitor.store.observations import HEALTH

_AMONG = "IN (SELECT value FROM json_each(:ids))"


class Mark(NamedTuple):
    """An observation, as a strip of results shows it."""

    id: int
    observed_at: float
    health: CheckHealth


def marks(db: Database, ids: Collection[int], limit: int) -> dict[int, list[Mark]]:
    """Each of these watches' latest observations, oldest first."""
    query = f"""SELECT json_group_object(id, json((
        SELECT json_group_array(json_array(id, observed_at, health)) FROM (
            SELECT id, observed_at, {HEALTH} AS health FROM observations
            WHERE watch_id = watches.id ORDER BY id DESC LIMIT :limit)
        ))) FROM watches WHERE id {_AMONG}"""
    [(text,)] = db.execute(query, {"ids": encode(ids), "limit": limit})
    return {id_: sorted(latest) for id_, latest in decode(text, dict[int, list[Mark]]).items()}


def durations(db: Database, watch_id: int, limit: int) -> list[tuple[float, int]]:
    """When a watch's latest checks began and their milliseconds, oldest first."""
    query = """SELECT json_group_array(json_array(observed_at, milliseconds)) FROM (
        SELECT observed_at, milliseconds FROM observations
        WHERE watch_id = ? ORDER BY id DESC LIMIT ?) WHERE typeof(milliseconds) = 'integer'"""
    [(text,)] = db.execute(query, [watch_id, limit])
    return sorted(decode(text, list[tuple[float, int]]))


def contents(db: Database, wanted: Sequence[Mark]) -> Iterator[tuple[list[int], Observation]]:
    """What these observations saw, each content once, with the ids of those that share it.

    A content has no time, and its report has the first one's values.
    """
    rows = db.execute(
        "SELECT json_group_array(id), content_id"
        f" FROM observations WHERE id {_AMONG} GROUP BY content_id",
        {"ids": encode([mark.id for mark in wanted])},
    )
    for ids, content_id in rows:
        yield decode(ids, list[int]), observations.content(db, content_id)


def neighbours(db: Database, id_: int) -> tuple[int | None, int | None]:
    """The ids of the same watch's observations just before and just after one."""
    same = "FROM observations WHERE watch_id = (SELECT watch_id FROM observations WHERE id = ?1)"
    query = f"SELECT (SELECT max(id) {same} AND id < ?1), (SELECT min(id) {same} AND id > ?1)"
    earlier, later = db.execute(query, [id_]).fetchone()
    return earlier, later


def lately_resolved(db: Database, limit: int) -> list[Incident]:
    clauses = "WHERE resolved_at IS NOT NULL ORDER BY incidents.id DESC LIMIT ?"
    return list(incidents.select(db, clauses, [limit]))
