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
from monitor.model.standing import Loss, Standing
from monitor.model.terms import OUTLINE, Term

#: The variant of a loss that has got worse since, so that it matches none that is seen now.
_EARLIER = "before the upgrade"


def completed(standing: Standing, finding: Finding | None, check: CheckContext) -> Standing:
    """The standing, with what format 1 did not keep of its loss, as far as that is known by now."""
    if standing.loss is None:
        return standing
    if not standing.loss.change.details:
        return _with_details(standing, standing.loss, finding, check)
    return _with_whole_schemas(standing, standing.loss)


def _with_details(
    standing: Standing, loss: Loss, finding: Finding | None, check: CheckContext
) -> Standing:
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


def _with_whole_schemas(standing: Standing, loss: Loss) -> Standing:
    """A baseline stands still during a loss, but an outline need not: it would hide finer breaks.

    It gives way to the whole schema, unless it shows that the schema has changed.
    """
    baseline = standing.baseline
    if baseline is None or loss.remains is None or not any(map(_is_outline, baseline.terms)):
        return standing
    changed = {each.subject for each in loss.change.details}
    whole = {t.name: t for t in loss.remains.terms if t.name not in changed and not _is_outline(t)}
    terms = tuple(whole.get(t.name, t) if _is_outline(t) else t for t in baseline.terms)
    return replace(standing, baseline=replace(baseline, terms=terms))


def _is_outline(term: Term) -> bool:
    return term.schema is not None and term.schema.fingerprint.startswith(OUTLINE)


def told_by(incident: Incident, change: Change) -> tuple[Detail, ...]:
    """An incident stands for all of a finding's losses that are no graver than the one it shows."""
    shown = next(each.change for each in incident.changes if each.key == change.key)
    found = tuple(each.bare() for each in change.losses if each.type.gravity <= shown.gravity)
    return found or ((Detail(shown),) if change.losses else ())
