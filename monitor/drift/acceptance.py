"""Which of a watch's losses an `accept` takes: only what the operator was shown."""

from collections.abc import Collection, Iterator

from monitor.drift import scope, standing
from monitor.drift.watch import Situation
from monitor.model.acceptance import Decided, Decision
from monitor.model.change import Change
from monitor.model.incident import Incident, Kind
from monitor.model.observation import Outcome
from monitor.model.standing import Standing


def decide(
    situation: Situation, incident: Incident | None, shown: Collection[str] | None
) -> Iterator[Decided]:
    """Decide on the losses of one incident, or on all.

    `shown` holds the `Change.token` of each loss that was on the operator's page.
    """
    for each in situation.current_standings():
        if incident and each.key not in incident.outstanding:
            continue
        decided = _of_confirmed(situation, each, incident, shown)
        if decided:
            yield decided
        if incident is None and shown is None and _leaves_unconfirmed(situation, each, decided):
            assert each.shortfall
            yield Decided(situation.watch.profile, each.shortfall, Decision.UNCONFIRMED)


def _of_confirmed(
    situation: Situation, lost: Standing, incident: Incident | None, shown: Collection[str] | None
) -> Decided | None:
    if lost.loss is None:
        return None
    profile, change = situation.watch.profile, lost.loss.change
    showing = _incident_showing(situation, change)
    if (incident and incident.id != showing) or (shown is not None and change.token not in shown):
        alerts = scope.alerts(situation.site, lost)
        return Decided(profile, change, Decision.SUPERSEDED, showing) if alerts else None
    if not lost.acceptable:
        return Decided(profile, change, Decision.REQUIRED)
    left = standing.accept(lost)
    if left and left.baseline is None:
        return Decided(profile, change, Decision.UNWATCHED)
    in_part = bool(left and left.baseline and left.baseline.outcome is Outcome.FAIL)
    return Decided(profile, change, Decision.ACCEPTED, in_part=in_part)


def _incident_showing(situation: Situation, change: Change) -> int | None:
    """The newest open incident that shows just this loss, or else any loss of its finding."""
    holders = [
        (shown.token == change.token, incident.id)
        for incident in situation.open(Kind.DRIFT)
        for shown in incident.changes
        if shown.key == change.key and change.key in incident.outstanding
    ]
    return max(holders)[1] if holders else None


def _leaves_unconfirmed(situation: Situation, each: Standing, decided: Decided | None) -> bool:
    """Whether a loss is left that may open an incident at the next check."""
    stays_watched = decided is None or decided.decision is Decision.ACCEPTED
    return stays_watched and standing.has_further_loss(each) and scope.alerts(situation.site, each)
