"""What the operator's assertions can say beyond PROBE."""

import pytest

from monitor.model.observation import WHOLE
from monitor.net.urls import parse_url
from monitor.profiles.custom import predicates
from monitor.profiles.custom.check import check
from monitor.profiles.custom.expect import check_problem, read_check
from monitor.profiles.custom.target import Assertion
from monitor.profiles.probe import run
from monitor.profiles.probe.plan import read_assertion
from monitor.secrets.secret import Secret
from tests.support.probing import finding, observe, observe_routes
from tests.support.sites import Site, route

SHOP = {
    "version": "v12",
    "tags": ["tea", 3],
    "a-b": {"*": 1, "c.d": 2},
    "items": [{"id": 1, "sku": "tea", "price": 0}, {"id": 2, "sku": "cup", "price": 9.5}],
    "none": [],
    "open": True,
}


async def judged(*expect, answer=None, **request):
    answer = answer or {"json": SHOP, "headers": [["Age", "30"]]}
    assertion = Assertion("a", "/", expect, **request)
    seen = await observe_routes([route("/", **answer)], checker=check, assertions=(assertion,))
    return finding(seen, "assertion:a")


def entry(*expect, **request):
    return {"id": "a", "request": {"path": "/", **request}, "expect": expect}


HOLDING = [
    {"status": "2xx"},
    {"status": ["4XX", 200]},
    {"within": "30s"},
    {"body": "lacks", "value": "Traceback"},
    {"body": "matches", "value": r"(?i)V\d+"},
    {"header": "age", "min": 30, "max": 30},
    {"header": "Age", "matches": r"^\d+$"},
    {"json": "$.version", "contains": "12", "matches": r"^v\d+$"},
    {"json": "$.tags", "contains": 3},
    {"json": "$.a-b", "contains": "c.d"},
    {"json": "$.a-b.*", "max": 1},
    {"json": "$['a-b']['c.d']", "equals": 2},
    {"json": "$.items[-1].price", "min": 9.5, "max": 9.5},
    {"json": "$.items[*].sku", "equals": "cup"},
    {"json": "$.items[*].id", "contains": 2},
    {"json": "$.items[*].price", "min": 0, "every": True},
    {"json": "$.items[?@.sku == 'cup'].id", "equals": 2},
    {"json": "$.items[?@.price < 0]", "present": False},
    {"json": "$.items[?match(@.sku, 't.a')]", "present": True},
    {"json": "$..price", "type": "number", "every": True},
]


@pytest.mark.parametrize("expect", HOLDING, ids=str)
async def test_a_check_that_holds_for_the_operator_is_an_error_in_a_manifest(expect):
    assert check_problem(expect) is None
    assert (await judged(expect)).outcome == "pass"
    published = read_assertion(entry(expect), parse_url("https://shop.example"))
    assert published.problem or (expect.keys() == {"status"} and not published.expects(201))


@pytest.mark.parametrize(
    ("expect", "observed"),
    [
        ({"status": "4xx"}, "status 200"),
        ({"body": "lacks", "value": "tea"}, 'body contains "tea"'),
        ({"body": "matches", "value": "^tea"}, 'body does not match "^tea"'),
        ({"header": "age", "max": 29}, 'header age is "30"'),
        ({"header": "etag", "min": 1}, "header etag is absent"),
        ({"json": "$.tags", "contains": "te"}, '$.tags is ["tea", 3]'),
        ({"json": "$.version", "min": 1}, '$.version is "v12"'),
        ({"json": "$.open", "min": 1}, '$.open is of type "boolean"'),
        ({"json": "$.items.*", "present": False}, "$.items.* is present"),
        ({"json": "$.version[*]", "present": True}, "$.version[*] is absent"),
        ({"json": "$.none[*]", "min": 0, "every": True}, "$.none[*] is absent"),
        ({"json": "$.items[?@.id == 2]", "present": False}, "$.items[?@.id == 2] is present"),
        ({"json": "$..price", "max": 5, "every": True}, "$['items'][1]['price'] is 9.5"),
        (
            {"json": "$.items[*].price", "min": 1, "max": 5},
            "none of 2 values fits: $['items'][0]['price'] is 0",
        ),
    ],
    ids=str,
)
async def test_a_check_that_fails_says_what_is_there(expect, observed):
    found = await judged(expect)
    assert (found.outcome, found.observed) == ("fail", observed)


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ({"status": "2x"}, 'a class such as "2xx"'),
        ({"status": []}, 'a class such as "2xx"'),
        ({"status": 200, "within": "soon"}, "is not a duration"),
        ({"body": "lacks"}, "needs a value"),
        ({"body": "has", "value": "a"}, '"lacks" or "matches"'),
        ({"body": "matches", "value": "("}, "no regular expression"),
        ({"json": "items[*]", "present": True}, "is no JSONPath (it does not start with $)"),
        ({"json": "$.a[?", "present": True}, "is no JSONPath"),
        ({"json": "$.a[*] | $.b", "present": True}, "is no JSONPath"),
        ({"json": "$.a[*]"}, "needs equals"),
        ({"json": "$.a[*]", "every": True}, "every needs one of"),
        ({"json": "$.a", "min": 1, "every": True}, "selects several"),
        ({"json": "$.a", "min": "1"}, "must be a number"),
        ({"json": "$.a", "min": 2, "max": 1}, "can never hold"),
        ({"json": "$.a[*]", "type": "int"}, "type must be one of"),
    ],
    ids=str,
)
def test_a_mistake_is_named(expect, words):
    assert words in check_problem(expect)


def test_a_check_that_probe_can_hold_keeps_its_terms():
    given = entry({"status": [200, 204]}, {"json": "$.a-b[0].c d", "type": "array", "minLength": 2})
    subject = parse_url("https://shop.example")
    own = read_assertion(given, subject, read_own=read_check)
    assert own.terms == read_assertion(given, subject).terms


async def test_each_check_that_fails_has_its_own_name():
    long = "x" * 300
    expect = [
        {"body": "matches", "value": f"{long}a"},
        {"body": "matches", "value": f"{long}b"},
        {"body": "lacks", "value": "tea"},
        {"json": "$.items[*].id", "min": 5},
        {"json": "$.items[*].id", "min": 5, "every": True},
    ]
    found = await judged({"status": "2xx"}, *expect)
    assert len(set(found.failing) - {WHOLE}) == len(expect)


async def test_a_slow_answer_gives_the_same_finding_each_time_and_the_report_has_its_time():
    assertions = (Assertion("a", "/", ({"status": 200, "within": "20ms"},)),)
    async with Site([route("/", delay=0.1)]) as site:
        first, second = [await observe(site, check, assertions=assertions) for _ in range(2)]
    (found,) = first.findings
    assert (found.observed, found.failing) == (
        "the answer took over 20ms",
        ("an answer within 20ms",),
    )
    assert (second.findings, second.report.shape) == (first.findings, first.report.shape)
    assert first.report.document()["results"][0]["milliseconds"] >= 90


@pytest.mark.parametrize(
    ("status", "follow", "observed"),
    [([200, 302], False, 302), ([200, 302], None, 200), ("3xx", None, 302), (302, True, 200)],
)
async def test_follow_decides_whether_a_redirect_is_judged(status, follow, observed):
    routes = [route("/", status=302, headers=[["Location", "/new"]]), route("/new")]
    assertions = (Assertion("a", "/", ({"status": status},), follow=follow),)
    seen = await observe_routes(routes, checker=check, assertions=assertions)
    assert seen.findings[0].observed == f"status {observed}"


async def test_a_host_header_goes_to_the_site_alone_and_is_shown():
    headers = (("Host", Secret("literal", "shop.internal")),)
    assertions = (Assertion("a", "/", ({"status": 204},), headers=headers),)
    async with Site([route("/")]) as other:
        away = route("/", status=302, headers=[["Location", f"{other.origin}/"]])
        async with Site([away]) as site:
            seen = await observe(site, check, assertions=assertions)
    assert [each.headers["host"] for each in site.requests] == ["shop.internal"]
    assert [f"http://{each.headers['host']}" for each in other.requests] == [other.origin]
    assert "-H 'Host: shop.internal'" in seen.findings[0].reproduce
    assert read_assertion(
        entry({"status": 200}, headers={"Host": "a"}), parse_url(site.origin)
    ).problem


@pytest.mark.parametrize(
    "expect",
    [
        {"body": "matches", "value": "(a|aa)+$"},
        {"json": "$[?match(@, '(a|aa)+')]", "present": True},
    ],
    ids=str,
)
async def test_a_body_cannot_make_a_check_run_for_ever(monkeypatch, expect):
    monkeypatch.setattr(predicates, "PATTERN_SECONDS", 0.05)
    monkeypatch.setattr(run, "MOST_CPU_SECONDS", 1)
    found = await judged(expect, answer={"json": ["a" * 200 + "!"]})
    assert (found.outcome, found.observed) == ("unknown", "not judged: its checks take too long")


@pytest.mark.parametrize(("timeout", "reading"), [(0.05, "down"), (30, "whole")])
async def test_the_sites_timeout_replaces_the_usual_one(timeout, reading):
    seen = await observe_routes(
        [route("/", delay=0.5)],
        checker=check,
        assertions=(Assertion("a", "/", ({"status": 200},)),),
        limits=run.Limits(request_seconds=0.2),
        timeout=timeout,
    )
    assert seen.reading == reading
