import asyncio
import socket
from itertools import pairwise

import pytest

from monitor.model.observation import Cause
from monitor.net import Fault, Network
from monitor.net.response import Response
from monitor.product import VERSION
from tests.support.wire import Internet, Wire, answer, eventually, fetch, redirect

SECRETS = {
    "headers": {"Authorization": "a-secret", "Cookie": "c-secret", "X-Plain": "plain"},
    "secret_headers": {"X-Key": "k-secret"},
}


def saying(data, then_wait=False):
    async def script(request, reader, writer):
        writer.write(data)
        if then_wait:
            await reader.read()

    return script


def redirecting(location, status=302):
    async def script(request, reader, writer):
        return answer(b"there") if " /there " in request else redirect(location, status)

    return script


async def test_a_request_says_who_we_are_and_what_was_asked():
    async with Wire(answer(b"made", 201, "X-Id: 7")) as wire:
        exchange = await fetch(
            f"{wire.url}/a b?c#d",
            network=Network("ops@shop.example"),
            method="POST",
            headers=[("accept", "text/plain")],
            body=b"hello",
        )
    assert wire.requests[0].split("\r\n") == [
        "POST /a%20b?c HTTP/1.1",
        f"Host: 127.0.0.1:{wire.port}",
        f"User-Agent: xenia-monitor/{VERSION} (+ops@shop.example)",
        "Accept-Encoding: gzip, deflate",
        "accept: text/plain",
        "Content-Length: 5",
        "",
        "hello",
    ]
    assert (exchange.status, exchange.header("X-ID"), exchange.body) == (201, "7", b"made")


async def test_a_closed_port_is_refused():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        exchange = await fetch(f"http://127.0.0.1:{unheard.getsockname()[1]}/")
    assert (exchange.status, exchange.failure.cause) == (None, Cause.REFUSED)
    assert exchange.failure.detail == "the connection was refused"


@pytest.mark.parametrize(
    ("script", "timeout", "fault", "cause"),
    [
        (saying(b""), 30, Fault.NO_RESPONSE, Cause.REFUSED),
        (saying(b"", then_wait=True), 0.2, Fault.NO_RESPONSE, Cause.TIMEOUT),
        (saying(answer(b"hello")[:-1]), 30, Fault.CUT, Cause.REFUSED),
        (saying(answer(b"hello")[:-1], then_wait=True), 1, Fault.CUT, Cause.TIMEOUT),
        (saying(answer(bytes(1_000_001))), 30, Fault.OVER_LIMIT, Cause.STATUS),
    ],
)
async def test_failures_are_told_apart(script, timeout, fault, cause):
    async with Wire(script) as wire:
        failure = (await fetch(wire.url, timeout=timeout)).failure
        await eventually(lambda: wire.open_connections == 0)
    assert (failure.fault, failure.cause) == (fault, cause)


async def test_a_body_may_end_with_its_connection():
    async with Wire(saying(b"HTTP/1.0 200 OK\r\n\r\nhello")) as wire:
        exchange = await fetch(wire.url)
    assert (exchange.body, exchange.failure) == (b"hello", None)


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("ftp://127.0.0.1/secret", {}),
        ("http://secret:secret@/secret", {}),
        ("http://me:secret/secret", {}),
        ("http://127.0.0.1:99999/secret", {}),
        ("http://a..b/secret", {}),
        ("http://127.0.0.1:1/secret\r\nX: 1", {}),
        ("http://127.0.0.1:1/secret\udc80", {}),
        ("secret", {}),
        ("http://127.0.0.1:1/", {"headers": {"X": "secret\r\nY: 1"}}),
        ("http://127.0.0.1:1/", {"headers": {"Bearer secret": "1"}}),
        ("http://127.0.0.1:1/", {"headers": {"Content-Length": "secret"}}),
        ("http://127.0.0.1:1/", {"method": "GET /secret"}),
    ],
)
async def test_what_cannot_be_sent_is_a_failure_that_quotes_nothing(url, options):
    internet = Internet()
    async with internet.network().trusted() as session:
        exchange = await session.fetch(url, timeout=30, limit=9, **options)
    assert exchange.failure.fault is Fault.UNSENDABLE
    assert "secret" not in f"{exchange!r} {exchange.failure!r}"
    assert internet.dialled == []


async def test_credentials_in_a_url_become_basic_authorization():
    async with Wire() as wire, Network().trusted() as session:
        url = wire.url.replace("//", "//me:p%40ss@")
        exchange = await session.fetch(url, timeout=30, limit=9)
    assert "Authorization: Basic bWU6cEBzcw==\r\n" in wire.requests[0]
    assert exchange.url == f"{wire.url}/"


async def test_a_redirect_is_an_answer_unless_it_may_be_followed():
    async with Wire(redirecting("/there")) as wire:
        kept, followed = await fetch(wire.url), await fetch(wire.url, redirects=1)
    assert (kept.status, kept.failure) == (302, None)
    assert (followed.url, followed.body) == (f"{wire.url}/there", b"there")


@pytest.mark.parametrize(("location", "requests"), [("/", 4), ("file:///etc/passwd", 1)])
async def test_redirects_that_lead_nowhere_fail(location, requests):
    async with Wire(redirect(location)) as wire:
        exchange = await fetch(wire.url, redirects=3)
    assert (exchange.failure.fault, len(wire.requests)) == (Fault.REDIRECTS, requests)


async def test_a_redirects_own_body_is_not_waited_for():
    async with Wire() as target:
        endless = f"HTTP/1.1 302 X\r\nLocation: {target.url}\r\n\r\n".encode()
        async with Wire(saying(endless, then_wait=True)) as wire:
            assert (await fetch(wire.url, redirects=1)).body == b"ok"


@pytest.mark.parametrize(("status", "method"), [(302, "GET"), (303, "GET"), (307, "POST")])
async def test_a_redirected_write_is_repeated_only_when_asked(status, method):
    async with Wire(redirecting("/there", status)) as wire:
        await fetch(wire.url, method="POST", body=b"hello", redirects=1)
    assert wire.requests[1].startswith(method)
    assert wire.requests[1].endswith("hello") == (method == "POST")


async def test_secrets_follow_a_redirect_within_their_origin():
    async with Wire(redirecting("/there")) as wire:
        await fetch(wire.url, redirects=1, **SECRETS)
    assert wire.requests[1].count("-secret") == 3


async def test_secrets_are_dropped_for_good_at_another_origin():
    async with Wire() as home, Wire() as away:
        home.script, away.script = redirecting(away.url), redirect(f"{home.url}/there")
        assert (await fetch(home.url, redirects=2, **SECRETS)).body == b"there"
    assert "secret" not in away.requests[0] + home.requests[1]
    assert "X-Plain: plain" in away.requests[0]


async def test_a_cancelled_request_leaves_no_connection():
    async with Wire(saying(b"", then_wait=True)) as wire:
        task = asyncio.create_task(fetch(wire.url))
        await eventually(lambda: wire.requests)
        task.cancel()
        await eventually(lambda: wire.open_connections == 0)
    assert task.cancelled()


@pytest.mark.parametrize("ending", [b"0\r\n\r\n", b""])
async def test_a_body_in_tiny_chunks_is_read_whole_a_slice_at_a_time(ending, monkeypatch):
    sizes, feed = [], Response.feed

    def measured(response, data):
        feed(response, data)
        sizes.append(len(response.body))

    monkeypatch.setattr(Response, "feed", measured)

    async def script(_request, _reader, writer):
        writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        writer.write(b"1\r\nx\r\n" * 200_000 + ending)

    async with Wire(script) as wire:
        exchange = await fetch(wire.url)
    assert (len(exchange.body), exchange.failure is None) == (200_000, bool(ending))
    assert max(after - before for before, after in pairwise(sizes)) < 6000
