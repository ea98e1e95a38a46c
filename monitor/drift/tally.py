"""A watch as a whole: whether it is down, how sure we are, and what its latest result shows."""

from msgspec.structs import replace

from monitor.drift import streak
from monitor.drift.baseline import Comparison
from monitor.drift.streak import Turn
from monitor.model.observation import Observation, Outcome, Reading
from monitor.model.standing import Heading, Standings
from monitor.model.watch import CheckResult, State, Tally

MOST_GAUGES = 50
_GAUGED = ("claim", "affordance", "resource", "tool")


def count(tally: Tally, result: CheckResult, comparison: Comparison, turn: Turn) -> Tally:
    observation = result.observation
    tally = replace(
        with_standings(_outage(tally, result, turn), comparison.standings),
        checks=turn.number,
        reading=observation.reading,
        cause=observation.cause,
        failing=any(finding.outcome is Outcome.FAIL for finding in observation.findings),
        doubts=0 if comparison.conclusive else tally.doubts + 1,
    )
    if not comparison.conclusive:
        return tally
    shown = _shown(observation, tally.has_baseline)
    return replace(tally, conclusive_id=turn.id, conclusive_at=turn.at, result=shown)


def with_standings(tally: Tally, standings: Standings) -> Tally:
    short = [standing for standing in standings if standing.falls_short]
    return replace(
        tally,
        has_baseline=any(standing.held is not None for standing in standings),
        losses=len(short),
        unconfirmed=sum(standing.loss is None for standing in short),
    )


def with_streaks(tally: Tally, comparison: Comparison, turn: Turn) -> Tally:
    """Note whether any change is waiting to be confirmed, and whether a notable one is new."""
    streaks = [s for s in (tally.outage, *(s.streak for s in comparison.standings)) if s.count]
    return replace(
        tally,
        unsettled=bool(streaks or tally.expiring_streak or comparison.undecided),
        news=any(each.began == turn.id and each.heading in streak.NOTABLE for each in streaks),
    )


def state(tally: Tally, drifted: bool) -> State:
    if tally.down:
        return State.UNAVAILABLE
    if drifted:
        return State.DRIFTED
    if tally.failing and tally.result not in (State.PENDING, State.ABSENT):
        return State.FAILING
    return tally.result


def gauges(standings: Standings, observation: Observation) -> list[tuple[str, str, bool]]:
    """Whether each thing that agents rely on holds, trouble first. What is unknown is left out."""
    ok = {(s.kind, s.id): False for s in standings if s.falls_short}
    if observation.reading is Reading.WHOLE:
        ok |= {(f.kind, f.id): f.ok for f in observation.findings if f.known}
    shown = [(kind, id_, holds) for (kind, id_), holds in ok.items() if kind in _GAUGED]
    return sorted(shown, key=lambda gauge: gauge[2])[:MOST_GAUGES]


def _outage(tally: Tally, result: CheckResult, turn: Turn) -> Tally:
    reading = result.observation.reading
    if reading is Reading.UNSEEN:
        return tally
    down = reading is Reading.DOWN
    heading = None if down == tally.down else Heading.LOST if down else Heading.BACK
    outage, confirmed = streak.count(tally.outage, heading, turn)
    return replace(
        tally,
        outage=outage,
        down=down if confirmed else tally.down,
        blamed=tally.blamed + 1 if down and not result.blind else 0,
    )


def _shown(observation: Observation, has_baseline: bool) -> State:
    if observation.reading is Reading.ABSENT and not has_baseline:
        return State.ABSENT
    findings = observation.findings
    if any(finding.outcome is Outcome.FAIL for finding in findings):
        return State.FAILING
    if any(finding.outcome is Outcome.SKIPPED or not finding.known for finding in findings):
        return State.PARTIAL
    return State.PASSING
