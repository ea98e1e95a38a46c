"""The real process, with sites and a receiver on loopback."""

import base64
import signal
import time
from contextlib import ExitStack

import pytest
from standardwebhooks import Webhook

from tests.support.daemon import free_port, site_table, table, wait_until, webhook_table
from tests.support.sites import (
    PROBE_MANIFEST,
    SURFACE_MANIFEST,
    affordance,
    assertion,
    claim,
    probe_routes,
    resource,
    route,
    serve,
    surface_routes,
)

HEALTHY = surface_routes() + probe_routes()
CART_FAILS = [route("/cart", status=500), *HEALTHY]
KEY = "whsec_" + base64.b64encode(b"k" * 32).decode()


def watch(monitor, shop, receiver, **keys):
    monitor.configure(site_table(shop.origin, **keys), webhook_table(receiver.url, secret=KEY))
    monitor.start()
    monitor.wait_for_state("passing")


def story(receiver):
    """Each event in brief."""
    return [
        (event["data"]["kind"], event["data"]["resolution"] or "opened")
        for event in receiver.events()
    ]


def changes(event):
    return [(each["kind"], each["id"], each["change"]) for each in event["data"]["changes"]]


def test_a_loss_is_told_once_and_so_is_its_recovery(monitor, shop, receiver):
    watch(monitor, shop, receiver, labels={"team": "payments"})
    shop.routes = CART_FAILS
    [opened] = receiver.wait_for(1)
    monitor.wait_for_checks()
    assert monitor.json("incidents") == [opened["data"]]
    shop.routes = HEALTHY
    _, resolved = receiver.wait_for(2)
    monitor.wait_for_checks()

    assert len(receiver.requests) == 2
    assert (opened["type"], resolved["type"]) == ("incident.opened", "incident.resolved")
    data = opened["data"]
    assert data["summary"] == "shop: affordance checkout regressed (GET /cart answered 500)"
    assert data["site"] == {"name": "shop", "url": shop.origin, "labels": {"team": "payments"}}
    assert data["changes"][0]["because"] == ["assertion:cart"]
    cart = data["changes"][1]
    assert (cart["before"], cart["after"]) == ("status 200", "status 500")
    assert cart["reproduce"] == f"curl -i {shop.origin}/cart"
    assert (resolved["data"]["id"], resolved["data"]["resolution"]) == (data["id"], "recovered")
    for request in receiver.requests:
        assert Webhook(KEY).verify(request.body, request.headers) == request.json
    assert monitor.stop() == 0


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        (
            surface_routes([claim("no-tracking", outcome="fail")]),
            ("claim", "no-tracking", "regressed"),
        ),
        (surface_routes([]), ("claim", "no-tracking", "withdrawn")),
        (
            surface_routes([claim("no-tracking", state="asserted")]),
            ("claim", "no-tracking", "weakened"),
        ),
        (surface_routes(resources=[resource("other")]), ("resource", "home", "withdrawn")),
        (
            surface_routes(resources=[resource("home", "/", html=False)]),
            ("resource", "home", "weakened"),
        ),
        (
            [route(SURFACE_MANIFEST, json={"profile": "xenia-surface/0.1"})],
            ("check", "M.SCHEMA", "regressed"),
        ),
        (probe_routes(affordances=[]), ("affordance", "checkout", "withdrawn")),
        (
            probe_routes(affordances=[affordance("checkout")]),
            ("affordance", "checkout", "weakened"),
        ),
        (
            probe_routes(
                [assertion("cart", expect=[{"status": [200, 500]}])],
                [affordance("checkout", "cart")],
            ),
            ("assertion", "cart", "weakened"),
        ),
        ([route(PROBE_MANIFEST, status=404)], ("check", "manifest", "regressed")),
    ],
)
def test_each_kind_of_loss_is_one_incident(monitor, shop, receiver, routes, expected):
    watch(monitor, shop, receiver)
    shop.routes = routes + HEALTHY
    receiver.wait_for(1)
    monitor.wait_for_checks(2)
    assert [changes(event) for event in receiver.events()] == [[expected]]


def test_evidence_that_expires_is_noticed_long_before_the_next_interval(monitor, shop, receiver):
    monitor.configure(
        site_table(shop.origin, profiles=["surface"], interval="6h"), webhook_table(receiver.url)
    )
    monitor.start()
    monitor.wait_for_state("passing")
    shop.routes = surface_routes([claim("no-tracking", expires_at=time.time() + 8)])
    monitor.run("recheck", "shop")
    wait_until(lambda: ("drift", "opened") in story(receiver), "the expiry")
    assert changes(receiver.events()[-1]) == [("claim", "no-tracking", "expired")]


def test_day_one_is_quiet_unless_it_is_required(monitor, shop, receiver):
    shop.routes = CART_FAILS
    with serve(CART_FAILS) as other:
        tables = (
            site_table(shop.origin),
            site_table(other.origin, "needed", require=["affordance:*"]),
        )
        monitor.configure(*tables, webhook_table(receiver.url))
        monitor.start()
        monitor.wait_for_state("passing", "failing", "drifted")
        monitor.wait_for_checks()
        assert [event["data"]["site"]["name"] for event in receiver.wait_for(1)] == ["needed"]
    refused = monitor.run("accept", "needed")
    assert (refused.returncode, "required" in refused.stderr) == (1, True)


@pytest.mark.parametrize("cause", ["refused", "status"])
def test_down_is_one_incident_and_no_drift(monitor, shop, receiver, cause):
    watch(monitor, shop, receiver)
    if cause == "refused":
        shop.stop()
    else:
        shop.routes = [route(None, status=503)]
    monitor.wait_for_state("unavailable")
    shop.routes = HEALTHY
    if cause == "refused":
        shop.start()
    monitor.wait_for_state("passing")
    assert receiver.wait_for(2)[0]["data"]["cause"] == cause
    assert story(receiver) == [("unavailable", "opened"), ("unavailable", "recovered")]


def test_rate_limits_end_in_stale_and_never_in_drift(monitor, shop, receiver):
    watch(monitor, shop, receiver, profiles=["probe"], expires_after=3)
    shop.routes = [route("/cart", status=429), *HEALTHY]
    receiver.wait_for(1)
    assert [row["state"] for row in monitor.json("status")] == ["stale"]
    shop.routes = HEALTHY
    receiver.wait_for(2)
    assert story(receiver) == [("stale", "opened"), ("stale", "recovered")]


def test_accept_beside_the_daemon_resolves_the_incident(monitor, shop, receiver):
    watch(monitor, shop, receiver)
    shop.routes = surface_routes([]) + HEALTHY
    receiver.wait_for(1)
    assert monitor.run("accept", shop.origin.upper() + "/").returncode == 0
    monitor.wait_for_state("passing")
    receiver.wait_for(2)
    assert story(receiver) == [("drift", "opened"), ("drift", "accepted")]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_neither_opens_again_nor_loses_a_delivery(monitor, shop, receiver, how):
    watch(monitor, shop, receiver)
    receiver.fail()
    shop.routes = CART_FAILS
    wait_until(lambda: receiver.requests, "a first attempt")
    monitor.stop(how)
    receiver.mend()
    monitor.start()
    receiver.wait_for(1)
    monitor.wait_for_checks()
    assert len({(r.headers["webhook-id"], r.body) for r in receiver.requests}) == 1
    assert len(monitor.json("incidents", "--all")) == 1


def test_hostile_sites_cost_only_their_own_checks(monitor, shop, receiver):
    hostile = [
        [route(None, json={"slow": True}, fault="drip")],
        [route(None, text="{}", pad_to=20_000_000, encoding="gzip")],
        [route(None, text="[" * 100_000)],
        probe_routes([assertion("\x1b[2J\ud800'", "/gone", [{"status": 404}])]),
    ]
    with ExitStack() as stack:
        sites = [stack.enter_context(serve(routes)) for routes in hostile]
        tables = [
            site_table(site.origin, f"hostile-{n}", interval="1h") for n, site in enumerate(sites)
        ]
        monitor.configure(site_table(shop.origin), *tables, webhook_table(receiver.url))
        monitor.start()
        wait_until(lambda: all(row["observed_at"] for row in monitor.watches()), "every result")
        assert monitor.get("/healthz").status_code == 200
        monitor.stop()
    assert len(monitor.json("history", "shop", "--limit", 0)) > 10
    assert "Traceback" not in monitor.log
    latest = monitor.json("history", "hostile-3", "--profile", "probe")[-1]
    shown = monitor.run("show", latest["id"]).stdout
    assert "\\x1b[2J\\ud800'" in shown
    assert receiver.requests == []


class TestBlindness:
    def test_with_dead_canaries_there_is_one_incident_for_all(self, monitor, shop, receiver):
        with serve(HEALTHY) as other, serve([]) as canary:
            tables = site_table(shop.origin), site_table(other.origin, "other")
            monitor.configure(*tables, webhook_table(receiver.url), canaries=[canary.origin])
            monitor.start()
            monitor.wait_for_state("passing")
            for server in (canary, shop, other):
                server.stop()
            [blind] = receiver.wait_for(1)
            assert blind["data"]["site"] is None
            assert {site["name"] for site in blind["data"]["sites"]} == {"shop", "other"}
            other.start()
            canary.start()
            events = receiver.wait_for(3)
            monitor.wait_for_state("passing", "unavailable")
        assert sorted(story(receiver)[:3]) == [
            ("blind", "opened"),
            ("blind", "recovered"),
            ("unavailable", "opened"),
        ]
        assert [e["data"]["site"]["name"] for e in events[:3] if e["data"]["site"]] == ["shop"]

    def test_a_dead_canary_does_not_keep_us_blind(self, monitor, shop, receiver):
        dead = f"http://127.0.0.1:{free_port()}"
        monitor.configure(site_table(shop.origin), webhook_table(receiver.url), canaries=[dead])
        monitor.start()
        monitor.wait_for_state("passing")
        shop.stop()
        receiver.wait_for(1)
        shop.start()
        receiver.wait_for(2)
        assert story(receiver) == [("blind", "opened"), ("blind", "recovered")]

    def test_without_canaries_five_sites_at_other_addresses_are_asked(self, monitor, receiver):
        with ExitStack() as stack:
            sites = [stack.enter_context(serve(HEALTHY, host=f"127.0.0.{n}")) for n in range(2, 9)]
            tables = [site_table(site.origin, f"site-{n}") for n, site in enumerate(sites)]
            monitor.configure(
                *tables,
                webhook_table(receiver.url),
                defaults={"profiles": ["probe"], "interval": 1, "retry": 1},
            )
            monitor.start()
            monitor.wait_for_state("passing")
            sites[0].stop()
            receiver.wait_for(1)
            for site in sites[1:]:
                site.stop()
            receiver.wait_for(2)
            monitor.wait_for_checks(2)
            assert story(receiver) == [("unavailable", "opened"), ("blind", "opened")]


def test_the_operators_own_assertions_alert_and_their_edit_is_accepted(monitor, shop, receiver):
    def configure(path):
        own = table("[[site.assertion]]", id="up", request={"path": path}, expect=[{"status": 200}])
        monitor.configure(site_table(shop.origin, profiles=[]), own, webhook_table(receiver.url))

    configure("/cart")
    monitor.start()
    monitor.wait_for_state("passing")
    shop.routes = [route("/basket", json={})]
    assert changes(receiver.wait_for(1)[0]) == [("assertion", "up", "regressed")]
    configure("/basket")
    monitor.reload()
    receiver.wait_for(2)
    assert story(receiver) == [("drift", "opened"), ("drift", "accepted")]


def test_a_watchlists_dead_and_silent_rows_open_nothing(monitor, shop, receiver):
    shop.routes = []
    (monitor.folder / "domains.txt").write_text(f"{shop.origin}\nhttp://127.0.0.1:{free_port()}\n")
    monitor.configure(table("[[watchlist]]", file="domains.txt"), webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("absent", "unavailable")
    assert {row["url"] for row in monitor.json("status", "--state", "absent")} == {shop.origin}
    counts = monitor.json("status", "--summary")
    assert {"state": "unavailable", "profile": "probe", "reason": "refused", "watches": 1} in counts
    assert monitor.json("incidents", "--all") == []
