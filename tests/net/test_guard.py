from ipaddress import ip_address

import pytest

from monitor.model.observation import Cause
from monitor.model.site import Site
from monitor.net import Fault
from monitor.net.guard import Guard, is_public
from tests.support.wire import Internet, Wire, answer, fetch, redirect

PUBLIC = "93.184.216.34"
SPECIAL = """0.0.0.0 10.1.1.1 100.64.0.1 127.0.0.2 168.63.129.16 169.254.169.254 172.31.0.1
192.0.0.9 192.0.2.1 192.88.99.1 192.168.0.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1
255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:8.8.8.8 ::ffff:0:7f00:1 64:ff9b::7f00:1 64:ff9b:1::1
2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 5f00::1 fd00::1 fe80::1 fec0::1 ff02::1"""


@pytest.mark.parametrize("address", SPECIAL.split())
def test_special_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", [PUBLIC, "172.32.0.1", "2606:4700::1", "64:ff9b::808:808"])
def test_ordinary_addresses_are_public(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize(
    ("host", "allowed", "address", "permitted"),
    [
        ("localhost", [], "::1", True),
        ("127.0.0.1", [], "127.9.9.9", True),
        ("::1", [], "127.0.0.1", True),
        ("localhost", [], "10.0.0.1", False),
        ("10.0.0.1", [], "10.0.0.1", True),
        ("10.0.0.1", [], "10.0.0.2", False),
        ("10.0.0.1", [], "127.0.0.1", False),
        ("shop.example", [], "127.0.0.1", False),
        ("shop.example", ["10.2.0.0/16", "fd00::/8"], "10.2.3.4", True),
        ("shop.example", ["10.2.0.0/16", "fd00::/8"], "fd00::1", True),
        ("shop.example", ["10.2.0.0/16"], "10.3.0.1", False),
    ],
)
def test_a_site_may_be_reached_where_the_operator_said(host, allowed, address, permitted):
    assert Guard(host, allowed, frozenset()).permits(ip_address(address)) is permitted


async def test_a_name_at_a_private_address_is_refused_with_the_fix():
    internet = Internet({"shop.example": ["10.0.0.5"]})
    failure = (await fetch("http://shop.example:1/", network=internet.network())).failure
    assert (failure.fault, failure.cause) == (Fault.FORBIDDEN, Cause.BLOCKED)
    assert 'allow_networks = ["10.0.0.5/32"]' in failure.fix
    assert internet.dialled == []


async def test_only_the_addresses_that_were_judged_good_are_dialled():
    internet = Internet({"shop.example": ["10.0.0.5", PUBLIC]})
    async with Wire() as wire:
        exchange = await fetch(f"http://shop.example:{wire.port}/", network=internet.network())
    assert (exchange.status, internet.dialled) == (200, [PUBLIC])


@pytest.mark.parametrize("host", ["10.0.0.5", "[::1]", "inside.example", "127.1", "old.example."])
async def test_every_hop_is_judged(host):
    names = {"shop.example": [PUBLIC], "inside.example": ["10.0.0.5"], "127.1": ["127.0.0.1"]}
    internet = Internet(names | {"old.example.": [PUBLIC]})
    async with Wire() as wire:
        wire.script = redirect(f"http://{host}:{wire.port}/")
        network = internet.network(exclude={"old.example"})
        exchange = await fetch(f"http://shop.example:{wire.port}/", network=network, redirects=3)
    assert (exchange.failure.fault, internet.dialled) == (Fault.FORBIDDEN, [PUBLIC])


@pytest.mark.parametrize(
    ("host", "excluded"),
    [("old.example", True), ("a.b.old.example", True), ("bold.example", False)],
)
async def test_an_excluded_domain_is_not_even_looked_up(host, excluded):
    internet = Internet()
    exchange = await fetch(f"http://{host}:1/", network=internet.network(exclude={"Old.example"}))
    assert (exchange.failure.cause is Cause.BLOCKED) == excluded == (internet.asked == [])


async def test_the_operators_own_urls_may_be_anywhere():
    internet = Internet({"hooks.example": ["10.0.0.5"]})
    async with Wire(answer(b"", 204)) as wire, internet.network().trusted() as session:
        exchange = await session.fetch(f"http://hooks.example:{wire.port}/", timeout=30, limit=9)
    assert (exchange.status, session.address) == (204, "10.0.0.5")


async def test_a_reload_changes_the_contact_and_what_is_excluded():
    network = Internet().network()
    network.configure("ops@shop.example\r\n(é)", {"old.example"})
    async with network.session(Site("old", "http://old.example:1")) as session:
        exchange = await session.fetch("http://old.example:1/", timeout=30, limit=9)
    assert exchange.failure.fault is Fault.FORBIDDEN
    assert session.user_agent.endswith(" (+ops@shop.example%0D%0A%28%C3%A9%29)")
