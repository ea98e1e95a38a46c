"""Checks and resources as findings, which is what drift is decided on."""

from msgspec.structs import replace

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import RATE_LIMIT
from monitor.profiles.surface.checks import Check
from monitor.profiles.surface.matrix import Request
from monitor.profiles.surface.validation import Document


def reproduce(request: Request) -> str:
    return curl(request.origin + request.path, headers=[("Accept", request.accept)])


def check_finding(check: Check, parent: str = "") -> Finding:
    request = check.trace.request
    label = f"GET {request.path}"
    passed = Finding(
        "check", check.id, Outcome.PASS, check.observed, request=label, parent=parent, listed=False
    )
    if check.result == "pass" and not check.trace.rate_limited:
        return passed
    # What a 429 gets right says nothing of the answer that it replaced.
    cause = RATE_LIMIT if check.result == "pass" else check
    failed = replace(passed, outcome=_outcome(check), observed=cause.observed, fix=cause.fix)
    return replace(failed, expected=check.expected, reproduce=reproduce(request))


def resource_finding(resource: Document, checks: list[Finding]) -> Finding:
    """It holds if its checks do, and is explained by the first that does not."""
    troubled = [check for check in checks if check.outcome is not Outcome.PASS]
    causes = [check for check in troubled if check.outcome is Outcome.FAIL] or troubled
    first = (causes or checks)[0]
    serves = "serves " + " and ".join(sorted(resource["representations"]))
    return Finding(
        "resource",
        resource["id"],
        first.outcome,
        first.observed if causes else serves,
        first.expected,
        first.reproduce,
        first.fix,
        first.request,
        _terms(resource),
        because=tuple(check.key for check in causes),
    )


def _outcome(check: Check) -> Outcome:
    """For drift, which may differ from the standard's result for a check that does not pass."""
    trace = check.trace
    if trace.rate_limited or check.result == "not_run":
        return Outcome.UNKNOWN
    if check.result == "fail":
        return Outcome.FAIL
    # The manifest came, so the site is up, and an endpoint that gives no full answer is broken.
    site_is_up = trace.request.id != "M"
    return Outcome.FAIL if site_is_up and not trace.out_of_time else Outcome.UNKNOWN


def _terms(resource: Document) -> Terms:
    offered = sorted(resource["representations"])
    return (
        Term(Rule.PROMISE, "href", (resource["href"],)),
        *(Term(Rule.PROMISE, f"representation {each}") for each in offered),
        Term(Rule.NOTE, "default media type", (resource["default_media_type"],)),
        Term(Rule.NOTE, "description", (resource.get("description", ""),)),
    )
