"""What a card promises, as findings. Pure."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from monitor.model.observation import (
    Absence,
    Finding,
    ManifestStatus,
    Observation,
    Outcome,
    Revised,
    Verdict,
)
from monitor.model.report import Report
from monitor.model.terms import Rule, Term
from monitor.profiles.a2a import card as cards
from monitor.profiles.a2a.addresses import origin_of, shown, unreachable
from monitor.profiles.a2a.card import Card, Interface, Skill
from monitor.profiles.a2a.compare import SIGN_IN, modes_term, security_term, sign_in_term
from monitor.profiles.a2a.fields import CardError
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.text.strings import clip, printable

_EXPECTED = "status 200 and a valid A2A agent card"
_NOT_TESTED = ("whether the agent does what its card says: it is never called",)
_UNVERIFIED = "whether the card's signatures are valid: they are not verified"
_PREFERRED = "origin of the preferred interface"
_PLACE = "place"
_ADDRESS = "address"
_REVISED = tuple(
    Revised(2, "agent:card", terms)
    for terms in (_PREFERRED, _PLACE, SIGN_IN, "extension *", "tenant of *")
)
#: Each skill repeats the card's defaults, so a small card could fill the database.
_MOST_TERM_BYTES = 4 * 2**20


class Source(NamedTuple):
    """Where a card was served. For a file, none of it is known."""

    origin: str = ""
    reproduce: str = ""
    is_public: bool = False
    #: Whether it was at today's well-known path, if at either.
    is_at_new_path: bool | None = None


def read_document(document: Any, files: object) -> Observation | None:
    return observe(document, Source()) if cards.is_card(document) else None


def observe(document: dict[str, Any], source: Source) -> Observation:
    """Judge a document that is meant as a card. The caller sets the time."""
    reproduce = source.reproduce
    try:
        card = cards.read(document)
        findings = tuple(_findings(card, source))
    except CardError as error:
        return without_card(broken(str(error)), reproduce)
    whole = findings[0]
    report = {
        "name": card.name,
        "version": card.version,
        "interfaces": [
            {"binding": each.binding, "protocol_version": each.version, "url": shown(each.url)}
            for each in dict.fromkeys(card.interfaces)
        ],
        "signed": card.signed,
    }
    return Observation(
        "a2a",
        0.0,
        Verdict.FAIL if whole.fails else Verdict.PASS,
        ManifestStatus.WHOLE,
        findings,
        Report.of(report),
        absences=(
            *(
                Absence(f"capability:{name}", "false or left out in the card", reproduce)
                for name in card.lacking_capabilities
            ),
            *(
                Absence(f"{kind}:*", "not in the card", reproduce)
                for kind in ("skill", "interface")
            ),
        ),
        not_tested=(*_NOT_TESTED, _UNVERIFIED) if card.signed else _NOT_TESTED,
        version=card.version,
        revised=(*_REVISED, Revised(2, whole.key)) if _ADDRESS in whole.failing else _REVISED,
    )


def broken(why: str) -> Diagnosis:
    fix = "Correct the card. Until then its skills cannot be checked."
    return Diagnosis(f"the card is not valid: {why}", fix, ManifestStatus.BROKEN)


def without_card(found: Diagnosis, reproduce: str) -> Observation:
    judged = found.reading.judged
    finding = Finding(
        "agent",
        "card",
        Outcome.FAIL if judged else Outcome.UNKNOWN,
        found.observed,
        expected=_EXPECTED,
        reproduce=reproduce,
        fix=found.fix,
    )
    return Observation(
        "a2a",
        0.0,
        Verdict.FAIL if judged else Verdict.UNKNOWN,
        found.reading,
        (finding,),
        Report.of({"error": found.observed}),
        observed=found.observed,
        fix=found.fix,
        cause=found.cause,
    )


def _findings(card: Card, source: Source) -> Iterator[Finding]:
    origin, reproduce = source.origin, source.reproduce

    def offered(kind: str, id_: str, observed: str, terms: Iterable[Term] = ()) -> Finding:
        ordered = tuple(sorted({term.name: term for term in terms}.values(), key=lambda t: t.name))
        return Finding(kind, id_, Outcome.PASS, observed, reproduce=reproduce, terms=ordered)

    whole = offered("agent", "card", "a valid card", _card_terms(card, source))
    yield _with_faults(whole, dict(_faults(card, source)))
    spent = 0
    for skill in sorted(card.skills):
        terms = list(_skill_terms(skill))
        spent += sum(len(term.schema.source) for term in terms if term.schema)
        if spent > _MOST_TERM_BYTES:
            raise CardError("the modes and security of all its skills come to over 4 MiB")
        yield offered("skill", skill.id, "in the card", terms)
    by_binding: dict[str, list[Interface]] = {}
    for interface in sorted(card.interfaces):
        by_binding.setdefault(interface.binding, []).append(interface)
    for binding, interfaces in by_binding.items():
        observed = f"at {clip(printable(shown(interfaces[-1].url)), 200)}"
        yield offered("interface", binding, observed, _interface_terms(interfaces, origin))
    for name in card.capabilities:
        # A 1.0 card has no place for one of them, so only an `Absence` may withdraw that one.
        yield replace(offered("capability", name, "true in the card"), listed=name != cards.DROPPED)


def _faults(card: Card, source: Source) -> Iterator[tuple[str, Diagnosis]]:
    if card.fault:
        fix = 'Write capabilities like {"streaming": false}. Until then it counts as having none.'
        yield "capabilities", broken(card.fault)._replace(fix=fix)
    for each in card.interfaces:
        if why := unreachable(each.url, is_public=source.is_public):
            observed = f"the card sends callers to {clip(printable(shown(each.url)), 200)}, {why}"
            fix = "Give the card the URL at which callers reach the agent, not where it listens."
            yield _ADDRESS, Diagnosis(observed, fix)
            return


def _with_faults(finding: Finding, faults: dict[str, Diagnosis]) -> Finding:
    """It fails only in part, so that its texts and security still make a baseline."""
    if not faults:
        return finding
    return replace(
        finding,
        outcome=Outcome.FAIL,
        observed="; ".join(each.observed for each in faults.values()),
        expected=_EXPECTED,
        fix=" ".join(each.fix for each in faults.values()),
        failing=tuple(faults),
        holding=finding.terms,
    )


def _card_terms(card: Card, source: Source) -> Iterator[Term]:
    yield _wording("name", [card.name])
    yield _wording("description", [card.description])
    yield security_term(card.defaults.security)
    yield sign_in_term(card.sign_in_urls)
    yield _wording(_PREFERRED, [origin_of(card.interfaces[0].url, source.origin)])
    tenants: dict[str, list[str]] = {}
    for each in card.interfaces:
        tenants.setdefault(f"tenant of {each.binding} {each.version}", []).append(each.tenant)
    yield from (_wording(name, some) for name, some in tenants.items())
    if (is_new := source.is_at_new_path) is not None:
        yield Term(
            Rule.FLOOR, _PLACE, ("agent-card.json" if is_new else "agent.json",), int(is_new)
        )
    if not card.skills:  # Otherwise they count only for the skills that inherit them.
        yield modes_term("input modes", card.defaults.input_modes)
        yield modes_term("output modes", card.defaults.output_modes)
    if card.signed:
        yield Term(Rule.PROMISE, "signature", ("(not verified)",))
    for extension in card.extensions:
        yield Term(Rule.PROMISE, f"extension {extension.uri}", ("offered",))
        yield _wording(f"description of {extension.uri}", [extension.description])
        if extension.required:
            yield Term(Rule.DEMAND, f"required extension {extension.uri}")


def _skill_terms(skill: Skill) -> Iterator[Term]:
    yield _wording("name", [skill.name])
    yield _wording("description", [skill.description])
    yield _wording("tags", skill.tags)
    yield _wording("examples", skill.examples)
    yield modes_term("input modes", skill.usage.input_modes)
    yield modes_term("output modes", skill.usage.output_modes)
    yield security_term(skill.usage.security)


def _interface_terms(interfaces: list[Interface], origin: str) -> Iterator[Term]:
    """An origin for each version, so that a version that is added elsewhere moves nothing."""
    origins: dict[str, set[str]] = {}
    for each in interfaces:
        origins.setdefault(each.version, set()).add(origin_of(each.url, origin))
    yield Term(Rule.ACCEPTS, "protocol versions", tuple(sorted(origins)))
    yield Term(Rule.NOTE, "urls", tuple(sorted({shown(each.url) for each in interfaces})))
    for version, served_at in origins.items():
        yield _wording(f"origin for {version}", served_at)


def _wording(name: str, texts: Iterable[str]) -> Term:
    return Term(Rule.WORDING, name, tuple(sorted({text.strip() for text in texts} - {""})))
