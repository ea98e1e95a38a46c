"""A watch as a whole: whether it is down, how sure we are, and what its latest result shows."""

from msgspec.structs import replace

from monitor.drift import expiry, scope, staleness, streak
from monitor.drift.context import CheckContext
from monitor.drift.findings import Findings
from monitor.model.observation import ManifestStatus, Observation, Outcome
from monitor.model.profile import Profile, Role
from monitor.model.site import Site
from monitor.model.standing import Standings, Transition
from monitor.model.status import (
    BaselineCounts,
    ConclusiveCheck,
    Expiring,
    LatestCheck,
    Outage,
    Size,
    Waiting,
    WatchState,
    WatchStatus,
)

MOST_GAUGES = 50


def advance(
    status: WatchStatus, found: Findings, check: CheckContext, *, blind: bool
) -> WatchStatus:
    observation = check.observation
    failing = any(finding.outcome is Outcome.FAIL for finding in observation.findings)
    baseline = count_baseline(found.standings)
    absent = staleness.is_refusal_of_nothing(status, check)
    obstructed = not absent and staleness.is_obstructed(status, found, check)
    conclusive, since = status.conclusive, status.inconclusive_since
    if is_conclusive := absent or (found.conclusive and not obstructed):
        shown = WatchState.ABSENT if absent else _shown(observation, baseline.exists)
        conclusive, since = ConclusiveCheck(check.id, observation.observed_at, shown), None
    elif since is None and observation.reading is not ManifestStatus.DOWN:
        since = observation.observed_at
    obstruction = status.obstruction
    if obstructed or is_conclusive:
        obstruction = staleness.count_obstruction(status, obstructed, check)
    outage = _outage(status.outage, check, blind)
    expiring = expiry.advance(status.expiring, found.standings, check)
    return WatchStatus(
        checks=check.number,
        latest=LatestCheck(
            observation.reading, observation.cause, failing, observation.obstacle, observation.fix
        ),
        conclusive=conclusive,
        inconclusive=0 if is_conclusive else status.inconclusive + 1,
        baseline=baseline,
        outage=outage,
        expiring=expiring,
        waiting=_waiting(outage, expiring, found, check),
        obstructed=0 if is_conclusive else status.obstructed + obstructed,
        obstruction=obstruction,
        inconclusive_since=since,
    )


def count_baseline(standings: Standings) -> BaselineCounts:
    lost = [standing for standing in standings if standing.latest_loss]
    return BaselineCounts(
        exists=any(standing.baseline and not standing.placeholder for standing in standings),
        lost=len(lost),
        unconfirmed=sum(standing.loss is None for standing in lost),
    )


def size(before: Size, seen: int, site: Site, standings: Standings) -> Size:
    latest = seen or before.latest
    is_lost = any(each.latest_loss and scope.alerts(site, each) for each in standings)
    return Size(latest, before.held if is_lost else latest)


def state(status: WatchStatus, drifted: bool) -> WatchState:
    if status.outage.confirmed:
        return WatchState.UNAVAILABLE
    if drifted:
        return WatchState.DRIFTED
    if status.latest.failing and status.conclusive.state not in (
        WatchState.PENDING,
        WatchState.ABSENT,
    ):
        return WatchState.FAILING
    return status.conclusive.state


def gauges(
    profile: Profile, standings: Standings, observation: Observation
) -> list[tuple[str, str, bool | int]]:
    """Whether each thing that agents rely on holds, trouble first; then each client's refusals.

    What is unknown is left out.
    """
    is_whole = observation.reading is ManifestStatus.WHOLE
    known = [each for each in observation.findings if is_whole and each.known]
    ok = {(s.kind, s.id): False for s in standings if s.latest_loss}
    ok |= {(f.kind, f.id): f.ok for f in known}
    counted = {kind.name for kind in profile.kinds if kind.has_refusals}
    refusals = [(f.kind, f.id, len(f.terms)) for f in known if f.kind in counted]
    gauged = {kind.name for kind in profile.kinds if kind.role is Role.OFFER} - counted
    shown = [(kind, id_, holds) for (kind, id_), holds in ok.items() if kind in gauged]
    return [*sorted(shown, key=lambda gauge: gauge[2])[:MOST_GAUGES], *refusals]


def _outage(outage: Outage, check: CheckContext, blind: bool) -> Outage:
    reading = check.observation.reading
    if reading is ManifestStatus.UNSEEN:
        return outage
    down = reading is ManifestStatus.DOWN
    transition = None if down == outage.confirmed else Transition.LOST if down else Transition.BACK
    run, confirmed = streak.count(outage.streak, transition, check)
    if blind:  # Faults of our own network do not make a site flap.
        run = replace(run, blips=())
    return Outage(
        confirmed=down if confirmed else outage.confirmed,
        streak=run,
        witnessed=outage.witnessed + 1 if down and not blind else 0,
    )


def _waiting(outage: Outage, expiring: Expiring, found: Findings, check: CheckContext) -> Waiting:
    streaks = (outage.streak, *(standing.streak for standing in found.standings))
    running = [each for each in streaks if each.count]
    # What flaps already has its incident, so there is no hurry to confirm more of it.
    pressing = [
        (each.transition, each.began)
        for each in running
        if each.transition and not (each.flapping and each.transition.leads_to_alert)
    ]
    # While we are offline, the site is marked down but nobody is alerted.
    unwitnessed = 0 < outage.witnessed < check.site.confirm and not outage.streak.flapping
    alerting = unwitnessed or bool(expiring.streak)
    return Waiting(
        any=bool(running or expiring.streak or found.undecided),
        for_alert=alerting or any(each.leads_to_alert for each, _ in pressing),
        is_new=any(began == check.id and each.moves_incidents for each, began in pressing),
    )


def _shown(observation: Observation, has_baseline: bool) -> WatchState:
    if observation.reading is ManifestStatus.ABSENT and not has_baseline:
        return WatchState.ABSENT
    findings = observation.findings
    if any(finding.outcome is Outcome.FAIL for finding in findings):
        return WatchState.FAILING
    if any(finding.outcome is Outcome.SKIPPED or not finding.known for finding in findings):
        return WatchState.PARTIAL
    return WatchState.PASSING
