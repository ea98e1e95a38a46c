import base64
from urllib.parse import quote

import pytest

from monitor.model.frozen import encode
from monitor.profiles.custom.check import check
from monitor.profiles.custom.target import Affordance, Assertion
from monitor.secrets.secret import Secret
from tests.support.probing import finding, observe, observe_routes, outcomes
from tests.support.sites import Site, route
from tests.support.wire import Internet

OK = ({"status": 200},)
TOKEN = "zq9Kx/7Vw+pL2mRt" * 30
HEADERS = (("X-Key", Secret("literal", f"Token {TOKEN}")),)
BOTH = (Assertion("a", "/a", OK), Assertion("b", "/b", OK))


def custom(routes, *assertions, **keys):
    return observe_routes(routes, checker=check, assertions=assertions, **keys)


def assert_no_secret(seen):
    stored = encode(seen).lower()
    assert not any(piece in stored for piece in ("zq9kx", "pl2mrt", "ene5s3gv"))


async def test_the_operators_assertions_need_no_manifest():
    offer = Affordance("read", ("a", "b"))
    seen = await custom([route("/a")], *BOTH, affordances=(offer,))
    assert (seen.profile, seen.verdict, seen.reading) == ("custom", "fail", "whole")
    assert outcomes(seen) == {
        "affordance:read": "fail",
        "assertion:a": "pass",
        "assertion:b": "fail",
    }


@pytest.mark.parametrize(
    ("a", "b", "reading", "cause"),
    [
        ({"fault": "hang-up"}, {"status": 503}, "down", "refused"),
        ({"status": 500}, {"status": 503}, "down", "status"),
        (
            {"status": 403, "headers": [["cf-mitigated", "challenge"]]},
            {"status": 503},
            "down",
            "blocked",
        ),
        ({"status": 500}, {"status": 404}, "whole", None),
        ({"status": 500}, {"status": 429}, "whole", None),
        ({"status": 429}, {"status": 429}, "unjudged", None),
    ],
)
async def test_a_site_is_down_only_when_every_request_says_so(a, b, reading, cause):
    write = Assertion("unsent", "/", OK, method="POST")
    seen = await custom([{"path": "/a", **a}, {"path": "/b", **b}], *BOTH, write)
    assert (seen.reading, seen.cause) == (reading, cause)


@pytest.mark.parametrize(("text", "outcome"), [("closed", "pass"), ("other", "fail")])
async def test_a_5xx_that_is_expected_is_no_outage(text, outcome):
    closed = Assertion("a", "/", ({"status": 503}, {"body": "contains", "value": "closed"}))
    seen = await custom([{"status": 503, "text": text}], closed)
    assert (seen.reading, outcomes(seen)) == ("whole", {"assertion:a": outcome})


@pytest.mark.parametrize("allowed", [False, True])
async def test_a_write_needs_allow_writes(allowed):
    seen = await custom([{}], Assertion("a", "/", OK, method="DELETE"), allow_writes=allowed)
    assert (seen.reading, outcomes(seen)["assertion:a"]) == (
        "whole",
        "pass" if allowed else "skipped",
    )


async def test_a_header_goes_to_the_site_and_to_no_other_origin():
    async with Site([]) as away, Site([]) as home:
        home.routes = [{"status": 302, "headers": [["Location", away.origin]]}]
        seen = await observe(home, check, assertions=(Assertion("a", "/", OK, headers=HEADERS),))
    assert home.requests[0].headers["x-key"] == f"Token {TOKEN}"
    assert "x-key" not in away.requests[0].headers
    assert "'X-Key: '\"${X_KEY_VALUE:?" in finding(seen, "assertion:a").reproduce


@pytest.mark.parametrize(
    "echo",
    [
        f"Token {TOKEN}",
        "x" * 110 + TOKEN,
        TOKEN[:8] + "...",
        TOKEN.upper(),
        quote(TOKEN, safe=""),
        base64.b64encode(TOKEN.encode()).decode(),
    ],
    ids=["whole", "where it is clipped", "a prefix", "upper case", "percent-encoded", "base64"],
)
async def test_an_echo_of_a_secret_is_withheld(echo):
    checks = [
        {"json": "$.key", "equals": 1},
        {"json": "$", "equals": 1},
        {"header": "x-echo", "contains": "nothing"},
    ]
    echoing = {"headers": [["X-Echo", echo], ["Content-Type", echo]], "json": {"key": echo}}
    # The second has no header of its own: a site may remember.
    first = Assertion("a", "/", tuple(checks), headers=HEADERS)
    seen = await custom([echoing], first, Assertion("b", "/", tuple(checks)))
    assert "withheld" in finding(seen, "assertion:b").observed
    assert_no_secret(seen)


async def test_a_redirect_to_a_host_named_after_a_secret_is_not_quoted():
    async with Site(
        [{"status": 302, "headers": [["Location", "http://pl2mrtzq9kx.example/"]]}]
    ) as s:
        assertions = (Assertion("a", "/", OK, headers=HEADERS),)
        seen = await observe(s, check, network=Internet().network(), assertions=assertions)
    assert outcomes(seen) == {"assertion:a": "fail"}
    assert_no_secret(seen)


@pytest.mark.parametrize(("text", "outcome"), [(TOKEN, "pass"), ("", "fail")], ids=["met", "unmet"])
async def test_a_secret_that_the_operator_repeats_is_masked(text, outcome):
    checks = ({"body": "contains", "value": TOKEN},)
    repeating = Assertion("a", f"/?key={TOKEN}", checks, TOKEN, "POST", HEADERS, TOKEN)
    offer = Affordance("read", ("a",), TOKEN, {"keys": [TOKEN]})
    seen = await custom([{"text": text}], repeating, affordances=(offer,), allow_writes=True)
    assert outcomes(seen)["assertion:a"] == outcome
    assert_no_secret(seen)


async def test_what_is_no_secret_is_still_quoted():
    headers = (*HEADERS, ("Accept", Secret("literal", "application/json")))
    checks = ({"header": "content-type", "contains": "application/json"},)
    seen = await custom(
        [route("/", "application/xml")], Assertion("a", "/", checks, headers=headers)
    )
    found = finding(seen, "assertion:a")
    assert found.expected == 'header content-type contains "application/json"'
    assert found.observed == 'header content-type is "application/xml"'


@pytest.mark.parametrize(
    ("secret", "words"),
    [
        (Secret("env", "XENIA_TEST_UNSET"), "XENIA_TEST_UNSET"),
        (Secret("literal", f"{TOKEN}\nmore"), "line break"),
    ],
)
async def test_a_secret_that_cannot_be_used_blames_no_site(secret, words):
    locked = Assertion("a", "/", OK, headers=(("X-Key", secret),))
    seen, alone = await custom([{}], locked, BOTH[1]), await custom([{}], locked)
    assert outcomes(seen) == {"assertion:a": "unknown", "assertion:b": "pass"}
    assert words in finding(seen, "assertion:a").observed
    assert (seen.verdict, seen.reading, alone.reading) == ("unknown", "whole", "unseen")
    assert_no_secret(seen)


async def test_the_operators_assertions_are_sent_by_their_own_rules():
    moved = {"path": "/old", "status": 301, "headers": [["Location", "/new"]]}
    seen = await custom([moved, route("/new")], Assertion("a", "/old", ({"status": 301},)))
    assert outcomes(seen) == {"assertion:a": "pass"}
