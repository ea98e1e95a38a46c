"""The operator's assertions read as a browser does; a site's PROBE assertions do not."""

import asyncio
import codecs
import subprocess
from types import SimpleNamespace

import brotli
import pytest

from monitor.model.site import Site
from monitor.net import Network
from monitor.net.urls import parse_url
from monitor.profiles.custom.check import check
from monitor.profiles.custom.expect import read_check
from monitor.profiles.custom.target import Assertion
from monitor.profiles.probe.plan import Plan, read_assertion
from monitor.profiles.probe.run import LIMITS, AssertionSecrets, Run
from tests.support.probing import observe
from tests.support.programs import need
from tests.support.wire import Wire, answer, redirect
from tests.support.zstd import zstd

OK = {"status": 200}


def contains(text):
    return {"body": "contains", "value": text}


def typed(body, content_type="text/html"):
    return answer(body, 200, f"Content-Type: {content_type}")


async def results(wire, *expectations, own=True):
    entries = [{"id": "a", "request": {"path": "/"}, "expect": each} for each in expectations]
    assertions = tuple(
        read_assertion(each, parse_url(wire.url), read_own=read_check if own else None)
        for each in entries
    )
    async with Network().session(Site("shop", wire.url)) as session:
        run = Run(session, 0, allow_writes=False, limits=LIMITS)
        return await run.results(Plan(wire.url, "0.1", assertions, ()), AssertionSecrets())


async def result(script, *checks, own=True):
    async with Wire(script) as wire:
        return (await results(wire, checks, own=own))[0]


META = '<meta http-equiv="Content-Type" content="text/html; charset=%s">'
PAGES = [
    ("Verfügbar", "latin-1", "text/html; charset=ISO-8859-1", ""),
    ("5 €", "cp1252", 'text/plain;Charset="latin1"', ""),
    ("Verfügbar", "latin-1", "text/html", ""),
    ("有货", "gbk", "text/html; charset=gb2312", ""),
    ("模式", "gbk", "text/html; charset=x-gbk", ""),
    ("有货 😀", "gb18030", "text/html", "<META CHARSET=GBK>"),
    ("在庫①", "cp932", "text/html", META % "Shift_JIS"),
    ("Есть", "cp1251", "text/html", "<!-- <meta charset=koi8-r> --><meta charset='cp1251'>"),
    ("Есть", "koi8-r", "text/html; charset=koi8-r", "<meta charset=cp1251>"),
    ("Есть", "koi8-r", "text/html; charset=nonsense", " " * 3000 + "<meta charset=koi8-r>"),
    ("Есть", "cp1251", "application/xml", '<?xml version="1.0" encoding="windows-1251"?>'),
    ("Verfügbar", "utf-16", "text/html; charset=latin1", ""),
    ("Verfügbar", "latin-1", "text/html; charset=zlib", "<![x]><meta charset=utf-7>"),
]


@pytest.mark.parametrize(("word", "codec", "content_type", "start"), PAGES, ids=range(len(PAGES)))
async def test_a_word_is_found_in_the_pages_charset(word, codec, content_type, start):
    page = typed(f"{start}<p>{word}</p>".encode(codec), content_type)
    assert (await result(page, contains(word))).word == "pass"
    assert (await result(page, contains(word + "!"))).word == "fail"
    assert (await result(page, contains(word), own=False)).word == "fail"


@pytest.mark.parametrize(
    ("body", "label"),
    [
        ('{"a": "für"}'.encode(), "latin1"),
        ('{"a": "für"}'.encode("latin-1"), "latin1"),
        (codecs.BOM_UTF8 + '{"a": "für"}'.encode(), "utf-16"),
        ('{"a": "für"}'.encode("utf-16"), "utf-8"),
    ],
)
async def test_json_and_text_are_read_whether_the_label_is_right_or_wrong(body, label):
    script = typed(body, f"application/json; charset={label}")
    assert (await result(script, {"json": "$.a", "equals": "für"}, contains("für"))).word == "pass"


def endless(content_type):
    async def script(_request, reader, writer):
        writer.write(f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\ndata".encode())
        await reader.read()

    return script


@pytest.mark.parametrize("content_type", ["text/html", "text/event-stream"])
async def test_a_body_that_no_check_needs_may_be_large_or_endless(content_type):
    large = typed(bytes(6_000_000), content_type)
    header = {"header": "content-type", "equals": content_type}
    assert (await result(large, OK, header)).word == "pass"
    assert (await result(endless(content_type), OK, header)).word == "pass"
    assert "over the limit" in (await result(large, OK, contains("x"))).observed
    assert "over the limit" in (await result(large, OK, own=False)).observed


async def test_a_bot_challenge_is_still_recognised_by_its_body():
    challenge = answer(b"<title>Just a moment...</title>", 403)
    assert "Cloudflare" in (await result(challenge, OK)).observed


async def wants_its_cookie(request, *_):
    if "seen=1" in request:
        return answer(b"in")
    return answer(b"", 302, "Location: /", "Set-Cookie: odd=\x01", "Set-Cookie: seen=1; Path=/")


async def test_a_cookie_is_sent_back_within_one_chain_of_redirects_only():
    async with Wire(wants_its_cookie) as wire:
        assert [each.word for each in await results(wire, [OK], [OK])] == ["pass", "pass"]
        assert ["Cookie" in request for request in wire.requests] == [False, True, False, True]
    assert "loop" in (await result(wants_its_cookie, OK, own=False)).observed


async def test_the_curl_line_sends_that_cookie_back_too():
    need("curl")
    async with Wire(wants_its_cookie) as wire:
        assertions = (Assertion("a", "/", (contains("out"),)),)
        seen = await observe(SimpleNamespace(origin=wire.url), check, assertions=assertions)
        line = seen.findings[0].reproduce
        shown = await asyncio.to_thread(
            subprocess.check_output, f"{line} -s --noproxy '*'", shell=True
        )
    assert shown.endswith(b"\r\n\r\nin")


@pytest.mark.parametrize(
    ("status", "own", "observed"),
    [
        (301, True, "status 301"),
        ([301, 308], True, "status 301"),
        (302, True, "status 301"),
        ([200, 301], True, "status 200"),
        (301, False, "status 200"),
    ],
)
async def test_no_redirect_is_followed_where_only_redirects_are_expected(status, own, observed):
    async def script(request, *_):
        return answer() if request.startswith("GET /new") else redirect("/new", 301)

    assert (await result(script, {"status": status}, own=own)).observed == observed


@pytest.mark.parametrize(("coding", "compress"), [("br", brotli.compress), ("zstd", zstd.compress)])
async def test_brotli_and_zstandard_are_read_within_the_limit(coding, compress):
    small, bomb = (
        answer(compress(body), 200, f"Content-Encoding: {coding}")
        for body in (b"in stock", bytes(5_000_001))
    )
    assert (await result(small, contains("stock"))).word == "pass"
    assert "over the limit" in (await result(bomb, contains("stock"))).observed
    assert (await result(small, contains("stock"), own=False)).outcome == "unknown"
