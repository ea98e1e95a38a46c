import asyncio
import gzip
import logging
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx
import pytest

from monitor.model.observation import Cause
from monitor.model.site import Site
from monitor.net import Fault, FetchError, LocalFault, Network, transport
from monitor.secrets.secret import Secret
from tests.support.wire import Internet, Wire, answer, eventually, redirect

OPEN_ENDED = b"HTTP/1.1 200 OK\r\n\r\n"


@asynccontextmanager
async def client_for(url, network=None, site=None, **options):
    async with (network or Network()).session(Site("site", url=url, **(site or {}))) as session:
        yield session.client(**{"timeout": 30, "limit": 1000, **options})


def in_turn(*answers):
    waiting = list(answers)

    async def script(*_):
        return waiting.pop(0)

    return script


async def test_a_client_sends_our_headers_on_one_connection_and_logs_no_url(caplog, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    caplog.set_level(logging.DEBUG)
    async with Wire() as wire, client_for(wire.url, Network("ops@example.org")) as client:
        texts = [(await client.get(f"{wire.url}/s3cret")).text for _ in range(3)]
    assert (texts, wire.connections) == (["ok"] * 3, 1)
    assert "User-Agent: xenia-monitor/" in wire.requests[0]
    assert "ops@example.org" in wire.requests[0]
    assert "s3cret" not in caplog.text


async def test_a_body_is_read_as_it_arrives_while_other_requests_go_on():
    answered = asyncio.Event()

    async def script(request, _, writer):
        if request.startswith("POST"):
            answered.set()
            return answer()
        writer.write(OPEN_ENDED + b"ping\n")
        await answered.wait()
        writer.write(b"done\n")
        return await asyncio.Future()

    async with (
        Wire(script) as wire,
        client_for(wire.url) as client,
        client.stream("GET", wire.url) as response,
    ):
        lines = response.aiter_lines()
        assert await anext(lines) == "ping"
        await client.post(wire.url, json={"pong": 1})
        assert await anext(lines) == "done"
        await lines.aclose()


async def test_closing_a_response_closes_its_unfinished_connection():
    async def script(_, reader, writer):
        writer.write(OPEN_ENDED)
        await reader.read()

    async with Wire(script) as wire, client_for(wire.url) as client:
        for _ in range(6):
            async with client.stream("GET", wire.url):
                pass
        await eventually(lambda: wire.open_connections == 0)


async def test_a_compressed_body_is_bounded_however_it_is_read():
    bomb = answer(gzip.compress(bytes(20_000_000)), 200, "Content-Encoding: gzip")
    async with Wire(bomb) as wire, client_for(wire.url) as client:
        exchange = await transport.fetch(client, wire.url)
        assert (exchange.status, exchange.failure.fault) == (200, Fault.OVER_LIMIT)
        assert (exchange.body, exchange.header("content-encoding")) == (bytes(1000), "gzip")
        with pytest.raises(FetchError, match="over the limit"):
            await client.get(wire.url)


async def test_one_deadline_covers_all_redirects():
    async def script(*_):
        await asyncio.sleep(0.1)
        return redirect("/")

    async with Wire(script) as wire, client_for(wire.url, timeout=0.3, redirects=99) as client:
        exchange = await transport.fetch(client, wire.url)
    assert (exchange.status, exchange.failure.cause) == (None, Cause.TIMEOUT)


async def test_the_address_guard_judges_a_redirect():
    internet = Internet({"shop.example": ["93.184.216.34"], "inner.example": ["10.0.0.1"]})
    async with Wire(redirect("http://inner.example/")) as wire:
        url = f"http://shop.example:{wire.port}"
        async with client_for(url, internet.network(), redirects=3) as client:
            exchange = await transport.fetch(client, url)
    assert (exchange.failure.fault, internet.dialled) == (Fault.FORBIDDEN, ["93.184.216.34"])


async def test_secret_headers_stay_at_their_origin_and_cookies_are_sent_back():
    async with Wire() as other:
        script = in_turn(answer(b"", 302, "Location: /b", "Set-Cookie: a=1"), redirect(other.url))
        async with Wire(script) as wire, client_for(wire.url, redirects=3) as client:
            secret = {"X-Key": "k3y", "Cookie": "mine=2", "Accept": "text/x"}
            exchange = await transport.fetch(client, wire.url, secret_headers=secret)
    assert (exchange.url, exchange.body) == (f"{other.url}/", b"ok")
    assert "X-Key: k3y\r\n" in wire.requests[1]
    assert "Cookie: mine=2; a=1\r\n" in wire.requests[1]
    assert wire.requests[1].count("Accept:") == 1
    assert "k3y" not in other.requests[0]
    assert "mine" not in other.requests[0]


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST", "PUT", "OPTIONS"])
@pytest.mark.parametrize("status", [301, 302, 303, 307])
@pytest.mark.parametrize("location", ["/b c?\xc3\xa9#f", "\\b", "mailto:x", "http://[", "/"])
async def test_redirects_end_as_on_the_direct_path(method, status, location):
    async def script(request, *_):
        return redirect(location, status) if request.split()[1] == "/" else answer()

    async with Wire(script) as wire, Network().session(Site("site", url=wire.url)) as session:
        for redirects in (0, 2):
            limits = {"timeout": 30, "limit": 9, "redirects": redirects}
            direct = await session.fetch(wire.url, method=method, **limits)
            sent = wire.requests[-1].splitlines()[0]
            ours = await transport.fetch(session.client(**limits), wire.url, method=method)
            assert (ours.url, ours.status) == (direct.url, direct.status)
            assert (ours.headers, ours.failure) == (direct.headers, direct.failure)
            assert wire.requests[-1].splitlines()[0] == sent


async def test_an_auth_flow_can_repeat_a_request():
    class Twice(httpx.Auth):
        def auth_flow(self, request):
            if (yield request).status_code == 401:
                request.headers["Authorization"] = "Bearer second"
                yield request

    script = in_turn(answer(b"no", 401), answer(b"yes"))
    async with Wire(script) as wire, client_for(wire.url, auth=Twice()) as client:
        exchange = await transport.fetch(client, wire.url, method="POST", body=b"again")
    assert exchange.body == b"yes"
    assert wire.requests[1].endswith("Bearer second\r\nContent-Length: 5\r\n\r\nagain")


async def test_a_proxy_that_refuses_us_is_our_own_fault():
    async with Wire(answer(b"", 407)) as proxy:
        site = {"proxy": Secret("literal", proxy.url)}
        async with client_for(proxy.url, site=site) as client:
            with pytest.raises(LocalFault, match="407"):
                await transport.fetch(client, proxy.url)


def test_the_direct_path_does_not_import_httpx():
    code = "import sys, monitor.net; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
