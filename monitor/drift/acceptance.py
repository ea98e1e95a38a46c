"""Which of a watch's losses an `accept` takes: only what the operator was shown."""

from collections.abc import Collection, Iterator

from monitor.drift import scope, standing
from monitor.drift.watch import WatchSnapshot
from monitor.model.acceptance import Decided, Decision
from monitor.model.change import Change
from monitor.model.incident import Incident, Kind
from monitor.model.observation import Outcome
from monitor.model.standing import Standing


def decide(
    snapshot: WatchSnapshot, incident: Incident | None, shown: Collection[str] | None
) -> Iterator[Decided]:
    """Decide on the losses of one incident, or on all.

    `shown` holds the `Change.token` of each loss that was on the operator's page.
    """
    holders: dict[str, list[tuple[Change, int]]] = {}
    for each_open in snapshot.open(Kind.DRIFT):
        for change in each_open.lost:
            holders.setdefault(change.key, []).append((change, each_open.id))
    chosen = set(incident.outstanding) if incident else None
    for each in snapshot.current_standings():
        if chosen is not None and each.key not in chosen:
            continue
        decided = _of_confirmed(snapshot, each, holders.get(each.key, []), incident, shown)
        if decided:
            yield decided
        if incident is None and shown is None and _leaves_unconfirmed(snapshot, each, decided):
            assert each.latest_loss
            yield Decided(snapshot.watch.profile, each.latest_loss, Decision.UNCONFIRMED)


def _of_confirmed(
    snapshot: WatchSnapshot,
    lost: Standing,
    holders: list[tuple[Change, int]],
    incident: Incident | None,
    shown: Collection[str] | None,
) -> Decided | None:
    """`holders` are the ids of the open incidents about this finding, each with what it shows."""
    if lost.loss is None:
        return None
    profile, change = snapshot.watch.profile, lost.loss.change
    # The newest that shows just this loss, or else any loss of its finding.
    _, showing = max(((c.token == change.token, id_) for c, id_ in holders), default=(0, None))
    if (incident and incident.id != showing) or (shown is not None and change.token not in shown):
        alerts = scope.alerts(snapshot.site, lost)
        return Decided(profile, change, Decision.SUPERSEDED, showing) if alerts else None
    if not lost.acceptable:
        return Decided(profile, change, Decision.REQUIRED)
    # A failure that flaps may never end, and accepting it while it passes changes no baseline.
    only_closes = lost.streak.flapping and lost.loss.remains is None and shown is None
    if (lost.latest_loss is None or lost.streak.is_mending) and not only_closes:
        return Decided(profile, change, Decision.MENDED)
    left = standing.accept(lost)
    if left and left.baseline is None:
        return Decided(profile, change, Decision.UNWATCHED)
    in_part = bool(left and left.baseline and left.baseline.outcome is Outcome.FAIL)
    return Decided(profile, change, Decision.ACCEPTED, in_part=in_part)


def _leaves_unconfirmed(snapshot: WatchSnapshot, each: Standing, decided: Decided | None) -> bool:
    """Whether a loss is left that may open an incident at the next check."""
    stays_watched = decided is None or decided.decision is Decision.ACCEPTED
    return stays_watched and standing.has_further_loss(each) and scope.alerts(snapshot.site, each)
