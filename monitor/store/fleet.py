"""Filtering, counting and ranking the whole fleet. No query here grows with its history.

Long answers come as one row of JSON. Python lets go of its lock for every row, and a busy event
loop makes the reader wait to get it back.
"""

from collections.abc import Collection
from enum import IntEnum
from typing import Any, NamedTuple

from sqlite_utils import Database

from monitor.model.frozen import Frozen, decode, encode
from monitor.model.incident import Incident
from monitor.model.shown_state import ShownState
from monitor.model.site import SiteRef
from monitor.model.status import WatchState
from monitor.model.watch import Watch
from monitor.store import incidents, watches
from monitor.store.damage import or_default, valid_json
from monitor.store.watches import STATE_AT

_STATUS, _BODY = valid_json("status"), valid_json("body")

#: `ShownState.of`. A check that held, as most do, is settled without reading any JSON.
_CONDITION = f"""CASE
    WHEN {STATE_AT} IN ('unavailable', 'stale', 'drifted') THEN {STATE_AT}
    WHEN health IN ('held', 'absent') THEN state
    WHEN health = 'down' THEN 'unanswered'
    WHEN state = 'failing' THEN state
    WHEN json_extract({_STATUS}, '$.baseline.unconfirmed') THEN 'unconfirmed'
    WHEN health = 'unknown' THEN 'inconclusive'
    ELSE state END"""
_RANK = f"CASE {_CONDITION} " + "".join(f"WHEN '{c}' THEN {c.rank} " for c in ShownState) + "END"
_URGENCY = f"""CASE WHEN kind = 'expiring' THEN 3
    WHEN kind = 'unavailable' AND json_extract({_BODY}, '$.last_good') IS NULL THEN 2
    WHEN json_extract({_BODY}, '$.severity') = 'critical' THEN 0 ELSE 1 END"""
# An outage and a certificate concern every profile of their site.
_PROFILE = f"iif(kind IN ('drift', 'stale'), json_extract({_BODY}, '$.profile'), NULL)"
_OPEN = "incidents.id IN (SELECT id FROM incidents WHERE resolved_at IS NULL)"
# The plus keeps SQLite from reading nearly every row by way of the schedule's index.
_ACTIVE = "+pool IS NOT NULL"
_IN_STATES = "IN (SELECT value FROM json_each(:states))"
_ADDRESS = "(name || ' ' || coalesce(url, ''))"
_LABELS = """replace(labels, '":"', '=')"""


class Filter(Frozen, frozen=True):
    """Which watches to show. Everything that is set must fit."""

    #: Each is somewhere in the site's name, URL or labels, in any letter case. One that is
    #: written `name=value` fits only a whole label.
    words: tuple[str, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    profile: str | None = None
    state: WatchState | None = None
    condition: ShownState | None = None
    site: SiteRef | None = None

    @property
    def of_watches(self) -> bool:
        """Whether it asks for more than one site, which may have left the config."""
        return self != Filter(site=self.site)


class Urgency(IntEnum):
    """Of a site's most pressing open incident."""

    CRITICAL = 0
    WARNING = 1
    #: An outage of a site that has never answered, so that nothing was lost.
    NEVER_ANSWERED = 2
    EXPIRING = 3
    NONE = 4


class Ranked(NamedTuple):
    """A site, as far as its watches fit a filter."""

    urgency: Urgency
    #: The `ShownState.rank` of its worst watch.
    rank: int
    watch_ids: list[int]


class Alike(NamedTuple):
    """Watches whose latest checks ended the same way."""

    state: WatchState
    profile: str
    cause: str | None
    observed: str
    watches: int


def alike(db: Database, states: Collection[str], now: float) -> list[Alike]:
    """Those in any of these states, in the order in which the first of each was added."""
    # Few have a cause, so most are settled without reading any JSON.
    rows = db.execute(
        f"""SELECT {STATE_AT} AS now_in, profile,
            iif(instr(status, '"cause"'), json_extract({_STATUS}, '$.latest.cause'), NULL),
            CAST(note AS BLOB), count(*)
        FROM watches WHERE {_ACTIVE} AND now_in {_IN_STATES}
        GROUP BY 1, 2, 3, 4 ORDER BY min(id)""",
        {"now": now, "states": encode(list(states))},
    )
    return [
        Alike(WatchState(state), profile, cause, or_default(note, str, ""), count)
        for state, profile, cause, note, count in rows
    ]


def in_states(db: Database, states: Collection[str], now: float) -> list[Watch]:
    chosen = f"SELECT id FROM watches WHERE {STATE_AT} {_IN_STATES}"
    clauses = f"WHERE watches.id IN ({chosen}) ORDER BY watches.id"
    return list(watches.select(db, clauses, {"now": now, "states": encode(list(states))}))


def open_incident_count(db: Database, site_key: str | None) -> int:
    query = """SELECT count(*) FROM incidents WHERE resolved_at IS NULL
        AND (?1 IS NULL OR site_id = (SELECT id FROM sites WHERE key = ?1))"""
    return int(db.execute(query, [site_key]).fetchone()[0])


def ranking(db: Database, wanted: Filter, now: float) -> list[Ranked]:
    """Every site that fits: those with an open incident first, and then the worst."""
    where, values = _where(wanted, now)
    query = f"""SELECT json_group_array(json_array(urgency, rank, json(ids))) FROM (
        SELECT coalesce(urgency, {Urgency.NONE}) AS urgency, rank, ids FROM (
            SELECT site_id, json_group_array(id) AS ids, min({_RANK}) AS rank
            FROM watches WHERE {where} GROUP BY site_id
        ) LEFT JOIN (
            SELECT site_id, min({_URGENCY}) AS urgency FROM incidents
            WHERE resolved_at IS NULL AND coalesce(:profile = {_PROFILE}, 1) GROUP BY site_id
        ) USING (site_id)
        JOIN sites ON sites.id = site_id ORDER BY 1, rank, name COLLATE NOCASE, site_id)"""
    return decode(db.execute(query, values).fetchone()[0], list[Ranked])


def counts(db: Database, wanted: Filter, now: float) -> dict[ShownState, int]:
    """Of watches, trouble first, and without zeros."""
    where, values = _where(wanted, now)
    query = f"SELECT {_CONDITION}, count(*) FROM watches WHERE {where} GROUP BY 1"
    found = dict(db.execute(query, values).fetchall())
    return {condition: found[condition] for condition in ShownState if condition in found}


def next_due(db: Database, wanted: Filter, now: float) -> float | None:
    where, values = _where(wanted, now)
    [(due,)] = db.execute(f"SELECT min(next_due) FROM watches WHERE {where}", values)
    return None if due is None else float(due)


def watches_after(db: Database, wanted: Filter, now: float, after: int, limit: int) -> list[Watch]:
    """By id, so that a change of state between two pages neither repeats nor hides a watch."""
    where, values = _where(wanted, now)
    clauses = f"WHERE watches.id > :after AND {where} ORDER BY watches.id LIMIT :limit"
    return list(watches.select(db, clauses, values | {"after": after, "limit": limit}))


def open_incidents(
    db: Database, wanted: Filter, now: float, limit: int
) -> tuple[list[Incident], int]:
    """The most pressing, and how many there are."""
    where, values = _where_incidents(wanted, now)
    [(count,)] = db.execute(f"SELECT count(*) FROM incidents WHERE {_OPEN} AND {where}", values)
    order = f"site_id IS NOT NULL, {_URGENCY}, incidents.id DESC"
    clauses = f"WHERE {_OPEN} AND {where} ORDER BY {order} LIMIT :limit"
    return list(incidents.select(db, clauses, values | {"limit": limit})), count


def incidents_before(
    db: Database, wanted: Filter, now: float, before: int, limit: int, *, only_open: bool
) -> list[Incident]:
    """Newest first."""
    where, values = _where_incidents(wanted, now)
    clauses = f"""WHERE incidents.id < :before AND {_OPEN if only_open else 1} AND {where}
        ORDER BY incidents.id DESC LIMIT :limit"""
    return list(incidents.select(db, clauses, values | {"before": before, "limit": limit}))


def _where_incidents(wanted: Filter, now: float) -> tuple[str, dict[str, Any]]:
    """The monitor's own incidents concern every view but that of one site."""
    where, values = _where(wanted, now)
    chosen = "1"
    if wanted.of_watches:
        chosen = f"""(site_id IS NULL OR EXISTS (SELECT 1 FROM watches
            WHERE site_id = incidents.site_id AND coalesce(profile = {_PROFILE}, 1) AND {where}))"""
    if wanted.site:
        chosen += " AND site_id = (SELECT id FROM sites WHERE key = :site)"
    return chosen, values


def _where(wanted: Filter, now: float) -> tuple[str, dict[str, Any]]:
    values: dict[str, Any] = {"now": now, "profile": wanted.profile}
    of_site = []

    def bound(value: str) -> str:
        values[name := f"text{len(values)}"] = value
        return f":{name}"

    def has(column: str, text: str) -> str:
        if text.isascii():
            return f"instr(lower({column}), {bound(text.lower())})"
        return f"{column} GLOB {bound('*' + ''.join(map(_in_any_case, text)) + '*')}"

    if wanted.site:
        of_site.append("key = :site")
        values["site"] = wanted.site.key
    for name, value in wanted.labels:
        of_site.append(f"instr(labels, {bound(f'{encode(name)}:{encode(value)}')})")
    for number, word in enumerate(wanted.words):
        if "=" in word.strip("="):
            # The words after it may be the rest of a value that has spaces.
            labels = (has(_LABELS, encode(t)) for t in {word, " ".join(wanted.words[number:])})
            of_site.append(f"({' OR '.join([*labels, has(_ADDRESS, word)])})")
        else:
            of_site.append(has(f"({_ADDRESS} || ' ' || {_LABELS})", word))
    conditions = [_ACTIVE]
    if wanted.profile:
        conditions.append("profile = :profile")
    if wanted.state:
        conditions.append(f"{STATE_AT} = '{wanted.state}'")
    if wanted.condition:
        conditions.append(f"{_CONDITION} = '{wanted.condition}'")
    if of_site:
        # The plus keeps a search among one site's watches from going through every site that fits.
        column = "site_id" if wanted.site else "+site_id"
        conditions.append(f"{column} IN (SELECT id FROM sites WHERE {' AND '.join(of_site)})")
    return " AND ".join(conditions), values


def _in_any_case(char: str) -> str:
    """A GLOB pattern for one character. SQLite knows the letter case of ASCII alone."""
    cases = {case for case in (char, char.lower(), char.upper()) if len(case) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 or char in "*?[" else char
