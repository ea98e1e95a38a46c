"""What pages and the API ask of the store. No query here grows with the length of history."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlite_utils import Database

from monitor.model.frozen import Frozen, decode, encode
from monitor.model.incident import Incident
from monitor.model.observation import Observation, Reading, Verdict
from monitor.model.watch import State, Watch
from monitor.store import incidents, watches
from monitor.store.watches import ACTIVE, STATE_AT

TROUBLE = (State.UNAVAILABLE, State.DRIFTED, State.STALE, State.FAILING)
TROUBLE_FIRST = (*TROUBLE, State.PARTIAL, State.PENDING, State.PASSING, State.ABSENT)

_RANKS = " ".join(f"WHEN '{state}' THEN {rank}" for rank, state in enumerate(TROUBLE_FIRST))
# A pass that is in doubt comes before the other passes.
_RANK = f"""2 * CASE {STATE_AT} {_RANKS} END - (state = 'passing' AND
    coalesce(json_extract(tally, '$.unconfirmed'), json_extract(tally, '$.doubts'), 0) > 0)"""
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

    first_bad: int
    resolved_at: float | None
    resolved_by: int | None

    def holds(self, mark: Mark) -> bool:
        ended = self.resolved_at is not None and self.resolved_at <= mark.observed_at
        return self.first_bad <= mark.id != self.resolved_by and not ended


def state_counts(db: Database, wanted: Filter, now: float) -> dict[State, int]:
    """Of watches, trouble first, and without zeros."""
    where, values = _where(wanted, now)
    query = f"SELECT {STATE_AT}, count(*) FROM {ACTIVE} WHERE {where} GROUP BY 1"
    counts = dict(db.execute(query, values).fetchall())
    return {state: counts[state] for state in TROUBLE_FIRST if state in counts}


def site_counts(db: Database, wanted: Filter, now: float) -> tuple[int, int]:
    """How many sites have a watch that fits, and how many have one in trouble."""
    where, values = _where(wanted, now)
    in_trouble = f"{STATE_AT} IN (SELECT value FROM json_each(:trouble))"
    sites, troubled = db.execute(
        f"SELECT count(DISTINCT site_id), count(DISTINCT site_id) FILTER (WHERE {in_trouble})"
        f" FROM {ACTIVE} WHERE {where}",
        values | {"trouble": encode(TROUBLE)},
    ).fetchone()
    return sites, troubled


def fleet(db: Database, wanted: Filter, now: float, limit: int, offset: int) -> list[list[Watch]]:
    """A page of sites, the worst first, each as its watches that fit."""
    where, values = _where(wanted, now)
    rows = db.execute(
        f"SELECT json_group_array(watches.id) FROM {ACTIVE} WHERE {where} GROUP BY site_id"
        f" ORDER BY min({_RANK}), name COLLATE NOCASE, site_id LIMIT :limit OFFSET :offset",
        values | {"limit": limit, "offset": offset},
    ).fetchall()
    clauses = "WHERE watches.id IN (SELECT value FROM json_each(?)) ORDER BY watches.id"
    return [list(watches.select(db, clauses, ids)) for ids in rows]


def watches_after(db: Database, wanted: Filter, now: float, after: int, limit: int) -> list[Watch]:
    """By id, so that a change of state between two pages neither repeats nor hides a watch."""
    where, values = _where(wanted, now)
    clauses = f"WHERE watches.id > :after AND {where} ORDER BY watches.id LIMIT :limit"
    return list(watches.select(db, clauses, values | {"after": after, "limit": limit}))


def marks(db: Database, watch_id: int, limit: int) -> list[Mark]:
    """A watch's latest observations, oldest first."""
    rows = db.conn.execute(
        "SELECT id, observed_at, verdict, reading FROM observations"
        " WHERE watch_id = ? ORDER BY id DESC LIMIT ?",
        [watch_id, limit],
    ).fetchall()
    return [Mark(id_, at, Verdict(said), Reading(read)) for id_, at, said, read in reversed(rows)]


def contents(db: Database, wanted: Sequence[Mark]) -> Iterator[tuple[list[int], Observation]]:
    """What these observations saw, each content once, with the ids of those that share it.

    A content has no time, and its report lacks the values that vary.
    """
    rows = db.execute(
        "SELECT json_group_array(id), (SELECT body FROM contents WHERE contents.id = content_id)"
        " FROM observations WHERE id IN (SELECT value FROM json_each(?)) GROUP BY content_id",
        [encode([mark.id for mark in wanted])],
    )
    for ids, body in rows:
        yield decode(ids, list[int]), decode(zlib.decompress(body), Observation)


def neighbours(db: Database, id_: int) -> tuple[int | None, int | None]:
    """The ids of the same watch's observations just before and just after one."""
    same = "FROM observations WHERE watch_id = (SELECT watch_id FROM observations WHERE id = ?1)"
    query = f"SELECT (SELECT max(id) {same} AND id < ?1), (SELECT min(id) {same} AND id > ?1)"
    earlier, later = db.execute(query, [id_]).fetchone()
    return earlier, later


def drift_spans(db: Database, watch: Watch, limit: int) -> list[Span]:
    """A watch's drifts, among its site's latest `limit` incidents."""
    rows = db.conn.execute(
        """SELECT coalesce(json_extract(body, '$.first_bad'), json_extract(body, '$.opened_by')),
            resolved_at, json_extract(body, '$.resolved_by')
        FROM (SELECT kind, body, resolved_at FROM incidents
            WHERE site_id = (SELECT site_id FROM watches WHERE id = ?) ORDER BY id DESC LIMIT ?)
        WHERE kind = 'drift' AND json_extract(body, '$.profile') = ?""",
        [watch.id, limit, watch.profile],
    )
    return [Span(*row) for row in rows if row[0]]


def open_incident_count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM incidents WHERE resolved_at IS NULL").fetchone()[0])


def lately_resolved(db: Database, limit: int) -> list[Incident]:
    clauses = "WHERE resolved_at IS NOT NULL ORDER BY incidents.id DESC LIMIT ?"
    return list(incidents.select(db, clauses, [limit]))


def _where(wanted: Filter, now: float) -> tuple[str, dict[str, Any]]:
    conditions = ["profile = coalesce(:profile, profile)"]
    values: dict[str, Any] = {"now": now, "profile": wanted.profile, "state": wanted.state}
    if wanted.state:
        conditions.append(f"{STATE_AT} = :state")
    for number, word in enumerate(wanted.words):
        conditions.append(f"{_SEARCHED} GLOB :word{number}")
        values[f"word{number}"] = f"*{''.join(map(_in_any_case, word))}*"
    for number, (name, value) in enumerate(wanted.labels):
        conditions.append(f"instr(labels, :label{number})")
        values[f"label{number}"] = f"{encode(name)}:{encode(value)}"
    return " AND ".join(conditions), values


def _in_any_case(char: str) -> str:
    """A GLOB pattern for one character. LIKE knows the letter case of ASCII alone."""
    cases = {case for case in (char, char.lower(), char.upper()) if len(case) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 or char in "*?[" else char
