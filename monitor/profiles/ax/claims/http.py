"""Claims on an HTTP API."""

from monitor.profiles.ax.claims.claim import (
    MUST,
    SHOULD,
    Rows,
    claim,
    matches_inventory,
    reads_changed_nothing,
    refusals_changed_nothing,
)
from monitor.profiles.ax.evidence import HttpEvidence, HttpResponse
from monitor.profiles.ax.rows import Requirement, judge
from monitor.profiles.ax.rules.documents import NOT_JSON, compact
from monitor.profiles.ax.rules.next_steps import http_gives_next_step
from monitor.profiles.ax.rules.words import ROUTE_ID


def _refuses(answer: HttpResponse) -> Requirement:
    return 400 <= answer.status < 500, "expected a 4xx"


def _gives_next_step(answer: HttpResponse, http: HttpEvidence) -> Requirement:
    gives = http_gives_next_step(answer.error, http.manifest.base, http.name)
    return gives, "no error gives a next step"


def _errors(http: HttpEvidence) -> list[HttpResponse]:
    refusals = (answer for _, *answers in http.refusals.made for answer in answers)
    return [a for a in (http.unknown_route, *http.reads.values(), *refusals) if a.status >= 400]


@claim("http.inventory", MUST)
def inventory(http: HttpEvidence) -> Rows:
    return matches_inventory(http.inventory, http.manifest.routes, "the manifest")


@claim("http.index", SHOULD)
def index(http: HttpEvidence) -> Rows:
    paths = [route.partition(" ")[2] for route in http.manifest.routes]
    for answer in http.index.made:
        text = "" if answer.json is NOT_JSON else compact(answer.json)
        named = sum(path in text for path in paths)
        yield judge(
            answer,
            (answer.status == 200, "expected 200"),
            (text, "the body is not JSON"),
            (5 * named >= 4 * len(paths), f"it names {named} of {len(paths)} routes"),
        )
    yield from http.index.skipped


@claim("http.unknown-route", SHOULD)
def unknown_route(http: HttpEvidence) -> Rows:
    answer = http.unknown_route
    yield judge(answer, (answer.status == 404, "expected 404"), _gives_next_step(answer, http))


@claim("http.json", SHOULD)
def json(http: HttpEvidence) -> Rows:
    for answer in http.reads.values():
        yield judge(
            answer,
            ("json" in answer.content_type.lower(), "the content type is not JSON"),
            (answer.json is not NOT_JSON, "the body is not JSON"),
        )


@claim("http.reads-stay-reads", MUST)
def reads_stay_reads(http: HttpEvidence) -> Rows:
    return reads_changed_nothing(http.state)


@claim("http.others-need-why", MUST)
def others_need_why(http: HttpEvidence) -> Rows:
    for field, answer, _ in http.refusals.made:
        yield judge(answer, _refuses(answer), (field in answer.body, f"it does not name {field}"))
    yield from http.refusals.skipped


@claim("http.wrong-ref-first", MUST)
def wrong_ref_first(http: HttpEvidence) -> Rows:
    reads = [answer for route, answer in http.reads.items() if ROUTE_ID.search(route)]
    for answer in reads + [refusals.with_why for refusals in http.refusals.made]:
        yield judge(answer, _refuses(answer), _gives_next_step(answer, http))
    yield from http.refusals.skipped


@claim("http.refusals-change-nothing", MUST)
def refusals_change_nothing(http: HttpEvidence) -> Rows:
    return refusals_changed_nothing(http.state)


@claim("http.error-shape", SHOULD)
def error_shape(http: HttpEvidence) -> Rows:
    for answer in _errors(http):
        yield judge(answer, (answer.error is not None, "the body has no string error"))


@claim("http.error-teaches", SHOULD)
def error_teaches(http: HttpEvidence) -> Rows:
    return (judge(answer, _gives_next_step(answer, http)) for answer in _errors(http))
