"""What was read under each protocol, as one observation. Run it in a child process."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from monitor.mcp.client import HANDSHAKE_VERSION, STATELESS_VERSION, VERSION_FORM
from monitor.mcp.protocols import Protocols
from monitor.model import protocols
from monitor.model.observation import (
    UNREAD,
    Absence,
    Finding,
    Observation,
    Outcome,
    Revised,
    Verdict,
)
from monitor.model.protocols import HANDSHAKE, NOT_LISTED, NOT_READ, PROTOCOLS, STATELESS, under
from monitor.model.report import Report
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.mcp.findings import observe
from monitor.profiles.mcp.target import Call
from monitor.profiles.mcp.visit import Visit
from monitor.text.patterns import first_match

_ASKED = {HANDSHAKE: HANDSHAKE_VERSION, STATELESS: STATELESS_VERSION}
#: The kinds of which each protocol has its own terms.
_HELD = ("tool", "prompt", "template", "resource", "server", "call")
_GRAVEST_FIRST = (Outcome.FAIL, Outcome.UNKNOWN, Outcome.SKIPPED, Outcome.PASS)
_REVISED = (
    *(Revised(2, each) for each in ("protocol:*", "skill:*", "check:skills/list", "check:stdout")),
    *(Revised(2, "*", each) for each in (PROTOCOLS, under("*", "*"))),
)


def observe_visit(visit: Visit, now: float, *options: Any) -> Observation:
    """`options` are those of `findings.observe`."""
    seen = {p: observe(visit.listings[p], now, *options) for p in sorted(visit.listings)[::-1]}
    first, unknown = next(iter(seen.values())), visit.protocols.unknown
    by_key: dict[str, dict[str, Finding]] = {}
    for protocol, each in seen.items():
        for finding in each.findings:
            by_key.setdefault(finding.key, {})[protocol] = finding
    listed = [_listed(found, seen, unknown) for found in by_key.values()]
    findings = (
        *listed,
        *(_merged(found, unknown) if found else _not_listed(call) for call, found in visit.calls),
        *(_protocol(*each) for each in sorted(visit.protocols.versions.items())),
        *([] if visit.stray_output is None else [_stdout(stray=visit.stray_output)]),
    )
    revised = dict.fromkeys(part for each in seen.values() for part in each.revised)
    silent = tuple(f"protocol:{each}" for each in unknown)
    return replace(
        first,
        verdict=Verdict.worst(_verdicts(findings)),
        findings=findings,
        report=_report(seen),
        unread=(*dict.fromkeys(key for each in seen.values() for key in each.unread), *silent),
        absences=(*first.absences, *_absences(visit.protocols)),
        # Some servers never answer what they do not know, and must be locked all the same.
        denied=silent,
        not_tested=("nothing else was called, read or rendered",)
        if visit.calls
        else first.not_tested,
        revised=(*revised, *_REVISED, *_newly_read(listed, first)),
    )


def _verdicts(findings: Sequence[Finding]) -> Iterator[Verdict]:
    judged = (f for f in findings if f.kind != UNREAD and f.outcome is not Outcome.SKIPPED)
    return (Verdict(each.outcome) for each in judged)


def _listed(
    found: dict[str, Finding], seen: Mapping[str, Observation], unknown: Mapping[str, str]
) -> Finding:
    """One that a single protocol lists is not withdrawn while that protocol cannot be read."""
    finding = next(iter(found.values()))
    lacking = [each for each in seen if each not in found]
    unread = [each for each in lacking if first_match(seen[each].unread, finding.key)]
    merged = _merged(found, [*unknown, *unread], lacking)
    is_own = lacking and finding.listed
    return replace(merged, source=f"protocol:{next(iter(found))}") if is_own else merged


def _merged(
    found: Mapping[str, Finding], unread: Iterable[str], lacking: Sequence[str] = ()
) -> Finding:
    ordered = sorted(found, key=lambda p: (_GRAVEST_FIRST.index(found[p].outcome), p != STATELESS))
    worst, last = found[ordered[0]], found[ordered[-1]]
    if worst.ok and worst.kind in _HELD:
        terms: dict[str, Terms] = dict.fromkeys(lacking, NOT_LISTED)
        terms |= dict.fromkeys(unread, NOT_READ)
        terms |= {protocol: each.terms for protocol, each in found.items()}
        has_terms = any(each.terms for each in found.values())
        return replace(worst, terms=protocols.join(terms)) if has_terms else worst
    if worst == last:
        return worst
    if worst.ok:
        # These terms are faults, and one counts under whichever protocol it is found.
        faults = {term.name: term for term in (*last.terms, *worst.terms)}
        return replace(max(worst, last, key=lambda f: len(f.terms)), terms=tuple(faults.values()))
    said = (under(p, found[p].observed) for p in ordered if not found[p].ok)
    return replace(
        worst,
        observed="; ".join(said),
        failing=tuple(dict.fromkeys(worst.failing + last.failing)),
        holding=tuple(each for each in worst.holding if not last.fails or each in last.holding),
    )


def _not_listed(call: Call) -> Finding:
    finding = call.finding(Outcome.FAIL, f"not called: the tool {call.tool} is not listed")
    return replace(finding, because=(f"tool:{call.tool}",))


def _protocol(name: str, version: str) -> Finding:
    """A server answers with the version that we ask for, or an earlier one, unless it cannot."""
    is_later = VERSION_FORM.fullmatch(version) and version > _ASKED[name]
    least = version if is_later else _ASKED[name]
    spelt = least if is_later else f"{least} or earlier"
    term = Term(Rule.FLOOR, "earliest version", (spelt,), -int(least.replace("-", "")))
    # Its coming is no news. Its going is told by its absence.
    return Finding("protocol", name, Outcome.PASS, "offered", terms=(term,), listed=False)


def _absences(offered: Protocols) -> Iterator[Absence]:
    for known, reasons in ((True, offered.refused), (False, offered.unknown)):
        for name, reason in reasons.items():
            said = "not offered" if known else f"the protocol {name}"
            yield Absence(f"protocol:{name}", f"{said}: {reason}", "", known)


def _stdout(*, stray: bool) -> Finding:
    """Most clients skip such a line, so it is a term that weakens, and no failure."""
    said = "lines that are not JSON-RPC"
    terms = (Term(Rule.DEMAND, "other output", (f"{said}; log to stderr",)),) if stray else ()
    observed = said if stray else "only JSON-RPC"
    return Finding("check", "stdout", Outcome.PASS, observed, terms=terms, listed=False)


def _newly_read(findings: Sequence[Finding], first: Observation) -> Iterator[Revised]:
    """Revision 1 read only the first protocol."""
    outcomes = {each.key: each.outcome for each in first.findings}
    new = (each.key for each in findings if each.outcome is not outcomes.get(each.key))
    return (Revised(2, key.replace("*", "?")) for key in new)


def _report(seen: Mapping[str, Observation]) -> Report:
    """The first protocol's, and under the other's name the parts in which that one differs."""
    (_, first), *others = seen.items()
    if not others:
        return first.report
    document = first.report.document()
    for protocol, each in others:
        own = each.report.document().items()
        document[protocol] = {key: part for key, part in own if part != document.get(key)}
    return Report.of(document)
