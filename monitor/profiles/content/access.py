"""The `access` findings: what an answer to `/robots.txt` lets each agent fetch."""

import re
from functools import lru_cache, partial
from http import HTTPStatus
from typing import NamedTuple

from monitor.model.budget import CheckBudget
from monitor.model.observation import Cause, Finding, ManifestStatus, Outcome
from monitor.model.terms import Terms
from monitor.net import Exchange
from monitor.process import offload
from monitor.profiles.content import bodies, signals
from monitor.profiles.content.pages import Page
from monitor.profiles.content.target import ContentTarget
from monitor.profiles.content.terms import access_lists, access_term, unread_lists
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache, digest
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.text.strings import counted

PATH = "/robots.txt"
#: RFC 9309 has a crawler read at least this much.
LIMIT = 500 * 1024
WHERE = "in robots.txt"

#: Stands for `OTHERS`: only a rule for the whole site would match it.
_MADE_UP = "/zq7xk3vw"
OTHERS = "other pages"
_NO_FILE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_NAMES_AN_AGENT = re.compile(rb"user[- ]?agent(?:</\w++>|\s)*+:", re.IGNORECASE)
_TOO_MANY_RULES = Diagnosis(
    f"{PATH} has too many rules for these agents to be judged",
    "Remove rules from it, or name fewer agents in [site.content].",
    ManifestStatus.UNJUDGED,
)


class Paths(NamedTuple):
    """Those on which access is watched, as the origin's robots.txt knows them."""

    home: str
    named: tuple[str, ...]
    #: Sorted. None if `llms.txt` could not be read.
    links: tuple[str, ...] | None = ()

    @classmethod
    def of(cls, target: ContentTarget, under: str, links: list[str] | None) -> "Paths":
        home = f"{under}/"
        if target.paths:
            return cls(home, tuple(under + path for path in target.paths))
        linked = None if links is None else tuple(sorted(set(links) - {home}))
        return cls(home, (home, under + _MADE_UP), linked)


class Rules(NamedTuple):
    #: For each agent, a bit for each of the named paths and then the links that it is barred from.
    barred: tuple[int, ...]
    refusals: tuple[signals.Refusal, ...]


_cache: Cache[Rules | Diagnosis] = Cache(megabytes=20)


def unreadable(exchange: Exchange) -> Diagnosis | None:
    """Why the answer gives neither the rules nor proof that there are none."""
    if found := diagnosis.unavailable(exchange):
        if exchange.status and found.cause is Cause.BLOCKED:
            fix = f"Agents cannot solve it either. Exempt {PATH} from bot protection."
            return found._replace(fix=fix)
        return found
    if _has_no_file(exchange):
        return None
    if exchange.status and exchange.status // 100 == 2:
        return None if bodies.is_truncated(exchange) else diagnosis.cut(exchange)
    why = f": {exchange.failure.detail}" if exchange.failure else ""
    return Diagnosis(
        f"{PATH} answered {exchange.status}{why}, so its rules are unknown",
        f"Let anyone read {PATH}, or answer 404 if there is none.",
        ManifestStatus.UNJUDGED,
    )


async def read(
    exchange: Exchange, agents: tuple[str, ...], paths: Paths, budget: CheckBudget
) -> Rules | Diagnosis:
    """From an answer that is not `unreadable`."""
    body = b"" if _has_no_file(exchange) else exchange.body
    if bodies.is_truncated(exchange):
        # Half of `Disallow: /private` would bar the whole site.
        body = body[: max(body.rfind(b"\n"), body.rfind(b"\r")) + 1]
    if rules := _cache.get(key := digest((agents, paths), body)):
        return rules
    # Each rule is matched with each path.
    is_heavy = offload.is_large(len(body) * (1 + len(paths.links or ()) // 20))
    rules = _shared(await offload.run_if(is_heavy, partial(_parse, body, agents, paths), budget))
    _cache.put(key, rules)
    return rules


def _parse(body: bytes, agents: tuple[str, ...], paths: Paths) -> Rules | Diagnosis:
    from monitor.profiles.content.robots import Robots  # Protego is slow to import.

    text = bodies.text_of(body)
    robots = Robots(Page(text).text if text.lstrip().startswith("<") else text, agents)
    barred = robots.barred(paths.named + (paths.links or ()))
    if barred is None:
        return _TOO_MANY_RULES
    return Rules(barred, signals.in_robots(robots.signals, agents, paths.home))


@lru_cache(maxsize=1024)
def _shared(rules: Rules | Diagnosis) -> Rules | Diagnosis:
    """Many sites come to the same, which then takes no room of its own in the cache."""
    return rules


def findings(
    exchange: Exchange, agents: tuple[str, ...], paths: Paths, rules: Rules, reproduce: str
) -> list[Finding]:
    """Each passes either way: barring an agent is the site's choice, and only a change is told."""
    why = ", as there is no robots.txt" if _has_no_file(exchange) else ""
    described = {bits: _described(paths, bits) for bits in set(rules.barred)}
    # Not listed, since one goes only when the operator stops asking about the agent.
    each = zip(agents, (described[bits] for bits in rules.barred), strict=True)
    return [
        Finding("access", agent, Outcome.PASS, said + why, "", reproduce, terms=terms, listed=False)
        for agent, (said, terms) in each
    ]


def _described(paths: Paths, bits: int) -> tuple[str, Terms]:
    named = [OTHERS if path.endswith(_MADE_UP) else path for path in paths.named]
    links = paths.links or ()
    barred = {path for bit, path in enumerate((*named, *links)) if bits >> bit & 1}
    terms = tuple(access_term(f"{path} {WHERE}", barred=path in barred) for path in sorted(named))
    if paths.links is None:
        terms += unread_lists(WHERE)
    else:
        terms += access_lists(WHERE, links, barred, within=f"{OTHERS} {WHERE}")
    yes, no = [p for p in named if p not in barred], [p for p in named if p in barred]
    if count := sum(link in barred for link in links):
        no.append(f"{counted(count, 'link')} of llms.txt")
    sides = (("allowed on", yes), ("barred from", no))
    return "; ".join(f"{words} {', '.join(some)}" for words, some in sides if some), terms


def is_wrapped(exchange: Exchange) -> bool:
    """Whether the rules stand inside HTML."""
    return not _has_no_file(exchange) and bodies.text_of(exchange.body[:1024]).lstrip()[:1] == "<"


def unknown(target: ContentTarget, found: Diagnosis, reproduce: str) -> tuple[Finding, ...]:
    expected = "a robots.txt, or status 404"
    return tuple(
        Finding("access", agent, Outcome.UNKNOWN, found.observed, expected, reproduce, found.fix)
        for agent in target.agents
    )


def describe(exchange: Exchange) -> str:
    """For the report."""
    if _has_no_file(exchange):
        return f"none ({diagnosis.answered(exchange)})"
    return "read up to 500 KiB" if bodies.is_truncated(exchange) else "read"


def _has_no_file(exchange: Exchange) -> bool:
    # Crawlers obey the rules that they find even in a page, so only the body decides.
    status = exchange.status or 0
    is_page = status // 100 == 2 and bodies.opens_as_html(exchange)
    return status in _NO_FILE or (is_page and not _NAMES_AN_AGENT.search(exchange.body))
