"""The same bytes go to real curl and to us. docs/network.md lists where we differ."""

import asyncio
import gzip
import random
import subprocess
import zlib
from pathlib import Path

import brotli
import pytest

from monitor.model.site import Site
from monitor.net import Network, transport
from tests.support.programs import need
from tests.support.wire import Wire, answer, blocking_server, fetch
from tests.support.zstd import zstd

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
HELLO = b"Content-Length: 5\r\n\r\nhello"

STATUS_LINES = [
    *(b"HTTP/1.1 200 OK", b"HTTP/1.1 200", b"HTTP/1.1 200 ", b"HTTP/1.0 200 OK"),
    *(b"HTTP/1.1 404 Nicht verf\xfcgbar", b"HTTP/1.1 999 No", b"HTTP/1.1 503 a\x01\tb"),
]
HEADERS = [
    *(b"A: b", b"A:b", b"A:", b"A:\t b \t", b"A : b", b"A b: c", b"A(b)/c: d", b"\xe9: \xff"),
    *(b"Policy: a;\r\n  b", b"Policy: a;\n\tb", b"Set-Cookie: a=\x01\x1b\x7f", b"A: b:c"),
    *(b"Connection: close", b"Connection: keep-alive", b"Upgrade: h2\r\nConnection: Upgrade"),
    b"Long: " + b"x" * 20_000,
]
INTERIM = [b"", b"", b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n"]
LENGTHS = [
    *(b"Content-Length: %d", b"content-length:%d", b"Content-Length:  00%d "),
    *(b"Content-Length: %d\r\nContent-Length: %d", b"Content-Length: %d, %d"),
    b"Content-Length: %d\r\nTransfer-Encoding: identity",
]
CHUNK_HEADERS = [
    *(b"Transfer-Encoding: chunked", b"transfer-encoding:Chunked "),
    *(b"Content-Length: 1\r\nTransfer-Encoding: chunked", b"Transfer-Encoding: identity, chunked"),
]
CHUNK_SIZES = [
    b"%x",
    b"%X",
    b"000%x",
    b"%x ",
    b"%x;a",
    b"%x; a = b",
    b'%x;a="b;\\"c"',
    b"%x\t;\xe9",
]
CODINGS = {
    b"identity": bytes,
    b"gzip": gzip.compress,
    b"X-GZIP": gzip.compress,
    b"deflate": zlib.compress,
    b"br": brotli.compress,
    b"zstd": zstd.compress,
    b"gzip, br": lambda body: brotli.compress(gzip.compress(body)),
}


def untidy_response(seed):
    """A response, and the body in it."""
    pick = random.Random(seed)
    body = sent = pick.randbytes(pick.choice([0, 1, 40, 3000]))
    headers = pick.sample(HEADERS, pick.randrange(4))
    if pick.random() < 0.4:
        coding = pick.choice(list(CODINGS))
        headers.append(b"Content-Encoding: " + coding)
        sent = CODINGS[coding](body)
    newline = pick.choice([b"\r\n", b"\r\n", b"\n"])
    framing = pick.choice(["length", "length", "chunks", "chunks", "close"])
    if framing == "length":
        headers.append(pick.choice(LENGTHS).replace(b"%d", b"%d" % len(sent)))
    elif framing == "chunks":
        headers.append(pick.choice(CHUNK_HEADERS))
        size = pick.choice([1, 17, 5000])
        chunks = [sent[at : at + size] for at in range(0, len(sent), size)]
        lines = [line for each in chunks for line in (pick.choice(CHUNK_SIZES) % len(each), each)]
        sent = newline.join([*lines, b"0", *pick.choice([[], [b"Trailer: 1"]]), b"", b""])
    pick.shuffle(headers)
    head = newline.join([pick.choice(STATUS_LINES), *headers, b"", b""])
    return pick.choice(INTERIM) + head + sent, body


def sending(data, piece=1 << 20):
    async def script(_request, _reader, writer):
        for at in range(0, len(data), piece):
            writer.write(data[at : at + piece])
            await asyncio.sleep(0)

    return script


async def by_curl(url):
    """The status and body, or None if curl fails."""
    words = [need("curl"), "-q", "-s", "--noproxy", "*", "--compressed", "-w", "%{http_code}", url]
    done = await asyncio.to_thread(subprocess.run, words, capture_output=True, timeout=60)
    return None if done.returncode else (int(done.stdout[-3:]), done.stdout[:-3])


async def by_us(url):
    async with Network().session(Site("site", url)) as session:
        exchange = await transport.fetch(session.client(timeout=30, limit=100_000), url)
    return None if exchange.failure else (exchange.status, exchange.body)


@pytest.mark.parametrize("first", range(0, 200, 50))
async def test_legal_and_untidy_responses_are_read_as_curl_reads_them(first):
    async with Wire() as wire:
        for seed in range(first, first + 50):
            data, body = untidy_response(seed)
            wire.script = sending(data)
            theirs = await by_curl(wire.url)
            wire.script = sending(data, piece=len(data) // (1 + seed % 40) + 1)
            ours = await by_us(wire.url)
            assert ours == theirs, f"seed {seed}: {data[:300]}"
            assert ours[1] == body


BROKEN = {
    "no status line": b"hello, world\r\n\r\n",
    "a NUL in a header": OK + b"A: \0\r\n" + HELLO,
    "a line with no colon": OK + b"word\r\n" + HELLO,
    "a length that is no number": OK + b"Content-Length: five\r\n\r\nhello",
    "a negative length": OK + b"Content-Length: -5\r\n\r\nhello",
    "a short body": OK + HELLO[:-1],
    "no last chunk": CHUNKED + b"5\r\nhello\r\n",
    "a chunk size that is no number": CHUNKED + b"x\r\nhello\r\n0\r\n\r\n",
    "a chunk longer than its size": CHUNKED + b"4\r\nhello\r\n0\r\n\r\n",
    **{
        f"not {coding}": answer(b"\xff" * 30, 200, f"Content-Encoding: {coding}")
        for coding in ("gzip", "deflate", "br", "zstd")
    },
}


@pytest.mark.parametrize("name", BROKEN)
async def test_what_curl_refuses_we_refuse(name):
    async with Wire(sending(BROKEN[name])) as wire:
        assert (await by_curl(wire.url), await by_us(wire.url)) == (None, None)


# By their words in the docs. What curl makes of these depends on its release.
DIFFERENCES = {
    "Two different values of `Content-Length`": (OK + b"Content-Length: 4\r\n" + HELLO, None),
    "A compressed body that stops early": (
        answer(gzip.compress(b"hello", mtime=0)[:-4], 200, "Content-Encoding: gzip"),
        None,
    ),
    "Headers that stop early": (OK + b"A: b\r\n", None),
    "Headers over 128 KiB": (OK + (b"A: " + b"b" * 50_000 + b"\r\n") * 3 + HELLO, None),
    "Empty lines before the status line": (b"\r\n" + OK + HELLO, (200, b"hello")),
    "extra spaces or lower case in it": (b"http/1.1  404 X\r\n" + HELLO, (404, b"hello")),
    "A space before the colon of `Content-Length` or `Transfer-Encoding`": (
        OK + b"Transfer-Encoding : chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
        (200, b"hello"),
    ),
    "A `Content-Encoding` that names no compression": (
        answer(b"hello", 200, "Content-Encoding: utf-8"),
        (200, b"hello"),
    ),
}


@pytest.mark.parametrize("words", DIFFERENCES)
async def test_each_difference_is_as_the_docs_say(words):
    data, ours = DIFFERENCES[words]
    assert words in (Path(__file__).parents[2] / "docs/network.md").read_text()
    async with Wire(sending(data)) as wire:
        assert await by_us(wire.url) == ours


IN_DOUBT = {
    "a folded header": OK + b"A: b\r\n c\r\n" + HELLO,
    "a space before a colon": OK + b"Content-Length : 5\r\n\r\nhello",
    "a repeated length": OK + b"Content-Length: 5\r\n" + HELLO,
    "a signed length": OK + b"Content-Length: +5\r\n\r\nhello",
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
    "a bare carriage return": OK + b"A: b\rc\r\n" + HELLO,
    "a length and chunks": OK
    + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
    "words after a chunk's size": CHUNKED + b"5 x\r\nhello\r\n0\r\n\r\n",
    "more than the length": OK + HELLO + b"\r\n",
}


@pytest.mark.parametrize("name", IN_DOUBT)
async def test_a_connection_whose_framing_was_in_doubt_is_not_used_again(name):
    async with Wire(IN_DOUBT[name]) as wire, Network().session(Site("site", wire.url)) as session:
        for _ in range(2):
            exchange = await session.fetch(wire.url, timeout=30, limit=9)
            assert (exchange.body, exchange.failure) == (b"hello", None)
    assert wire.connections == 2


async def test_an_answer_that_comes_before_the_request_is_read():
    with blocking_server(lambda plain: (plain.sendall(OK + HELLO), plain.recv(999))) as port:
        for _ in range(10):
            assert (await fetch(f"http://127.0.0.1:{port}")).body == b"hello"
