import asyncio
import subprocess

import pytest

from monitor.model.frozen import decode, encode
from monitor.model.observation import Observation
from monitor.profiles.probe.run import Limits
from tests.support.probing import finding, observe, observe_routes, outcomes, words
from tests.support.programs import need
from tests.support.sites import Site, affordance, assertion, probe_routes, route

WRITE = assertion("buy", method="post", body="1")


async def test_a_site_that_holds_is_the_same_on_every_run():
    checks = [{"header": "date", "present": True}, {"json": "$.id", "type": "number"}]
    routes = probe_routes([assertion("cart", expect=checks)], [affordance("checkout", "cart")])
    async with Site([]) as served:
        seen = []
        for n in range(2):
            served.routes = [{"path": "/cart", "headers": [["Date", str(n)]], "json": {"id": n}}]
            served.routes += routes
            seen.append(await observe(served))
    assert seen[0] == seen[1]
    assert (seen[0].verdict, seen[0].reading) == ("pass", "whole")
    assert finding(seen[0], "assertion:cart").observed == "status 200"


async def test_a_failure_teaches_and_takes_its_affordance_with_it():
    async with Site([route("/cart", status=500), *probe_routes()]) as served:
        seen = await observe(served)
    cart, checkout = finding(seen, "assertion:cart"), finding(seen, "affordance:checkout")
    assert (cart.request, cart.expected, cart.observed) == ("GET /cart", "status 200", "status 500")
    assert cart.reproduce == checkout.reproduce == f"curl -i {served.origin}/cart"
    assert "log" in cart.fix
    assert (checkout.outcome, checkout.because) == ("fail", ("assertion:cart",))


@pytest.mark.parametrize(
    "answer",
    [
        {"fault": "hang-up"},
        {"fault": "truncate", "text": "abcd"},
        {"pad_to": 5_000_001, "encoding": "gzip"},
        {"status": 302, "headers": [["Location", "/cart"]]},
    ],
)
async def test_no_full_answer_is_a_failed_finding_though_the_verdict_is_unknown(answer):
    seen = await observe_routes([{"path": "/cart", **answer}, *probe_routes()])
    assert (seen.verdict, seen.reading, words(seen)) == ("unknown", "whole", {"cart": "error"})
    assert outcomes(seen)["assertion:cart"] == outcomes(seen)["affordance:checkout"] == "fail"


async def test_a_rate_limit_leaves_what_it_touched_unknown():
    limited = {"status": 429, "headers": [["Retry-After", "30"]]}
    routes = probe_routes(
        [assertion("a"), assertion("b"), assertion("c", expect=[{"status": 429}])],
        [affordance("limited", "a", "c"), affordance("broken", "a", "b")],
    )
    faults = [{"path": "/a", **limited}, {"path": "/b", "status": 404}, {"path": "/c", **limited}]
    seen = await observe_routes(faults + routes)
    assert (words(seen), seen.retry_after) == ({"a": "fail", "b": "fail", "c": "pass"}, 30)
    assert outcomes(seen) == {
        "check:manifest": "pass",
        "affordance:limited": "unknown",
        "affordance:broken": "fail",
        "assertion:a": "unknown",
        "assertion:b": "fail",
        "assertion:c": "pass",
    }
    assert finding(seen, "affordance:broken").because == ("assertion:b",)


@pytest.mark.parametrize(
    "write", [WRITE, assertion("buy", headers={"X-HTTP-Method-Override": "delete"})]
)
async def test_a_write_is_skipped_and_so_is_what_needs_it(write):
    async with Site(probe_routes([write], [affordance("pay", "buy")])) as served:
        seen = await observe(served)
    assert (seen.verdict, words(seen), len(served.requests)) == ("unknown", {"buy": "error"}, 1)
    assert outcomes(seen)["assertion:buy"] == outcomes(seen)["affordance:pay"] == "skipped"
    assert "allow_writes" in finding(seen, "affordance:pay").fix
    assert "1 write, since allow_writes is off" in seen.not_tested


async def test_an_allowed_write_is_never_overtaken_on_a_slow_site():
    routes = probe_routes([assertion("slow"), WRITE, assertion("after")])
    async with Site([route("/slow", delay=1), *routes]) as served:
        running = asyncio.create_task(observe(served, allow_writes=True))
        await asyncio.sleep(0.6)
        assert len(served.requests) <= 2
        assert (await running).verdict == "pass"
    assert [(each.method, each.path, each.body) for each in served.requests[2:]] == [
        ("POST", "/buy", b"1"),
        ("GET", "/after", b""),
    ]


async def test_what_the_run_had_no_time_for_is_unknown_and_not_failed():
    routes = probe_routes([assertion(f"a{n}", "/slow") for n in range(9)])
    seen = await observe_routes([route("/slow", delay=60), *routes], limits=Limits(run_seconds=1))
    assert seen.verdict == "unknown"
    assert {each.outcome for each in seen.findings if each.kind == "assertion"} == {"unknown"}


async def test_a_request_that_had_its_full_time_has_failed():
    routes = [route("/cart", delay=60), *probe_routes()]
    seen = await observe_routes(routes, limits=Limits(request_seconds=2))
    cart = finding(seen, "assertion:cart")
    assert (cart.outcome, cart.observed) == ("fail", "no response came in time")


async def test_an_affordance_that_names_no_assertion_says_so():
    seen = await observe_routes(probe_routes([assertion("cart")], [affordance("pay", "crat")]))
    pay = finding(seen, "affordance:pay")
    assert (seen.verdict, pay.outcome) == ("pass", "fail")
    assert "No assertion has the id crat" in pay.fix


async def test_a_body_that_we_cannot_decompress_is_unknown_only_to_checks_of_the_body():
    routes = probe_routes(
        [assertion("head", "/br"), assertion("body", "/br", [{"json": "$", "type": "object"}])]
    )
    seen = await observe_routes([{"path": "/br", "headers": [["Content-Encoding", "br"]]}, *routes])
    assert (outcomes(seen)["assertion:head"], outcomes(seen)["assertion:body"]) == (
        "pass",
        "unknown",
    )


async def test_large_bodies_and_manifests_are_judged_like_small_ones():
    checks = [{"json": "$[0]", "type": "array"}]
    offers = [affordance(f"offer{n}", "deep") for n in range(3000)]
    routes = probe_routes([assertion("deep", expect=checks)], offers)
    seen = await observe_routes([route("/deep", text="[" * 100_000 + "]" * 100_000), *routes])
    assert (seen.verdict, len(seen.findings)) == ("pass", 3002)


async def test_a_sites_text_survives_and_its_curl_line_sends_the_same_request():
    need("curl")
    name = "a'\x1b\udc80$(x)"
    request = {"method": "PUT", "headers": {"X-A": "'$HOME`"}, "body": "@/x\n'é"}
    manifest, _ = probe_routes([assertion(name, "/a b?c='d'", **request)])
    async with Site([manifest]) as served:
        seen = await observe(served, allow_writes=True)
        line = finding(seen, f"assertion:{name}").reproduce
        await asyncio.to_thread(subprocess.run, line, shell=True, check=True, capture_output=True)
    ours, curls = (
        (each.method, each.path, each.body, each.headers["x-a"], each.headers["content-type"])
        for each in served.requests[1:]
    )
    assert ours == curls
    assert decode(encode(seen), Observation) == seen
