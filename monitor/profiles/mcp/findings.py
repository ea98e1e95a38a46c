"""A listing as an observation. The server decides what this costs, so run it in a child process."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from monitor.mcp import PROMPTS, RESOURCES, SKILLS, TEMPLATES, TOOLS, Entries, Listing, ListKind
from monitor.model.clients import CLIENTS
from monitor.model.observation import (
    UNREAD,
    Finding,
    ManifestStatus,
    Observation,
    Outcome,
    Revised,
    Verdict,
)
from monitor.model.report import Report
from monitor.model.terms import Terms
from monitor.profiles.mcp import PROFILE, clients, hidden_text, terms, validity
from monitor.profiles.mcp.skills import skill_findings
from monitor.profiles.mcp.volatile import masked
from monitor.profiles.shared import tools
from monitor.profiles.shared.entry_texts import Entry
from monitor.text import jsontext
from monitor.text.jsonvalues import mapping, text_at

#: These change with a resource's content. Reports that are equal are stored once.
_NOT_REPORTED = ("size", "annotations", "_meta")

_REVISED = (Revised(2, "client:*"), Revised(2, "check:hidden-text"))


class _Offer(NamedTuple):
    kind: str
    terms: Callable[[Sequence[Entry]], Terms]


_OFFERS = {
    TOOLS: _Offer("tool", terms.tool_terms),
    PROMPTS: _Offer("prompt", terms.prompt_terms),
    TEMPLATES: _Offer("template", terms.resource_terms),
    RESOURCES: _Offer("resource", terms.resource_terms),
}
_Lists = dict[ListKind, Entries]


def observe(
    listing: Listing,
    now: float,
    volatile: Sequence[str] = (),
    needs_resources: bool = False,
    client_names: Sequence[str] = CLIENTS,
    known_as: str = "",
) -> Observation:
    """Without `needs_resources`, it is no matter if that list could not be read whole.

    `known_as` is the server's name in a config. Without one, we suppose that it is given its own.
    """
    server = listing.server
    lists = {kind: _in_order(kind, each, volatile) for kind, each in listing.by_kind().items()}
    skills = {SKILLS: _in_order(SKILLS, listing.skills, volatile)} if listing.skills else {}
    instructions, version = masked([server.instructions, server.version], volatile)
    findings = [each for kind, entries in lists.items() for each in _offers(kind, entries)]
    unread = [f"{_OFFERS[kind].kind}:*" for kind, entries in lists.items() if not entries.whole]
    if server.described:
        findings.append(_instructions(instructions))
    else:
        unread.append("server:*")
    listed, name = lists[TOOLS].items, masked(server.name, volatile)
    if lists[TOOLS].whole:
        findings += clients.findings(client_names, listed, known_as or name, instructions)
    else:
        unread.append("client:*")
    findings.append(form := validity.finding(lists, server.protocol_version))
    findings.append(_hidden_text(lists | skills, [name, instructions]))
    findings += (_wholeness(k, lists[k]) for k in lists if k != RESOURCES or needs_resources)
    for entries in skills.values():
        findings += (*skill_findings(entries.items), _wholeness(SKILLS, entries))
        unread += [] if entries.whole else ["skill:*"]
    about = {
        "name": name,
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
        Report.of({"server": about, "instructions": instructions} | _reported(lists | skills)),
        unread=tuple(unread),
        not_tested=("nothing was called, read or rendered",),
        version=version,
        size=_size(listed, instructions) if lists[TOOLS].whole else 0,
        revised=(*tools.revised(listed), validity.revised(form), *_REVISED),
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


def _hidden_text(lists: _Lists, server: Any) -> Finding:
    parts = (
        (f"{_OFFERS[kind].kind if kind in _OFFERS else 'skill'} {text_at(item, kind.id_key)}", item)
        for kind, entries in lists.items()
        for item in entries.items
    )
    is_whole = all(lists[kind].whole for kind in lists if kind != RESOURCES)
    return hidden_text.finding(
        [("what the server says of itself", server), *parts], is_whole=is_whole
    )


def _size(listed: Sequence[Any], instructions: str) -> int:
    """Of what a client sends to a model. The rest often holds ids that change with each build."""
    sent = (
        {key: each[key] for key in ("name", "description", "inputSchema") if key in each}
        for each in map(mapping, listed)
        if tools.is_for_model(each)
    )
    texts = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in sent)
    return sum(len(text.encode(errors="replace")) for text in (instructions, *texts))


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
        entries.what_came,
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
