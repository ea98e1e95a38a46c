"""A run as an observation, for the rules of drift."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import replace

from monitor.model.observation import (
    Finding,
    ManifestStatus,
    Observation,
    Obstacle,
    Outcome,
    Verdict,
)
from monitor.model.report import Report, Varying
from monitor.model.terms import Rule, Term
from monitor.profiles.ax import terms
from monitor.profiles.ax.claims.claim import Claim, ClaimResult
from monitor.profiles.ax.evidence import CliEvidence, HttpEvidence, HttpResponse
from monitor.profiles.ax.result import AxRun, report
from monitor.profiles.ax.revisions import revised
from monitor.profiles.ax.rows import Row, RowVerdict
from monitor.profiles.ax.rules.words import ROUTE_ID
from monitor.text.strings import clip, counted

PROFILE = "ax"

_OUTCOMES = {
    RowVerdict.FAIL: Outcome.FAIL,
    RowVerdict.SKIP: Outcome.SKIPPED,
    RowVerdict.PASS: Outcome.PASS,
}
_GONE = (404, 405, 410)
_SKIP_FIX = "Supply what is missing, as docs/ax.md describes, or leave this check skipped."


def observe(result: AxRun, site: str, now: float) -> Observation:
    verdict = Verdict.PASS if result.passed else Verdict.FAIL
    whole = Report.of(report(result, now, Varying))
    seen = Observation(PROFILE, now, verdict, ManifestStatus.WHOLE, (), whole)
    if outages := result.seen.outages:
        cause, observed, obstacle, fix = outages[0]
        seen = replace(seen, observed=observed, fix=fix)
        if obstacle:
            refused = obstacle is Obstacle.SIGN_IN
            reading = ManifestStatus.UNJUDGED if refused else ManifestStatus.UNSEEN
            return replace(seen, reading=reading, obstacle=obstacle)
        return replace(seen, reading=ManifestStatus.DOWN, cause=cause)
    if limit := result.seen.rate_limit:
        return replace(
            seen,
            verdict=Verdict.UNKNOWN,
            reading=ManifestStatus.UNJUDGED,
            observed="The target answered 429, so nothing was judged",
            fix="Check it less often.",
            retry_after=limit.exchange.retry_after(now),
        )
    rerun = result.target.check_line(site)
    found = [*_listed(result), *(f for c in result.claims for f in _of_claim(c, rerun))]
    unread = _unread(result)
    surfaces = sum(map(bool, (result.seen.cli, result.seen.http, result.seen.mcp)))
    return replace(
        seen,
        # One surface's broken listing must not hide what vanishes from another's.
        reading=ManifestStatus.BROKEN if len(unread) == surfaces else ManifestStatus.WHOLE,
        findings=tuple({finding.key: finding for finding in found}.values()),
        observed=" ".join(unread),
        unread=tuple(pattern for patterns in unread.values() for pattern in patterns),
        not_tested=_not_tested(result.claims),
        revised=tuple(revised(result.seen.mcp)) if result.seen.mcp else (),
    )


def _unread(result: AxRun) -> dict[str, tuple[str, ...]]:
    """For each listing that could not be read: what to say, and the keys that it would hold."""
    unread = {}
    if result.seen.cli and not result.seen.cli.help.is_json:
        note = "The CLI gives no help JSON, so its commands are not known for certain."
        unread[note] = _patterns("command", "cli", "ui")
    if result.seen.mcp and result.seen.mcp.problem:
        unread[f"The tools are not known: {result.seen.mcp.problem}."] = _patterns("tool", "mcp")
    return unread


def _patterns(kind: str, *surfaces: str) -> tuple[str, ...]:
    return f"{kind}:*", *(f"{of}:{surface}.*" for surface in surfaces for of in ("claim", "check"))


def _not_tested(claims: list[ClaimResult]) -> tuple[str, ...]:
    skips = ((each.claim.id, row) for each in claims for row in each.marked(RowVerdict.SKIP))
    return tuple(dict.fromkeys(f"{claim}: {row.reason}" for claim, row in skips))


def _of_claim(judged: ClaimResult, rerun: str) -> Iterator[Finding]:
    """The claim, then a check for each of its surfaces."""
    claim = judged.claim
    by_surface: defaultdict[str, list[Row]] = defaultdict(list)
    for row in judged.rows:
        if not row.not_applicable:
            by_surface[row.about.surface].append(row)
    checks = [_check(claim, by_surface[surface], rerun) for surface in sorted(by_surface)]
    failed = [check for check in checks if check.outcome is Outcome.FAIL]
    if judged.holds:
        yield Finding("claim", claim.id, Outcome.PASS, "holds", listed=False)
    elif causes := failed or checks:
        first = causes[0]
        observed = f"{first.id.partition(':')[2]}: {first.observed}"
        if len(causes) > 1:
            observed += f"; and {counted(len(causes) - 1, 'more surface')}"
        because = tuple(check.key for check in causes)
        yield replace(
            first,
            kind="claim",
            id=claim.id,
            observed=observed,
            because=because,
            parent="",
            request="",
        )
    yield from checks


def _check(claim: Claim, rows: Iterable[Row], rerun: str) -> Finding:
    row = min(rows, key=lambda row: list(_OUTCOMES).index(row.mark))
    id_ = f"{claim.id}:{row.about.surface}"
    check = Finding(
        "check", id_, _OUTCOMES[row.mark], "holds", parent=row.about.parent, listed=False
    )
    if row.mark is RowVerdict.PASS:
        return check
    return replace(
        check,
        observed=clip(row.observed, 300),
        expected=claim.rule,
        reproduce=row.trace.reproduce or rerun,
        fix=claim.fix if row.mark is RowVerdict.FAIL else _SKIP_FIX,
        request=clip(row.trace.request, 120),
    )


def _listed(result: AxRun) -> Iterator[Finding]:
    if result.seen.cli:
        yield from _commands(result.seen.cli)
    if result.seen.http:
        yield from _routes(result.seen.http)
    if result.seen.mcp:
        named = (tool for tool in result.seen.mcp.tools if tool.named)
        for name, listings in groupby(named, key=lambda tool: tool.name):
            yield _offered("tool", name, terms.tool_terms(listings))


def _offered(kind: str, id_: str, promised: Iterable[Term], reproduce: str = "") -> Finding:
    return Finding(kind, id_, Outcome.PASS, "listed", reproduce=reproduce, terms=tuple(promised))


def _commands(cli: CliEvidence) -> Iterator[Finding]:
    if cli.help.is_json:
        for command in sorted(cli.help.commands, key=lambda command: command.name):
            promised = terms.command_terms(command)
            yield _offered("command", command.name, promised, cli.help_json.trace.reproduce)
    else:
        # As commands, these would read as weakened or withdrawn whenever help JSON broke.
        rows = (Term(Rule.PROMISE, f"command {word}") for word in sorted(cli.help.listed))
        overview = _offered("check", "overview", rows, cli.overview.trace.reproduce)
        yield replace(overview, listed=False)


def _routes(http: HttpEvidence) -> Iterator[Finding]:
    for route in sorted(http.manifest.routes):
        finding = _offered("route", route, terms.route_terms(route, http.manifest))
        answer = http.reads.get(route)
        if answer and not _is_served(route, answer):
            finding = replace(
                finding,
                outcome=Outcome.FAIL,
                observed=answer.trace.ending,
                expected="The API serves each route that the manifest lists.",
                reproduce=answer.trace.reproduce,
                fix="Restore the route, or take it out of the routes manifest.",
                request=answer.trace.request,
            )
        yield finding


def _is_served(route: str, answer: HttpResponse) -> bool:
    """The manifest is the operator's file, so it goes on listing a route that the API drops."""
    gone = answer.status in _GONE and not ROUTE_ID.search(route)
    return 0 < answer.status < 500 and not gone
