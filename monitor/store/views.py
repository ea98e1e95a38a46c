"""What pages and the API ask of the store. No query here grows with the length of history.

Long answers come as one row of JSON. Python lets go of its lock for every row, and a busy event
loop makes the reader wait to get it back.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlite_utils import Database

from monitor.model.frozen import Frozen, decode, encode
from monitor.model.incident import Incident
from monitor.model.observation import Observation, Reading, Verdict
from monitor.model.status import NEEDS_ATTENTION, State
from monitor.model.watch import Watch
from monitor.store import incidents, watches
from monitor.store.watches import STATE_AT

_RANKS = " ".join(f"WHEN '{state}' THEN {state.rank}" for state in State)
# A pass that is in doubt comes before the other passes.
_RANK = f"""2 * CASE {STATE_AT} {_RANKS} END - (state = 'passing' AND
    coalesce(json_extract(status, '$.baseline.unconfirmed'), 0)
    + coalesce(json_extract(status, '$.inconclusive'), 0) > 0)"""
# The plus keeps SQLite from reading nearly every row by way of the schedule's index.
_ACTIVE = "+pool IS NOT NULL"
_AMONG = "IN (SELECT value FROM json_each(:ids))"
_SEARCHED = """(name || ' ' || coalesce(url, '') || ' ' || replace(labels, '":"', '='))"""


class Filter(Frozen, frozen=True):
    """Which watches to show. Everything that is set must fit."""

    #: Each is somewhere in the site's name, URL or labels, in any letter case.
    words: tuple[str, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    profile: str | None = None
    state: State | None = None


class Mark(NamedTuple):
    """An observation, as a strip of results shows it."""

    id: int
    observed_at: float
    verdict: Verdict
    reading: Reading


class Span(NamedTuple):
    """The observations over which a drift incident lasted."""

    first_bad: int | None
    resolved_at: float | None
    resolved_by: int | None

    def holds(self, mark: Mark) -> bool:
        ended = self.resolved_at is not None and self.resolved_at <= mark.observed_at
        begun = self.first_bad is not None and self.first_bad <= mark.id
        return begun and not ended and mark.id != self.resolved_by


def state_counts(db: Database, wanted: Filter, now: float) -> dict[State, int]:
    """Of watches, trouble first, and without zeros."""
    where, values = _where(wanted, now)
    query = f"SELECT {STATE_AT}, count(*) FROM watches WHERE {where} GROUP BY 1"
    counts = dict(db.execute(query, values).fetchall())
    return {state: counts[state] for state in State if state in counts}


def sites_in_trouble(db: Database, now: float) -> int:
    query = f"""SELECT count(DISTINCT site_id) FROM watches
        WHERE {_ACTIVE} AND {STATE_AT} {_AMONG}"""
    return int(db.execute(query, {"now": now, "ids": encode(NEEDS_ATTENTION)}).fetchone()[0])


def ranking(db: Database, wanted: Filter, now: float) -> list[list[int]]:
    """Every site that fits, the worst first, as the ids of its watches that fit."""
    where, values = _where(wanted, now)
    query = f"""SELECT json_group_array(json(ids)) FROM (
        SELECT ids FROM (
            SELECT site_id, json_group_array(id) AS ids, min({_RANK}) AS rank
            FROM watches WHERE {where} GROUP BY site_id
        ) JOIN sites ON sites.id = site_id ORDER BY rank, name COLLATE NOCASE, site_id)"""
    return decode(db.execute(query, values).fetchone()[0], list[list[int]])


def watches_by_id(db: Database, ids: Collection[int]) -> dict[int, Watch]:
    found = watches.select(db, f"WHERE watches.id {_AMONG}", {"ids": encode(ids)})
    return {watch.id: watch for watch in found}


def watches_after(db: Database, wanted: Filter, now: float, after: int, limit: int) -> list[Watch]:
    """By id, so that a change of state between two pages neither repeats nor hides a watch."""
    where, values = _where(wanted, now)
    clauses = f"WHERE watches.id > :after AND {where} ORDER BY watches.id LIMIT :limit"
    return list(watches.select(db, clauses, values | {"after": after, "limit": limit}))


def marks(db: Database, ids: Collection[int], limit: int) -> dict[int, list[Mark]]:
    """Each of these watches' latest observations, oldest first."""
    each = """SELECT json_group_array(json_array(id, observed_at, verdict, reading)) FROM (
        SELECT id, observed_at, verdict, reading FROM observations
        WHERE watch_id = watches.id ORDER BY id DESC LIMIT :limit)"""
    found = decode(_by_watch(db, each, ids, limit), dict[int, list[Mark]])
    return {id_: sorted(latest) for id_, latest in found.items()}


def drift_spans(db: Database, ids: Collection[int], limit: int) -> dict[int, list[Span]]:
    """Each of these watches' drifts, among its site's latest `limit` incidents."""
    each = """SELECT json_group_array(json_array(
            coalesce(json_extract(body, '$.first_bad'), json_extract(body, '$.opened_by')),
            resolved_at, json_extract(body, '$.resolved_by')))
        FROM (SELECT kind, body, resolved_at FROM incidents
            WHERE site_id = watches.site_id ORDER BY id DESC LIMIT :limit)
        WHERE kind = 'drift' AND json_extract(body, '$.profile') = watches.profile"""
    return decode(_by_watch(db, each, ids, limit), dict[int, list[Span]])


def contents(db: Database, wanted: Sequence[Mark]) -> Iterator[tuple[list[int], Observation]]:
    """What these observations saw, each content once, with the ids of those that share it.

    A content has no time, and its report lacks the values that vary.
    """
    rows = db.execute(
        "SELECT json_group_array(id), (SELECT body FROM contents WHERE contents.id = content_id)"
        f" FROM observations WHERE id {_AMONG} GROUP BY content_id",
        {"ids": encode([mark.id for mark in wanted])},
    )
    for ids, body in rows:
        yield decode(ids, list[int]), decode(zlib.decompress(body), Observation)


def neighbours(db: Database, id_: int) -> tuple[int | None, int | None]:
    """The ids of the same watch's observations just before and just after one."""
    same = "FROM observations WHERE watch_id = (SELECT watch_id FROM observations WHERE id = ?1)"
    query = f"SELECT (SELECT max(id) {same} AND id < ?1), (SELECT min(id) {same} AND id > ?1)"
    earlier, later = db.execute(query, [id_]).fetchone()
    return earlier, later


def open_incident_count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM incidents WHERE resolved_at IS NULL").fetchone()[0])


def lately_resolved(db: Database, limit: int) -> list[Incident]:
    clauses = "WHERE resolved_at IS NOT NULL ORDER BY incidents.id DESC LIMIT ?"
    return list(incidents.select(db, clauses, [limit]))


def _by_watch(db: Database, each: str, ids: Collection[int], limit: int) -> str:
    query = f"SELECT json_group_object(id, json(({each}))) FROM watches WHERE id {_AMONG}"
    return str(db.execute(query, {"ids": encode(ids), "limit": limit}).fetchone()[0])


def _where(wanted: Filter, now: float) -> tuple[str, dict[str, Any]]:
    values: dict[str, Any] = {"now": now, "profile": wanted.profile, "state": wanted.state}
    of_site = []
    for number, (name, value) in enumerate(wanted.labels):
        of_site.append(f"instr(labels, :label{number})")
        values[f"label{number}"] = f"{encode(name)}:{encode(value)}"
    for number, word in enumerate(wanted.words):
        if word.isascii():
            of_site.append(f"instr(lower({_SEARCHED}), :word{number})")
            values[f"word{number}"] = word.lower()
        else:
            of_site.append(f"{_SEARCHED} GLOB :word{number}")
            values[f"word{number}"] = f"*{''.join(map(_in_any_case, word))}*"
    conditions = [_ACTIVE]
    if wanted.profile:
        conditions.append("profile = :profile")
    if wanted.state:
        conditions.append(f"{STATE_AT} = :state")
    if of_site:
        conditions.append(f"site_id IN (SELECT id FROM sites WHERE {' AND '.join(of_site)})")
    return " AND ".join(conditions), values


def _in_any_case(char: str) -> str:
    """A GLOB pattern for one character. SQLite knows the letter case of ASCII alone."""
    cases = {case for case in (char, char.lower(), char.upper()) if len(case) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 or char in "*?[" else char
