"""Since when a watch has been in its state. Pages and commands both ask here."""

from itertools import dropwhile
from typing import NamedTuple

from sqlite_utils import Database

from monitor.drift import scope
from monitor.model.incident import Kind
from monitor.model.site import Site
from monitor.model.status import State
from monitor.model.watch import Watch
from monitor.store import incidents, observations, standings

#: How many checks to look back through, so that the cost does not grow with history.
_LOOK_BACK = 2_000


class Since(NamedTuple):
    #: None before the first check.
    at: float | None = None
    #: The state may be older than `at`, which is as far back as we looked.
    or_earlier: bool = False


def state_since(db: Database, site: Site, watch: Watch, now: float) -> Since:
    if watch.observation_id is None:
        return Since()
    state = watch.state_at(now)
    began = _confirmed_at(db, site, watch, state)
    return Since(began) if began else _unchanged_since(db, watch, state)


def _confirmed_at(db: Database, site: Site, watch: Watch, state: State) -> float | None:
    """When a state began, where that is on record."""
    if state is State.STALE:
        return watch.expires_at
    if state is State.DRIFTED:
        current = scope.under_config(site, watch.profile, standings.load(db, watch.id))
        return min(
            (s.loss.since for s in current if s.loss and scope.alerts(site, s)), default=None
        )
    if state is State.UNAVAILABLE:
        outages = (i for i in incidents.open_at(db, watch.site.key) if i.kind is Kind.UNAVAILABLE)
        return next((outage.opened_at for outage in outages), None)
    return None


def _unchanged_since(db: Database, watch: Watch, state: State) -> Since:
    """When the results became what they are."""
    history = observations.history(db, watch.site.key, watch.profile, _LOOK_BACK)
    if state not in (State.UNAVAILABLE, State.PENDING):
        # The latest checks may have been inconclusive, and then the state does not come from them.
        history = dropwhile(lambda entry: not entry.reading.judged, history)
    first = None
    for entry in history:
        if first and (entry.verdict, entry.reading) != (first.verdict, first.reading):
            return Since(first.observed_at)
        if entry.changes:
            return Since(entry.observed_at)
        first = entry
    return Since(first.observed_at if first else None, watch.status.checks > _LOOK_BACK)
