"""Text that nobody has reviewed is never a blip: a model may have obeyed it, however briefly."""

from collections.abc import Sequence

from msgspec.structs import replace

from monitor.drift import losses, protocols, streak, terms
from monitor.drift.context import CheckContext
from monitor.model.change import ChangeType, Detail, Remedy, short_digest
from monitor.model.profile import Profile
from monitor.model.standing import Loss, Snapshot, Standing
from monitor.model.status import Replaced, WatchStatus
from monitor.model.terms import Terms

TEXTS = (ChangeType.REDEFINED, ChangeType.EXPANDED)


def replaced_by(accepted: Sequence[Standing], status: WatchStatus, profile: Profile) -> Replaced:
    """During a rolling deploy, some backends still serve what an `accept` has just replaced."""
    if not profile.tells_brief_texts:
        return Replaced()
    digests = [_digest(each.key, each.baseline.terms) for each in accepted if each.baseline]
    return Replaced((*status.replaced.digests, *digests), status.checks + streak.FLAP_WINDOW)


def gone_again(standing: Standing, lost: Sequence[Detail], check: CheckContext) -> list[Detail]:
    """The texts that the previous check saw, that are not told, and that this one does not see."""
    previous, loss = standing.latest_loss, standing.loss
    if not (check.profile.tells_brief_texts and previous):
        return []
    told = loss.change.losses if loss else ()
    known = {each.id for each in (*lost, *told)}
    found = [each for each in previous.losses if each.type in TEXTS and each.id not in known]
    if loss and standing.streak.flapping:
        found = [each for each in found if not is_told(loss, each)]
    return [] if found and _digest(standing.key, standing.terms) in check.replaced else found


def is_told(flapping: Loss, text: Detail) -> bool:
    """Whether the incident about a text that flaps stands for this one too."""
    return any(
        each.place == text.place or each.type is text.type is ChangeType.EXPANDED
        for each in flapping.change.losses
    )


def keeps_changing(standing: Standing, lost: Sequence[Detail], check: CheckContext) -> bool:
    """Whether this check and the one before each brought a new text to the same place."""
    previous, run = standing.latest_loss, standing.streak
    if not (check.profile.tells_brief_texts and previous):
        return False
    was_new = bool(run.transition and run.transition.leads_to_alert) or run.began == check.previous
    before = {each.place: each.id for each in previous.losses if each.type in TEXTS}
    return was_new and any(
        before.get(each.place, each.id) != each.id for each in lost if each.type in TEXTS
    )


def as_loss(
    standing: Standing, confirmed: Loss | None, texts: Sequence[Detail], check: CheckContext
) -> Loss:
    """What is confirmed, with those texts. Whatever else came with them stays a blip."""
    previous, now = standing.latest_loss, check.observation.observed_at
    assert previous
    if confirmed and confirmed.change.losses != (standing.loss and standing.loss.change.losses):
        # This check has confirmed a later text in the same place.
        places = {each.place for each in confirmed.change.losses}
        texts = [each for each in texts if each.place not in places]
    names = {each.subject for each in texts}
    others = (
        [each for each in confirmed.change.losses if each.subject not in names] if confirmed else []
    )
    details = tuple(losses.gravest_first([*others, *texts]))
    if confirmed and others:
        change = replace(confirmed.change, change=details[0].type, details=details)
    else:
        change = replace(
            previous, change=details[0].type, details=details, critical=False, remedy=Remedy.REVIEW
        )
    if confirmed and confirmed.remains is None:
        return replace(confirmed, change=change)
    held = (confirmed and confirmed.remains) or standing.baseline
    if held is None:
        return Loss(change, now, Snapshot(standing.terms))
    shown = protocols.with_earlier(standing.terms, held.terms, names)
    return Loss(change, now, replace(held, terms=shown))


def as_volatile(loss: Loss) -> Loss:
    if loss.change.remedy is not Remedy.REVIEW:
        return loss
    return replace(loss, change=replace(loss.change, remedy=Remedy.MARK_VOLATILE))


def _digest(key: str, promised: Terms) -> str:
    return short_digest((key, terms.texts(promised)))
