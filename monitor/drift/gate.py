"""The one answer to "does this fail the gate?", for the commands that check now and exit."""

from collections.abc import Sequence

from msgspec.structs import replace

from monitor.drift import scope
from monitor.drift.watch import Ruling, Situation, comparisons_needed, observe
from monitor.model.change import LOSSES, Change, ChangeType
from monitor.model.observation import Observation, Verdict
from monitor.model.site import Site, SiteRef
from monitor.model.standing import Standings
from monitor.model.status import BaselineCounts, ConclusiveCheck, WatchStatus
from monitor.model.terms import Comparisons, SchemaPair
from monitor.model.watch import CheckResult, Watch
from monitor.profiles import PROFILES


def first_baseline(site: Site, observation: Observation, others: scope.Others) -> Ruling:
    """What the daemon would make of this as a watch's first check, with no wait for another."""
    watch = Watch(SiteRef.of(site), observation.profile)
    return _observe(Situation(_at_once(site), watch), observation, {}, others)


def needed(site: Site, baseline: Standings, observation: Observation) -> list[SchemaPair]:
    """The schemas to compare before `judge`."""
    return comparisons_needed(_holding(site, observation.profile, baseline), observation)


def judge(
    site: Site,
    baseline: Standings,
    observation: Observation,
    comparisons: Comparisons,
    others: scope.Others,
) -> Ruling:
    """What the daemon would make of this check if it had the baseline, and the next ones agreed."""
    return _observe(_holding(site, observation.profile, baseline), observation, comparisons, others)


def alerting(ruling: Ruling) -> list[Change]:
    """The losses that a ruling tells of."""
    changes = (change for incident in ruling.incidents for change in incident.changes)
    return [change for change in changes if change.change is not ChangeType.EXPIRING]


def changes(ruling: Ruling) -> list[Change]:
    """What differs from the baseline: the losses that alert, and then what is no loss."""
    lost = alerting(ruling)
    # What could not have joined the baseline may have been there all along.
    held = {standing.key for standing in ruling.standings if standing.baseline}
    others = (each for each in ruling.changes if each.change not in LOSSES)
    return lost + [c for c in others if c.change is not ChangeType.ADDED or c.key in held]


def verdict(site: Site, watches: Sequence[Watch], *, lost: bool) -> Verdict:
    if lost:
        return Verdict.FAIL
    # Doubt about a profile of which nothing is expected is beside the point, unless that is all.
    expected = [
        watch
        for watch in watches
        if watch.status.baseline.exists
        or watch.status.obstructed
        or any(map(PROFILES[watch.profile].has_kind, site.require))
    ]
    doubted = any(watch.status.inconclusive for watch in expected or watches)
    return Verdict.UNKNOWN if doubted else Verdict.PASS


def _at_once(site: Site) -> Site:
    return replace(site, confirm=1)


def _holding(site: Site, profile: str, baseline: Standings) -> Situation:
    counts = BaselineCounts(exists=any(standing.baseline for standing in baseline))
    status = WatchStatus(checks=1, conclusive=ConclusiveCheck(id=1), baseline=counts)
    return Situation(_at_once(site), Watch(SiteRef.of(site), profile, status=status), baseline)


def _observe(
    situation: Situation, observation: Observation, comparisons: Comparisons, others: scope.Others
) -> Ruling:
    result = CheckResult(situation.site, observation, comparisons=dict(comparisons))
    return observe(situation, result, 2, others, observation.observed_at)
