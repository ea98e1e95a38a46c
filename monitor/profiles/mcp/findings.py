"""A listing as an observation. The server decides what this costs, so run it in a child process."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from monitor.mcp import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Entries, Listing, ListKind
from monitor.model.observation import UNREAD, Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report
from monitor.model.terms import Terms
from monitor.profiles.mcp import PROFILE, terms, validity
from monitor.profiles.mcp.volatile import masked
from monitor.profiles.shared import tools
from monitor.profiles.shared.entry_texts import Entry
from monitor.text import jsontext
from monitor.text.jsonvalues import text_at

_FAULTS_SHOWN = 5
#: These change with a resource's content. Reports that are equal are stored once.
_NOT_REPORTED = ("size", "annotations", "_meta")


class _Offer(NamedTuple):
    kind: str
    terms: Callable[[Sequence[Entry]], Terms]


_OFFERS = {
    TOOLS: _Offer("tool", tools.tool_terms),
    PROMPTS: _Offer("prompt", terms.prompt_terms),
    TEMPLATES: _Offer("template", terms.resource_terms),
    RESOURCES: _Offer("resource", terms.resource_terms),
}
_Lists = dict[ListKind, Entries]


def observe(
    listing: Listing, now: float, volatile: Sequence[str] = (), needs_resources: bool = False
) -> Observation:
    """Without `needs_resources`, it is no matter if that list could not be read whole."""
    server = listing.server
    lists = {kind: _in_order(kind, each, volatile) for kind, each in listing.by_kind().items()}
    instructions, version = masked([server.instructions, server.version], volatile)
    findings = [each for kind, entries in lists.items() for each in _offers(kind, entries)]
    unread = [f"{_OFFERS[kind].kind}:*" for kind, entries in lists.items() if not entries.whole]
    if server.described:
        findings.append(_instructions(instructions))
    else:
        unread.append("server:*")
    findings.append(_validity(lists, server.protocol_version))
    findings += (_wholeness(k, lists[k]) for k in lists if k != RESOURCES or needs_resources)
    about = {
        "name": masked(server.name, volatile),
        "version": version,
        "protocolVersion": server.protocol_version,
        "transport": server.transport,
    }
    return Observation(
        PROFILE.name,
        now,
        Verdict.worst(Verdict(each.outcome) for each in findings if each.kind != UNREAD),
        ManifestStatus.WHOLE,
        tuple(findings),
        Report.of({"server": about, "instructions": instructions} | _reported(lists)),
        unread=tuple(unread),
        not_tested=("nothing was called, read or rendered",),
        version=version,
        revised=tuple(tools.revised(lists[TOOLS].items)),
    )


def _in_order(kind: ListKind, entries: Entries, volatile: Sequence[str]) -> Entries:
    """Masked, and in an order that does not depend on the server's."""
    items = sorted(
        masked(list(entries.items), volatile),
        key=lambda item: (text_at(item, kind.id_key), jsontext.canonical(item)),
    )
    return dataclasses.replace(entries, items=tuple(items), output=masked(entries.output, volatile))


def _offers(kind: ListKind, entries: Entries) -> Iterator[Finding]:
    by_id: defaultdict[str, list[Entry]] = defaultdict(list)
    for item in entries.items:
        if isinstance(item, dict) and isinstance(item.get(kind.id_key), str):
            by_id[item[kind.id_key]].append(item)
    offer = _OFFERS[kind]
    for id_, alike in by_id.items():
        observed = f"listed ({tools.effect(alike)})" if kind == TOOLS else "listed"
        yield Finding(offer.kind, id_, Outcome.PASS, observed, terms=offer.terms(alike))
        if kind == TOOLS:
            yield from tools.unread_parts(id_, alike)


def _instructions(text: str) -> Finding:
    """It exists even where there are none, so that the first instructions are a change of it."""
    observed = "given" if text.strip() else "none"
    said = terms.instruction_terms(text)
    return Finding("server", "instructions", Outcome.PASS, observed, terms=said, listed=False)


def _validity(lists: _Lists, protocol_version: str) -> Finding:
    faults = [
        fault
        for kind, entries in lists.items()
        for item in entries.items
        for fault in validity.faults(kind, item, protocol_version)
    ]
    if faults:
        more = f"; and {len(faults) - _FAULTS_SHOWN:,} more" if faults[_FAULTS_SHOWN:] else ""
        return Finding(
            "check",
            "listing",
            Outcome.FAIL,
            "; ".join(faults[:_FAULTS_SHOWN]) + more,
            expected="entries in the form that the MCP specification gives",
            fix="Correct these entries, or use a version of the server without them. "
            "Official clients refuse the whole list if one entry is malformed.",
            listed=False,
        )
    if not lists[TOOLS].whole:
        return Finding("check", "listing", Outcome.UNKNOWN, lists[TOOLS].problem, listed=False)
    return Finding("check", "listing", Outcome.PASS, "well-formed", listed=False)


def _wholeness(kind: ListKind, entries: Entries) -> Finding:
    """Nothing of a partial list is withdrawn, so this keeps it from passing unnoticed."""
    if entries.whole:
        return Finding("check", kind.method, Outcome.PASS, "read whole", listed=False)
    # Where not even the first page of tools comes, agents have none.
    refused = kind == TOOLS and not entries.items
    return Finding(
        "check",
        kind.method,
        Outcome.FAIL if refused else Outcome.UNKNOWN,
        ": ".join(filter(None, (entries.problem, entries.output))),
        expected=f"every page of {kind.method}",
        fix="See the server's log. Until the list can be read whole, nothing in it is withdrawn.",
        listed=False,
    )


def _reported(lists: _Lists) -> dict[str, Any]:
    """In the shape that `saved` reads."""
    document = {kind.key: list(entries.items) for kind, entries in lists.items()}
    document[RESOURCES.key] = [
        {k: v for k, v in item.items() if k not in _NOT_REPORTED}
        if isinstance(item, dict)
        else item
        for item in lists[RESOURCES].items
    ]
    return document
