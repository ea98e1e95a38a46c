"""What `/metrics` reads.

Python gives up the interpreter lock for each row that it fetches, and while checks keep the event
loop busy it waits 5 ms to get it back. So every query here returns few rows, and long answers
come as JSON.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlite_utils import Database

from monitor.model.frozen import Frozen, decode, encode
from monitor.model.incident import Kind
from monitor.model.status import NEEDS_ATTENTION, WatchState
from monitor.store.damage import valid_json
from monitor.store.uptime import UP_AT
from monitor.store.watches import STATE_AT

_SITES_AT_ONCE = 500
_STATUS, _BODY = valid_json("status"), valid_json("body")


class Totals(Frozen, frozen=True):
    sites: int
    #: By profile and state.
    watches: dict[tuple[str, str], int]
    #: When the watch that is first in line is due, or was.
    first_due: float | None
    #: Open ones, by kind.
    incidents: dict[str, int]
    #: When the delivery that has waited longest was queued, by webhook.
    waiting_since: dict[str, float]


class WatchFigures(NamedTuple):
    profile: str
    state: WatchState
    expires_at: float | None
    #: Kind, id, and whether it holds or, for a client, how many refusals it has.
    gauges: list[tuple[str, str, bool | int]]
    #: How long the latest check took.
    milliseconds: int | None
    size: int | None
    #: 1 or 0, as uptime counts this moment. None if it is not judged.
    up: int | None
    #: The state that the latest conclusive check gave.
    concluded: str | None


class OpenIncident(NamedTuple):
    id: int
    kind: Kind
    severity: str
    profile: str | None
    opened_at: float


class SiteFigures(NamedTuple):
    name: str
    url: str | None
    labels: dict[str, str]
    watches: list[WatchFigures]
    incidents: list[OpenIncident]

    @property
    def up(self) -> int | None:
        """What `uptime.of` will count this moment as."""
        offered = [each for each in self.watches if each.concluded != WatchState.ABSENT]
        return min((w.up for w in offered or self.watches if w.up is not None), default=None)


def totals(db: Database, now: float) -> Totals:
    groups = db.execute(
        f"SELECT profile, {STATE_AT}, count(*), min(next_due) FROM watches NOT INDEXED"
        " WHERE pool IS NOT NULL GROUP BY 1, 2",
        {"now": now},
    ).fetchall()
    incidents = "SELECT kind, count(*) FROM incidents WHERE resolved_at IS NULL GROUP BY kind"
    waiting = "SELECT webhook, min(queued_at) FROM deliveries WHERE state = 'pending' GROUP BY 1"
    return Totals(
        sites=db.execute("SELECT count(definition) FROM sites").fetchone()[0],
        watches={(profile, state): count for profile, state, count, _ in groups},
        first_due=min((due for *_, due in groups if due is not None), default=None),
        incidents=dict(db.execute(incidents).fetchall()),
        waiting_since=dict(db.execute(waiting).fetchall()),
    )


def every_site(db: Database) -> list[int]:
    query = "SELECT json_group_array(id) FROM sites WHERE definition IS NOT NULL"
    return decode(db.execute(query).fetchone()[0], list[int])


def sites_in_trouble(db: Database, now: float, limit: int) -> list[int]:
    """Those with an open incident first, then those that had a baseline to lose."""
    query = f"""
        SELECT json_group_array(site_id) FROM (
            SELECT site_id FROM (
                SELECT site_id, 2 AS weight FROM incidents
                WHERE resolved_at IS NULL AND site_id IS NOT NULL
                UNION ALL
                SELECT site_id, coalesce(json_extract({_STATUS}, '$.baseline.exists'), 0)
                FROM watches NOT INDEXED WHERE pool IS NOT NULL
                AND {STATE_AT} IN (SELECT value FROM json_each(:states))
            ) GROUP BY site_id ORDER BY max(weight) DESC, site_id LIMIT :limit
        )"""
    values = {"now": now, "limit": limit, "states": encode(NEEDS_ATTENTION)}
    return decode(db.execute(query, values).fetchone()[0], list[int])


def of_sites(db: Database, ids: Sequence[int], now: float) -> Iterator[list[SiteFigures]]:
    """In batches, so that memory does not grow with the fleet."""
    query = f"""
        SELECT json_group_array(json_array(
            name, url, json({valid_json("labels")}),
            json((
                SELECT json_group_array(json_array(
                    profile, {STATE_AT}, expires_at, json({valid_json("gauges", "[]")}),
                    (SELECT milliseconds FROM observations WHERE id = observation_id),
                    json_extract({_STATUS}, '$.size.latest'),
                    {UP_AT}, json_extract({_STATUS}, '$.conclusive.state')
                ))
                FROM watches WHERE site_id = sites.id AND pool IS NOT NULL
            )),
            json((
                SELECT json_group_array(json_array(
                    id, kind, coalesce(json_extract({_BODY}, '$.severity'), 'warning'),
                    json_extract({_BODY}, '$.profile'), opened_at
                ))
                FROM incidents INDEXED BY incidents_open
                WHERE site_id = sites.id AND resolved_at IS NULL
            ))
        )) FROM sites WHERE id IN (SELECT value FROM json_each(:ids))"""
    for start in range(0, len(ids), _SITES_AT_ONCE):
        batch = encode(ids[start : start + _SITES_AT_ONCE])
        yield decode(db.execute(query, {"now": now, "ids": batch}).fetchone()[0], list[SiteFigures])
