"""What to record of a check during which this process was paused."""

from collections.abc import Sequence

from msgspec.structs import replace

from monitor.model.observation import Cause, ManifestStatus, Observation, Outcome, Verdict

_KEPT_PAUSING = "The monitor kept being paused during the check; see to its machine's load."
_UNSURE = "not judged: the monitor kept being paused, and it did not fail each time"


def may_explain(observation: Observation) -> bool:
    """Whether the observation has a failure that a timeout could have caused."""
    if observation.reading is ManifestStatus.DOWN:
        return _timed_out(observation)
    doubtful = any(each.fails or not each.known for each in observation.findings)
    return doubtful or observation.verdict is not Verdict.PASS


def combine(tries: Sequence[Observation]) -> Observation:
    """The last try that got an answer. What passed in another try is unknown, not failed."""
    answered = [each for each in tries if not _timed_out(each)]
    if not answered:
        return Observation.unseen(tries[-1].profile, tries[-1].observed_at, _KEPT_PAUSING)
    latest = next((each for each in reversed(answered) if each.reading.judged), answered[-1])
    passed = {f.key for each in answered for f in each.findings if f.outcome is Outcome.PASS}
    findings = tuple(
        replace(each, outcome=Outcome.UNKNOWN, observed=_UNSURE)
        if each.fails and not each.declared and each.key in passed
        else each
        for each in latest.findings
    )
    return replace(latest, findings=findings)


def _timed_out(observation: Observation) -> bool:
    is_down = observation.reading is ManifestStatus.DOWN
    return is_down and observation.cause in (Cause.TIMEOUT, Cause.DNS)
