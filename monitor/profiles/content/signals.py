"""The `signal` findings: what a site says that agents may do with what they read. Pure."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.content.pages import Page
from monitor.profiles.content.target import ANY_AGENT
from monitor.profiles.content.terms import access_lists, access_term
from monitor.text.decoding import page_text
from monitor.text.strings import clip, printable

USES = ("search", "ai-input", "ai-train")
INDEX = "index"

_NO = re.compile(rf"(?<![^\s,;])({'|'.join(USES)})\s*+=\s*+no\b")
_MAY_SAY_NOINDEX = re.compile(rb"<meta\s[^<>]*?(?:noindex|none)[^<]*+", re.IGNORECASE)
#: Before a colon, any other word names a crawler.
_TAKE_A_VALUE = ("max-", "unavailable_after")
_DIRECTIVE = re.compile(r"(?<![^\s,;])(?:([\w.-]++)\s*+:\s*+)?([\w-]++)")
_HEADER = "the Content-Signal header"
_ALL = "all agents"
_MOST_FOLDERS = 100


class Refusal(NamedTuple):
    """Where a `robots.txt` says no to one use."""

    agents: tuple[str, ...]
    #: Parts of the site that have a line of their own.
    folders: tuple[str, ...]


def in_robots(
    lines_for: Callable[[str], set[str]], agents: Sequence[str], home: str
) -> tuple[Refusal, ...]:
    """One for each of `USES`. A no outranks a yes, as a CDN puts its line beside the site's own."""
    refused: dict[str, set[str]] = {use: set() for use in USES}
    folders: dict[str, set[str]] = {use: set() for use in USES}
    for agent in (ANY_AGENT, *agents):
        for line in lines_for(agent):
            path = line.split()[0].rstrip("*") if line.startswith("/") else "/"
            for use in _NO.findall(line.lower()):
                if home.startswith(path):
                    refused[use].add(agent)
                elif path.startswith(home):
                    folders[use].add(clip(printable(path), 200))
    for use, some in refused.items():
        if ANY_AGENT in some:
            named = re.compile(rf"{use}\s*=", re.IGNORECASE).search
            some.update(agent for agent in agents if not any(map(named, lines_for(agent))))
    return tuple(
        Refusal(tuple(sorted(refused[use])), tuple(sorted(folders[use])[:_MOST_FOLDERS]))
        for use in USES
    )


def in_header(value: str) -> frozenset[str]:
    """The uses that a `Content-Signal` header says no to."""
    return frozenset(_NO.findall(value.lower()))


@lru_cache(maxsize=256)
def of_uses(
    agents: tuple[str, ...], refusals: tuple[Refusal, ...], header: frozenset[str] | None
) -> tuple[Finding, ...]:
    """`header` is None if the home page could not be read. None has `reproduce`."""
    findings = []
    for use, refusal in zip(USES, refusals, strict=True):
        terms = _terms("by Content-Signal", agents, refusal.agents)
        terms += tuple(Term(Rule.DEMAND, f"no for {each}") for each in refusal.folders)
        no = _names(refusal.agents) + refusal.folders
        if header is None:
            terms += (Term(Rule.UNKNOWN, _HEADER),)
        elif ANY_AGENT not in refusal.agents:
            terms += (access_term(_HEADER, barred=use in header),)
            no = (_ALL,) if use in header else no
        findings.append(_finding(use, no, terms))
    return tuple(findings)


def part_to_parse(body: bytes) -> bytes:
    """As far as the last tag that may say `noindex`. Of nearly every page, that is nothing."""
    if b"\0" in body[:100]:  # UTF-16
        return body
    return body[: max((tag.end() for tag in _MAY_SAY_NOINDEX.finditer(body)), default=0)]


def noindex_in_page(body: bytes, content_type: str | None, agents: Sequence[str]) -> frozenset[str]:
    """The agents that its meta tags tell not to index it."""
    metas = Page(page_text(body, content_type)).metas
    names = (name for name, content in metas if _noindex_for(content, name))
    return _among(agents, names)


def noindex_in_header(value: str, agents: Sequence[str]) -> frozenset[str]:
    return _among(agents, _noindex_for(value, "robots")) if value else frozenset()


@lru_cache(maxsize=256)
def of_index(agents: tuple[str, ...], refused: frozenset[str]) -> Finding:
    barred = (ANY_AGENT, *agents) if ANY_AGENT in refused else tuple(sorted(refused))
    return _finding(INDEX, _names(barred), _terms("by noindex", agents, barred))


def _noindex_for(directives: str, crawler: str) -> set[str]:
    """The crawlers that are told not to index. A crawler's name holds for all that follows it."""
    found = set()
    for before, word in _DIRECTIVE.findall(directives.lower()):
        if before.startswith(_TAKE_A_VALUE) or before.isdigit():
            continue
        crawler = before or crawler
        if word in ("noindex", "none"):
            found.add(crawler)
    return found


def _among(agents: Sequence[str], names: Iterable[str]) -> frozenset[str]:
    known = {agent.lower(): agent for agent in agents} | {"robots": ANY_AGENT}
    if extended := known.get("google-extended"):  # It has no crawler: Googlebot reads for it.
        known.setdefault("googlebot", extended)
    return frozenset(known[name] for name in names if name in known)


def _names(agents: tuple[str, ...]) -> tuple[str, ...]:
    return (_ALL,) if ANY_AGENT in agents else agents


def _finding(name: str, no: tuple[str, ...], terms: Terms) -> Finding:
    """It passes either way: a no is the site's choice, and only a change is told."""
    observed = clip(f"no for {', '.join(no)}", 200) if no else "nothing says no"
    return Finding("signal", name, Outcome.PASS, observed, terms=terms, listed=False)


def _terms(where: str, agents: Sequence[str], barred: tuple[str, ...]) -> Terms:
    whole = access_term(f"{_ALL} {where}", barred=ANY_AGENT in barred)
    named = sorted(set(agents) - {ANY_AGENT})
    return (whole, *access_lists(where, named, barred, within=whole.name))
