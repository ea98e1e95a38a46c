"""What one finding has lost from its baseline. No count of checks comes into it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from monitor.drift import terms
from monitor.drift.context import CheckContext
from monitor.model.change import LOSSES, ChangeType, Detail
from monitor.model.observation import WHOLE, Finding, ManifestStatus, Outcome
from monitor.model.standing import Loss, Snapshot, Standing
from monitor.model.terms import Rule
from monitor.text.strings import collapse_whitespace

#: The subject of the detail which says that a whole finding is newly deprecated.
LIFE_CYCLE = "life cycle"


def find(standing: Standing, finding: Finding | None, check: CheckContext) -> list[Detail]:
    """Every difference from the baseline, the gravest first. None is a finding that is missing."""
    if finding is None:
        return [Detail(ChangeType.WITHDRAWN)] if standing.expected else []
    must_pass = check.had_baseline and check.profile.kind(finding.kind).new_must_pass
    found = list(_of_outcome(standing, finding, check)) if standing.expected or must_pass else []
    found += _of_terms(standing, finding, check)
    if standing.loss:
        found = _with_known_variants(found, standing.loss, finding, check)
    return gravest_first(found)


def gravest_first(details: Iterable[Detail]) -> list[Detail]:
    return sorted(details, key=lambda detail: -detail.type.gravity)


def problem_of(finding: Finding) -> ChangeType | None:
    """What is wrong with a finding, whatever it did before."""
    if finding.outcome is Outcome.FAIL:
        return ChangeType.REGRESSED
    if finding.outcome is Outcome.SKIPPED:
        return ChangeType.WEAKENED
    return ChangeType.EXPIRED if finding.expired else None


def covered_by(told: Sequence[Detail]) -> Callable[[Detail], bool]:
    """A test of whether what is seen now is among what was told, at most with another symptom."""
    ids = {each.id for each in told}
    failed = {each.subject for each in told if each.type.is_failure}

    def is_covered(seen: Detail) -> bool:
        if seen.id in ids:
            return True
        if not failed or seen.type is ChangeType.EXPANDED:
            return False
        if seen.type is ChangeType.REGRESSED:
            return WHOLE in failed
        return seen.subject == WHOLE or seen.edited_to_pass

    return is_covered


def lasting_in(seen: Sequence[Detail]) -> Callable[[Detail], bool]:
    """A test of whether a loss that was told is still there, or hidden behind a total failure."""
    hidden = any(each.subject == WHOLE and each.type.is_failure for each in seen)
    gravest = {d.place: d.type.gravity for d in sorted(seen, key=lambda d: d.type.gravity)}
    return lambda told: hidden or gravest.get(told.place, -1) >= told.type.gravity


def worse_since(loss: Loss, finding: Finding, check: CheckContext) -> set[tuple[str, str]]:
    """The places at which a finding promises less, or may, than when its loss was last seen."""
    if loss.remains is None:
        return set()
    kind = check.profile.kind(finding.kind)
    since = terms.compare(loss.remains.terms, finding.terms, kind, check.comparisons)
    return {each.place for each in since if each.type in LOSSES}


def _of_outcome(standing: Standing, finding: Finding, check: CheckContext) -> Iterator[Detail]:
    baseline = standing.baseline
    if finding.outcome is Outcome.FAIL:
        failing = _newly_failing(standing, finding, check.profile.kind(finding.kind).tested_term)
        names = [WHOLE] if WHOLE in failing else failing
        yield from (Detail(ChangeType.REGRESSED, name) for name in names)
        return
    passed = baseline is not None and baseline.outcome is Outcome.PASS
    if finding.outcome is Outcome.SKIPPED or (finding.outcome is Outcome.UNKNOWN and passed):
        yield Detail(ChangeType.WEAKENED)
    if finding.expired:
        yield Detail(ChangeType.EXPIRED)


def _newly_failing(standing: Standing, finding: Finding, tested_term: str) -> Sequence[str]:
    """The failing checks that count. In a finding that already failed, only those that held do."""
    baseline, failing = standing.baseline, finding.failing or (WHOLE,)
    if baseline is None or standing.required_by:
        return failing
    new = [name for name in failing if name not in baseline.failing]
    if tested_term:
        return new if any(term.name == tested_term for term in baseline.terms) else ()
    if baseline.outcome is not Outcome.FAIL:
        return failing
    still_holds = WHOLE not in new and not terms.eased(baseline.terms, finding.holding)
    return () if still_holds else new


def _of_terms(standing: Standing, finding: Finding, check: CheckContext) -> Iterator[Detail]:
    if not (finding.terms or finding.ok or check.observation.reading is ManifestStatus.WHOLE):
        return  # Its terms stand in the manifest, which could not be read.
    baseline, kind = standing.baseline, check.profile.kind(finding.kind)
    offers = finding.listed or bool(terms.texts(finding.terms))
    if baseline is None and kind.expands and check.had_baseline and finding.ok and offers:
        # Only its text waits to be accepted.
        others = tuple(term for term in finding.terms if term.rule is not Rule.WORDING)
        baseline = Snapshot(others, deprecated=finding.deprecated, unreviewed=True)
    if baseline and baseline.unreviewed:
        yield Detail(ChangeType.EXPANDED)
        for term in (each for each in finding.terms if each.rule is Rule.CAPTION and each.expands):
            yield Detail(ChangeType.EXPANDED, term.name, after=", ".join(term.values))
    if baseline and finding.deprecated and not baseline.deprecated:
        after = (
            f"deprecated, with its sunset on {finding.sunset}" if finding.sunset else "deprecated"
        )
        yield Detail(ChangeType.DEPRECATED, LIFE_CYCLE, before="supported", after=after)
    edits = {each.subject: each for each in _edited_to_pass(standing, finding)}
    yield from edits.values()
    if baseline:
        compared = terms.compare(baseline.terms, finding.terms, kind, check.comparisons)
        kept = (each for each in compared if each.subject not in edits)
        yield from (each for each in kept if not _differs_only_where_masked(each, check))


def _differs_only_where_masked(detail: Detail, check: CheckContext) -> bool:
    """The baseline's text may date from before the operator masked a part of it."""
    target = check.site.targets.get(check.profile.name)
    if not (target and detail.is_text and detail.before and detail.after):
        return False
    masked = target.masked(detail.before)
    is_same = collapse_whitespace(masked) == collapse_whitespace(detail.after)
    return is_same and masked != detail.before


def _edited_to_pass(standing: Standing, finding: Finding) -> Iterator[Detail]:
    """Only an observed pass recovers. A failing test that was edited until it passes has not."""
    if standing.failed is None or not finding.ok or not standing.expected:
        return
    if standing.baseline is None or terms.eased(standing.baseline.terms, finding.terms):
        for pair in terms.eased(standing.failed, finding.terms):
            yield replace(terms.detail(ChangeType.WEAKENED, *pair), edited_to_pass=True)


def _with_known_variants(
    found: list[Detail], loss: Loss, finding: Finding, check: CheckContext
) -> list[Detail]:
    """A weakened term that has come part of the way back is the loss that is known, not another."""
    if loss.remains is None:
        return found
    worse = worse_since(loss, finding, check)
    known = {
        each.place: each.variant
        for each in loss.change.losses
        if each.type is ChangeType.WEAKENED and each.place not in worse
    }
    exact = {each.id for each in loss.change.losses}
    return [
        replace(each, variant=known.get(each.place, each.variant))
        if each.type is ChangeType.WEAKENED and each.id not in exact
        else each
        for each in found
    ]
