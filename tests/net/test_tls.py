import asyncio
import contextlib
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from monitor.model.observation import Cause
from monitor.model.site import Site
from monitor.net import Fault, LocalFault, Network
from monitor.secrets.secret import Secret
from tests.support.wire import Internet, Wire, answer, fetch, redirect, server_context

NOW = datetime.now(UTC).replace(microsecond=0)
DAY = timedelta(days=1)


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def ca_file(authority):
    with authority.cert_pem.tempfile() as path:
        yield path


@pytest.fixture
def serving(authority):
    def serve(name="127.0.0.1", script=None, **dates):
        return Wire(script, server_context(authority.issue_cert(name, **dates)))

    return serve


async def test_a_private_authority_is_trusted_only_through_ca_file(serving, ca_file):
    network = Network()
    async with serving() as wire:
        trusting = await fetch(wire.url, network=network, site={"ca_file": ca_file})
        wary = await fetch(wire.url, network=network)
    assert trusting.body == b"ok"
    assert wary.failure.cause is Cause.TLS
    assert "not signed by a trusted authority" in wary.failure.detail
    assert "ca_file" in wary.failure.fix


@pytest.mark.parametrize(
    ("certificate", "words"),
    [
        ({"not_before": NOW - 9 * DAY, "not_after": NOW - DAY}, "has expired"),
        ({"not_before": NOW + DAY}, "is not valid yet"),
        ({"name": "other.example"}, "is for another name"),
    ],
)
async def test_a_bad_certificate_is_named_and_nothing_is_sent(serving, ca_file, certificate, words):
    async with serving(**certificate) as wire:
        failure = (await fetch(wire.url, site={"ca_file": ca_file})).failure
    assert (failure.cause, wire.requests) == (Cause.TLS, [])
    assert failure.detail == f"the TLS certificate of 127.0.0.1 {words}"


async def test_the_certificate_of_every_host_on_the_way_is_reported(serving, ca_file):
    starts, ends = NOW - 88 * DAY, NOW + 2 * DAY
    internet = Internet({"cdn.example": ["127.0.0.1"]})
    async with (
        serving("cdn.example", not_after=NOW + DAY) as cdn,
        serving(not_before=starts, not_after=ends) as wire,
        internet.network().session(Site("site", wire.url, ca_file=ca_file)) as session,
    ):
        wire.script = redirect(f"https://cdn.example:{cdn.port}/")
        assert (await session.fetch(wire.url, timeout=30, limit=9, redirects=1)).body == b"ok"
    by_id = {each.id: each for each in session.certificates}
    seen, far = by_id["127.0.0.1"], by_id["cdn.example"]
    assert (far.ends, far.served_by) == ((NOW + DAY).timestamp(), f"cdn.example:{cdn.port}")
    assert (seen.kind, seen.served_by) == ("certificate", f"127.0.0.1:{wire.port}")
    assert (seen.starts, seen.ends) == (starts.timestamp(), ends.timestamp())


@pytest.mark.parametrize("abruptly", [False, True])
async def test_a_body_may_end_with_its_tls_connection(serving, ca_file, abruptly):
    async def script(request, reader, writer):
        writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + bytes(20_000))
        if abruptly:
            await asyncio.sleep(0.1)
            writer.transport.abort()

    async with serving(script=script) as wire:
        exchange = await fetch(wire.url, site={"ca_file": ca_file})
    assert (len(exchange.body), exchange.failure) == (20_000, None)


@pytest.mark.parametrize(
    ("reply", "timeout", "cause"), [(answer(b"", 400), 30, Cause.TLS), (b"", 1, Cause.TIMEOUT)]
)
async def test_a_port_that_speaks_no_tls_fails(reply, timeout, cause):
    async def serve(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            await reader.read(1)
            writer.write(reply)
            await reader.read()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert (await fetch(url, timeout=timeout)).failure.cause is cause


async def test_a_bad_ca_file_is_our_fault_until_it_is_mended(serving, authority, tmp_path):
    path, network = tmp_path / "ca.pem", Network()
    site = {"ca_file": str(path)}
    async with serving() as wire:
        with pytest.raises(LocalFault, match="cannot read ca_file"):
            await fetch(wire.url, network=network, site=site)
        path.write_text("no certificate")
        with pytest.raises(LocalFault, match="PEM"):
            await fetch(wire.url, network=network, site=site)
        authority.cert_pem.write_to_path(path)
        assert (await fetch(wire.url, network=network, site=site)).status == 200


async def tunnel(request, reader, writer):
    """A proxy that takes every host for loopback."""

    async def copy(source, sink):
        with contextlib.closing(sink), contextlib.suppress(OSError):
            while data := await source.read(65536):
                sink.write(data)

    port = int(request.split()[1].rpartition(":")[2])
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
    await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


def through(proxy, **site):
    url = proxy.url.replace("//", "//me:secret@")
    return {"network": Internet().network(), "site": {"proxy": Secret("literal", url), **site}}


@pytest.mark.parametrize("secure", [False, True])
async def test_https_is_tunnelled_and_only_the_proxy_sees_its_password(serving, ca_file, secure):
    async with (
        serving(script=tunnel) if secure else Wire(tunnel) as proxy,
        serving("shop.example") as wire,
    ):
        url = f"https://shop.example:{wire.port}/cart"
        exchange = await fetch(url, **through(proxy, ca_file=ca_file))
    assert exchange.body == b"ok"
    assert proxy.requests[0].startswith(f"CONNECT shop.example:{wire.port} ")
    assert "Proxy-Authorization: Basic bWU6c2VjcmV0" in proxy.requests[0]
    assert "Proxy" not in wire.requests[0]


async def test_http_goes_to_the_proxy_by_its_whole_url():
    async with Wire() as proxy:
        assert (await fetch("http://shop.example/cart", **through(proxy))).body == b"ok"
    assert proxy.requests[0].startswith(
        "GET http://shop.example/cart HTTP/1.1\r\nHost: shop.example"
    )


async def test_the_guard_still_judges_what_it_can_behind_a_proxy():
    async with Wire(redirect("http://10.0.0.5/")) as proxy:
        exchange = await fetch("http://shop.example/", redirects=1, **through(proxy))
    assert (exchange.failure.fault, len(proxy.requests)) == (Fault.FORBIDDEN, 1)


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_wrong_proxy_password_is_our_fault(scheme):
    async with Wire(answer(b"", 407)) as proxy:
        with pytest.raises(LocalFault, match="407"):
            await fetch(f"{scheme}://shop.example/", **through(proxy))


async def test_a_proxy_that_fails_is_named_as_the_proxy():
    async with Wire(answer(b"no", 502)) as proxy:
        refusing = await fetch("https://shop.example/", **through(proxy))
    gone = await fetch("https://shop.example/", **through(proxy))
    assert refusing.failure.detail.startswith("the proxy answered 502")
    assert gone.failure.detail == "the proxy cannot be reached (refused)"


@pytest.mark.parametrize(
    "proxy", [Secret("env", "XENIA_TEST_UNSET"), Secret("literal", "socks5://me:hunter2@a:1")]
)
async def test_an_unusable_proxy_setting_is_our_fault(proxy):
    with pytest.raises(LocalFault, match="proxy") as raised:
        await fetch("http://shop.example/", network=Internet().network(), site={"proxy": proxy})
    assert "hunter2" not in str(raised.value)
