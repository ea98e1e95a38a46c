"""One observation, for people."""

import json
from collections.abc import Collection, Iterable, Sequence

from monitor.cli.terminal import Styled, bold, dim, say, say_field, toned
from monitor.model.observation import Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.profile import Role
from monitor.model.terms import Rule, Term
from monitor.profiles import PROFILES, declared_suffix, kind_of
from monitor.render import sizes
from monitor.text.strings import clip, counted, plural_of
from monitor.text.times import to_second

#: More offers of one kind than this, all passing, are counted and not listed.
_OFFERS_LISTED = 8
_OFFERS_NAMED = 40
_OFFERS_NAMED_IN_BRIEF = 2
_LINES_A_KIND = 3
_NAMES_SHOWN = 6
_EXPECTATIONS_SHOWN = 3


def show_observation(title: str, observation: Observation, *, brief: bool = False) -> None:
    """Print the verdict, each cause of failure once with its fix, and then what passes."""
    show_verdict_line(title, observation)
    show_findings(observation, names=_OFFERS_NAMED_IN_BRIEF if brief else _OFFERS_NAMED)


def show_verdict_line(
    title: str, observation: Observation, word: str = "", label: str = ""
) -> None:
    profile, reading = PROFILES[observation.profile], observation.reading
    word = word or ("absent" if reading is ManifestStatus.ABSENT else observation.verdict.value)
    say(
        bold(title),
        f"  {label or profile.label}  ",
        toned(word),
        dim(f"  {to_second(observation.observed_at)}"),
    )


def show_findings(
    observation: Observation, shown_already: Collection[str] = (), names: int = _NAMES_SHOWN
) -> None:
    findings = [each for each in observation.findings if each.key not in shown_already]
    reading = observation.reading
    if reading is ManifestStatus.WHOLE:
        _show_blocked_offers(observation.profile, findings)
        show_causes(observation.profile, findings)
        _show_warnings(observation.profile, findings)
        _show_passes(observation.profile, [f for f in findings if not f.warnings], names)
        _show_absences(observation, shown_already)
        if observation.size:
            say(*_column("size"), sizes.in_words(observation.size))
        if observation.verdict is Verdict.PASS and not all(f.holds for f in findings):
            say(dim("  The verdict is the standard's own, which does not count these findings."))
        if observation.not_tested:
            say(dim(f"  Not tested: {'; '.join(observation.not_tested)}"))
    elif reading is ManifestStatus.BROKEN and any(f.fails for f in findings):
        show_causes(observation.profile, [f for f in findings if f.fails])
    elif observation.note:
        # There is one cause, and every finding would only repeat it.
        say(f"  {observation.note[:1].upper()}{observation.note[1:]}")
        _field("reproduce", next((f.reproduce for f in findings if f.reproduce), ""))


def not_offered(profiles: Iterable[str]) -> str:
    """The one line for all the profiles that came through `all`, and that a site never offered."""
    return f"Not offered: {', '.join(PROFILES[name].title for name in profiles)}."


def show_in_full(title: str, observation: Observation) -> None:
    """Print each finding with all that it promises."""
    profile = PROFILES[observation.profile]
    say(bold(title), f"  {profile.label}  ", dim(observation.version))
    for finding in observation.findings:
        say(*_outcome(finding), bold(finding.key), f": {finding.observed}")
        _field("expected", finding.expected)
        _field("fix", finding.fix)
        for term in finding.terms:
            lines = _lines_of(term)
            if lines or term.rule not in (Rule.WORDING, Rule.UNKNOWN):
                say(dim(f"    {term.name}"))
            for line in lines:
                say(f"      {line}")


def _lines_of(term: Term) -> list[str]:
    if term.schema and not term.schema.document:
        return json.dumps(json.loads(term.schema.source), indent=2, ensure_ascii=False).split("\n")
    return [line for value in term.values for line in value.split("\n")]


def _show_blocked_offers(profile: str, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.because and not finding.holds and _is_offer(profile, finding):
            say(
                *_outcome(finding),
                f"{_name(profile, finding)}: because of {_some(finding.because)}",
            )


def _show_warnings(profile: str, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.warnings:
            say(*_column("warning"), f"{_name(profile, finding)}: {finding.observed}")
        for line in finding.warnings:
            say(f"    {line}")


def _show_passes(profile: str, findings: Sequence[Finding], most_names: int) -> None:
    counts = []
    for kind, group in _grouped((f for f in findings if f.holds), "kind").items():
        if not _is_offer(profile, group[0]):
            counts.append(counted(len(group), kind))
            continue
        if len(group) <= min(_OFFERS_LISTED, most_names):
            lines = [[each] for each in group]
        else:
            # Passing can mean opposite things, as for a crawler that is allowed and one barred.
            alike = list(_grouped(group, "observed").values())
            lines = alike if len(alike) <= _LINES_A_KIND else [group]
        for line in lines:
            word = "pass" if any(each.ok for each in line) else "listed"
            say(*_column(word), _offers(profile, line, most_names))
    if counts:
        say(*_column("pass"), ", ".join(counts))


def _grouped(findings: Iterable[Finding], field: str) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(getattr(finding, field), []).append(finding)
    return groups


def _offers(profile: str, group: Sequence[Finding], most_names: int) -> str:
    kind, observed = group[0].kind, group[0].observed
    if len(group) == 1:
        return _name(profile, *group) + (observed and f": {observed}")
    declared = declared_suffix(profile, kind)
    remark = f" ({observed})" if observed and all(f.observed == observed for f in group) else ""
    names = _some([finding.id for finding in group], most_names)
    return f"{counted(len(group), kind)}{declared}: {names}{remark}"


def _show_absences(observation: Observation, shown_already: Collection[str]) -> None:
    missing: dict[str, list[str]] = {}
    for each in observation.absences:
        if each.known and "*" not in each.pattern and each.pattern not in shown_already:
            kind, _, id_ = each.pattern.partition(":")
            missing.setdefault(kind, []).append(id_)
    for kind, ids in missing.items():
        say(*_column("absent"), f"{plural_of(kind) if ids[1:] else kind} {_some(ids)}")


def show_causes(profile: str, findings: Sequence[Finding]) -> None:
    causes: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        if not finding.holds and not (finding.because and _is_offer(profile, finding)):
            cause = (finding.kind, finding.outcome, finding.observed, finding.fix)
            causes.setdefault(cause, []).append(finding)
    for group in causes.values():
        first = group[0]
        say(*_outcome(first), _name(profile, *group))
        for expected in list(dict.fromkeys(f.expected for f in group))[:_EXPECTATIONS_SHOWN]:
            _field("expected", expected)
        _field("observed", first.observed)
        _field("reproduce", first.reproduce)
        _field("fix", first.fix)


def _is_offer(profile: str, finding: Finding) -> bool:
    """What a site offers is listed one by one. What proves it is only counted, while it passes."""
    return kind_of(profile, finding.kind).role is Role.OFFER


def _name(profile: str, *group: Finding) -> str:
    kind = group[0].kind
    noun = plural_of(kind) if len(group) > 1 else kind
    return f"{noun} {_some([finding.id for finding in group])}{declared_suffix(profile, kind)}"


def _some(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    shown = ", ".join(clip(name, 120) for name in names[:most])
    more = len(names) - most
    return f"{shown} and {more:,} more" if more > 0 else shown


def _outcome(finding: Finding) -> tuple[str | Styled, ...]:
    expired = finding.expired and finding.outcome is Outcome.PASS
    return _column("expired" if expired else finding.outcome.value)


def _column(word: str) -> tuple[str | Styled, ...]:
    return "  ", toned(word), " " * (9 - len(word))


def _field(label: str, text: str) -> None:
    if text:
        say_field(label, text)
