"""One finding, from one observation to the next."""

from typing import NamedTuple

from msgspec.structs import replace

from monitor.drift import streak, terms, wording
from monitor.drift.streak import Turn
from monitor.model.incident import Change, ChangeType
from monitor.model.observation import Finding, Outcome
from monitor.model.standing import Heading, Loss, Standing, Streak
from monitor.model.terms import Terms

#: A loss that becomes graver is told again.
_GRAVITY = {
    ChangeType.REDEFINED: 1,
    ChangeType.WEAKENED: 2,
    ChangeType.EXPIRED: 2,
    ChangeType.REGRESSED: 3,
    ChangeType.WITHDRAWN: 3,
}


class Step(NamedTuple):
    standing: Standing
    #: What the history shows. Unlike an alert, it does not wait for confirmation.
    change: Change | None = None
    #: What this observation confirmed.
    confirmed: Heading | None = None


def advance(standing: Standing, finding: Finding | None, turn: Turn, of_manifest: bool) -> Step:
    """Judge a known finding, or None for one that is missing from a manifest read whole."""
    if finding and _is_at_rest(standing, finding):
        return Step(standing)
    shortfall = _shortfall(standing, finding) if finding else wording.withdrawal(standing, turn)
    seen = finding.terms if finding else standing.terms
    leaves = seen if finding and finding.ok else None
    loss = Loss(shortfall, turn.at, leaves, of_manifest) if shortfall else None
    heading = _heading(standing, loss, seen)
    run, confirmed = streak.count(_streak_so_far(standing, heading, seen), heading, turn)
    if heading is Heading.MORE and turn.previous is None:
        run, confirmed = Streak(), True
    after = replace(standing, terms=seen, short=shortfall and shortfall.change, streak=run)

    if loss and confirmed:
        after = replace(after, loss=loss)
    elif finding and not loss and (confirmed or heading is None):
        held = _baseline(standing, seen)
        after = replace(after, held=held, before=finding.observed, loss=None, failed=None)
    if after.short is ChangeType.REGRESSED and _hangs_on_its_terms(standing):
        after = replace(after, failed=seen)
    return Step(after, _news(standing, finding, shortfall), heading if confirmed else None)


def accept(standing: Standing) -> Standing | None:
    """Take a confirmed loss into the baseline. None means that nothing is left to remember."""
    cleared = replace(standing, loss=None, failed=None, streak=Streak())
    if standing.loss is None or standing.short is None:
        return cleared
    if standing.loss.leaves is not None:
        same = standing.short is standing.loss.change.change
        return replace(cleared, held=standing.loss.leaves, short=None if same else standing.short)
    return None if standing.short is ChangeType.WITHDRAWN else replace(cleared, held=None)


def _is_at_rest(standing: Standing, finding: Finding) -> bool:
    """It holds just as it did, as nearly every finding does in nearly every check."""
    return (
        finding.ok
        and finding.terms == standing.held == standing.terms
        and finding.observed == standing.before
        and not (standing.short or standing.loss or standing.streak.count)
        and standing.failed is None
    )


def _shortfall(standing: Standing, finding: Finding) -> Change | None:
    if finding.outcome is Outcome.FAIL:
        return wording.outcome_change(standing, finding, ChangeType.REGRESSED)
    if finding.outcome is not Outcome.PASS:
        return wording.outcome_change(standing, finding, ChangeType.WEAKENED)
    if finding.expired:
        return wording.outcome_change(standing, finding, ChangeType.EXPIRED)
    held = standing.held
    if held == finding.terms:
        return None
    words = terms.reworded(held or (), finding.terms)
    if held is not None and (pairs := terms.weakened(held, finding.terms)):
        return wording.terms_change(finding, ChangeType.WEAKENED, pairs + words)
    pairs = terms.eased(standing.failed or (), finding.terms)
    if pairs and standing.expected and (held is None or terms.eased(held, finding.terms)):
        return wording.edited_to_pass(finding, pairs)
    return wording.terms_change(finding, ChangeType.REDEFINED, words) if words else None


def _baseline(standing: Standing, seen: Terms) -> Terms:
    """The terms to hold a finding to. What it adds as it recovers has yet to be confirmed."""
    if standing.loss and standing.held is not None and terms.weakened(seen, standing.terms):
        return standing.held
    return seen


def _hangs_on_its_terms(standing: Standing) -> bool:
    """Whether to note which terms failed: an assertion can be made to pass by editing it.

    Once the terms of the baseline have failed, no later failure takes their place.
    """
    if standing.kind != "assertion" or not standing.expected:
        return False
    held, failed = standing.held, standing.failed
    return held is None or failed is None or bool(terms.substance(held, failed))


def _heading(standing: Standing, loss: Loss | None, seen: Terms) -> Heading | None:
    if standing.loss:
        return _between(standing, standing.loss, loss) if loss else Heading.BACK
    if loss:
        return Heading.LOST if standing.expected else None
    # What is new or stronger waits, or a blip of more would make the old terms a loss.
    if standing.held is None or terms.weakened(seen, standing.held):
        return Heading.MORE
    return None


def _between(standing: Standing, confirmed: Loss, seen: Loss) -> Heading | None:
    """How the loss seen now differs from the one that is confirmed."""
    was, now = _GRAVITY[confirmed.change.change], _GRAVITY[seen.change.change]
    before, after = confirmed.leaves or (), seen.leaves or ()
    flapping = standing.streak.flapping
    if now > was or (_brings_new_words(standing.held or (), before, after) and not flapping):
        return Heading.WORSE
    if now < was:
        return None if flapping else Heading.EASED
    same = seen.change.change is confirmed.change.change and not terms.substance(before, after)
    return None if same else Heading.OTHER


def _brings_new_words(held: Terms, told: Terms, seen: Terms) -> bool:
    """Agents obey a tool's words, so words that nobody has accepted or been told of are a loss."""
    return any(new not in held for _, new in terms.reworded(told, seen))


def _streak_so_far(standing: Standing, heading: Heading | None, seen: Terms) -> Streak:
    """The observations before do not vouch for terms that they did not see."""
    further = heading is Heading.MORE and terms.weakened(seen, standing.terms)
    other = heading is Heading.OTHER and terms.substance(standing.terms, seen)
    return streak.reset(standing.streak) if further or other else standing.streak


def _news(standing: Standing, finding: Finding | None, shortfall: Change | None) -> Change | None:
    edits = terms.differences(standing.terms, finding.terms) if finding else []
    if shortfall and (shortfall.change is not standing.short or (edits and finding and finding.ok)):
        return shortfall
    if finding and standing.short and not shortfall:
        return wording.recovery(standing, finding)
    return wording.terms_change(finding, ChangeType.EDITED, edits) if finding and edits else None
