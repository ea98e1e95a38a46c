"""The rules as an operator meets them: real sites, commands, pages and webhooks."""

import html
import re
import ssl
from datetime import datetime

import httpx
import pytest
from cryptography.hazmat.primitives import serialization

from tests.faults.world import Restless, staged
from tests.net.test_handshake import DAY, NOW, issue
from tests.support.daemon import site_table, wait_until, webhook_table
from tests.support.receiver import Receiver
from tests.support.sites import assertion, claim, probe_routes, route, serve, surface_routes
from tests.support.wire import blocking_server

TOKEN = "a-token-for-the-buttons"
EXPECT = [
    {"status": 200},
    {"body": "contains", "value": "Cart"},
    {"header": "Vary", "present": True},
]


def claiming(*names, **keys):
    """Claims as real sites make them."""
    real = {"state": "asserted", "outcome": "unknown"}
    return surface_routes([claim(name, **real | keys) for name in names])


def cart(text="Cart", status=200, expect=EXPECT):
    answer = route("/cart", "text/plain", text=text, status=status)
    return [answer, *probe_routes([assertion("cart", expect=expect)])]


class Operator:
    """Checks one site by hand, so that each check happens at a known moment."""

    def __init__(self, monitor, site):
        self.monitor, self.site = monitor, site

    def watches(self, routes, *tables, profile="surface", **keys):
        site = site_table(self.site.origin, profiles=[profile], **{"confirm": 1} | keys)
        self.monitor.configure(site, *tables, token=TOKEN)
        return self.sees(routes)

    def sees(self, routes):
        self.site.routes = routes
        return self.monitor.run("recheck", "shop")

    @property
    def incidents(self):
        return sorted(self.monitor.json("incidents", "--all"), key=lambda each: each["id"])

    @property
    def told(self):
        return [
            [f"{c['id']} {c['change']} {c.get('resolution', '')}".strip() for c in each["changes"]]
            for each in self.incidents
        ]


@pytest.fixture
def operator(monitor):
    with serve([]) as site:
        yield Operator(monitor, site)


def test_claims_declared_unknown_meet_require_and_each_loss_of_one_is_told(operator):
    def three(**keys):
        return [claim(name, state="asserted", outcome="unknown", **keys) for name in "abc"]

    assert operator.watches(surface_routes(three()), require=["claim:a"]).returncode == 0
    assert "estore" not in operator.monitor.run("check", operator.site.origin).stdout
    assert operator.told == []
    failing, reworded = three()[1] | {"outcome": "fail"}, three(statement="Reads set cookies.")[2]
    assert operator.sees(surface_routes([failing, reworded])).returncode == 1
    assert sorted(*operator.told) == ["a withdrawn", "b regressed", "c redefined"]


def test_two_checks_dropped_in_turn_are_two_incidents(operator):
    operator.watches(cart(), profile="probe")
    operator.sees(cart(expect=EXPECT[:2]))
    [first] = operator.incidents
    operator.sees(cart(expect=EXPECT[:1]))
    still, second = operator.incidents
    assert still == first
    assert ("vary" in first["summary"].lower(), "Cart" in second["summary"]) == (True, True)


def test_checks_that_hold_stay_watched_after_an_accept_and_a_new_symptom_is_no_news(operator):
    operator.watches(cart(), profile="probe")
    operator.sees(cart("Sold out"))
    done = operator.monitor.run("accept", "shop")
    assert done.returncode == 0
    assert "Not watched until it passes again: what fails of assertion:cart." in done.stderr
    assert operator.sees(cart("Sold out")).returncode == 0
    operator.sees(cart("", 404))
    operator.sees(cart("", 500))
    assert operator.told == [["cart regressed accepted"], ["cart regressed"]]


def test_accept_refuses_an_incident_that_the_site_has_moved_on_from(operator):
    operator.watches(claiming("a"))
    operator.sees(claiming("a", statement="Reads set one cookie."))
    operator.sees(claiming("a", statement="Reads are sold."))
    refused = operator.monitor.run("accept", "shop", "--incident", 1)
    assert refused.returncode == 1
    assert "changed since: claim:a. Review incident 2." in refused.stderr
    assert operator.told == [["a redefined"]] * 2


def test_accept_of_a_misspelt_finding_does_not_say_that_nothing_is_lost(operator):
    operator.watches(claiming("a"))
    operator.sees(claiming())
    refused = operator.monitor.run("accept", "shop", "--finding", "a")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "no such loss: a." in refused.stderr


def test_accept_says_what_is_no_longer_watched(operator):
    operator.watches(claiming("a"))
    operator.sees(claiming("a", outcome="fail"))
    done = operator.monitor.run("accept", "shop")
    assert (done.returncode, done.stderr) == (0, "Not watched until it passes again: claim:a.\n")


def test_accept_just_after_a_failed_recheck_says_why_it_takes_nothing(operator):
    operator.watches(claiming("a"), confirm=2)
    assert operator.sees(claiming()).returncode == 1
    refused = operator.monitor.run("accept", "shop")
    assert refused.returncode == 1
    assert "not confirmed yet: claim:a" in refused.stderr


def test_a_page_accepts_only_what_it_showed_and_the_resolution_says_which_was_which(
    operator, monitor, receiver
):
    with Receiver() as chat:
        hooks = webhook_table(receiver.url), webhook_table(chat.url, "chat", format="slack")
        operator.watches(claiming("a", "b", "c"), *hooks)
        operator.sees(claiming("c"))
        monitor.start()
        signed_in = httpx.post(f"{monitor.url}/login", data={"token": TOKEN}, trust_env=False)
        cookie = {"Cookie": signed_in.headers["set-cookie"].partition(";")[0]}
        page = monitor.get("/incidents/1", headers={"Accept": "text/html", **cookie}).text
        shown = html.unescape(re.search(r'name="shown" value="([^"]*)"', page)[1])
        operator.sees(claiming("b"))
        receiver.wait_for(2)

        form = {"shown": shown, "next": "/sites/shop"}
        headers = {"Accept": "text/html", "Origin": monitor.url, **cookie}
        url = f"{monitor.url}/api/sites/shop/accept"
        assert httpx.post(url, data=form, headers=headers, trust_env=False).status_code == 303
        assert operator.told == [["a withdrawn accepted", "b withdrawn recovered"], ["c withdrawn"]]

        [resolved] = receiver.wait_for(1, "incident.resolved")
        endings = {each["id"]: each["resolution"] for each in resolved["data"]["changes"]}
        assert endings == {"a": "accepted", "b": "recovered"}
        wait_until(lambda: len(chat.requests) == 3)
        text = chat.requests[-1].body.decode()
        assert "Accepted: claim a withdrawn" in text
        assert "Recovered: claim b withdrawn" in text


@pytest.mark.parametrize(("path", "kind"), [("/cart", "drift"), (None, "unavailable")])
def test_one_bad_backend_of_two_is_one_flapping_incident(monitor, receiver, path, kind):
    backends = [probe_routes(), [route(path, status=500), *probe_routes()]]
    balancer = Restless(lambda number: backends[number % 2])
    with staged([balancer]):
        site = site_table(balancer.site.origin, profiles=["probe"], interval=0.1)
        monitor.configure(site, webhook_table(receiver.url))
        monitor.start()
        receiver.wait_for(1)
        monitor.wait_for_checks(25)
        backends[1] = probe_routes()
        opened, resolved = (each["data"] for each in receiver.wait_for(2))
    assert (opened["kind"], opened["flapping"]) == (kind, True)
    assert (resolved["id"], resolved["resolution"]) == (opened["id"], "recovered")


def test_a_503_cannot_ask_us_to_stay_away_until_its_outage_is_over(operator, monitor, receiver):
    operator.watches(claiming("a"), webhook_table(receiver.url), confirm=3, interval="1h")
    operator.sees([{"status": 503, "headers": [["Retry-After", "86400"]]}])
    monitor.start()
    [opened] = receiver.wait_for(1)
    assert (opened["data"]["kind"], opened["data"]["cause"]) == ("unavailable", "status")
    [watch] = monitor.watches()
    due, expires = (datetime.fromisoformat(watch[key]) for key in ("next_due", "expires_at"))
    assert due < expires


def test_an_intermediate_near_its_end_is_told_by_name_until_it_is_replaced(monitor, receiver):
    root, pem = issue("Shop Root", NOW + 999 * DAY), serialization.Encoding.PEM
    (monitor.folder / "root.pem").write_bytes(root[1].public_bytes(pem))

    def chain(name, days):
        middle = issue(name, NOW + days * DAY, root)
        key, own = issue(None, NOW + 99 * DAY, middle)
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        parts = key.private_bytes(pem, *plain), own.public_bytes(pem), middle[1].public_bytes(pem)
        (monitor.folder / "chain.pem").write_bytes(b"".join(parts))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(monitor.folder / "chain.pem")
        return context

    def answer(plain):
        with contexts[-1].wrap_socket(plain, server_side=True) as tls:
            tls.recv(9999)
            tls.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

    contexts = [chain("Shop CA 2", 2)]
    with blocking_server(answer) as port:
        keys = {"profiles": ["custom"], "assertion": [assertion("home")], "ca_file": "root.pem"}
        site = site_table(f"https://127.0.0.1:{port}", **keys)
        monitor.configure(site, webhook_table(receiver.url))
        monitor.start()
        receiver.wait_for(1)
        contexts.append(chain("Shop CA 3", 400))
        opened, resolved = (each["data"] for each in receiver.wait_for(2))
    assert opened["kind"] == "expiring"
    assert "intermediate Shop CA 2" in opened["summary"]
    assert (resolved["id"], resolved["resolution"]) == (opened["id"], "recovered")
