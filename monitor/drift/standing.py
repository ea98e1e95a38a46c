"""One finding, from one observation to the next."""

from typing import NamedTuple

from msgspec.structs import replace

from monitor.drift import streak, terms, wording
from monitor.drift.streak import Turn
from monitor.model.incident import Change, Shift
from monitor.model.observation import Finding, Outcome
from monitor.model.standing import Heading, Loss, Standing, Streak
from monitor.model.terms import Terms

#: A loss that becomes graver is told again.
_GRAVITY = {
    Shift.REDEFINED: 1,
    Shift.WEAKENED: 2,
    Shift.EXPIRED: 2,
    Shift.REGRESSED: 3,
    Shift.WITHDRAWN: 3,
}


class Step(NamedTuple):
    standing: Standing
    #: What the history shows. Unlike an alert, it does not wait for confirmation.
    change: Change | None = None
    #: What this observation confirmed.
    confirmed: Heading | None = None


def advance(standing: Standing, finding: Finding | None, turn: Turn, of_manifest: bool) -> Step:
    """Judge a known finding, or None for one that is missing from a manifest read whole."""
    shortfall = _shortfall(standing, finding) if finding else wording.withdrawal(standing, turn)
    seen = finding.terms if finding else standing.terms
    change = _news(standing, finding, shortfall)
    heading = _heading(standing, shortfall, seen)
    run = (
        streak.reset(standing.streak) if _starts_over(standing, heading, seen) else standing.streak
    )
    run, confirmed = streak.count(run, heading, turn)
    if heading is Heading.MORE and turn.previous is None:
        run, confirmed = Streak(), True
    after = replace(standing, terms=seen, short=shortfall and shortfall.change, streak=run)

    if shortfall is None:
        if finding and (confirmed or heading is None):
            held = _baseline(standing, seen)
            after = replace(after, held=held, before=finding.observed, loss=None, failed=None)
    else:
        if shortfall.change is Shift.REGRESSED and _hangs_on_its_terms(standing):
            after = replace(after, failed=seen)
        if confirmed or _takes_another_form(standing, shortfall, change, heading):
            holds = finding is not None and finding.ok
            loss = Loss(shortfall, turn.at, seen if holds else None, of_manifest)
            after = replace(after, loss=loss)
    return Step(after, change, heading if confirmed else None)


def accept(standing: Standing) -> Standing | None:
    """Take a confirmed loss into the baseline. None means that nothing is left to remember."""
    cleared = replace(standing, loss=None, failed=None, streak=Streak())
    if standing.loss is None or standing.short is None:
        return cleared
    if standing.loss.leaves is not None:
        same = standing.short is standing.loss.change.change
        return replace(cleared, held=standing.loss.leaves, short=None if same else standing.short)
    return None if standing.short is Shift.WITHDRAWN else replace(cleared, held=None)


def _shortfall(standing: Standing, finding: Finding) -> Change | None:
    if finding.outcome is Outcome.FAIL:
        return wording.outcome_change(standing, finding, Shift.REGRESSED)
    if finding.outcome is not Outcome.PASS:
        return wording.outcome_change(standing, finding, Shift.WEAKENED)
    if finding.expired:
        return wording.outcome_change(standing, finding, Shift.EXPIRED)
    if standing.held is None or standing.held == finding.terms:
        return None
    if pairs := terms.weakened(standing.held, finding.terms):
        return wording.terms_change(finding, Shift.WEAKENED, pairs)
    pairs = terms.eased(standing.failed or (), finding.terms)
    if pairs and terms.eased(standing.held, finding.terms):
        return wording.edited_to_pass(finding, pairs)
    if pairs := terms.reworded(standing.held, finding.terms):
        return wording.terms_change(finding, Shift.REDEFINED, pairs)
    return None


def _baseline(standing: Standing, seen: Terms) -> Terms:
    """The terms to hold a finding to. What it adds as it recovers has yet to be confirmed."""
    if standing.loss and standing.held is not None and terms.weakened(seen, standing.terms):
        return standing.held
    return seen


def _hangs_on_its_terms(standing: Standing) -> bool:
    """Whether to note which terms failed: an assertion can be made to pass by editing it.

    Once the terms of the baseline have failed, no later failure takes their place.
    """
    if standing.kind != "assertion" or standing.held is None:
        return False
    return standing.failed is None or bool(terms.substance(standing.held, standing.failed))


def _heading(standing: Standing, shortfall: Change | None, seen: Terms) -> Heading | None:
    if standing.loss:
        return _heading_when_lost(standing, standing.loss, shortfall, seen)
    if shortfall:
        return Heading.LOST if standing.expected else None
    # What is new or stronger waits, or a blip of more would make the old terms a loss.
    if standing.held is None or terms.weakened(seen, standing.held):
        return Heading.MORE
    return None


def _heading_when_lost(
    standing: Standing, loss: Loss, shortfall: Change | None, seen: Terms
) -> Heading | None:
    if shortfall is None:
        return Heading.BACK
    was, now = _GRAVITY[loss.change.change], _GRAVITY[shortfall.change]
    # Agents obey a tool's words, so words that nobody was told of are a new loss.
    new_words = shortfall.change is Shift.REDEFINED and terms.reworded(loss.leaves or (), seen)
    if now > was:
        return Heading.WORSE
    if standing.streak.flapping:
        return None
    if now < was:
        return Heading.EASED
    return Heading.WORSE if new_words else None


def _takes_another_form(
    standing: Standing, shortfall: Change, news: Change | None, heading: Heading | None
) -> bool:
    """Whether a confirmed loss goes on in a way that is as grave, such as failing and then gone."""
    if standing.loss is None or heading is not None or news is not shortfall:
        return False
    return _GRAVITY[shortfall.change] == _GRAVITY[standing.loss.change.change]


def _starts_over(standing: Standing, heading: Heading | None, seen: Terms) -> bool:
    """Whether this observation goes beyond the one before, which then does not vouch for it."""
    return heading is Heading.MORE and bool(terms.weakened(seen, standing.terms))


def _news(standing: Standing, finding: Finding | None, shortfall: Change | None) -> Change | None:
    edits = terms.differences(standing.terms, finding.terms) if finding else []
    if shortfall and (shortfall.change is not standing.short or (edits and finding and finding.ok)):
        return shortfall
    if finding and standing.short and not shortfall:
        return wording.recovery(standing, finding)
    return wording.terms_change(finding, Shift.EDITED, edits) if finding and edits else None
