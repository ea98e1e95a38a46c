"""The entry points. Each takes what is known of a watch, and returns what has become true."""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from monitor.drift import baseline, expiry, incidents, scope, standing, tally, wording
from monitor.drift.streak import Turn
from monitor.model.frozen import Frozen
from monitor.model.incident import Change, ChangeType, Incident, Kind, Resolution
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings, Streak
from monitor.model.watch import CheckResult, Watch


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


class Ruling(Frozen, frozen=True):
    watch: Watch
    standings: Standings
    #: Those that open (with no id yet), change or resolve, in the order to tell them.
    incidents: tuple[Incident, ...] = ()
    #: For the history.
    changes: tuple[Change, ...] = ()


def observe(
    situation: Situation, result: CheckResult, id_: int, others: scope.Others, now: float
) -> Ruling:
    """Take in the observation that is stored under `id_`."""
    site, watch, observation = situation.site, situation.watch, result.observation
    turn = Turn(
        id=id_,
        number=watch.tally.checks + 1,
        at=observation.observed_at,
        confirm=site.confirm,
        previous=watch.tally.conclusive_id,
        note=observation.note,
        reproduce=wording.reproduce(site, watch.profile),
    )
    before = baseline.under(site, situation.watch.profile, situation.standings)
    comparison = baseline.compare(site, before, observation, turn, others)
    counted = tally.count(watch.tally, result, comparison, turn)
    counted = expiry.count(site, counted, comparison.standings, observation, turn)
    counted = tally.with_streaks(counted, comparison, turn)
    watch = replace(
        watch,
        observation_id=id_,
        observed_at=observation.observed_at,
        verdict=observation.verdict,
        note=observation.note or wording.remark(observation, counted),
        address=observation.address if counted.answered else watch.address,
        excused=result.blind and not situation.open(Kind.UNAVAILABLE),
        tally=counted,
    )
    renewed = {change.key: Resolution.RECOVERED for change in situation.watch.tally.expiring}
    ruling = _rule(
        replace(situation, watch=watch, standings=comparison.standings),
        now,
        just_lost=comparison.lost,
        ended=comparison.ended,
        renewed=renewed,
    )
    return replace(ruling, changes=comparison.changes)


def review(situation: Situation, now: float) -> Ruling:
    """Take in the passing of time, or an edit of the config."""
    standings = baseline.under(situation.site, situation.watch.profile, situation.standings)
    lasted = [key for key, at in _accepted_at(situation.site, standings).items() if at <= now]
    return accept(replace(situation, standings=standings), lasted, now)


def accept(situation: Situation, keys: Collection[str], now: float) -> Ruling:
    """Take confirmed losses into the baseline. A required loss stays as it is."""
    before = baseline.under(situation.site, situation.watch.profile, situation.standings)
    taken = {s.key for s in before if s.key in keys and s.loss and not s.required_by}
    after = (standing.accept(s) if s.key in taken else s for s in before)
    standings = tuple(s for s in after if s)
    watch = replace(situation.watch, tally=tally.with_standings(situation.watch.tally, standings))
    ended = dict.fromkeys(taken, Resolution.ACCEPTED)
    return _rule(replace(situation, watch=watch, standings=standings), now, ended=ended)


def retire(situation: Situation, now: float) -> Ruling:
    """The watch leaves the config. Should it come back, its baseline holds and the rest is new."""
    watch = situation.watch
    own = [*situation.open(Kind.DRIFT), *situation.open(Kind.STALE)]
    if not situation.siblings or not incidents.is_down(situation.site, situation.siblings):
        own += situation.open(Kind.UNAVAILABLE)
    near = {change.key for sibling in situation.siblings for change in sibling.tally.expiring}
    own += [each for each in situation.open(Kind.EXPIRING) if near.isdisjoint(each.outstanding)]
    counted = replace(
        watch.tally, down=False, outage=Streak(), blamed=0, doubts=0, expiring=(), expiring_streak=0
    )
    return Ruling(
        replace(watch, tally=counted, state=tally.state(counted, drifted=False)),
        tuple(replace(s, loss=None, streak=Streak()) for s in situation.standings),
        tuple(incidents.resolve(each, Resolution.REMOVED, watch, now) for each in own),
    )


def _rule(
    situation: Situation,
    now: float,
    *,
    ended: Mapping[str, Resolution],
    just_lost: frozenset[str] = frozenset(),
    renewed: Mapping[str, Resolution] | None = None,
) -> Ruling:
    """Bring the incidents, the state and the next review in line with a watch and its standings."""
    site, standings, counted = situation.site, situation.standings, situation.watch.tally
    near = tuple(c for c in counted.expiring if expiry.matters(site, counted, standings, c.key))
    drifted = any(each.loss and scope.alerts(site, each) for each in standings)
    watch = replace(
        situation.watch,
        state=tally.state(counted, drifted),
        tally=replace(counted, expiring=near),
        expires_at=counted.conclusive_at and counted.conclusive_at + site.expires_after,
    )
    watches = (watch, *situation.siblings)
    outage, stale = (next(iter(situation.open(k)), None) for k in (Kind.UNAVAILABLE, Kind.STALE))
    drift, expiring = situation.open(Kind.DRIFT), situation.open(Kind.EXPIRING)
    changed = (
        *incidents.for_outage(site, watch, watches, outage, now),
        *incidents.for_staleness(site, watch, stale, now),
        *incidents.for_drift(site, watch, standings, drift, just_lost, ended, now),
        *incidents.for_expiry(site, watch, watches, expiring, renewed or ended, now),
    )
    reviews = list(_accepted_at(site, standings).values())
    if (stale_at := incidents.stale_at(site, watch)) and stale_at > now:
        reviews.append(stale_at)
    return Ruling(replace(watch, review_at=min(reviews, default=None)), standings, changed)


def _accepted_at(site: Site, standings: Iterable[Standing]) -> dict[str, float]:
    """When `accept_after` takes each withdrawal into the baseline."""
    if site.accept_after is None:
        return {}
    return {
        each.key: each.loss.since + site.accept_after
        for each in standings
        if each.loss
        and each.loss.change.change is each.short is ChangeType.WITHDRAWN
        and not each.required_by
    }
