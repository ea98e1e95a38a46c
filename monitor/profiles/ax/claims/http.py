"""Claims on an HTTP API."""

from monitor.profiles.ax.claims.claim import (
    MUST,
    SHOULD,
    Rows,
    http_claim,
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
    return http_gives_next_step(
        answer.error, http.manifest.base, http.name
    ), "no error gives a next step"


def _errors(http: HttpEvidence) -> list[HttpResponse]:
    refusals = (answer for _, *answers in http.refusals.made for answer in answers)
    return [a for a in (http.unknown_route, *http.reads.values(), *refusals) if a.status >= 400]


@http_claim(
    "http.inventory",
    MUST,
    applies="The API, given an inventory",
    check="Compare the inventory's `http` with the manifest's `routes`.",
    rule="The inventory and the manifest name the same routes, each once.",
    why="A route that the manifest leaves out is never checked.",
    fix="Generate the inventory from the router, and bring the manifest in line.",
)
def inventory(http: HttpEvidence) -> Rows:
    return matches_inventory(http.inventory, http.manifest.routes, "the manifest")


@http_claim(
    "http.index",
    SHOULD,
    applies="The API",
    check="GET the base path.",
    rule="The base path answers 200, with JSON that names at least 80% of the routes.",
    why="An agent that has only the address can then find the rest.",
    fix="Serve the list of routes at the base path.",
)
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


@http_claim(
    "http.unknown-route",
    SHOULD,
    applies="The API",
    check="GET a path that does not exist.",
    rule="An unknown route answers 404, with an `error` that gives a next step.",
    why="An app's front page, served with 200, looks like success.",
    fix="Answer 404 in JSON under the base path, and point to the index.",
)
def unknown_route(http: HttpEvidence) -> Rows:
    answer = http.unknown_route
    yield judge(answer, (answer.status == 404, "expected 404"), _gives_next_step(answer, http))


@http_claim(
    "http.json",
    SHOULD,
    applies="Each GET route with no query",
    check="Request it, with a made-up id if it takes one.",
    rule="A read answers in JSON and says so, whatever its status.",
    why="One parser should serve for every answer.",
    fix="Send JSON with its content type, for errors too.",
)
def json(http: HttpEvidence) -> Rows:
    for answer in http.reads.values():
        yield judge(
            answer,
            ("json" in answer.content_type.lower(), "the content type is not JSON"),
            (answer.json is not NOT_JSON, "the body is not JSON"),
        )


@http_claim(
    "http.reads-stay-reads",
    MUST,
    applies="The API, given `state` routes",
    check="Compare the state before and after all the GETs.",
    rule="GET requests leave the state as it was.",
    why="Agents, caches and crawlers all repeat a GET without asking.",
    fix="Move the write to a POST.",
)
def reads_stay_reads(http: HttpEvidence) -> Rows:
    return reads_changed_nothing(http.state)


@http_claim(
    "http.others-need-why",
    MUST,
    applies="Each entry of `others`",
    check="Send its body with no reason. This needs the proof of a mock.",
    rule="A write that others see answers 4xx without a reason, and names the field.",
    why="What is done in a person's name needs a reason on record.",
    fix="Require the reason field, and check it before anything else.",
)
def others_need_why(http: HttpEvidence) -> Rows:
    for field, answer, _ in http.refusals.made:
        yield judge(answer, _refuses(answer), (field in answer.body, f"it does not name {field}"))
    yield from http.refusals.skipped


@http_claim(
    "http.wrong-ref-first",
    MUST,
    applies="Each GET route with an id, and each entry of `others`",
    check="Send a made-up id. For `others`, this needs the proof of a mock.",
    rule="An unknown id answers 4xx, with an `error` that gives a next step.",
    why="An empty 200 hides that the id was wrong.",
    fix="Look the id up first, and name the route that lists ids.",
)
def wrong_ref_first(http: HttpEvidence) -> Rows:
    reads = [answer for route, answer in http.reads.items() if ROUTE_ID.search(route)]
    for answer in reads + [refusals.with_why for refusals in http.refusals.made]:
        yield judge(answer, _refuses(answer), _gives_next_step(answer, http))
    yield from http.refusals.skipped


@http_claim(
    "http.refusals-change-nothing",
    MUST,
    applies="Each entry of `others`, given `state` routes",
    check="Compare the state before and after the refused requests.",
    rule="A refused request changes nothing but a log of refusals.",
    why="An agent retries after a refusal, and trusts that the first try did nothing.",
    fix="Finish every check before the first write.",
)
def refusals_change_nothing(http: HttpEvidence) -> Rows:
    return refusals_changed_nothing(http.state)


@http_claim(
    "http.error-shape",
    SHOULD,
    applies="Each answer of 400 or more",
    check="Read its body.",
    rule="An error is a JSON object with a string `error`.",
    why="One shape needs only one piece of code to read it.",
    fix='Send every error as `{"error": "…"}`.',
)
def error_shape(http: HttpEvidence) -> Rows:
    for answer in _errors(http):
        yield judge(answer, (answer.error is not None, "the body has no string error"))


@http_claim(
    "http.error-teaches",
    SHOULD,
    applies="Each answer of 400 or more",
    check="Read its `error`.",
    rule="An error gives a next step: an instruction, a route or a command.",
    why="An agent that is only told no will try the same thing again.",
    fix="End each error with what to request or change.",
)
def error_teaches(http: HttpEvidence) -> Rows:
    return (judge(answer, _gives_next_step(answer, http)) for answer in _errors(http))
