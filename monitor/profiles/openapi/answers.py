"""What an answer shows of its operation, as a finding."""

from collections.abc import Container
from http import HTTPStatus
from typing import NamedTuple

from msgspec.structs import replace

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term
from monitor.net import Exchange, Fault
from monitor.profiles.openapi import LIVE_ANSWER, media
from monitor.profiles.openapi.call import BodyVerdict, Call
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.diagnosis import Diagnosis

_CALLED = Term(Rule.NOTE, LIVE_ANSWER, ("checked against the document",))
_MEND = "Restore what the operation answered or, if the change is meant, update the document."
_SIGN_IN = "The operation refuses this request. Check the site's headers, oauth or client_cert."
_MOST_TOLD = 3


class Declared(NamedTuple):
    """Which of an operation's responses an answer is."""

    status: str
    #: Empty if the answer has no body to validate.
    media_type: str = ""


def declared(call: Call, exchange: Exchange) -> Declared | Diagnosis:
    """Or else what is wrong with the answer's status or media type."""
    if trouble := diagnosis.unavailable(exchange):
        return trouble
    status = exchange.status or 0
    # A document may list these, but a caller who was let in until now is locked out all the same.
    is_refused = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    if is_refused or diagnosis.wants_client_certificate(exchange):
        return Diagnosis(f"status {status}", _SIGN_IN, denied=True)
    responses = call.responses or {"2XX": ()}
    key = _listed_as(status, responses)
    if key is None:
        return Diagnosis(f"status {status}, which the document does not list", _MEND)
    if is_plain_error(call, status):
        return Diagnosis(f"status {status}", "Restore the operation, or take it out of `call`.")
    has_body = call.method != "HEAD" and status not in (204, 205, 304)
    if not responses[key] or not (has_body or diagnosis.media_type(exchange)):
        return Declared(key)
    media_type = _declared_type(exchange, responses[key])
    if media_type is None:
        return Diagnosis(f"{diagnosis.answered(exchange)}, which the document does not list", _MEND)
    failure = exchange.failure
    if failure and failure.fault is Fault.CUT:
        return Diagnosis(f"status {status}, but no whole body: {failure.detail}", failure.fix)
    return Declared(key, media_type if has_body and is_json(diagnosis.media_type(exchange)) else "")


def is_plain_error(call: Call, status: int) -> bool:
    """A listed 4xx that cannot be put down to a bad example, since the URL holds none."""
    is_error = status // 100 == 4 and status not in (401, 403, 429)
    has_example = "{" in call.id or "?" in call.target
    return is_error and not has_example and _listed_as(status, call.responses) is not None


def _listed_as(status: int, responses: Container[str]) -> str | None:
    return next((k for k in (str(status), f"{status // 100}XX", "default") if k in responses), None)


def _declared_type(exchange: Exchange, listed: tuple[str, ...]) -> str | None:
    found = media.covering(media.normal(exchange.header("content-type") or ""), listed)
    # Servers seldom repeat a parameter such as `version=2`.
    return found or next(iter(media.within(diagnosis.media_type(exchange), listed)), None)


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].endswith(("/json", "+json"))


def accept_header(call: Call) -> str:
    """JSON first, since only that is validated."""
    listed = [
        each
        for status, types in call.responses.items()
        if status[:1] not in "345"
        for each in types
    ]
    sendable = [
        each for each in listed if each.isascii() and each.isprintable() and len(each) < 200
    ]
    return next(filter(is_json, sendable), next(iter(sendable), "*/*"))


def troubled(finding: Finding, call: Call, trouble: Diagnosis, outcome: Outcome) -> Finding:
    """The answer did not get as far as its body. The operation's definition is still watched."""
    listed = sorted(status for status in call.responses if status[:1] in "23") or ["2XX"]
    return replace(
        finding,
        outcome=outcome,
        observed=trouble.observed,
        expected=f"status {' or '.join(listed[:_MOST_TOLD])}, as the document describes it",
        fix=trouble.fix,
        holding=finding.terms,
    )


def judged(finding: Finding, status: int, verdict: BodyVerdict) -> Finding:
    terms, misfits = (*finding.terms, _CALLED), verdict.misfits
    if not misfits:
        observed = f"status {status}, as the document describes"
        return replace(finding, observed=observed, terms=terms, reproduce="")
    told = misfits[:_MOST_TOLD]
    more = f"; and {len(misfits) - len(told)} more" if len(misfits) > len(told) else ""
    return replace(
        finding,
        outcome=Outcome.FAIL,
        observed=f"status {status}, but {'; '.join(f'{m.place} {m.found}' for m in told)}{more}",
        expected="; ".join(f"{each.place} is {each.expected}" for each in told),
        fix=_MEND,
        terms=terms,
        failing=tuple(each.place for each in misfits),
        holding=terms,
    )
