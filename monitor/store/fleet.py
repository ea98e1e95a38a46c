"""Filtering, counting and ranking the whole fleet. No query here grows with its history.

Long answers come as one row of JSON. Python lets go of its lock for every row, and a busy event
loop makes the reader wait to get it back.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from msgspec.structs import replace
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
_SHOWN = f"""CASE
    WHEN {STATE_AT} IN ('unavailable', 'stale', 'drifted') THEN {STATE_AT}
    WHEN health IN ('held', 'absent') THEN state
    WHEN health = 'down' THEN 'unanswered'
    WHEN state = 'failing' THEN state
    WHEN json_extract({_STATUS}, '$.baseline.unconfirmed') THEN 'unconfirmed'
    WHEN health = 'unknown' THEN 'inconclusive'
    ELSE state END"""
_RANK = f"CASE {_SHOWN} " + "".join(f"WHEN '{c}' THEN {c.rank} " for c in ShownState) + "END"
_URGENCY = f"""CASE WHEN kind = 'expiring' THEN 3
    WHEN kind = 'unavailable' AND json_extract({_BODY}, '$.last_good') IS NULL THEN 2
    WHEN json_extract({_BODY}, '$.severity') = 'critical' THEN 0 ELSE 1 END"""
# An outage and a certificate concern every profile of their site.
_PROFILE = f"iif(kind IN ('drift', 'stale'), json_extract({_BODY}, '$.profile'), NULL)"
_OPEN = "incidents.id IN (SELECT id FROM incidents WHERE resolved_at IS NULL)"
# The plus keeps SQLite from reading nearly every row by way of the schedule's index.
_ACTIVE = "+pool IS NOT NULL"
_AMONG = "IN (SELECT value FROM json_each(:ids))"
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
    shown_state: ShownState | None = None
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


class Tier(NamedTuple):
    """Sites that are equally pressing, as far as their watches fit a filter."""

    urgency: Urgency
    worst: ShownState
    site_ids: list[int]


class Overview(NamedTuple):
    #: Those with an open incident first, and then the worst.
    tiers: list[Tier]
    #: Of watches, whichever state the filter asks for. Trouble first, and without zeros.
    counts: dict[ShownState, int]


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


def overview(db: Database, wanted: Filter, now: float) -> Overview:
    """In one pass over the watches. Sites whose watches are in the same states come as one row."""
    where, values = _where(replace(wanted, shown_state=None), now)
    query = f"""SELECT json_group_array(json_array(urgency, json(states), json(ids))) FROM (
        SELECT coalesce(urgency, {Urgency.NONE}) AS urgency, states,
        json_group_array(site_id) AS ids FROM (
            SELECT site_id, json_group_array({_RANK}) AS states
            FROM watches WHERE {where} GROUP BY site_id
        ) LEFT JOIN (
            SELECT site_id, min({_URGENCY}) AS urgency FROM incidents
            WHERE resolved_at IS NULL AND coalesce(:profile = {_PROFILE}, 1) GROUP BY site_id
        ) USING (site_id) GROUP BY 1, 2)"""
    [(text,)] = db.execute(query, values)
    states = list(ShownState)
    tiers: defaultdict[tuple[Urgency, int], list[int]] = defaultdict(list)
    totals: Counter[int] = Counter()
    for urgency, ranks, ids in decode(text, list[tuple[Urgency, list[int], list[int]]]):
        for rank in ranks:
            totals[rank] += len(ids)
        if fitting := [rank for rank in ranks if wanted.shown_state in (None, states[rank])]:
            tiers[urgency, min(fitting)] += ids
    return Overview(
        [Tier(urgency, states[rank], ids) for (urgency, rank), ids in sorted(tiers.items())],
        {states[rank]: totals[rank] for rank in sorted(totals)},
    )


def sites_at(db: Database, tiers: Sequence[Tier], places: Sequence[int]) -> list[int]:
    """The ids at a run of places in the order of tier and name. Only their tiers are sorted."""
    query = f"""SELECT json_group_array(id) FROM (SELECT id FROM sites WHERE id {_AMONG}
        ORDER BY name COLLATE NOCASE, id LIMIT :limit OFFSET :skip)"""
    found: list[int] = []
    skip = places[0] if places else 0
    for tier in tiers:
        if skip < len(tier.site_ids) and (limit := len(places) - len(found)):
            [(text,)] = db.execute(
                query, {"ids": encode(tier.site_ids), "limit": limit, "skip": skip}
            )
            found += decode(text, list[int])
        skip = max(0, skip - len(tier.site_ids))
    return found


def watches_of(db: Database, wanted: Filter, now: float, site_ids: Sequence[int]) -> list[Watch]:
    """Those that fit, in the order of their sites."""
    where, values = _where(wanted, now)
    clauses = f"""JOIN (SELECT key AS place, value AS chosen FROM json_each(:ids))
        ON chosen = site_id WHERE {where} ORDER BY place, watches.id"""
    return list(watches.select(db, clauses, values | {"ids": encode(site_ids)}))


def open_by_site(db: Database, site_ids: Sequence[int]) -> dict[str, list[Incident]]:
    """By the key of their site, oldest first."""
    clauses = f"WHERE resolved_at IS NULL AND site_id {_AMONG} ORDER BY incidents.id"
    found: dict[str, list[Incident]] = {}
    for incident in incidents.select(db, clauses, {"ids": encode(site_ids)}):
        if incident.site and not incident.resolution:
            found.setdefault(incident.site.key, []).append(incident)
    return found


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
    if wanted.shown_state:
        conditions.append(f"{_SHOWN} = '{wanted.shown_state}'")
    if of_site:
        # The plus keeps a search among one site's watches from going through every site that fits.
        column = "site_id" if wanted.site else "+site_id"
        conditions.append(f"{column} IN (SELECT id FROM sites WHERE {' AND '.join(of_site)})")
    return " AND ".join(conditions), values


def _in_any_case(char: str) -> str:
    """A GLOB pattern for one character. SQLite knows the letter case of ASCII alone."""
    cases = {case for case in (char, char.lower(), char.upper()) if len(case) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 or char in "*?[" else char
