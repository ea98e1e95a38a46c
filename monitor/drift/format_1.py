"""Losses and incidents from database format 1, which kept only the type of a loss.

They get their details from the first check that sees the loss again. What they stood for is then
not told a second time, and what was lost since is.
"""

from msgspec.structs import replace

from monitor.drift import losses
from monitor.drift.context import CheckContext
from monitor.model.change import LOSSES, Change, Detail
from monitor.model.incident import Incident
from monitor.model.observation import Finding
from monitor.model.standing import Standing

#: The variant of a loss that has got worse since, so that it matches none that is seen now.
_EARLIER = "before the upgrade"


def with_details(standing: Standing, finding: Finding | None, check: CheckContext) -> Standing:
    loss = standing.loss
    if loss is None or loss.change.details:
        return standing
    found = [each for each in losses.find(standing, finding, check) if each.type in LOSSES]
    if not found:
        return standing
    worse = losses.worse_since(loss, finding, check) if finding else set()
    details = tuple(
        replace(each, variant=_EARLIER) if each.place in worse else each
        for each in found
        if each.type.gravity <= loss.change.change.gravity
    )
    change = replace(loss.change, details=details or (Detail(loss.change.change),))
    return replace(standing, loss=replace(loss, change=change))


def told_by(incident: Incident, change: Change) -> tuple[Detail, ...]:
    """An incident stands for all of a finding's losses that are no graver than the one it shows."""
    shown = next(each.change for each in incident.changes if each.key == change.key)
    found = tuple(each.bare() for each in change.losses if each.type.gravity <= shown.gravity)
    return found or ((Detail(shown),) if change.losses else ())
