"""What came of one assertion, both as the standard counts it and as drift does."""

import time
from typing import Literal, NamedTuple

from monitor.model.observation import ManifestStatus, Outcome, Verdict
from monitor.net import Exchange, Fault
from monitor.profiles.probe.checks import Check
from monitor.profiles.probe.judge import Judge, TooCostlyError, Withholds
from monitor.profiles.probe.plan import Assertion
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.diagnosis import Diagnosis

_MOST_SHOWN = 3
#: For one assertion. A thread cannot be cancelled, and would delay our exit.
MOST_CPU_SECONDS = 5
_RESTORE = "Restore what the endpoint answered or, if the change is meant, update the assertion."


class AssertionResult(NamedTuple):
    """It keeps nothing of a response's body."""

    #: The report's word for it.
    word: Literal["pass", "fail", "error"]
    #: What it counts as toward the run's verdict.
    verdict: Verdict
    #: Its finding's outcome.
    outcome: Outcome
    #: For the report: whether each check held, and a detail.
    checks: tuple[tuple[bool, str], ...]
    observed: str
    expected: str = ""
    fix: str = ""
    sent: bool = False
    redirected: bool = False
    cookies: bool = False
    #: Set if the answer was an unexpected sign of an outage or a rate limit.
    trouble: Diagnosis | None = None
    retry_after: float | None = None
    #: How long the answer took, for an assertion that sets a limit to that.
    milliseconds: int | None = None
    #: The status, if it asks for credentials where the assertion expects another.
    refusal: int | None = None


def malformed_result(problem: str) -> AssertionResult:
    observed = f"a malformed assertion: {problem}"
    fix = "Correct the assertion. A verifier may not pass what it cannot evaluate."
    expected = "an assertion in PROBE's grammar"
    return AssertionResult(
        "error", Verdict.FAIL, Outcome.FAIL, ((False, observed),), observed, expected, fix
    )


def unjudged(assertion: Assertion, outcome: Outcome, observed: str, fix: str) -> AssertionResult:
    """No whole answer was held against the checks."""
    expected = _claims(assertion.checks)
    return AssertionResult(
        "error", Verdict.UNKNOWN, outcome, ((False, observed),), observed, expected, fix
    )


def out_of_time(assertion: Assertion) -> AssertionResult:
    fix = "Make the endpoints answer sooner, or assert less."
    return unjudged(assertion, Outcome.UNKNOWN, "not judged: the run's time ran out", fix)


def too_costly(assertion: Assertion) -> AssertionResult:
    fix = "Use fewer or simpler checks, or a smaller body."
    result = unjudged(assertion, Outcome.UNKNOWN, "not judged: its checks take too long", fix)
    return result._replace(sent=True)


def result_of(
    assertion: Assertion, exchange: Exchange, withholds: Withholds, now: float
) -> AssertionResult:
    failure = exchange.failure
    if failure and failure.fault is Fault.UNSENDABLE:
        return unjudged(assertion, Outcome.UNKNOWN, f"not sent: {failure.detail}", failure.fix)
    redirected = assertion.request is not None and exchange.url != str(assertion.request.url)
    if failure:
        # It may name a host that the site chose.
        detail = "a redirect failed" if redirected and withholds(failure.detail) else failure.detail
        fix = _RESTORE if redirected and withholds(failure.fix) else failure.fix
        result = unjudged(assertion, Outcome.FAIL, detail, fix)
    else:
        result = _judged(assertion, exchange, Judge(exchange, withholds, by_charset=assertion.own))
    result = result._replace(sent=True, redirected=redirected, cookies=exchange.cookies)
    if assertion.is_timed:
        result = result._replace(milliseconds=round(exchange.seconds * 1000))
    expected = assertion.expects(exchange.status)
    if result.word != "pass" and not expected and diagnosis.is_denied(exchange):
        result = result._replace(refusal=exchange.status)
    trouble = diagnosis.unavailable(exchange)
    if trouble is None:
        return result
    if exchange.status is None:
        return result._replace(trouble=trouble._replace(observed=result.observed, fix=result.fix))
    if trouble.reading is ManifestStatus.DOWN:
        if result.word == "pass" or (expected and not diagnosis.challenge(exchange)):
            return result
        return result._replace(observed=trouble.observed, fix=trouble.fix, trouble=trouble)
    if expected:
        return result
    # A rate limit.
    return result._replace(
        outcome=Outcome.UNKNOWN,
        observed=trouble.observed,
        expected=_claims(assertion.checks),
        fix=trouble.fix,
        trouble=trouble,
        retry_after=exchange.retry_after(now),
    )


def _judged(assertion: Assertion, exchange: Exchange, judge: Judge) -> AssertionResult:
    rows: list[tuple[bool, str]] = []
    failed: list[tuple[Check, str]] = []
    word: Literal["fail", "error"] = "fail"
    started = time.thread_time()
    for check in assertion.checks:
        if time.thread_time() - started > MOST_CPU_SECONDS:
            return too_costly(assertion)
        source = check[0].source
        if source in ("json", "body") and not exchange.decoded:
            fix = "Ask only for gzip or deflate in an assertion that checks the body."
            return unjudged(assertion, Outcome.UNKNOWN, "a body that we cannot decompress", fix)
        if source == "json" and judge.not_json:
            word, objection = "error", _not_json(exchange, judge)
        else:
            try:
                objection = "; ".join(dict.fromkeys(filter(None, map(judge.objection, check))))
            except TooCostlyError:
                return too_costly(assertion)
        claims = _claims((check,))
        rows.append((False, f"expected {claims}, but {objection}") if objection else (True, claims))
        if objection:
            failed.append((check, objection))
    status = f"status {exchange.status}"
    if not failed:
        return AssertionResult("pass", Verdict.PASS, Outcome.PASS, tuple(rows), status)
    # A wrong status explains the rest.
    failed = [each for each in failed if each[0][0].source == "status"] or failed
    observed = _first_few([objection for _, objection in failed])
    if observed != status and exchange.status != 200:
        observed = f"{status}; {observed}"
    expected = _claims(tuple(check for check, _ in failed))
    fix = _fix(exchange, unparsed=word == "error")
    if all(check[0].source == "time" for check, _ in failed):
        fix = "Make the endpoint answer sooner, or raise within. The report has the time it took."
    return AssertionResult(word, Verdict.FAIL, Outcome.FAIL, tuple(rows), observed, expected, fix)


def _not_json(exchange: Exchange, judge: Judge) -> str:
    if diagnosis.is_page(exchange):
        return "the body is an HTML page, not JSON"
    return f"the body is not JSON ({judge.not_json})"


def _fix(exchange: Exchange, *, unparsed: bool) -> str:
    if diagnosis.wants_client_certificate(exchange):
        return (
            "The server asks for a client certificate. Own assertions send the site's client_cert."
        )
    if exchange.status in (401, 403):
        return f"The endpoint now refuses this request's credentials, or asks for some. {_RESTORE}"
    if exchange.status in (404, 410):
        return "Serve this path again or, if it has moved, update the assertion."
    if unparsed and exchange.status == 200 and diagnosis.is_page(exchange):
        return "A single-page app may be answering every path. Route this one before its fallback."
    return _RESTORE


def _claims(checks: tuple[Check, ...]) -> str:
    return _first_few([predicate.claim for check in checks for predicate in check])


def _first_few(texts: list[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    more = f"; and {len(distinct) - _MOST_SHOWN:,} more" if len(distinct) > _MOST_SHOWN else ""
    return "; ".join(distinct[:_MOST_SHOWN]) + more
