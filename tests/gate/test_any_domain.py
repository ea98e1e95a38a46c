"""`lock` and `verify` on what any domain may offer, also behind a sign-in."""

import pytest

from tests.gate.test_lock import verify
from tests.support.daemon import site_table
from tests.support.sites import route, serve

CARD = {
    "name": "Hotel",
    "supportedInterfaces": [{"url": "/a2a", "protocolVersion": "1.0"}],
    "skills": [{"id": "book"}],
}
API = {"openapi": "3.1.0", "info": {}, "paths": {"/rooms": {"get": {"responses": {"200": {}}}}}}
ROBOTS = route("/robots.txt", "text/plain", text="User-agent: *\nDisallow:\n")
KEY = {"headers": {"X-Api-Key": "a-key-of-ours"}}


def offers(card=CARD, api=API):
    return [route("/.well-known/agent-card.json", json=card), route("/openapi.json", json=api)]


def rest(status):
    return route(None, status=status)


def test_each_profile_is_locked_and_its_loss_fails_the_gate(monitor):
    with serve([*offers(), ROBOTS, rest(404)]) as site:
        monitor.configure(site_table(site.origin, profiles=["all"], content={"agents": ["GPTBot"]}))
        assert monitor.run("lock").returncode == 0
        assert verify(monitor) == (0, [])
        barred = route("/robots.txt", "text/plain", text="User-agent: *\nDisallow: /\n")
        site.routes = [*offers(CARD | {"skills": []}, API | {"paths": {}}), barred, rest(404)]
        code, changes = verify(monitor)
    lost = {"access:GPTBot", "operation:GET /rooms", "skill:book"}
    assert code == 1
    assert {f"{key} withdrawn" for key in lost} <= set(changes)


@pytest.mark.parametrize(
    ("routes", "keys", "named"),
    [
        ([ROBOTS, rest(403)], {}, "document:/llms.txt"),
        ([*offers(), rest(401)], KEY, "content"),
        (
            [ROBOTS, route("/llms.txt", "text/plain", text="# A\n[a](/staff)"), rest(403)],
            {},
            "/staff",
        ),
    ],
    ids=["object store", "gateway", "private link"],
)
def test_what_a_site_keeps_to_itself_is_named_and_left_out(monitor, routes, keys, named):
    with serve(routes) as site:
        monitor.configure(site_table(site.origin, profiles=["all"], **keys))
        done = monitor.run("lock")
        assert done.returncode == 0, done.stderr
        assert named in done.stdout.partition("Refused by the site")[2]
        assert verify(monitor) == (0, [])


@pytest.mark.parametrize(
    ("routes", "keys", "words"),
    [
        ([rest(401)], KEY, "refused to show anything"),
        ([rest(401)], KEY | {"profiles": ["openapi"]}, "oauth or client_cert"),
        ([rest(401)], KEY | {"profiles": ["a2a"]}, "oauth or client_cert"),
        ([*offers(), rest(403)], {}, "/robots.txt answered 403"),
        ([route("/a.md", status=503), rest(404)], {"content": {"pin": ["/a.md"]}}, "answered 503"),
    ],
    ids=["wrong key", "openapi", "a2a", "firewall", "pin is down"],
)
def test_what_could_not_be_seen_is_not_locked_as_nothing(monitor, routes, keys, words):
    with serve(routes) as site:
        monitor.configure(site_table(site.origin, **{"profiles": ["all"]} | keys))
        done = monitor.run("lock")
    assert done.returncode == 3
    assert words in done.stderr


def test_what_a_site_never_offered_has_one_line(monitor):
    with serve([rest(404)]) as site:
        monitor.configure(site_table(site.origin, profiles=["all"]))
        assert monitor.run("--once").stdout.count("openapi") == 1
        shown = monitor.run("check", "--site", "shop").stdout
    assert shown.endswith("Not offered: XENIA Surface, PROBE, OpenAPI, A2A.\n")
    assert shown.count("PROBE") == 1


def test_a_bare_url_tells_a_barred_crawler(monitor):
    with serve([route("/robots.txt", text="User-agent: *\nAllow: /\n")]) as site:
        monitor.configure(site_table(site.origin), defaults={"profiles": None})
        assert monitor.run("lock").returncode == 0
        site.routes = [route("/robots.txt", text="User-agent: GPTBot\nDisallow: /\n")]
        done = monitor.run("verify")
    assert (done.returncode, "withdrawn access GPTBot" in done.stdout) == (1, True)
