"""The standard's checks, and what is kept of the request behind each."""

import hashlib
from typing import Any, Literal

from monitor.model.frozen import Frozen
from monitor.model.observation import Cause
from monitor.model.report import Varying
from monitor.net import Exchange, Failure, Fault
from monitor.profiles.shared import diagnosis
from monitor.profiles.surface.matrix import Request
from monitor.profiles.surface.standard import JSON, PROBLEM, RUN_SECONDS
from monitor.text.strings import clip, printable

Result = Literal["pass", "fail", "unknown", "not_run"]

OUT_OF_TIME = Failure(
    Fault.NO_RESPONSE,
    Cause.TIMEOUT,
    f"the run's {RUN_SECONDS} s ran out",
    f"Make the site's answers faster: all the requests of a run share {RUN_SECONDS} s.",
)
NOT_UTF8 = "the body is not UTF-8"
_RATE_LIMITED = 429
_MAX_STATUS = 599
#: A report holds each header up to four times, for up to 66 requests.
_HEADER_KEPT = 1_024


class Trace(Frozen, frozen=True):
    """A request and how it ended, without the body: a run's bodies can add up to 56 MB."""

    request: Request
    #: The report's `observation` of it.
    record: dict[str, Any]
    media_type: str = ""
    #: The body is served as JSON and is not UTF-8.
    bad_text: bool = False
    rate_limited: bool = False
    out_of_time: bool = False
    retry_after: float | None = None


class Check(Frozen, frozen=True):
    id: str
    trace: Trace
    result: Result
    expected: str
    observed: str
    fix: str = ""


def unsent(request: Request, user_agent: str) -> Trace:
    return Trace(request, {"request": _request_record(request, user_agent)})


def trace_of(request: Request, exchange: Exchange, user_agent: str, now: float) -> Trace:
    status, failure, body = exchange.status, exchange.failure, exchange.body
    record: dict[str, Any] = {"request": _request_record(request, user_agent)}
    media_type = diagnosis.media_type(exchange)
    whole = failure is None and exchange.decoded
    if status:
        record["response"] = response = {
            "status": min(status, _MAX_STATUS),  # All that the result schema can hold.
            "content_type": exchange.headers.get("content-type", "")[:_HEADER_KEPT],
            "vary": exchange.headers.get("vary", "")[:_HEADER_KEPT],
            "duration_ms": Varying(round(exchange.seconds * 1000)),
        }
        if whole:
            response["decoded_bytes"] = Varying(len(body))
            response["body_sha256"] = Varying(hashlib.sha256(body).hexdigest())
    bad_text = whole and media_type in (JSON, PROBLEM) and not _is_utf8(body)
    if failure or bad_text:
        record["error"] = failure.detail if failure else NOT_UTF8
    return Trace(
        request,
        record,
        media_type,
        bad_text,
        rate_limited=status == _RATE_LIMITED,
        out_of_time=failure is OUT_OF_TIME,
        retry_after=diagnosis.retry_after(exchange, now),
    )


def header_line(name: str, value: str | None) -> str:
    """`Vary: Accept-Encoding`, or `no Vary header`."""
    return f"{name}: {clip(printable(value[:121]), 120)}" if value else f"no {name} header"


def _request_record(request: Request, user_agent: str) -> dict[str, Any]:
    url = Varying(request.url) if request.random_path else request.url
    return {"method": "GET", "url": url, "accept": request.accept, "user_agent": user_agent}


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
