"""One finding, from one observation to the next."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from monitor.drift import changes, losses, protocols, scope, streak, terms, unreviewed
from monitor.drift.context import CheckContext
from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.observation import WHOLE, Finding, ManifestStatus, Outcome
from monitor.model.profile import FindingKind, Role
from monitor.model.protocols import named_in
from monitor.model.standing import Loss, Snapshot, Standing, Streak, Transition
from monitor.model.terms import SchemaPair, Terms

_RANKS = {Outcome.FAIL: 0, Outcome.UNKNOWN: 1, Outcome.PASS: 2}


class Step(NamedTuple):
    standing: Standing
    #: What the history shows. Unlike an alert, it does not wait for confirmation.
    change: Change | None = None
    #: What this observation confirmed.
    confirmed: Transition | None = None


def advance(standing: Standing, finding: Finding | None, check: CheckContext) -> Step:
    """Judge a known finding, or None for one that is missing from a manifest read whole."""
    if finding and _is_at_rest(standing, finding, check):
        return Step(standing)
    check.checkpoint()
    if finding:
        finding = replace(finding, terms=terms.as_last_read(standing.terms, finding.terms))

    # What is lost, and what is gained?
    details = losses.find(standing, finding, check)
    types = {each.type for each in details}
    tolerated = {each for each in types if scope.tolerates(check.site, standing, each)}
    lost = [each for each in details if each.type in LOSSES and each.type not in tolerated]
    seen = _snapshot(standing, finding, check) if finding else None
    baseline = _next_baseline(standing.baseline, seen, lost, check.profile.kind(standing.kind))
    if baseline and standing.baseline:
        readable = terms.last_readable(standing.baseline.terms, baseline.terms, check.comparisons)
        baseline = replace(baseline, terms=readable)
    gains = baseline != standing.baseline and bool(tolerated or _gains(standing.baseline, baseline))

    # Is it confirmed?
    transition = _transition(standing.loss, lost) or (Transition.MORE if gains else None)
    keeps_changing = unreviewed.keeps_changing(standing, lost, check)
    run, confirmed = _count(standing, finding, transition, lost, check, keeps_changing)
    settled = confirmed or transition is None
    # A gain that only this check saw joins neither the baseline nor the loss.
    repeated = transition is Transition.MORE or _was_seen_before(standing, finding, check)
    moves_baseline = (confirmed and repeated) if gains else settled
    moves_loss = confirmed or (settled and repeated)

    # Remember it.
    edits = [each for each in details if each.type is ChangeType.EDITED]
    latest_loss = changes.loss(standing, finding, lost + edits, check) if lost else None
    after = replace(
        standing,
        baseline=baseline if moves_baseline else standing.baseline,
        terms=finding.terms if finding else standing.terms,
        problem=latest_loss.change if latest_loss else finding and losses.problem_of(finding),
        latest_loss=latest_loss,
        failed=_failed_terms(standing, finding, lost, settled, check),
        loss=_loss(standing, latest_loss, seen, check) if moves_loss else standing.loss,
        streak=run,
    )
    if brief := unreviewed.gone_again(standing, lost, check):
        loss = unreviewed.as_loss(standing, after.loss, brief, check)
        # The streak keeps its start, which is the check that saw the text.
        run, confirmed = streak.flapping(standing.streak, check.number), False
        if transition := _transition(loss, lost):
            run = replace(run, transition=transition, count=1)
        after = replace(after, baseline=standing.baseline, loss=loss, streak=run)
    if after.loss and keeps_changing:
        after = replace(after, loss=unreviewed.as_volatile(after.loss))
    if finding:
        compared = {pair.key: check.comparisons[pair.key] for pair in pairs(after, finding)}
        after = replace(after, compared=compared or None)
    news = changes.for_history(standing, after, finding, check)
    return Step(after, news, transition if confirmed else None)


def pairs(standing: Standing, finding: Finding) -> list[SchemaPair]:
    """The comparisons of schemas that `advance` needs."""
    earlier = (standing.baseline, standing.loss and standing.loss.remains)
    return [p for each in earlier if each for p in terms.schema_pairs(each.terms, finding.terms)]


def accept(standing: Standing) -> Standing | None:
    """Take a confirmed loss into the baseline. None means that nothing is left to remember."""
    assert standing.loss
    remains, latest_loss = standing.loss.remains, standing.latest_loss
    cleared = replace(standing, loss=None, failed=None, streak=Streak())
    if remains:
        if has_further_loss(standing):
            return replace(cleared, baseline=remains)
        problem = ChangeType.REGRESSED if remains.outcome is Outcome.FAIL else None
        return replace(cleared, baseline=remains, latest_loss=None, problem=problem)
    if latest_loss is None:  # It passed when last seen, so it stays watched.
        return cleared
    if latest_loss.change is ChangeType.WITHDRAWN:
        return None
    return replace(cleared, baseline=None, latest_loss=None)


def has_further_loss(standing: Standing) -> bool:
    """Whether the latest check saw a loss that is not confirmed yet."""
    if standing.latest_loss is None:
        return False
    return standing.loss is None or standing.streak.transition is Transition.WORSE


def _is_at_rest(standing: Standing, finding: Finding, check: CheckContext) -> bool:
    """It holds just as it did, as nearly every finding does in nearly every check."""
    baseline = standing.baseline
    return (
        baseline is not None
        and not (standing.problem or standing.loss or standing.streak.count or standing.failed)
        and finding.outcome is baseline.outcome
        and not (finding.expired or baseline.failing)
        and finding.terms == baseline.terms == standing.terms
        and finding.observed == baseline.observed
        and finding.deprecated == baseline.deprecated
        and check.observation.version == baseline.version
    )


def _snapshot(standing: Standing, finding: Finding, check: CheckContext) -> Snapshot | None:
    """The finding as a baseline, or None if nothing of it could be held to."""
    if check.profile.kind(finding.kind).only_if_required and not standing.required_by:
        return None
    fails_in_part = finding.outcome is Outcome.FAIL and bool(finding.holding)
    if losses.problem_of(finding) and not fails_in_part:
        return None
    held = standing.baseline.terms if standing.baseline else ()
    return Snapshot(
        finding.holding if fails_in_part else protocols.with_unread_kept(held, finding.terms),
        finding.outcome,
        finding.failing,
        finding.observed,
        check.observation.version,
        finding.deprecated,
    )


def _next_baseline(
    baseline: Snapshot | None, seen: Snapshot | None, lost: Sequence[Detail], kind: FindingKind
) -> Snapshot | None:
    """The baseline stands still during a loss, so that a rollback is a recovery and no more.

    Text that only waits for review is the exception: all the rest is watched at once.
    """
    if seen is None or not lost:
        return seen or baseline
    if not kind.expands or any(each.type not in unreviewed.TEXTS for each in lost):
        return baseline
    waiting = {each.subject for each in lost}
    reviewed = protocols.with_earlier(baseline.terms if baseline else (), seen.terms, waiting)
    return replace(baseline or seen, terms=reviewed, unreviewed=WHOLE in waiting)


def _gains(baseline: Snapshot | None, seen: Snapshot | None) -> bool:
    """Stronger terms join the baseline only once confirmed.

    Otherwise one odd answer would make the usual terms look like a loss.
    """
    if baseline is None or seen is None:
        return True
    better = _RANKS[seen.outcome] > _RANKS[baseline.outcome] or seen.failing != baseline.failing
    other_protocols = named_in(baseline.terms) != named_in(seen.terms)
    return better or other_protocols or bool(terms.strengthened(baseline.terms, seen.terms))


def _was_seen_before(standing: Standing, finding: Finding | None, check: CheckContext) -> bool:
    """Whether the check before this one saw all that the finding promises now."""
    if finding is None or check.site.confirm == 1:
        return True
    was_there = standing.problem is not ChangeType.WITHDRAWN
    return was_there and not terms.strengthened(standing.terms, finding.terms)


def _transition(confirmed: Loss | None, lost: Sequence[Detail]) -> Transition | None:
    if confirmed is None:
        return Transition.LOST if lost else None
    if not lost:
        return Transition.BACK
    told = confirmed.change.losses
    if not all(map(losses.covered_by(told), lost)):
        return Transition.WORSE
    if not all(map(losses.lasting_in(lost), told)):
        return Transition.EASED
    return None if {old.id for old in told} == {new.id for new in lost} else Transition.OTHER


def _count(
    standing: Standing,
    finding: Finding | None,
    transition: Transition | None,
    lost: Sequence[Detail],
    check: CheckContext,
    keeps_changing: bool,
) -> tuple[Streak, bool]:
    run = standing.streak
    if transition is Transition.MORE and check.previous is None:
        return Streak(), True
    if keeps_changing and standing.loss and run.began == check.previous and not run.count:
        run = replace(run, flapping=True)  # With `confirm = 1`, each text would be confirmed.
    # A text that differs in every check would otherwise open an incident every few checks.
    must_be_steady = (
        run.flapping
        and transition is Transition.WORSE
        and standing.loss is not None
        and all(unreviewed.is_told(standing.loss, each) for each in lost if each.is_text)
        and lost[0].type.gravity <= standing.loss.change.change.gravity
        and not lost[0].type.is_failure
    )
    # Count again from 0 for terms that the earlier checks did not see.
    now = finding.terms if finding else standing.terms
    further = transition is Transition.MORE and terms.strengthened(standing.terms, now)
    if further or (must_be_steady and terms.substance(standing.terms, now)):
        run = streak.reset(run)
    return streak.count(run, transition, check, steady=must_be_steady)


def _loss(
    standing: Standing, latest_loss: Change | None, seen: Snapshot | None, check: CheckContext
) -> Loss | None:
    if latest_loss is None:
        return None
    known, observation = standing.loss, check.observation
    same = known is not None and known.change.change is latest_loss.change
    since = known.since if known and same else observation.observed_at
    unread = observation.reading is not ManifestStatus.WHOLE or standing.key in observation.unread
    of_manifest = unread and seen is None and latest_loss.change is not ChangeType.WITHDRAWN
    return Loss(latest_loss, since, seen, of_manifest)


def _failed_terms(
    standing: Standing,
    finding: Finding | None,
    lost: Sequence[Detail],
    settled: bool,
    check: CheckContext,
) -> Terms | None:
    """The terms with which a test failed, by which to notice that it was edited until it passed.

    Once the terms of the baseline have failed, no later failure takes their place.
    """
    if finding is None or check.profile.kind(finding.kind).role is not Role.TEST:
        return standing.failed
    if not any(each.type is ChangeType.REGRESSED for each in lost):
        return None if settled and not lost else standing.failed
    baseline, failed = standing.baseline, standing.failed
    if baseline and failed is not None and not terms.substance(baseline.terms, failed):
        return failed
    return finding.terms
