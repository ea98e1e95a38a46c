"""The daemon's rules. Each takes what is stored of a watch, and returns what has become true."""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from monitor.drift import (
    drift_incidents,
    expiry,
    incidents,
    scope,
    staleness,
    standing,
    status,
    unreviewed,
)
from monitor.drift.changes import in_order
from monitor.drift.judge import Judgement
from monitor.model.change import Change, ChangeType, Detail
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident, Kind, Resolution
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings, Streak
from monitor.model.status import Expiring, Outage
from monitor.model.watch import CheckResult, Watch
from monitor.profiles import PROFILES


class WatchSnapshot(Frozen, frozen=True):
    site: Site
    watch: Watch
    standings: Standings = ()
    #: The site's other watches, and all its open incidents.
    siblings: tuple[Watch, ...] = ()
    incidents: tuple[Incident, ...] = ()
    #: The ids of those that a silence has kept from everybody so far.
    unheard: frozenset[int] = frozenset()

    def open(self, kind: Kind) -> list[Incident]:
        """The open incidents of a kind that concern this watch."""
        whole_site = kind in (Kind.UNAVAILABLE, Kind.EXPIRING)
        return [
            incident
            for incident in self.incidents
            if incident.kind is kind and (whole_site or incident.profile == self.watch.profile)
        ]

    def current_standings(self) -> Standings:
        return scope.under_config(self.site, self.watch.profile, self.standings)


class WatchUpdate(Frozen, frozen=True):
    watch: Watch
    standings: Standings
    #: Those that open (with no id yet), change or resolve, in the order to tell them.
    incidents: tuple[Incident, ...] = ()
    #: For the history.
    changes: tuple[Change, ...] = ()
    accepted: tuple[Change, ...] = ()


def observe(
    snapshot: WatchSnapshot, result: CheckResult, id_: int, judged: Judgement, now: float
) -> WatchUpdate:
    """Take in the observation that is stored under `id_`, with its judgement."""
    watch, observation, after = snapshot.watch, result.observation, judged.state.status
    renewed = {change.key: Resolution.RECOVERED for change in watch.status.expiring.changes}
    watch = replace(
        watch,
        observation_id=id_,
        observed_at=observation.observed_at,
        verdict=observation.verdict,
        observed=judged.observed,
        address=observation.address if after.latest.answered else watch.address,
        down_while_offline=result.blind and not snapshot.open(Kind.UNAVAILABLE),
        status=after,
    )
    snapshot = replace(snapshot, watch=watch, standings=judged.state.standings)
    update = _reconcile(snapshot, now, judged.ended, renewed, judged.restated)
    return replace(update, changes=judged.changes)


def review(snapshot: WatchSnapshot, now: float) -> WatchUpdate:
    """Take in the passing of time, or an edit of the config."""
    site, standings = snapshot.site, snapshot.current_standings()
    keys = {key for key, at in _accepted_at(site, standings).items() if at <= now}
    keys |= {
        each.key
        for each in standings
        if each.loss and all(scope.tolerates(site, each, t) for t in _types_of(each.loss.change))
    }
    return accept(snapshot, keys, now)


def accept(snapshot: WatchSnapshot, keys: Collection[str], now: float) -> WatchUpdate:
    """Take confirmed losses into the baseline. One that is not acceptable stays as it is."""
    before = snapshot.current_standings()
    taken = {each.key for each in before if each.key in keys and each.acceptable}
    after = (standing.accept(each) if each.key in taken else each for each in before)
    standings = tuple(each for each in after if each)
    counted = replace(
        snapshot.watch.status,
        baseline=status.count_baseline(standings),
        size=status.size(snapshot.watch.status.size, 0, snapshot.site, standings),
    )
    if gone := [each for each in before if each.key in taken]:
        counted = replace(
            counted,
            replaced=unreviewed.replaced_by(gone, counted, PROFILES[snapshot.watch.profile]),
        )
    watch = replace(snapshot.watch, status=counted)
    ended = dict.fromkeys(taken, Resolution.ACCEPTED)
    update = _reconcile(replace(snapshot, watch=watch, standings=standings), now, ended, ended, {})
    changes = (each.loss.change for each in gone if each.loss)
    return replace(update, accepted=in_order(PROFILES[watch.profile], changes))


def retire(snapshot: WatchSnapshot, now: float) -> WatchUpdate:
    """The watch leaves the config. Should it come back, its baseline holds and the rest is new."""
    watch = snapshot.watch
    own = [*snapshot.open(Kind.DRIFT), *snapshot.open(Kind.STALE)]
    if not snapshot.siblings or not incidents.is_down(snapshot.site, snapshot.siblings):
        own += snapshot.open(Kind.UNAVAILABLE)
    near = {c.key for sibling in snapshot.siblings for c in sibling.status.expiring.changes}
    own += [each for each in snapshot.open(Kind.EXPIRING) if near.isdisjoint(each.outstanding)]
    cleared = replace(watch.status, outage=Outage(), expiring=Expiring())
    cleared = replace(
        cleared, inconclusive=0, obstructed=0, obstruction=Streak(), inconclusive_since=None
    )
    return WatchUpdate(
        replace(watch, status=cleared, state=status.state(cleared, drifted=False)),
        tuple(replace(each, loss=None, streak=Streak()) for each in snapshot.standings),
        tuple(incidents.resolve(each, Resolution.REMOVED, watch, now) for each in own),
    )


def _reconcile(
    snapshot: WatchSnapshot,
    now: float,
    ended: Mapping[str, Resolution],
    renewed: Mapping[str, Resolution],
    restated: Mapping[str, tuple[Detail, ...]],
) -> WatchUpdate:
    """Bring the incidents, the state and the next review in line with a watch and its standings.

    `ended` says how losses have ended, and `renewed` how warnings of expiry have.
    """
    site, standings, current = snapshot.site, snapshot.standings, snapshot.watch.status
    if current.expiring.changes:
        near = tuple(c for c in current.expiring.changes if expiry.matters(site, standings, c.key))
        current = replace(current, expiring=replace(current.expiring, changes=near))
    drifted = any(each.loss and scope.alerts(site, each) for each in standings)
    watch = replace(
        snapshot.watch,
        state=status.state(current, drifted),
        status=current,
        expires_at=staleness.expires_at(site, snapshot.watch.profile, current),
    )
    watches = (watch, *snapshot.siblings)
    outage = next(iter(snapshot.open(Kind.UNAVAILABLE)), None)
    drift, expiring = snapshot.open(Kind.DRIFT), snapshot.open(Kind.EXPIRING)
    changed = (
        *incidents.for_outage(site, watch, watches, outage, now),
        *incidents.for_staleness(site, watch, snapshot.siblings, snapshot.incidents, now),
        *drift_incidents.reconcile(
            site, watch, standings, drift, ended, restated, snapshot.unheard, now
        ),
        *incidents.for_expiry(watch, watches, expiring, renewed, now),
    )
    reviews = list(_accepted_at(site, standings).values())
    if (stale_at := staleness.due_at(site, watch)) and stale_at > now:
        reviews.append(stale_at)
    return WatchUpdate(replace(watch, review_at=min(reviews, default=None)), standings, changed)


def _types_of(change: Change) -> set[ChangeType]:
    return {change.change, *(detail.type for detail in change.losses)}


def _accepted_at(site: Site, standings: Iterable[Standing]) -> dict[str, float]:
    """When `accept_after` takes each withdrawal into the baseline."""
    if site.accept_after is None:
        return {}
    return {
        each.key: each.loss.since + site.accept_after
        for each in standings
        if each.loss
        and each.acceptable
        and each.problem is ChangeType.WITHDRAWN
        and _types_of(each.loss.change) == {ChangeType.WITHDRAWN}
    }
