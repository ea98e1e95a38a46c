"""Watches: their state and their place in the schedule."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.lane import Lane
from monitor.model.observation import Verdict
from monitor.model.status import CheckHealth, WatchState, WatchStatus
from monitor.model.watch import Pace, Watch
from monitor.store import damage, sites

#: `Watch.state_at`, for queries that filter or count by state. Binds `:now`.
STATE_AT = "CASE WHEN expires_at <= :now AND state != 'unavailable' THEN 'stale' ELSE state END"
#: The watches of today's config, each with its site.
ACTIVE = "watches JOIN sites ON sites.id = site_id AND pool IS NOT NULL"

_COLUMNS = (
    "watches.id, profile, state, expires_at, next_due, observation_id, observed_at, verdict,"
    f" note, address, excused, review_at, status, retries, line, hurried, health, {sites.COLUMNS}"
)


def select(
    db: Database, clauses: str, arguments: Sequence[Any] | dict[str, Any] = ()
) -> Iterator[Watch]:
    """Active watches, chosen and ordered by SQL. For the store's own modules."""
    for row in db.conn.execute(f"SELECT {_COLUMNS} FROM {ACTIVE} {clauses}", arguments):
        try:
            watch = _from_row(row)
        except damage.UNREADABLE:
            watch = _afresh(db, row)
        yield watch


def every(db: Database) -> Iterator[Watch]:
    return select(db, "ORDER BY watches.id")


def of_site(db: Database, key: str) -> list[Watch]:
    return list(select(db, "WHERE sites.key = ?", [key]))


def find(db: Database, site_key: str, profile: str | None) -> Watch | None:
    return next((each for each in of_site(db, site_key) if each.profile == profile), None)


def to_review(db: Database, now: float, limit: int) -> list[Watch]:
    return list(select(db, "WHERE review_at <= ? ORDER BY review_at LIMIT ?", [now, limit]))


def down_while_offline(db: Database) -> Iterator[Watch]:
    return select(db, "WHERE excused")


def lately_answering(db: Database, limit: int) -> list[Watch]:
    """One for each address, latest first, leaving out those that are down for their own reasons."""
    # Only the ids are sorted: whole rows would delay a large fleet's start by seconds.
    clauses = """WHERE watches.id IN (SELECT id FROM (
        SELECT id, max(observed_at) AS latest FROM watches
        WHERE pool IS NOT NULL AND address IS NOT NULL AND (state != 'unavailable' OR excused)
        GROUP BY address ORDER BY latest DESC LIMIT ?
    )) ORDER BY observed_at DESC"""
    return list(select(db, clauses, [limit]))


def save(db: Database, watch: Watch) -> None:
    db.conn.execute(
        "UPDATE watches SET state = ?, expires_at = ?, next_due = ?,"
        " retries = ?, line = ?, hurried = ?,"
        " observation_id = ?, observed_at = ?, verdict = ?, note = ?, address = ?, excused = ?,"
        " review_at = ?, status = ?, health = ? WHERE id = ?",
        [
            *(watch.state, watch.expires_at, watch.next_due),
            *(watch.pace.retries, watch.pace.lane.number, watch.pace.hurried),
            *(watch.observation_id, watch.observed_at, watch.verdict, encode(watch.observed)),
            *(watch.address, watch.down_while_offline, watch.review_at, encode(watch.status)),
            *(watch.health, watch.id),
        ],
    )


def save_gauges(db: Database, watch_id: int, gauges: Sequence[tuple[str, str, int]]) -> None:
    db.conn.execute(
        "UPDATE watches SET gauges = ?1 WHERE id = ?2 AND gauges != ?1", [encode(gauges), watch_id]
    )


def _afresh(db: Database, row: Sequence[Any]) -> Watch:
    """A stand-in for a damaged row. The baseline is stored elsewhere, and still holds."""
    site, profile, id_ = sites.from_row(*row[17:]), row[1], row[0]
    note = "Its stored status could not be read, so it waits for its next check."
    watch = Watch(site, profile, id_, next_due=time.time(), observed=note)
    problem = f"the status of {site.name} ({profile}) cannot be read"
    remedy = "that watch is checked afresh, against the baseline that it had"
    if damage.set_aside(db, "watches.status", id_, problem, remedy):
        save(db, watch)
    return watch


def _from_row(row: Sequence[Any]) -> Watch:
    id_, profile, state, expires_at, next_due, observation_id, observed_at, verdict = row[:8]
    note, address, was_offline, review_at, status, retries, line, hurried, health = row[8:17]
    return Watch(
        site=sites.from_row(*row[17:]),
        profile=profile,
        id=id_,
        state=WatchState(state),
        expires_at=expires_at,
        next_due=next_due,
        observation_id=observation_id,
        observed_at=observed_at,
        verdict=verdict and Verdict(verdict),
        health=health and CheckHealth(health),
        observed=decode(note, str),
        address=address,
        down_while_offline=bool(was_offline),
        review_at=review_at,
        status=decode(status, WatchStatus),
        pace=Pace(retries, Lane.from_number(line), hurried),
    )
