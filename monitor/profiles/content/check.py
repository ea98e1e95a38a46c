"""The requests of one check: `robots.txt`, the documents, the links, and `/` as Markdown."""

import time
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.observation import (
    Absence,
    Cause,
    Finding,
    ManifestStatus,
    Observation,
    Revised,
    Verdict,
)
from monitor.model.report import Report
from monitor.model.site import Site
from monitor.net import Exchange, Failure, Fault, Session
from monitor.profiles.content import access, bodies, documents, links
from monitor.profiles.content.target import LLMS_TXT, MARKDOWN, ContentTarget
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import SNIFFED_BYTES, Diagnosis
from monitor.text.strings import counted

_REQUEST_SECONDS = 10.0
_CHECK_SECONDS = 90.0
#: RFC 9309 has a crawler follow at least five.
_REDIRECTS = 5
_OUT_OF_TIME = Failure(Fault.UNSENDABLE, Cause.TIMEOUT, "the check ran out of time")
_THROTTLED = Failure(Fault.UNSENDABLE, Cause.STATUS, "an earlier request got a 429")
_NOT_TESTED = ("whether a firewall lets in the agents that robots.txt allows",)

_link_cache: Cache[list[str]] = Cache(megabytes=8, size_of=lambda urls: 2 * len(repr(urls)))


async def check(site: Site, session: Session, now: float) -> Observation:
    origin, base, requests = site.origin, site.base_url, _Requests(session)
    target = site.target(ContentTarget).under(base.removeprefix(origin))
    robots = await requests.get(origin + access.PATH, access.LIMIT)
    rules = access.unreadable(robots) or await access.read(robots, target, requests.budget)
    # Object stores answer 403 for any missing file, and may well serve the other documents.
    denied = robots.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    if isinstance(rules, Diagnosis) and (rules.reading is ManifestStatus.DOWN or not denied):
        return _unjudged(rules, robots, now)

    offered, absences, urls, revised = await _documents(requests, base, target, robots)
    home = await requests.get(f"{base}/", SNIFFED_BYTES, headers=documents.ACCEPT_MARKDOWN)
    as_markdown = documents.markdown(base, home)
    if isinstance(as_markdown, Finding):
        offered.append(as_markdown)
    else:
        absences += (as_markdown,)
    # Under a path there is often another server, whose outage robots.txt does not show.
    down = diagnosis.unavailable(home) if base != origin and not offered else None
    if down and down.reading is ManifestStatus.DOWN and not any(each.known for each in absences):
        return _unjudged(down, home, now, of="home_page")
    if isinstance(rules, Diagnosis) and not offered:
        return _unjudged(rules, robots, now)
    tried = dict(zip(urls, await session.map(requests.try_link, urls), strict=True))
    untried = [url for url, finding in tried.items() if finding is None]

    line = curl(origin + access.PATH, follow=robots.url != origin + access.PATH)
    if isinstance(rules, Diagnosis):
        agents, robots_txt = access.unknown(target, rules, line), rules.observed
    else:
        agents = tuple(replace(each, reproduce=line) for each in rules)
        robots_txt = access.describe(robots)
    findings = (*agents, *offered, *filter(None, tried.values()))
    unsure = {each.pattern for each in absences if not each.known}
    report = {
        "robots_txt": robots_txt,
        "not_offered": [each.observed for each in absences if each.known],
        "not_read": [each.observed for each in absences if not each.known] + untried,
    }
    return Observation(
        "content",
        now,
        Verdict.worst(Verdict(finding.outcome) for finding in findings),
        ManifestStatus.WHOLE,
        findings,
        Report.of(report),
        unread=(
            ("link:*",) if f"document:{LLMS_TXT}" in unsure else tuple(f"link:{u}" for u in untried)
        ),
        absences=absences,
        not_tested=_not_tested(target, absences, untried),
        retry_after=requests.throttled.retry_after(now) if requests.throttled else None,
        denied=_denied(requests.denied, base, unsure, untried),
        revised=revised,
    )


class _Requests:
    """They share one deadline, and stop once the site has answered 429."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.budget = session.budget
        self._deadline = time.monotonic() + _CHECK_SECONDS
        self.throttled: Exchange | None = None
        #: The URLs whose last answer was one that will not pass by itself.
        self.denied: set[str] = set()

    async def get(
        self, url: str, limit: int, *, method: str = "GET", headers: Mapping[str, str] | None = None
    ) -> Exchange:
        timeout = min(_REQUEST_SECONDS, self._deadline - time.monotonic())
        if self.throttled or timeout <= 0:
            return Exchange(url, failure=_THROTTLED if self.throttled else _OUT_OF_TIME)
        exchange = await self._session.fetch(
            url,
            method=method,
            headers=headers or (),
            timeout=timeout,
            limit=limit,
            redirects=_REDIRECTS,
        )
        if exchange.status == HTTPStatus.TOO_MANY_REQUESTS:
            self.throttled = exchange
        self.denied.discard(url)
        if _is_lasting_refusal(exchange):
            self.denied.add(url)
        return exchange

    async def try_link(self, url: str) -> Finding | None:
        """HEAD spares the site a body, but many refuse it, so only a GET can show a fault."""
        exchange = await self.get(url, SNIFFED_BYTES, method="HEAD")
        timed_out = exchange.failure is not None and exchange.failure.cause is Cause.TIMEOUT
        if (exchange.status or 0) // 100 != 2 and not timed_out:
            exchange = await self.get(url, SNIFFED_BYTES)
        return links.finding(url, exchange)


def _is_lasting_refusal(exchange: Exchange) -> bool:
    """A redirect counts too, since it is one that could not be followed."""
    status = exchange.status or 0
    is_passing = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return status // 100 in (3, 4) and not is_passing


def _denied(denied: set[str], base: str, unsure: set[str], untried: list[str]) -> tuple[str, ...]:
    urls = {key: base + key.removeprefix("document:") for key in unsure}
    urls |= {f"link:{url}": url for url in untried}
    if f"document:{MARKDOWN}" in unsure:
        urls[f"document:{MARKDOWN}"] = f"{base}/"
    if f"document:{LLMS_TXT}" in unsure:
        urls["link:*"] = base + LLMS_TXT
    return tuple(sorted(key for key, url in urls.items() if url in denied))


async def _documents(
    requests: _Requests, base: str, target: ContentTarget, robots: Exchange
) -> tuple[list[Finding], tuple[Absence, ...], list[str], tuple[Revised, ...]]:
    """Those that are offered, those that are not, the links of `llms.txt`, and pins read anew."""
    results, urls = [], []
    revised: tuple[Revised, ...] = ()
    for path in dict.fromkeys((LLMS_TXT, *target.pin)):
        exchange = await requests.get(base + path, documents.LIMIT)
        results.append(documents.at_path(base, path, exchange, robots, pinned=path in target.pin))
        if path in target.pin and isinstance(results[-1], Finding):
            revised += documents.revised(path, exchange)
        if path == LLMS_TXT and isinstance(results[-1], Finding):
            urls = await _link_cache.parsed(
                partial(_links_in, exchange, base),
                exchange.body,
                (exchange.url, base),
                budget=requests.budget,
            )
    absences = tuple(each for each in results if isinstance(each, Absence))
    return [each for each in results if isinstance(each, Finding)], absences, urls, revised


def _links_in(exchange: Exchange, base: str) -> list[str]:
    return links.first_links(bodies.text_of(exchange.body), exchange.url, base)


def _not_tested(
    target: ContentTarget, absences: tuple[Absence, ...], untried: list[str]
) -> tuple[str, ...]:
    pins = {f"document:{path}" for path in target.pin}
    lines = [f"a pinned text, since {each.observed}" for each in absences if each.pattern in pins]
    if untried:
        lines.append(f"{counted(len(untried), 'link')} of llms.txt that gave no clear answer")
    return (*_NOT_TESTED, *lines)


def _unjudged(
    problem: Diagnosis, exchange: Exchange, now: float, of: str = "robots_txt"
) -> Observation:
    return Observation(
        "content",
        now,
        Verdict.UNKNOWN,
        problem.reading,
        (),
        Report.of({of: problem.observed}),
        observed=problem.observed,
        fix=problem.fix,
        cause=problem.cause,
        retry_after=exchange.retry_after(now) if exchange.status in (429, 503) else None,
        denied=("*",) if diagnosis.is_denied(exchange) else (),
    )
