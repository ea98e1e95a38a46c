"""What the daemon would tell of a change from one observation to another, with no process."""

from pkgutil import resolve_name

from msgspec.structs import replace

from monitor.drift import scope
from monitor.drift.judge import JudgeState, judge
from monitor.gate.memory import day_one
from monitor.model.watch import CheckResult, Uncompared
from monitor.profiles import PROFILES


def compared(result, needed):
    documents = needed.documents | result.observation.documents
    found = resolve_name(PROFILES[result.observation.profile].compare)(needed.pairs, documents)
    answers = {pair.key: tuple(each) for pair, each in zip(needed.pairs, found, strict=True)}
    return replace(result, comparisons=answers)


def losses(site, old, new):
    """The changes that alert, by key."""
    site = replace(site, confirm=1)
    state, result = JudgeState.holding(day_one(site, old)), CheckResult(site, new)
    if isinstance(judged := judge(state, result, 2, {}), Uncompared):
        result = compared(result, replace(judged, documents=old.documents))
        judged = judge(state, result, 2, {})
    standings = judged.state.standings
    return {s.key: s.loss.change for s in standings if s.loss and scope.alerts(site, s)}
