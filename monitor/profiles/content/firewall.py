"""`try_agents`: whether a request under an agent's name is refused where ours is not."""

from http import HTTPStatus
from urllib.parse import urlsplit

from msgspec.structs import replace

from monitor.model.observation import Finding
from monitor.model.terms import Rule, Term
from monitor.net import Exchange, Fault
from monitor.profiles.content import access, documents
from monitor.profiles.content.requests import Requests
from monitor.profiles.content.target import ANY_AGENT
from monitor.profiles.content.terms import access_term
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.curl import curl

#: No cache may give others the answer that was meant for an agent.
_HEADERS = documents.AS_BROWSER | {"Cache-Control": "no-store"}


async def try_agents(
    requests: Requests, findings: list[Finding], pages: dict[str, Exchange]
) -> list[Finding]:
    """The `access` findings, with a term for each page. `pages` has our own answers, by URL."""
    for url, ours in pages.items():
        findings = await _try_page(requests, findings, url, ours)
    return findings


async def _try_page(
    requests: Requests, findings: list[Finding], url: str, ours: Exchange
) -> list[Finding]:
    path = urlsplit(url).path

    def headers(agent: str) -> dict[str, str]:
        name = f"Mozilla/5.0 (compatible; {agent}/1.0) {requests.session.user_agent}"
        return {"User-Agent": name} | _HEADERS

    async def ask(agent: str) -> Exchange:
        return await requests.get(url, headers=headers(agent))

    agents = [each.id for each in findings if _may_ask(each, path)]
    answers = await requests.session.map(ask, agents) if _is_served(ours) else []
    # The site may have begun to refuse everyone meanwhile.
    is_refused = not all(map(_is_served, answers))
    if is_refused and not _is_served(await requests.get(url, headers=_HEADERS)):
        answers = []
    by_agent = dict(zip(agents, answers, strict=False))

    def with_answer(finding: Finding) -> Finding:
        name, answer = f"GET {path} under its name", by_agent.get(finding.id)
        if answer is None or not (_is_served(answer) or _is_refusal(answer)):
            return replace(finding, terms=(*finding.terms, Term(Rule.UNKNOWN, name)))
        terms = (*finding.terms, access_term(name, barred=not _is_served(answer)))
        if _is_served(answer):
            return replace(finding, terms=terms)
        came = diagnosis.unavailable(answer)
        observed = f"{name} got {came.observed if came else f'status {answer.status}'}"
        line = curl(url, headers=headers(finding.id), follow=answer.url != url)
        return replace(
            finding,
            terms=terms,
            observed=f"{finding.observed}; {observed}",
            reproduce=f"{line}; {finding.reproduce}",
        )

    return [with_answer(each) if each.id in agents else each for each in findings]


def _may_ask(finding: Finding, path: str) -> bool:
    """Not where robots.txt bars the name, nor for names that exist only in robots.txt."""
    if finding.id == ANY_AGENT or finding.id.endswith("-Extended"):
        return False
    names = (f"{path} {access.WHERE}", f"{access.OTHERS} {access.WHERE}")
    numbers = {term.name: term.number for term in finding.terms}
    return bool(next((numbers[name] for name in names if name in numbers), any(numbers.values())))


def _is_served(exchange: Exchange) -> bool:
    return (exchange.status or 0) // 100 == 2 and not diagnosis.challenge(exchange)


def _is_refusal(exchange: Exchange) -> bool:
    """A dropped connection is one too. A rate limit is none."""
    is_unsent = exchange.failure is not None and exchange.failure.fault is Fault.UNSENDABLE
    return not is_unsent and exchange.status != HTTPStatus.TOO_MANY_REQUESTS
