"""Checks and resources as findings, which is what drift is decided on."""

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import RATE_LIMIT
from monitor.profiles.surface.checks import Check
from monitor.profiles.surface.matrix import Ask
from monitor.profiles.surface.validation import Document


def reproduce(ask: Ask) -> str:
    return curl(ask.origin + ask.path, headers=[("Accept", ask.accept)])


def check_finding(check: Check, parent: str = "") -> Finding:
    ask = check.trace.ask
    request = f"GET {ask.path}"
    if check.result == "pass" and not check.trace.rate_limited:
        return Finding(
            "check",
            check.id,
            Outcome.PASS,
            check.observed,
            request=request,
            parent=parent,
            listed=False,
        )
    observed, fix = check.observed, check.fix
    if check.result == "pass":
        # What a 429 gets right says nothing of the answer that it replaced.
        observed, fix = RATE_LIMIT.observed, RATE_LIMIT.fix
    return Finding(
        "check",
        check.id,
        _outcome(check),
        observed,
        check.expected,
        reproduce(ask),
        fix,
        request,
        parent=parent,
        listed=False,
    )


def resource_finding(resource: Document, checks: list[Finding]) -> Finding:
    """It holds if its checks do, and is explained by the first that does not."""
    terms = _terms(resource)
    troubled = [check for check in checks if check.outcome is not Outcome.PASS]
    if not troubled:
        observed = "serves " + " and ".join(sorted(resource["representations"]))
        request = checks[0].request
        return Finding(
            "resource", resource["id"], Outcome.PASS, observed, request=request, terms=terms
        )
    causes = [check for check in troubled if check.outcome is Outcome.FAIL] or troubled
    first = causes[0]
    return Finding(
        "resource",
        resource["id"],
        first.outcome,
        first.observed,
        first.expected,
        first.reproduce,
        first.fix,
        first.request,
        terms,
        because=tuple(check.key for check in causes),
    )


def _outcome(check: Check) -> Outcome:
    """Where a check that does not pass stands, which is not always what the standard says."""
    trace = check.trace
    if trace.rate_limited or check.result == "not_run":
        return Outcome.UNKNOWN
    if check.result == "fail":
        return Outcome.FAIL
    # The manifest came, so the site is up, and an endpoint that gives no full answer is broken.
    site_is_up = trace.ask.id != "M"
    return Outcome.FAIL if site_is_up and not trace.out_of_time else Outcome.UNKNOWN


def _terms(resource: Document) -> Terms:
    return (
        Term(Rule.PROMISE, "href", (resource["href"],)),
        *(
            Term(Rule.PROMISE, f"representation {each}")
            for each in sorted(resource["representations"])
        ),
        Term(Rule.NOTE, "default media type", (resource["default_media_type"],)),
        Term(Rule.NOTE, "description", (resource.get("description", ""),)),
    )
