"""Which of a watch's losses an `accept` takes: only what the operator was shown."""

from collections.abc import Collection, Iterator

from monitor.drift import scope, standing
from monitor.drift.watch import Situation
from monitor.model.acceptance import Decided, Decision
from monitor.model.incident import Incident, Kind
from monitor.model.standing import Standing


def decide(
    situation: Situation, incident: Incident | None, shown: Collection[str] | None
) -> Iterator[Decided]:
    """Decide on the losses of one incident, or on all.

    `shown` holds the `Change.token` of each loss that was on the operator's page.
    """
    profile = situation.watch.profile
    newest = {key: each.id for each in situation.open(Kind.DRIFT) for key in each.outstanding}
    for each in situation.current_standings():
        if incident and each.key not in incident.outstanding:
            continue
        if each.loss:
            change = each.loss.change
            newer = incident is not None and newest.get(each.key) != incident.id
            if newer or (shown is not None and change.token not in shown):
                if scope.alerts(situation.site, each):
                    yield Decided(profile, change, Decision.SUPERSEDED, newest.get(each.key))
            else:
                yield Decided(profile, change, _of_confirmed(each))
        elif each.shortfall and shown is None:
            yield Decided(profile, each.shortfall, Decision.UNCONFIRMED)


def _of_confirmed(lost: Standing) -> Decision:
    if not lost.acceptable:
        return Decision.REQUIRED
    left = standing.accept(lost)
    return Decision.UNWATCHED if left and left.baseline is None else Decision.ACCEPTED
