"""All the findings of one watch, from one observation to the next."""

from collections.abc import Iterator

from msgspec.structs import replace

from monitor.drift import changes, revisions, scope, streak, terms, unreviewed
from monitor.drift import standing as standing_rules
from monitor.drift.context import CheckContext
from monitor.drift.matching import match
from monitor.drift.standing import Step
from monitor.model.change import Change, ChangeType, Detail
from monitor.model.frozen import Frozen
from monitor.model.incident import Resolution
from monitor.model.observation import Finding, ManifestStatus, Observation, Outcome
from monitor.model.profile import Profile
from monitor.model.standing import Standing, Standings, Streak, Transition
from monitor.model.terms import SchemaPair
from monitor.model.watch import Uncompared
from monitor.text.patterns import first_match

#: Each by its key.
_Standings = dict[str, Standing]
_Findings = dict[str, Finding]


class Findings(Frozen, frozen=True):
    """What has become of them."""

    standings: Standings
    #: For the history.
    changes: tuple[Change, ...] = ()
    #: The keys whose loss it ended. One that is no longer lost and is not here was removed.
    ended: dict[str, Resolution] = {}
    #: By key: confirmed losses, as a new revision of the profile describes them.
    restated: dict[str, tuple[Detail, ...]] = {}
    #: The manifest was judged and, if it is valid, no finding of the baseline is unknown.
    conclusive: bool = False
    #: A `require` pattern cannot be judged until another profile has been read.
    undecided: bool = False


def advance(
    standings: Standings, check: CheckContext, others: scope.Others
) -> Findings | Uncompared:
    observation = check.observation
    if not observation.reading.judged:
        return _judge_local(standings, check)
    known, findings = match(check.site, check.profile, standings, observation)
    day_one: set[str] = set()
    if check.older_revision is not None:
        known, day_one = revisions.carry_over(known, findings, observation, check.older_revision)
    if needed := _uncompared(known, findings, check):
        return Uncompared(needed)
    restated = _restated(known, findings, check)
    known |= restated
    edited = _edited_by_operator(known, findings, check)
    known = {key: standing for key, standing in known.items() if key not in edited}
    findings |= _failing_only_on_new_findings(known, findings, check.profile)
    findings |= _with_terms_about_the_missing(known, findings)
    offered = [*findings, *(key for key, standing in known.items() if standing.is_real)]
    unmet = scope.unmet(check.site, check.site.require, check.profile.name, offered, others)
    missing = [pattern for pattern, certain in unmet.items() if certain]

    steps = [
        *_present(known, findings, check, missing, day_one),
        *_gone(known, findings, check),
        *_placeholders(known, findings, check, unmet),
    ]
    recovered = [step.standing.key for step in steps if step.confirmed is Transition.BACK]
    news = {step.standing.key: step.change for step in steps if step.change} | edited
    unknown = [known.get(key) for key, finding in findings.items() if not finding.known]
    unknown += _unreadable(known, findings, check)
    return Findings(
        standings=tuple(step.standing for step in steps if _worth_keeping(step.standing)),
        changes=changes.in_order(check.profile, news.values()),
        restated={key: each.loss.change.losses for key, each in restated.items() if each.loss},
        ended=dict.fromkeys(recovered, Resolution.RECOVERED)
        | dict.fromkeys(edited, Resolution.ACCEPTED),
        conclusive=observation.reading is not ManifestStatus.WHOLE
        or not any(standing and standing.baseline for standing in unknown),
        undecided=len(missing) < len(unmet),
    )


def _judge_local(standings: Standings, check: CheckContext) -> Findings:
    """A command that was swapped for one that does not start has run all the same."""
    local = {f.key: f for f in check.observation.findings if f.key in check.profile.local}
    if not local:
        return Findings(standings)
    steps = [
        standing_rules.advance(each, local[each.key], check)
        if each.key in local
        and (each.latest_loss or each.loss or each.terms != local[each.key].terms)
        else Step(each)
        for each in standings
    ]
    recovered = [step.standing.key for step in steps if step.confirmed is Transition.BACK]
    return Findings(
        tuple(step.standing for step in steps),
        tuple(step.change for step in steps if step.change),
        dict.fromkeys(recovered, Resolution.RECOVERED),
    )


def is_out_of_sight(key: str, observation: Observation, source: str = "") -> bool:
    """Whether a finding that is missing from an observation may well be there."""
    absence = observation.absence(key)
    if observation.reading is not ManifestStatus.WHOLE:
        return not (observation.reading is ManifestStatus.ABSENT and absence and absence.known)
    if first_match((*observation.unread, *observation.hidden), key):
        return True
    return (absence is not None and not absence.known) or observation.has_unread_source(source)


def _uncompared(
    standings: _Standings, findings: _Findings, check: CheckContext
) -> tuple[SchemaPair, ...]:
    if not check.profile.compare:
        return ()
    judged = ((s, findings[k]) for k, s in standings.items() if k in findings and findings[k].known)
    needed = {pair.key: pair for each in judged for pair in standing_rules.pairs(*each)}
    return tuple(pair for key, pair in needed.items() if key not in check.comparisons)


def _restated(standings: _Standings, findings: _Findings, check: CheckContext) -> _Standings:
    if check.older_revision is None:
        return {}
    seen = (
        (key, revisions.restated(each, findings.get(key), check))
        for key, each in standings.items()
        if each.loss
        if (findings[key].known if key in findings else not _is_hidden(key, findings, check))
    )
    return {key: each for key, each in seen if each is not standings[key]}


def _unreadable(
    standings: _Standings, findings: _Findings, check: CheckContext
) -> Iterator[Standing]:
    """What could not be read. That cannot be accepted, so `ignore` must be able to end it."""
    for key, standing in standings.items():
        absence = None if key in findings else check.observation.absence(key)
        if absence and not absence.known and scope.alerts(check.site, standing):
            yield standing


def _edited_by_operator(
    standings: _Standings, findings: _Findings, check: CheckContext
) -> dict[str, Change]:
    """The operator's own edits are no drift: those findings start again, as if they were new."""
    if not check.profile.operators_own:
        return {}
    edited = {}
    for key, standing in standings.items():
        finding = findings.get(key)
        if finding is None and not standing.placeholder:
            edited[key] = changes.removal(standing)
        elif finding and (differing := terms.substance(standing.terms, finding.terms)):
            details = [terms.detail(ChangeType.EDITED, *pair) for pair in differing]
            edited[key] = changes.edit(finding, details)
    for key, standing in standings.items():
        cause = standing.loss.change if standing.loss else findings.get(key)
        if cause and cause.because and all(each in edited for each in cause.because):
            edited.setdefault(key, Change(standing.kind, standing.id, ChangeType.EDITED))
    return edited


def _failing_only_on_new_findings(
    standings: _Standings, findings: _Findings, profile: Profile
) -> _Findings:
    """A finding that fails only because of a new one, such as a new tool, is taken to pass.

    Day one is quiet for the new finding, so it must be for what rests on it too.
    """
    prefixes = tuple(f"{kind.name}:" for kind in profile.kinds if kind.has_own_first_day)
    if not prefixes:
        return {}
    of_new_findings = {
        key
        for key, finding in findings.items()
        if finding.parent.startswith(prefixes)
        and not (key in standings and standings[key].expected)
    }
    return {
        key: replace(finding, outcome=Outcome.PASS, observed=standing.baseline.observed)
        for key, finding in findings.items()
        if finding.because and of_new_findings.issuperset(finding.because)
        if (standing := standings.get(key)) and standing.baseline and not standing.required_by
    }


def _with_terms_about_the_missing(standings: _Standings, findings: _Findings) -> _Findings:
    """A tool's refusals stay until its going is accepted, or a rollback would add them anew."""
    missing = standings.keys() - findings.keys()
    return {
        key: replace(finding, terms=(*finding.terms, *kept))
        for key, finding in (findings.items() if missing else ())
        if (standing := standings.get(key)) and standing.baseline
        if (kept := [term for term in standing.baseline.terms if term.about in missing])
    }


def _present(
    standings: _Standings,
    findings: _Findings,
    check: CheckContext,
    missing: list[str],
    day_one: set[str],
) -> Iterator[Step]:
    broken = check.observation.reading is not ManifestStatus.WHOLE
    # A broken manifest withdraws nothing, so what is required makes the breakage itself a loss.
    hidden = [pattern for pattern in missing if broken and pattern not in standings]
    last_version = _last_version(standings)
    for key, finding in findings.items():
        standing = standings.get(key)
        if not finding.known:
            if standing:
                yield Step(standing)
            continue
        is_new = standing is None
        if standing is None or standing.placeholder:
            standing = _first_standing(finding, standing, check)
            standing = replace(standing, arrived_after=last_version)
        if hidden and finding.outcome is Outcome.FAIL:
            standing = replace(standing, required_by=standing.required_by or hidden[0])
        context = replace(check, previous=None, had_baseline=False) if key in day_one else check
        step = standing_rules.advance(standing, finding, context)
        yield _as_new(step, finding, context) if is_new else step


def _last_version(standings: _Standings) -> str:
    """The site's version at the previous check."""
    held = (s.baseline for s in standings.values() if not (s.latest_loss or s.streak.count))
    return next((baseline.version for baseline in held if baseline), "")


def _first_standing(
    finding: Finding, placeholder: Standing | None, check: CheckContext
) -> Standing:
    """A finding's first standing, which carries on the loss of one that was awaited by name."""
    return replace(
        placeholder or Standing(finding.kind, finding.id),
        terms=finding.terms,
        required_by=scope.naming(check.site.require, finding.key),
        placeholder=False,
        listed=finding.listed,
        parent=finding.parent,
        source=finding.source,
    )


def _as_new(step: Step, finding: Finding, check: CheckContext) -> Step:
    """The history lists what a site adds, and not all that it had on day one."""
    latest_loss = step.standing.latest_loss
    expands = latest_loss is not None and latest_loss.change is ChangeType.EXPANDED
    if check.previous is not None and finding.listed and not expands:
        return step._replace(change=changes.addition(finding))
    return step._replace(change=latest_loss)


def _gone(standings: _Standings, findings: _Findings, check: CheckContext) -> Iterator[Step]:
    for key, standing in standings.items():
        if key in findings or standing.placeholder:
            continue
        tolerated = scope.tolerates(check.site, standing, ChangeType.WITHDRAWN)
        missed = standing.listed or check.observation.absence(key) is not None
        if _is_hidden(key, findings, check, standing.source):
            yield Step(standing)
        elif _is_rolled_back(standing, check):
            run, confirmed = streak.count(standing.streak, Transition.BACK, check)
            if confirmed:
                yield Step(_forgotten(standing), changes.removal(standing), Transition.BACK)
            else:
                yield Step(replace(standing, streak=run))
        elif (standing.established and missed and not tolerated) or unreviewed.gone_again(
            standing, (), check
        ):
            yield standing_rules.advance(standing, None, check)
        elif standing.established:
            # Its going is no loss, but one observation without it must not erase its past.
            run, confirmed = streak.count(standing.streak, Transition.GONE, check)
            news = changes.removal(standing) if confirmed and standing.listed else None
            yield Step(_forgotten(standing) if confirmed else replace(standing, streak=run), news)
        elif standing.listed:
            yield _gone_unconfirmed(standing, check)


def _is_rolled_back(standing: Standing, check: CheckContext) -> bool:
    """Whether it went with the upgrade that brought it, before anyone had accepted it."""
    baseline, version = standing.baseline, check.observation.version
    if not (baseline and baseline.unreviewed and standing.arrived_after):
        return False
    return standing.arrived_after == version != baseline.version


def _gone_unconfirmed(standing: Standing, check: CheckContext) -> Step:
    """Its blips are kept for a while, or a new tool that comes and goes would never be told."""
    news = None if standing.problem is ChangeType.WITHDRAWN else changes.removal(standing)
    blips = streak.recent(standing.streak.blips, check.number)
    if standing.required_by or not blips:
        return Step(_forgotten(standing), news)
    gone = replace(standing, problem=ChangeType.WITHDRAWN, latest_loss=None)
    return Step(replace(gone, streak=Streak(blips=blips)), news)


def _forgotten(standing: Standing) -> Standing:
    return Standing(standing.kind, standing.id, problem=ChangeType.WITHDRAWN)


def _is_hidden(key: str, findings: _Findings, check: CheckContext, source: str = "") -> bool:
    # With no findings the profile was never offered, so there is no broken manifest to wait for.
    never_offered = not findings and check.observation.reading is ManifestStatus.ABSENT
    return not never_offered and is_out_of_sight(key, check.observation, source)


def _placeholders(
    standings: _Standings, findings: _Findings, check: CheckContext, unmet: dict[str, bool]
) -> Iterator[Step]:
    """A step for each `require` pattern that nothing meets, or that is met again."""
    awaited = {key: s for key, s in standings.items() if s.placeholder and key not in findings}
    for pattern in awaited | unmet:
        kind, _, id_ = pattern.partition(":")
        # Keep the count of blips of a finding of exactly this name that came and went.
        run = standings[pattern].streak if pattern in standings else Streak()
        standing = awaited.get(pattern) or Standing(
            kind, id_, streak=run, required_by=pattern, placeholder=True
        )
        if pattern not in unmet:
            yield standing_rules.advance(
                standing, Finding(kind, id_, Outcome.PASS, "offered"), check
            )
        elif unmet[pattern] and not _is_hidden(pattern, findings, check):
            yield standing_rules.advance(standing, None, check)
        else:
            yield Step(standing)


def _worth_keeping(standing: Standing) -> bool:
    if standing.streak.blips:
        return True
    if standing.placeholder:
        return bool(standing.problem or standing.loss)
    return standing.expected or standing.problem is not ChangeType.WITHDRAWN
