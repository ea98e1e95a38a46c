"""Since when a watch has been in its state, and a finding has not held. All views ask here."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from sqlite_utils import Database

from monitor.drift import scope
from monitor.drift.findings import is_out_of_sight
from monitor.model.change import LOSSES, ChangeType
from monitor.model.history import Accepted, Moment
from monitor.model.incident import Kind
from monitor.model.observation import Outcome
from monitor.model.site import Site
from monitor.model.status import CheckHealth, WatchState
from monitor.model.watch import HistoryEntry, Watch
from monitor.store import acceptances, incidents, observations, periods, standings

_ENDINGS = (ChangeType.RECOVERED, ChangeType.ADDED)


class Lapse(NamedTuple):
    """Observations in a row in which a finding did not hold, in one way."""

    change: ChangeType
    #: When it stopped holding, which is earlier than `start` if its symptom has changed since.
    began: Moment
    #: Ids of observations: the first that it covers, and the first that it does not.
    start: int
    end: int = observations.LARGEST_ID


class Onset(NamedTuple):
    began: Moment
    #: None if it was not there before, or did not hold then either.
    last_held: Moment | None


def state_since(db: Database, site: Site, watch: Watch, now: float) -> float | None:
    """None before the first check."""
    state = watch.state_at(now)
    if watch.observation_id is None:
        return None
    return _confirmed_at(db, site, watch, state) or _unchanged_since(db, watch, state)


def _confirmed_at(db: Database, site: Site, watch: Watch, state: WatchState) -> float | None:
    """When a state began, where that is on record."""
    if state is WatchState.STALE:
        return watch.expires_at
    if state is WatchState.DRIFTED:
        current = scope.under_config(site, watch.profile, standings.load(db, watch.id))
        return min(
            (s.loss.since for s in current if s.loss and scope.alerts(site, s)), default=None
        )
    if state is WatchState.UNAVAILABLE:
        outages = (i for i in incidents.open_at(db, watch.site.key) if i.kind is Kind.UNAVAILABLE)
        return next((outage.opened_at for outage in outages), None)
    return None


def _unchanged_since(db: Database, watch: Watch, state: WatchState) -> float | None:
    """When the results became what they are."""
    history = periods.firsts(db, watch.id)
    if state not in (WatchState.UNAVAILABLE, WatchState.PENDING):
        # The latest checks may have been inconclusive, and then the state does not come from them.
        history = dropwhile(
            lambda entry: entry.health in (CheckHealth.DOWN, CheckHealth.UNKNOWN), history
        )
    first = None
    for entry in history:
        if first and entry.health is not first.health:
            break
        first = entry
    return first.observed_at if first else None


def lapses(
    db: Database, site_key: str, profile: str, first: int, last: int
) -> dict[str, list[Lapse]]:
    """By key and oldest first: at least all that touch the observations from `first` to `last`."""
    [watch_id] = observations.watch_ids(db, site_key, profile)
    start = periods.last_held(db, watch_id, first)
    accepted = takewhile(lambda a: a.after >= start, acceptances.of_site(db, site_key, profile))
    events: list[HistoryEntry | Accepted] = [*periods.firsts(db, watch_id, start, last + 1)]
    return _replay(sorted([*events, *accepted], key=position))


def _replay(events: Iterable[HistoryEntry | Accepted]) -> dict[str, list[Lapse]]:
    found: dict[str, list[Lapse]] = {}
    lasting: set[str] = set()
    for event in events:
        if isinstance(event, Accepted):
            end, over = event.after + 1, {change.key for change in event.changes}
        else:
            end, over = event.id, {c.key for c in event.changes if c.change in _ENDINGS}
            if event.health is CheckHealth.HELD:
                over = set(lasting)
            for change in (each for each in event.changes if each.change in LOSSES):
                now = Moment(event.id, event.observed_at)
                earlier = found.setdefault(change.key, [])
                began = earlier[-1].began if change.key in lasting else now
                if change.key in lasting:
                    earlier[-1] = earlier[-1]._replace(end=end)
                earlier.append(Lapse(change.change, began, event.id))
                lasting.add(change.key)
        for key in over & lasting:
            found[key][-1] = found[key][-1]._replace(end=end)
        lasting -= over
    return found


def onsets(db: Database, watch: Watch, keys: Iterable[str]) -> dict[str, Onset]:
    """For findings that do not hold now. One that never did, since the first check, is left out."""
    latest = watch.observation_id or 0
    known = lapses(db, watch.site.key, watch.profile, latest, latest)
    by_beginning: dict[Moment, set[str]] = {}
    for key in known.keys() & keys:
        by_beginning.setdefault(known[key][-1].began, set()).add(key)
    found: dict[str, Onset] = {}
    for began, together in by_beginning.items():
        held = dict(_last_held(db, watch, began, together))
        found |= {key: Onset(began, held.get(key)) for key in together}
    return found


def position(event: HistoryEntry | Accepted) -> tuple[int, int]:
    """Sorts observations and acceptances in the order that they happened."""
    return (event.after, event.id) if isinstance(event, Accepted) else (event.id, 0)


def _last_held(
    db: Database, watch: Watch, began: Moment, keys: set[str]
) -> Iterator[tuple[str, Moment]]:
    """Looks back, past outages and checks that could not tell, to each key's last known result."""
    waiting = set(keys)
    for first in periods.firsts(db, watch.id, before=began.id):
        if not waiting:
            return
        if not first.reading.judged:
            continue
        last = periods.starting_with(db, watch.id, first).last
        stored = observations.get(db, last.id)
        assert stored
        seen = {finding.key: finding for finding in stored[1].findings}
        for key in list(waiting):
            finding = seen.get(key)
            if finding.known if finding else not is_out_of_sight(key, stored[1]):
                waiting.remove(key)
                if finding and finding.outcome is not Outcome.FAIL:
                    yield key, last
