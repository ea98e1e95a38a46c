"""The checks of one answer from a resource, or from the route that does not exist."""

from functools import partial
from http import HTTPStatus

from msgspec.structs import replace

from monitor.net import Exchange
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.schemas import ecmascript
from monitor.profiles.surface import advice
from monitor.profiles.surface.checks import NOT_UTF8, Check, Result, Trace, header_line
from monitor.profiles.surface.matrix import Request
from monitor.profiles.surface.standard import HTML, JSON, PROBLEM
from monitor.profiles.surface.validation import not_found_violations, refusal_violations
from monitor.text import jsontext

_EXPECTED = {
    JSON: f"status 2xx, {JSON}: an object with a schema_version",
    HTML: f"status 2xx, {HTML}",
    PROBLEM: f"status 406, {PROBLEM}: a not_acceptable problem that leads back to the resource",
}
_EXPECTED_404 = f"status 404, {PROBLEM}: a route_not_found problem that leads to the manifest"
_VARY = "Vary: Accept"
_NOT_BLANK = ecmascript(r"\S")
_bodies: Cache[bool] = Cache(megabytes=10)


def judge_answer(trace: Trace, exchange: Exchange) -> list[Check]:
    request = trace.request
    if not request.resource:
        return _judge_wrong_route(trace, _with_example_path(request, exchange))
    status = exchange.status or 0
    right = status == HTTPStatus.NOT_ACCEPTABLE if request.wanted == PROBLEM else status // 100 == 2
    return [
        _check_all(request.id, _EXPECTED[request.wanted], trace, exchange, right),
        _check_vary(f"{request.id}_VARY", trace, exchange),
    ]


def _judge_wrong_route(trace: Trace, exchange: Exchange) -> list[Check]:
    right, is_problem = exchange.status == HTTPStatus.NOT_FOUND, trace.media_type == PROBLEM
    return [
        _check_head("E.STATUS", "status 404", trace, exchange, right),
        _check_head("E.CONTENT_TYPE", f"Content-Type: {PROBLEM}", trace, exchange, is_problem),
        _check_all("E.SCHEMA", _EXPECTED_404, trace, exchange, right),
        _check_vary("E.VARY", trace, exchange),
    ]


def _with_example_path(request: Request, exchange: Exchange) -> Exchange:
    """Errors and redirects often echo the path, which would make every run's findings differ."""
    random, example = request.random_path[1:], request.path[1:]
    headers = exchange.headers
    if location := headers.get("location"):
        location = location.replace(random, example).replace(random.lower(), example.lower())
        headers = {**headers, "location": location}
    body = exchange.body.replace(random.encode(), example.encode())
    return replace(exchange, headers=headers, body=body)


def _check_head(name: str, expected: str, trace: Trace, exchange: Exchange, holds: bool) -> Check:
    """A check that the status line and the headers decide."""
    if holds:
        return Check(name, trace, "pass", expected, expected)
    result: Result = "fail" if exchange.status else "unknown"
    return Check(name, trace, result, expected, *advice.for_wrong_answer(trace.request, exchange))


def _check_vary(name: str, trace: Trace, exchange: Exchange) -> Check:
    vary = exchange.headers.get("vary", "")
    holds = vary == "Accept" or "accept" in [t.strip(" \t\xa0") for t in vary.lower().split(",")]
    # An outage or a redirect lacks the header too, and adding it there would mend nothing.
    if holds or diagnosis.unavailable(exchange) or diagnosis.redirect(exchange):
        return _check_head(name, _VARY, trace, exchange, holds)
    return Check(name, trace, "fail", _VARY, header_line("Vary", vary), advice.VARY)


def _check_all(
    name: str, expected: str, trace: Trace, exchange: Exchange, status_ok: bool
) -> Check:
    """A check of the status, the media type and the body together."""
    wanted = trace.request.wanted
    if not status_ok or trace.media_type != wanted:
        return _check_head(name, expected, trace, exchange, holds=False)
    # Nothing is asked of a page's content, so it need not be in a coding that we can undo.
    if (exchange.failure or wanted != HTML) and (cut := diagnosis.cut(exchange)):
        return Check(name, trace, "unknown", expected, cut.observed, cut.fix)
    if wanted != HTML and (flaws := _body_flaws(trace, exchange.body)):
        fix = advice.JSON_BODY if wanted == JSON else advice.PROBLEM_BODY
        return Check(name, trace, "fail", expected, flaws[0], fix)
    return Check(name, trace, "pass", expected, f"status {exchange.status}, {wanted}")


def _body_flaws(trace: Trace, body: bytes) -> list[str]:
    """What is wrong with the body of a JSON representation or a problem."""
    if trace.bad_text:
        return [NOT_UTF8]
    request = trace.request
    about = None if request.wanted == JSON else (request.origin, request.resource)
    return _bodies.faults(partial(_flaws, request, body), about, body)


def _flaws(request: Request, body: bytes) -> list[str]:
    try:
        document = jsontext.parse(body, top_level=request.wanted == JSON)
    except jsontext.NotJsonError as error:
        return [f"the body is not JSON: {error}"]
    if not isinstance(document, dict):
        return [f"the body is a JSON {jsontext.type_name(document)}, not an object"]
    if request.wanted == JSON:
        version = document.get("schema_version")
        if isinstance(version, str):
            return [] if _NOT_BLANK.search(version) else ["schema_version is blank"]
        return ["no schema_version" if version is None else "schema_version is not a string"]
    if request.resource:
        found = refusal_violations(document, request.resource)
    else:
        found = not_found_violations(document, request.origin)
    return [advice.listed([advice.without_ids_and_times(each) for each in found])] if found else []
