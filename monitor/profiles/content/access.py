"""The `access` findings: what an answer to `/robots.txt` lets each agent fetch."""

from functools import lru_cache, partial
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.budget import CheckBudget
from monitor.model.observation import Cause, Finding, ManifestStatus, Outcome
from monitor.model.terms import Rule, Term
from monitor.net import Exchange
from monitor.profiles.content import bodies
from monitor.profiles.content.target import ContentTarget
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.diagnosis import Diagnosis

PATH = "/robots.txt"
#: RFC 9309 has a crawler read at least this much.
LIMIT = 500 * 1024

_NO_FILE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_TOO_MANY_RULES = Diagnosis(
    f"{PATH} has too many rules for these agents to be judged",
    "Remove rules from it, or name fewer agents in [site.content].",
    ManifestStatus.UNJUDGED,
)
#: Many sites share the same findings, so these take no room of their own.
_cache: Cache[tuple[Finding, ...] | Diagnosis] = Cache(megabytes=20)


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
    exchange: Exchange, target: ContentTarget, budget: CheckBudget
) -> tuple[Finding, ...] | Diagnosis:
    """A finding for each agent, from an answer that is not `unreadable`. None has `reproduce`."""
    agents, paths = target.agents, target.paths
    if _has_no_file(exchange):
        return _without_file(agents, paths)
    body = exchange.body
    if bodies.is_truncated(exchange):
        # Half of `Disallow: /private` would bar the whole site.
        body = body[: max(body.rfind(b"\n"), body.rfind(b"\r")) + 1]

    parse = partial(_parse, body, agents, paths)
    return await _cache.parsed(parse, body, (agents, paths), budget)


def _parse(
    body: bytes, agents: tuple[str, ...], paths: tuple[str, ...]
) -> tuple[Finding, ...] | Diagnosis:
    from monitor.profiles.content.robots import barred  # Protego is needed only for a file.

    found = barred(bodies.text_of(body), agents, paths)
    return _TOO_MANY_RULES if found is None else _findings(agents, paths, found)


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
    # Crawlers obey a real file even where it is served as text/html, so only the body decides.
    status = exchange.status or 0
    return status in _NO_FILE or (status // 100 == 2 and bodies.opens_as_html(exchange))


@lru_cache(maxsize=1024)
def _without_file(agents: tuple[str, ...], paths: tuple[str, ...]) -> tuple[Finding, ...]:
    allowed = _findings(agents, paths, ((),) * len(agents))
    return tuple(replace(f, observed=f"{f.observed}, as there is no robots.txt") for f in allowed)


@lru_cache(maxsize=1024)
def _findings(
    agents: tuple[str, ...], paths: tuple[str, ...], barred: tuple[tuple[str, ...], ...]
) -> tuple[Finding, ...]:
    return tuple(_finding(agent, paths, each) for agent, each in zip(agents, barred, strict=True))


@lru_cache(maxsize=1024)
def _finding(agent: str, paths: tuple[str, ...], barred: tuple[str, ...]) -> Finding:
    """It passes either way: barring an agent is the site's choice, and only a change is told."""
    allowed = [path for path in paths if path not in barred]
    sides = (("allowed on", allowed), ("barred from", barred))
    observed = "; ".join(f"{words} {', '.join(some)}" for words, some in sides if some)
    terms = tuple(_term(path, allowed=path in allowed) for path in sorted(paths))
    # Not listed, since it goes only when the operator stops asking about the agent.
    return Finding("access", agent, Outcome.PASS, observed, terms=terms, listed=False)


def _term(path: str, *, allowed: bool) -> Term:
    value = "allowed" if allowed else "barred"
    return Term(Rule.ACCESS, f"{path} in robots.txt", (value,), int(allowed))
