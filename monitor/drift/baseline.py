"""All the findings of one watch, from one observation to the next."""

from collections.abc import Iterator

from msgspec.structs import replace

from monitor.drift import scope, streak, terms, wording
from monitor.drift.standing import Step, advance
from monitor.drift.streak import Turn
from monitor.model.frozen import Frozen
from monitor.model.incident import Change, ChangeType, Resolution
from monitor.model.observation import Finding, Observation, Outcome, Reading
from monitor.model.patterns import first_match
from monitor.model.site import Site
from monitor.model.standing import Heading, Standing, Standings
from monitor.profiles import PROFILES


class Comparison(Frozen, frozen=True):
    standings: Standings
    #: For the history.
    changes: tuple[Change, ...] = ()
    #: The keys whose loss this observation confirmed, or confirmed to be graver.
    lost: frozenset[str] = frozenset()
    #: The keys whose loss it ended. One that is no longer lost and is not here was removed.
    ended: dict[str, Resolution] = {}
    #: The manifest was judged and, if it is valid, no finding of the baseline is unknown.
    conclusive: bool = False
    #: A `require` pattern cannot be judged until another profile has been read.
    undecided: bool = False


def compare(
    site: Site, standings: Standings, observation: Observation, turn: Turn, others: scope.Others
) -> Comparison:
    if not observation.reading.judged:
        return Comparison(standings)
    findings = _findings(observation, standings)
    edited = _edited_by_operator(observation, standings)
    kept = {standing.key: standing for standing in standings if standing.key not in edited}
    offered = [*findings, *(key for key, s in kept.items() if _is_real(s))]
    unmet = scope.unmet(site, observation.profile, offered, others)
    missing = [pattern for pattern, certain in unmet.items() if certain]

    steps = [
        *_present(site, kept, findings, observation, turn, missing),
        *_gone(kept, findings, observation, turn),
        *_placeholders(kept, findings, observation, turn, unmet),
    ]
    recovered = [step.standing.key for step in steps if step.confirmed is Heading.BACK]
    changes = {step.standing.key: step.change for step in steps if step.change} | edited
    return Comparison(
        standings=tuple(step.standing for step in steps if _worth_keeping(step.standing)),
        changes=wording.in_order(changes.values()),
        lost=frozenset(
            step.standing.key for step in steps if step.confirmed in (Heading.LOST, Heading.WORSE)
        ),
        ended=dict.fromkeys(recovered, Resolution.RECOVERED)
        | dict.fromkeys(edited, Resolution.ACCEPTED),
        conclusive=observation.reading is not Reading.WHOLE
        or not any(key in kept and kept[key].held is not None for key in _unknown(findings)),
        undecided=len(missing) < len(unmet),
    )


def under(site: Site, profile: str, standings: Standings) -> Standings:
    """The standings as the site's present config has them."""
    if target := site.targets.get(profile):
        standings = tuple(s for s in standings if target.covers(s.kind, s.id))
    if not site.require and not any(standing.required_by for standing in standings):
        return standings
    renamed = (replace(s, required_by=scope.required_by(site, s)) for s in standings)
    kept = (s for s in renamed if s.expected or not s.placeholder)
    return tuple(s if s.expected else replace(s, loss=None) for s in kept)


def _is_real(standing: Standing) -> bool:
    """Whether the site is confirmed to have offered it, well or badly."""
    return standing.established and not standing.placeholder


def _findings(observation: Observation, standings: Standings) -> dict[str, Finding]:
    # A site that never offered the profile may pass a check by chance, with a 404 in JSON.
    never_offered = not any(map(_is_real, standings))
    if observation.reading is Reading.ABSENT and never_offered:
        return {}
    findings = {finding.key: finding for finding in observation.findings}
    if any(finding.kind == "tool" for finding in observation.findings):
        findings |= _let_down_by_new_tools(findings, standings)
    return findings


def _let_down_by_new_tools(
    findings: dict[str, Finding], standings: Standings
) -> dict[str, Finding]:
    """A new tool has a quiet day one too, so a claim holds on if it does on every older tool."""
    expected = {standing.key: standing for standing in standings if standing.expected}
    excused = {
        key
        for key, finding in findings.items()
        if finding.parent.startswith("tool:") and key not in expected
    }
    return {
        key: replace(finding, outcome=Outcome.PASS, observed=expected[key].before)
        for key, finding in findings.items()
        if key in expected
        and not expected[key].required_by
        and finding.because
        and excused.issuperset(finding.because)
    }


def _unknown(findings: dict[str, Finding]) -> Iterator[str]:
    return (key for key, finding in findings.items() if not finding.known)


def _present(
    site: Site,
    standings: dict[str, Standing],
    findings: dict[str, Finding],
    observation: Observation,
    turn: Turn,
    missing: list[str],
) -> Iterator[Step]:
    of_manifest = observation.reading is not Reading.WHOLE
    # A broken manifest withdraws nothing, so what is required makes the breakage itself a loss.
    hidden = [pattern for pattern in missing if of_manifest and pattern not in standings]
    for key, finding in findings.items():
        standing = standings.get(key)
        if not finding.known:
            if standing:
                yield Step(standing)
            continue
        is_new = standing is None
        if standing is None or standing.placeholder:
            standing = _first_standing(site, finding, standing)
        if hidden and finding.outcome is Outcome.FAIL:
            standing = replace(standing, required_by=standing.required_by or hidden[0])
        step = advance(standing, finding, turn, of_manifest)
        yield _as_new(step, finding, turn) if is_new else step


def _first_standing(site: Site, finding: Finding, placeholder: Standing | None) -> Standing:
    """A finding's first standing, which carries on the loss of one that was awaited by name."""
    return replace(
        placeholder or Standing(finding.kind, finding.id),
        terms=finding.terms,
        required_by=first_match(site.require, finding.key),
        placeholder=False,
        listed=finding.listed,
        parent=finding.parent,
    )


def _as_new(step: Step, finding: Finding, turn: Turn) -> Step:
    """The history lists what a site adds, and not all that it had on day one."""
    if turn.previous is not None and finding.listed:
        return step._replace(change=wording.addition(finding))
    return step if step.standing.required_by else step._replace(change=None)


def _gone(
    standings: dict[str, Standing],
    findings: dict[str, Finding],
    observation: Observation,
    turn: Turn,
) -> Iterator[Step]:
    for key, standing in standings.items():
        if key in findings or standing.placeholder:
            continue
        if _is_out_of_sight(key, findings, observation):
            yield Step(standing)
        elif standing.established and standing.listed:
            yield advance(standing, None, turn, False)
        elif standing.established:
            # A check is never withdrawn, but one observation without it must not erase its past.
            run, confirmed = streak.count(standing.streak, Heading.GONE, turn)
            if not confirmed:
                yield Step(replace(standing, streak=run))
        elif standing.listed:
            forgotten = replace(standing, short=ChangeType.WITHDRAWN, required_by=None)
            yield Step(forgotten, wording.removal(standing))


def _is_out_of_sight(key: str, findings: dict[str, Finding], observation: Observation) -> bool:
    # With no findings the profile was never offered, so there is no broken manifest to wait for.
    broken = bool(findings) and observation.reading is not Reading.WHOLE
    return broken or first_match(observation.unread, key) is not None


def _placeholders(
    standings: dict[str, Standing],
    findings: dict[str, Finding],
    observation: Observation,
    turn: Turn,
    unmet: dict[str, bool],
) -> Iterator[Step]:
    """A step for each `require` pattern that nothing meets, or that is met again."""
    awaited = {key: s for key, s in standings.items() if s.placeholder and key not in findings}
    for pattern in awaited | unmet:
        kind, _, id_ = pattern.partition(":")
        standing = awaited.get(pattern) or Standing(
            kind, id_, required_by=pattern, placeholder=True
        )
        if pattern not in unmet:
            yield advance(standing, Finding(kind, id_, Outcome.PASS, "offered"), turn, False)
        elif unmet[pattern] and not _is_out_of_sight(pattern, findings, observation):
            yield advance(standing, None, turn, False)
        else:
            yield Step(standing)


def _worth_keeping(standing: Standing) -> bool:
    if standing.placeholder:
        return bool(standing.short or standing.loss)
    return standing.expected or standing.short is not ChangeType.WITHDRAWN


def _edited_by_operator(observation: Observation, standings: Standings) -> dict[str, Change]:
    """The operator's own edits are no drift: those findings start again, as if they were new."""
    if not PROFILES[observation.profile].operators_own:
        return {}
    findings = {finding.key: finding for finding in observation.findings}
    edited = {}
    for standing in standings:
        finding = findings.get(standing.key)
        if finding is None and not standing.placeholder:
            edited[standing.key] = wording.removal(standing)
        elif finding and (pairs := terms.substance(standing.terms, finding.terms)):
            edited[standing.key] = wording.terms_change(finding, ChangeType.EDITED, pairs)
    for standing in standings:
        cause = standing.loss.change if standing.loss else findings.get(standing.key)
        because = cause.because if cause else ()
        if because and all(key in edited for key in because):
            edited.setdefault(standing.key, Change(standing.kind, standing.id, ChangeType.EDITED))
    return edited
