import gzip
import tracemalloc
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.net import Exchange, Fault
from monitor.net.decompress import ALL_CODINGS
from monitor.net.response import Response
from tests.support.wire import answer
from tests.support.zstd import zstd

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"


def read(*pieces, limit=1000, **options):
    response = Response(limit, **options)
    for piece in pieces:
        if not response.done:
            response.feed(piece)
    if not response.done:
        response.closed(cleanly=True)
    return response


def coded(body, coding):
    return answer(body, 200, f"Content-Encoding: {coding}")


def cut_into(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


WHOLE = {
    "length": answer(b"hello"),
    "chunked": CHUNKED + b"2\r\nhe\r\n3;x=1\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n",
    "until close": b"HTTP/1.0 200 OK\r\n\r\nhello",
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
    "after interim responses": b"HTTP/1.1 100 X\r\n\r\nHTTP/1.1 103 X\r\nTrailer: a\r\n\r\n"
    + answer(b"hello"),
    "gzip": coded(gzip.compress(b"hello", mtime=0), "GZIP"),
    "gzip members": coded(gzip.compress(b"he", mtime=0) + gzip.compress(b"llo", mtime=0), "gzip"),
    "padded gzip": coded(gzip.compress(b"hello", mtime=0) + b"\0\0\0", "x-gzip"),
    "deflate": coded(zlib.compress(b"hello"), "deflate"),
    "raw deflate": coded(zlib.compress(b"hello", wbits=-15), "deflate"),
    "two codings": coded(gzip.compress(zlib.compress(b"hello"), mtime=0), "deflate, gzip"),
    "no real coding": coded(b"hello", "utf-8"),
    "identity": coded(b"hello", "identity"),
}


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize("name", WHOLE)
def test_every_framing_and_coding_gives_the_same_body(name, size):
    response = read(*cut_into(WHOLE[name], size), limit=5)
    assert (response.status, response.body, response.failure) == (200, b"hello", None)
    assert response.decoded
    assert "trailer" not in response.headers


@pytest.mark.parametrize("name", WHOLE)
def test_one_byte_past_the_limit_is_over_it(name):
    response = read(WHOLE[name], limit=4)
    assert (response.failure.fault, response.body) == (Fault.OVER_LIMIT, b"hell")
    assert not response.reusable


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"220 mail ready\r\n", Fault.NO_RESPONSE),
        (OK + b"Half: a hea", Fault.NO_RESPONSE),
        (b"HTTP/1.1 000 X\r\n\r\n", Fault.NO_RESPONSE),
        (OK + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", Fault.NO_RESPONSE),
        (answer(b"hello")[:-1], Fault.CUT),
        (CHUNKED + b"2\r\nhe\r\n", Fault.CUT),
        (CHUNKED + b"zz\r\n", Fault.CUT),
        (coded(b"hello", "gzip"), Fault.CUT),
        (coded(gzip.compress(b"hello", mtime=0)[:-9], "gzip"), Fault.CUT),
        (coded(gzip.compress(b"", mtime=0) * 101, "gzip"), Fault.CUT),
    ],
)
def test_a_broken_answer_says_how_far_it_got(data, fault):
    response = read(data)
    assert response.failure.fault is fault
    assert (response.status is None) == (fault is Fault.NO_RESPONSE)


def test_a_reset_does_not_end_a_body_that_has_no_length():
    response = Response(100)
    response.feed(OK + b"\r\nhel")
    response.closed(cleanly=False)
    assert response.failure.fault is Fault.CUT


@pytest.mark.parametrize(("status", "bodiless"), [(200, True), (204, False), (304, False)])
def test_what_has_no_body_ends_at_its_headers(status, bodiless):
    response = Response(0, bodiless=bodiless)
    response.feed(b"HTTP/1.1 %d X\r\nContent-Length: 9\r\nContent-Encoding: gzip\r\n\r\n" % status)
    assert (response.done, response.failure, response.reusable) == (True, None, status != 204)


@pytest.mark.parametrize(
    "data",
    [
        answer(b"a") + answer(b"b"),
        answer(b"a") + b"tail",
        answer(b"a", 200, "Connection: close"),
        b"HTTP/1.1 101 X\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
    ],
)
def test_a_connection_with_anything_left_on_it_is_not_used_again(data):
    response = read(data)
    assert (response.failure, response.reusable) == (None, False)


@pytest.mark.parametrize(
    ("start", "again"),
    [
        (OK, b"X: y\r\n"),
        (OK + b"X: ", b"y"),
        (b"HTTP/1.1 200 ", b"y"),
        (b"", b"HTTP/1.1 103 X\r\n\r\n"),
        (b"", b"\r\n"),
        (OK + b"\r\n", b"y"),
        (CHUNKED, b"1\r\ny\r\n"),
        (CHUNKED + b"1;", b"y"),
        (CHUNKED + b"0\r\n", b"X: y\r\n"),
        (OK + b"Content-Encoding: deflate\r\n\r\n\x78\x9c", b"\0\0\0\xff\xff"),
    ],
)
def test_nothing_endless_is_read_for_ever(start, again):
    response = Response(1000)
    for piece in [start, *[again * 4096] * 100]:
        if not response.done:
            response.feed(piece)
    assert response.failure is not None


@pytest.mark.parametrize("layers", [1, 2])
def test_a_compression_bomb_stops_at_the_limit(layers):
    bomb = bytes(30_000_000)
    for _ in range(layers):
        bomb = gzip.compress(bomb)
    response = read(coded(bomb, ", ".join(["gzip"] * layers)))
    assert response.failure.fault is Fault.OVER_LIMIT
    assert len(response.body) == 1000


def test_a_coding_that_we_cannot_undo_is_marked():
    response = read(coded(b"\x0b\x02", "br"))
    assert (response.body, response.decoded, response.failure) == (b"\x0b\x02", False, None)


def test_repeated_headers_are_joined_whatever_their_case():
    headers = read(answer(b"", 200, "X-A: 1 ", "x-a: \xe9", "Empty:")).headers
    assert (headers["x-a"], headers["empty"]) == ("1, \xe9", "")


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("1.5", 1.5),
        ("9" * 5000, 1e9),
        ("Thu, 01 Jan 1970 00:20:00 GMT", 200),
        ("Thu Jan  1 00:20:00 1970", 200),
        ("Thu, 01 Jan 1970 00:00:00 GMT", 0),
        ("Thu, 01 Jan 99999999999999999999 00:00:00 GMT", None),
        *((value, None) for value in ("", "-1", "nan", "soon", "\xb2")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_retry_after_is_seconds_or_a_date(value, seconds):
    assert Exchange("", 429, {"retry-after": value}).retry_after(1000) == seconds


@given(
    st.sampled_from(list(WHOLE.values())),
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 4), st.binary(max_size=6)), max_size=4),
    st.integers(1, 200),
    st.integers(0, 8),
)
def test_any_damage_ends_in_an_answer_or_a_failure(data, edits, size, limit):
    for at, dropped, added in edits:
        data = data[:at] + added + data[at + dropped :]
    response = read(*cut_into(data, size), limit=limit)
    assert response.done
    assert len(response.body) <= limit
    assert response.failure or 100 < response.status < 1000
    assert not (response.failure and response.reusable and response.failure.fault != Fault.CUT)


@given(st.binary(max_size=3000), st.integers(1, 500), st.sampled_from(["gzip", "deflate"]))
def test_any_body_survives_compression_and_any_split(body, size, coding):
    packed = gzip.compress(body) if coding == "gzip" else zlib.compress(body)
    response = read(*cut_into(coded(packed, coding), size), limit=len(body))
    assert (response.body, response.failure) == (body, None)


def test_a_folded_header_is_one_line():
    response = read(OK + b"Policy : a;\r\n\t b;\n c\r\nNext: 1\r\n\r\n")
    assert response.headers == {"policy": "a; b; c", "next": "1"}


NEWER_CODINGS = {"br": lambda body: brotli.compress(body, quality=1), "zstd": zstd.compress}


@pytest.mark.parametrize("coding", NEWER_CODINGS)
@pytest.mark.parametrize("size", [1, 50, 10**6])
@pytest.mark.parametrize("body", [b"", b"hello", b"hello" * 200_000], ids=len)
def test_brotli_and_zstandard_are_read_up_to_the_limit(coding, size, body):
    pieces = cut_into(coded(NEWER_CODINGS[coding](body), coding), size)
    response = read(*pieces, limit=len(body), codings=ALL_CODINGS)
    assert (response.body, response.failure, response.decoded) == (body, None, True)


@pytest.mark.parametrize("coding", NEWER_CODINGS)
def test_their_bombs_take_no_more_memory_than_the_limit_allows(coding):
    bomb = coded(NEWER_CODINGS[coding](bytes(100_000_000)), coding)
    tracemalloc.start()
    response = read(bomb, limit=100_000, codings=ALL_CODINGS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (response.failure.fault, len(response.body)) == (Fault.OVER_LIMIT, 100_000)
    assert peak < 2_000_000
