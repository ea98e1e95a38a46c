"""The entry points. Each takes what is known of a watch, and returns what has become true."""

from collections.abc import Callable, Collection, Iterable, Mapping

from msgspec.structs import replace

from monitor.drift import (
    drift_incidents,
    expiry,
    findings,
    incidents,
    scope,
    staleness,
    standing,
    status,
    wording,
)
from monitor.drift.context import CheckContext
from monitor.model.change import Change, ChangeType
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident, Kind, Resolution
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings, Streak
from monitor.model.status import Expiring, Outage
from monitor.model.terms import SchemaPair
from monitor.model.watch import CheckResult, Watch
from monitor.profiles import PROFILES


class Situation(Frozen, frozen=True):
    site: Site
    watch: Watch
    standings: Standings = ()
    #: The site's other watches, and all its open incidents.
    siblings: tuple[Watch, ...] = ()
    incidents: tuple[Incident, ...] = ()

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


class Ruling(Frozen, frozen=True):
    watch: Watch
    standings: Standings
    #: Those that open (with no id yet), change or resolve, in the order to tell them.
    incidents: tuple[Incident, ...] = ()
    #: For the history.
    changes: tuple[Change, ...] = ()
    accepted: tuple[Change, ...] = ()


def comparisons_needed(situation: Situation, observation: Observation) -> list[SchemaPair]:
    """The schemas to compare before `observe`, which itself compares none."""
    standings = situation.current_standings()
    return findings.schema_pairs(PROFILES[observation.profile], standings, observation)


def observe(
    situation: Situation,
    result: CheckResult,
    id_: int,
    others: scope.Others,
    now: float,
    checkpoint: Callable[[], None] = lambda: None,
) -> Ruling:
    """Take in the observation that is stored under `id_`. `checkpoint` may raise to end that."""
    watch, observation = situation.watch, result.observation
    standings = situation.current_standings()
    remembered = {k: v for each in standings if each.compared for k, v in each.compared.items()}
    check = CheckContext(
        site=situation.site,
        profile=PROFILES[watch.profile],
        observation=observation,
        id=id_,
        number=watch.status.checks + 1,
        previous=watch.status.conclusive.id,
        had_baseline=watch.status.baseline.exists,
        comparisons=remembered | result.comparisons,
        checkpoint=checkpoint,
    )
    judgement = findings.judge(standings, check, others)
    after = status.advance(watch.status, judgement, check, blind=result.blind)
    observed = observation.observed
    if not observed:
        observed, fix = wording.remark(observation, after)
        after = replace(after, latest=replace(after.latest, fix=fix))
    renewed = {change.key: Resolution.RECOVERED for change in watch.status.expiring.changes}
    watch = replace(
        watch,
        observation_id=id_,
        observed_at=observation.observed_at,
        verdict=observation.verdict,
        observed=observed,
        address=observation.address if after.latest.answered else watch.address,
        down_while_offline=result.blind and not situation.open(Kind.UNAVAILABLE),
        status=after,
    )
    situation = replace(situation, watch=watch, standings=judgement.standings)
    return replace(_rule(situation, now, judgement.ended, renewed), changes=judgement.changes)


def review(situation: Situation, now: float) -> Ruling:
    """Take in the passing of time, or an edit of the config."""
    site, standings = situation.site, situation.current_standings()
    keys = {key for key, at in _accepted_at(site, standings).items() if at <= now}
    keys |= {
        each.key
        for each in standings
        if each.loss and all(scope.tolerates(site, each, t) for t in _types_of(each.loss.change))
    }
    return accept(situation, keys, now)


def accept(situation: Situation, keys: Collection[str], now: float) -> Ruling:
    """Take confirmed losses into the baseline. One that is not acceptable stays as it is."""
    before = situation.current_standings()
    taken = {each.key for each in before if each.key in keys and each.acceptable}
    after = (standing.accept(each) if each.key in taken else each for each in before)
    standings = tuple(each for each in after if each)
    counted = replace(
        situation.watch.status,
        baseline=status.count_baseline(standings),
    )
    watch = replace(situation.watch, status=counted)
    ended = dict.fromkeys(taken, Resolution.ACCEPTED)
    ruling = _rule(replace(situation, watch=watch, standings=standings), now, ended, ended)
    changes = (each.loss.change for each in before if each.loss and each.key in taken)
    return replace(ruling, accepted=wording.in_order(PROFILES[watch.profile], changes))


def retire(situation: Situation, now: float) -> Ruling:
    """The watch leaves the config. Should it come back, its baseline holds and the rest is new."""
    watch = situation.watch
    own = [*situation.open(Kind.DRIFT), *situation.open(Kind.STALE)]
    if not situation.siblings or not incidents.is_down(situation.site, situation.siblings):
        own += situation.open(Kind.UNAVAILABLE)
    near = {c.key for sibling in situation.siblings for c in sibling.status.expiring.changes}
    own += [each for each in situation.open(Kind.EXPIRING) if near.isdisjoint(each.outstanding)]
    cleared = replace(watch.status, outage=Outage(), expiring=Expiring())
    cleared = replace(cleared, inconclusive=0, obstructed=0, inconclusive_since=None)
    return Ruling(
        replace(watch, status=cleared, state=status.state(cleared, drifted=False)),
        tuple(replace(each, loss=None, streak=Streak()) for each in situation.standings),
        tuple(incidents.resolve(each, Resolution.REMOVED, watch, now) for each in own),
    )


def _rule(
    situation: Situation,
    now: float,
    ended: Mapping[str, Resolution],
    renewed: Mapping[str, Resolution],
) -> Ruling:
    """Bring the incidents, the state and the next review in line with a watch and its standings.

    `ended` says how losses have ended, and `renewed` how warnings of expiry have.
    """
    site, standings, current = situation.site, situation.standings, situation.watch.status
    if current.expiring.changes:
        near = tuple(c for c in current.expiring.changes if expiry.matters(site, standings, c.key))
        current = replace(current, expiring=replace(current.expiring, changes=near))
    drifted = any(each.loss and scope.alerts(site, each) for each in standings)
    watch = replace(
        situation.watch,
        state=status.state(current, drifted),
        status=current,
        expires_at=staleness.expires_at(site, situation.watch.profile, current),
    )
    watches = (watch, *situation.siblings)
    outage = next(iter(situation.open(Kind.UNAVAILABLE)), None)
    drift, expiring = situation.open(Kind.DRIFT), situation.open(Kind.EXPIRING)
    changed = (
        *incidents.for_outage(site, watch, watches, outage, now),
        *incidents.for_staleness(site, watch, situation.siblings, situation.incidents, now),
        *drift_incidents.reconcile(site, watch, standings, drift, ended, now),
        *incidents.for_expiry(site, watch, watches, expiring, renewed, now),
    )
    reviews = list(_accepted_at(site, standings).values())
    if (stale_at := staleness.due_at(site, watch)) and stale_at > now:
        reviews.append(stale_at)
    return Ruling(replace(watch, review_at=min(reviews, default=None)), standings, changed)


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
