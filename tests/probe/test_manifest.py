import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.observation import ManifestStatus
from monitor.net import Exchange
from monitor.profiles.probe.manifest import read_manifest
from monitor.profiles.probe.plan import Plan
from tests.support.probing import observe, observe_routes, outcomes, words
from tests.support.sites import HTML, PROBE_MANIFEST, Site, assertion, probe_routes, route

VALID = {"probe": "0.1", "assertions": [assertion("cart")]}
CHALLENGE = [["cf-mitigated", "challenge"]]


def changed(**keys):
    return {"json": VALID | keys}


@pytest.mark.parametrize(
    ("answer", "reading", "verdict", "note"),
    [
        ({"fault": "hang-up"}, "down", "unknown", "no response"),
        ({"status": 503}, "down", "fail", "status 503"),
        ({"status": 403, "headers": CHALLENGE}, "down", "fail", "bot challenge"),
        ({"status": 302, "headers": [["Location", PROBE_MANIFEST]]}, "down", "unknown", "loop"),
        ({"status": 429}, "unjudged", "fail", "rate limit"),
        ({"json": VALID, "fault": "truncate"}, "unjudged", "unknown", "mid-body"),
        ({"json": VALID, "pad_to": 1_000_001}, "unjudged", "unknown", "over the limit"),
        ({"status": 404, "json": VALID}, "absent", "fail", "status 404"),
        (route(None, HTML, text="<html>", pad_to=2_000_000), "absent", "fail", "single-page app"),
        ({"json": {"probe": "preview-only"}}, "absent", "fail", "not a PROBE manifest"),
        ({"json": [VALID]}, "absent", "fail", "not a PROBE manifest"),
        ({"text": "[" * 100_000 + "]" * 100_000}, "absent", "fail", "not a PROBE manifest"),
        ({"text": ""}, "absent", "fail", "not a PROBE manifest"),
        ({"text": '{"probe": "0.1",}'}, "broken", "fail", "not JSON"),
        ({"json": {"probe": "0.1"}}, "broken", "fail", "assertions must be present"),
        (changed(probe=None), "broken", "fail", "probe must be"),
        (changed(assertions=[{}]), "broken", "fail", "assertions[0].id"),
        (changed(assertions=[assertion(f"a{n}") for n in range(501)]), "broken", "fail", "500"),
        (changed(affordances=[{"id": "a"}] * 2), "broken", "fail", '2 affordances have the id "a"'),
        (changed(affordances=[{"id": "a", "requires": "cart"}]), "broken", "fail", "requires"),
        (changed(subject="http://localhost:{port}"), "broken", "fail", "subject must be on"),
        (changed(subject="shop"), "broken", "fail", "subject must be an HTTP URL"),
    ],
)
async def test_without_a_valid_manifest_nothing_is_run(answer, reading, verdict, note):
    async with Site([answer]) as served:
        seen = await observe(served)
    assert (seen.reading, seen.verdict) == (reading, verdict)
    assert note in seen.note
    assert (seen.cause is not None) == (reading == "down")
    assert {request.path for request in served.requests} == {PROBE_MANIFEST}
    (only,) = seen.findings
    assert (only.key, only.listed, only.known) == ("check:manifest", False, seen.reading.judged)
    assert all((only.expected, only.observed, only.reproduce, only.fix))
    assert (seen.report.document()["verdict"], words(seen)) == ("fail", {})


@pytest.mark.parametrize(
    "answer",
    [
        {"json": VALID, "pad_to": 1_000_000},
        {"text": "\ufeff" + json.dumps(VALID)},
        changed(subject=None, affordances=None),
        changed(
            assertions=[{"id": "cart", "request": {"path": "cart"}, "expect": [{"status": 200}]}]
        ),
        {"text": json.dumps(VALID)[:-1] + ',"x":' + "[" * 50_000 + "]" * 50_000 + "}"},
    ],
)
async def test_what_the_reference_accepts_is_valid(answer):
    seen = await observe_routes([route(PROBE_MANIFEST, **answer), route("/cart")])
    assert outcomes(seen) == {"check:manifest": "pass", "assertion:cart": "pass"}


async def test_a_rate_limit_on_the_manifest_says_how_long_to_stay_away():
    seen = await observe_routes([{"status": 429, "headers": [["Retry-After", "90"]]}])
    assert seen.retry_after == 90


async def test_a_subject_may_be_where_the_manifests_redirect_led():
    async with Site(probe_routes()) as moved:
        location = [["Location", moved.origin + PROBE_MANIFEST]]
        seen = await observe_routes([{"status": 301, "headers": location}])
    assert (seen.verdict, moved.requests[-1].path) == ("pass", "/cart")


@pytest.mark.parametrize(
    "request_",
    [
        {"path": "//localhost:{port}/x"},
        {"path": "/\\localhost:{port}/x"},
        {"path": "http://me:pw@127.0.0.1:{port}/x"},
        {"path": "file:///x"},
        {"path": 5},
        {"path": "/x", "method": "GET /y"},
        {"path": "/x", "method": "connect"},
        {"path": "/x", "body": "a"},
        {"path": "/x", "headers": {"Host": "a"}},
        {"path": "/x", "headers": {"Transfer-Encoding": "chunked"}},
        {"path": "/x", "headers": {"A": "1\r\nB: 2"}},
        {"path": "/x", "headers": {"A: 1\r\nB": "2"}},
        {"path": "/x", "headers": ["A"]},
    ],
)
async def test_a_malformed_request_fails_alone_and_is_not_sent(request_):
    manifest = VALID | {"assertions": [assertion("x") | {"request": request_}, assertion("cart")]}
    async with Site([route(PROBE_MANIFEST, json=manifest), route(None)]) as served:
        seen = await observe(served, allow_writes=True)
    assert (seen.verdict, words(seen)) == ("fail", {"x": "error", "cart": "pass"})
    assert outcomes(seen)["assertion:x"] == "fail"
    assert [request.path for request in served.requests] == [PROBE_MANIFEST, "/cart"]


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("/a:[\udc80\0", max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "a"]), inner)
    ),
    max_leaves=4,
)


def mutations(of, most=1):
    return st.dictionaries(st.sampled_from(of), ANYTHING, max_size=most)


@given(
    mutations(of=["probe", "subject", "assertions", "other", "more"]),
    mutations(of=["id", "describe", "request", "expect"]),
    mutations(of=["path", "method", "headers", "body"], most=2),
    mutations(of=["id", "describe", "requires", "via", "returns"], most=2),
)
def test_any_document_gives_a_plan_or_a_reason(top, entry, request, offer):
    assertions = [assertion("cart") | {"request": {"path": "/"} | request} | entry]
    document = VALID | {"assertions": assertions, "affordances": [{"id": "a"} | offer]} | top
    exchange = Exchange("https://shop.example/", 200, {}, json.dumps(document).encode())
    read = read_manifest(exchange, "https://shop.example")
    if isinstance(read, Plan):
        assert all(bool(each.problem) != bool(each.request) for each in read.assertions)
    else:
        assert read.reading is ManifestStatus.BROKEN
