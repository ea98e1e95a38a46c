"""A FastAPI application changes under the running daemon."""

import json
import subprocess

import pytest

from tests.openapi.shop import CLIENT_SECRET, release, running
from tests.support.daemon import site_table, wait_until, webhook_table
from tests.support.programs import need

RELEASES = {
    "retyped": [("GET /products", "weakened"), ("GET /products/{id}", "weakened")],
    "required": [("GET /search", "weakened")],
    "removed": [("DELETE /cart", "withdrawn")],
    "lying": [("GET /products", "regressed")],
}


def watch(monitor, receiver, shop, **keys):
    site = site_table(shop.origin, profiles=[], openapi={"call": ["GET /products*"]}, **keys)
    monitor.configure(site, webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")


@pytest.mark.timeout(300)
@pytest.mark.parametrize("token_seconds", [None, 2], ids=["open", "oauth"])
def test_each_release_gives_the_right_alert_or_none(monitor, receiver, token_seconds):
    with running(token_seconds) as shop:
        client = {"client_id": "monitor", "client_secret": CLIENT_SECRET}
        oauth = {"oauth": client | {"token_url": f"{shop.origin}/token"}} if token_seconds else {}
        watch(monitor, receiver, shop, **oauth)
        shop.app = release("added")
        monitor.wait_for_checks(3)
        if token_seconds:
            wait_until(lambda: len(shop.tokens) > 3, "three tokens to end")
        assert receiver.events() == []

        for number, (change, expected) in enumerate(RELEASES.items(), 1):
            shop.app = release("added", change)
            incident = receiver.wait_for(number, "incident.opened", 60)[-1]["data"]
            assert [(each["id"], each["change"]) for each in incident["changes"]] == expected
            assert incident["severity"] == "critical"
            shop.app = release("added")
            receiver.wait_for(number, "incident.resolved", 60)
        assert len(receiver.events()) == 2 * len(RELEASES)
        assert {each["verdict"] for each in monitor.watches()} == {"pass"}
        monitor.stop()

    stored = monitor.run("export").stdout
    assert "GET /offers" in stored
    shown = stored + monitor.log + json.dumps(receiver.events())
    assert [each for each in (CLIENT_SECRET, *shop.tokens) if each in shown] == []


def test_the_alert_for_an_answer_names_the_place_and_a_line_that_shows_it(monitor, receiver):
    need("curl")
    with running() as shop:
        watch(monitor, receiver, shop)
        shop.app = release("lying")
        [change] = receiver.wait_for(1, "incident.opened", 60)[0]["data"]["changes"]
        shown = subprocess.run(["sh", "-c", change["reproduce"]], capture_output=True, check=True)
    assert change["after"] == "status 200, but [].price is null"
    assert change["expected"] == "[].price is a number"
    assert b'"price":null' in shown.stdout
