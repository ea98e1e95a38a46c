"""One check: `robots.txt`, the documents, the home page in both forms, the links and the agents."""

from functools import partial
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from monitor.model.observation import (
    Absence,
    Finding,
    ManifestStatus,
    Observation,
    Obstacle,
    Outcome,
    Revised,
    Verdict,
)
from monitor.model.report import Report
from monitor.model.site import Site
from monitor.net import Exchange, Session
from monitor.net.urls import parse_url
from monitor.profiles.content import access, bodies, documents, firewall, links, signals
from monitor.profiles.content.links import Links
from monitor.profiles.content.requests import Requests, is_lasting_refusal
from monitor.profiles.content.target import (
    HTML,
    LINKS,
    LLMS_TXT,
    MARKDOWN,
    WATCHLIST_LINKS,
    ContentTarget,
)
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.text.strings import counted

#: New agents, paths and signals need none, since an access that is new is no change.
_REVISED = (
    Revised(2, f"document:{HTML}"),
    Revised(2, f"document:{LLMS_TXT}", documents.LINKS_TERM),
    Revised(2, "link:*", links.BODY),
    Revised(2, "signal:*"),
)

_link_cache: Cache[Links] = Cache(megabytes=8, size_of=lambda found: 2 * len(repr(found)))
_page_cache: Cache[frozenset[str]] = Cache(megabytes=2)


class _Document(NamedTuple):
    exchange: Exchange
    result: Finding | Absence | None

    @property
    def is_offered(self) -> bool:
        return isinstance(self.result, Finding)

    @property
    def is_unknown(self) -> bool:
        return isinstance(self.result, Absence) and not self.result.known


#: By id.
_Documents = dict[str, _Document]


async def check(site: Site, session: Session, now: float) -> Observation:
    target, requests = site.target(ContentTarget), Requests(session)
    robots = await requests.get(site.origin + access.PATH, access.LIMIT)
    problem = access.unreadable(robots)
    # Object stores answer 403 for any missing file, and may well serve the other documents.
    denied = robots.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    if problem and (problem.reading is ManifestStatus.DOWN or not denied):
        return _unjudged(problem, robots, now)

    found = await _documents(requests, site.base_url, target, robots)
    if problem and not any(each.is_offered for id_, each in found.items() if id_ != HTML):
        return _unjudged(problem, robots, now)
    if hidden := _hidden_path(site, found):
        return _unjudged(hidden, found[HTML].exchange, now, of="home_page")
    llms, linked = found[LLMS_TXT], Links([], 0)
    if isinstance(llms.result, Finding):
        linked = await _links(site, llms.exchange, session)
        result = documents.with_links(llms.result, has_any=bool(linked.total))
        found[LLMS_TXT] = llms._replace(result=result)

    line = curl(site.origin + access.PATH, follow=robots.url != site.origin + access.PATH)
    if problem:
        agents, uses = list(access.unknown(target, problem, line)), []
    else:
        linked_paths = None if llms.is_unknown else [parse_url(u).target for u in linked.first]
        paths = access.Paths.of(target, site.base_url.removeprefix(site.origin), linked_paths)
        rules = await access.read(robots, target.agents, paths, session.budget)
        if isinstance(rules, Diagnosis):
            return _unjudged(rules, robots, now)
        agents = access.findings(robots, target.agents, paths, rules, line)
        uses = _uses(site, rules, found, line)
    index = await _index(site, found[HTML], session)

    origins = {parse_url(url).origin for url in (site.origin, llms.exchange.url or site.origin)}
    try_link = partial(requests.try_link, origins, _fallback(site, found[HTML]))
    answers = await session.map(try_link, linked.first)
    tried = dict(zip(linked.first, answers, strict=True))
    if target.try_agents and not problem:
        pages = {f"{site.base_url}/": found[HTML].exchange, site.base_url + LLMS_TXT: llms.exchange}
        agents = await firewall.try_agents(requests, agents, pages)

    results = [*agents, *uses, index, *(each.result for each in found.values())]
    results += (finding for finding, _ in answers)
    findings = tuple(each for each in results if isinstance(each, Finding))
    absences = tuple(each for each in results if isinstance(each, Absence))
    untried = [url for url, (finding, _) in tried.items() if finding is None]
    report = {
        "robots_txt": problem.observed if problem else access.describe(robots),
        "links": linked.total,
        "not_offered": [each.observed for each in absences if each.known],
        "not_read": [
            *dict.fromkeys(each.observed for each in absences if not each.known),
            *untried,
        ],
    }
    seen = Observation(
        "content",
        now,
        Verdict.worst(Verdict(finding.outcome) for finding in findings),
        ManifestStatus.WHOLE,
        findings,
        Report.of(report),
        unread=("link:*",) if llms.is_unknown else tuple(f"link:{url}" for url in untried),
        hidden=("signal:*",),  # One is missing only where what would say it is missing too.
        absences=absences,
        not_tested=_not_tested(target, found, linked, untried),
        retry_after=requests.throttled.retry_after(now) if requests.throttled else None,
        denied=(*_denied(found), *(f"link:{url}" for url in untried if tried[url][1])),
        obstacle=_obstacle(*(each.exchange for each in found.values())),
        revised=_revised(target, robots, found, findings),
    )
    if requests.throttled and not any(each.is_unknown for each in found.values()):
        observed = "The site answered 429, so not every link or agent was tried"
        seen = replace(seen, observed=observed, fix="Lower `links`, or raise its rate limit.")
    return _without_path(seen, found[HTML]) if _is_missing_path(site, found) else seen


async def _documents(
    requests: Requests, base: str, target: ContentTarget, robots: Exchange
) -> _Documents:
    found = {}
    for path in dict.fromkeys((LLMS_TXT, *target.pin)):
        exchange = await requests.get(base + path, documents.LIMIT)
        result = documents.at_path(base, path, exchange, robots, pinned=path in target.pin)
        found[path] = _Document(exchange, result)
    # As a browser first, so that a cache which ignores `Accept` is filled with what browsers need.
    home = await requests.get(f"{base}/", headers=documents.AS_BROWSER)
    found[HTML] = _Document(home, documents.html(base, home))
    if home.status and home.status < HTTPStatus.INTERNAL_SERVER_ERROR:
        home = await requests.get(f"{base}/", headers=documents.AS_MARKDOWN)
    found[MARKDOWN] = _Document(home, documents.markdown(base, home))
    return found


async def _links(site: Site, llms_txt: Exchange, session: Session) -> Links:
    most = site.target(ContentTarget).links
    if most is None:
        most = WATCHLIST_LINKS if site.from_watchlist else LINKS
    facts = (llms_txt.url, site.origin, most)
    parse = partial(_links_in, llms_txt.body, *facts)
    return await _link_cache.parsed(parse, llms_txt.body, facts, session.budget)


def _links_in(body: bytes, url: str, origin: str, most: int) -> Links:
    return links.on_site(bodies.text_of(body), url, origin, most)


def _fallback(site: Site, home: _Document) -> Exchange | None:
    """The home page, which a dead link may get. None if this check cannot tell what that is."""
    if home.is_unknown and not is_lasting_refusal(home.exchange):
        return None
    # Where it only leads on to another page, links may well lead there too.
    is_own = urlsplit(home.exchange.url).path == urlsplit(f"{site.base_url}/").path
    return home.exchange if is_own else Exchange(f"{site.base_url}/")


def _uses(site: Site, rules: access.Rules, found: _Documents, line: str) -> list[Finding]:
    home = [found[HTML], found[MARKDOWN]]
    header = ",".join(each.exchange.header("content-signal") or "" for each in home)
    refused = signals.in_header(header)
    may_hide_one = found[MARKDOWN].is_unknown and not is_lasting_refusal(found[MARKDOWN].exchange)
    is_known = refused or not (found[HTML].is_unknown or may_hide_one)
    if header.strip(","):
        line += f"; {curl(f'{site.base_url}/', headers=documents.AS_MARKDOWN, follow=True)}"
    agents = site.target(ContentTarget).agents
    findings = signals.of_uses(agents, rules.refusals, refused if is_known else None)
    return [replace(each, reproduce=line) for each in findings]


async def _index(site: Site, home: _Document, session: Session) -> Finding | Absence | None:
    (page, result), agents = home, site.target(ContentTarget).agents
    if isinstance(result, Absence):
        return None if result.known else replace(result, pattern=f"signal:{signals.INDEX}")
    refused = signals.noindex_in_header(page.header("x-robots-tag") or "", agents)
    if result and (start := signals.part_to_parse(page.body)):
        facts = (page.header("content-type"), agents)
        parse = partial(signals.noindex_in_page, start, *facts)
        refused |= await _page_cache.parsed(parse, start, facts, session.budget)
    line = result.reproduce if result else curl(page.url)
    return replace(signals.of_index(agents, refused), reproduce=line)


def _hidden_path(site: Site, found: _Documents) -> Diagnosis | None:
    """Under a path there is often another server, of which robots.txt shows nothing."""
    if site.base_url == site.origin or not all(each.is_unknown for each in found.values()):
        return None
    home = found[HTML]
    assert home.result
    fix = "Check the site's url, and let anyone read its pages."
    refusal = Diagnosis(home.result.observed, fix, ManifestStatus.UNJUDGED)
    return diagnosis.unavailable(home.exchange) or refusal


def _is_missing_path(site: Site, found: _Documents) -> bool:
    """The origin's robots.txt answers for any path, even a mistyped one."""
    if site.base_url == site.origin:
        return False
    home = found[HTML].exchange
    is_gone = is_lasting_refusal(home) or documents.leads_to_root(site.base_url, home)
    return is_gone and not any(each.is_offered for each in found.values())


def _without_path(seen: Observation, home: _Document) -> Observation:
    assert home.result
    observed, line = f"Nothing is at this path: {home.result.observed}", home.result.reproduce
    fix = "Correct the site's url, or restore its pages."
    page = Finding("document", HTML, Outcome.FAIL, observed, "a page", line, fix, listed=False)
    return replace(
        seen,
        verdict=Verdict.FAIL,
        reading=ManifestStatus.ABSENT,
        findings=(*seen.findings, page),
        observed=observed,
        fix=fix,
        denied=(),
    )


def _denied(found: _Documents) -> list[str]:
    """The keys of what the site refuses for good to show."""
    ids = [id_ for id_, d in found.items() if d.is_unknown and is_lasting_refusal(d.exchange)]
    behind = {LLMS_TXT: "link:*", HTML: f"signal:{signals.INDEX}"}
    return [f"document:{id_}" for id_ in ids] + [behind[id_] for id_ in ids if id_ in behind]


def _revised(
    target: ContentTarget, robots: Exchange, found: _Documents, findings: tuple[Finding, ...]
) -> tuple[Revised, ...]:
    revised = [Revised(2, f.key.replace("*", "?")) for f in findings if links.BODY in f.failing]
    if access.is_wrapped(robots):
        revised.append(Revised(2, "access:*", f"* {access.WHERE}"))
    for path in target.pin:
        if found[path].is_offered:
            revised += documents.revised(path, found[path].exchange)
    return (*_REVISED, *revised)


def _not_tested(
    target: ContentTarget, found: _Documents, linked: Links, untried: list[str]
) -> tuple[str, ...]:
    lines = [
        "whether a firewall that checks addresses treats the agents as it does us"
        if target.try_agents
        else "whether a firewall lets in the agents that robots.txt allows"
    ]
    pins = (found[path].result for path in target.pin)
    lines += (f"a pinned text, since {p.observed}" for p in pins if isinstance(p, Absence))
    if untried:
        lines.append(f"{counted(len(untried), 'link')} of llms.txt that gave no clear answer")
    if rest := linked.total - len(linked.first):
        lines.append(f"{counted(rest, 'link')} of llms.txt past the limit that `links` sets")
    return tuple(lines)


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
        retry_after=diagnosis.retry_after(exchange, now),
        denied=("*",) if diagnosis.is_denied(exchange) else (),
        obstacle=_obstacle(exchange),
    )


def _obstacle(*answers: Exchange) -> Obstacle | None:
    """A site that refuses all that we ask for, as behind a new firewall, will go on doing so."""
    return Obstacle.SIGN_IN if all(map(diagnosis.is_denied, answers)) else None
