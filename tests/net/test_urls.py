import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.net.exchange import FetchError
from monitor.net.urls import join_url, normalize, parse_url

BASE = parse_url("https://shop.example/a/b?q=1")


@pytest.mark.parametrize(
    ("given_url", "normal"),
    [
        ("https://shop.example", "https://shop.example/"),
        ("HTTPS://Shop.Example:443/A#top", "https://shop.example/A"),
        ("http://shop.example:8080?x", "http://shop.example:8080/?x"),
        ("https://shop.example:80/", "https://shop.example:80/"),
        ("https://bücher.example/é x", "https://xn--bcher-kva.example/%C3%A9%20x"),
        ("http://[::1]:80/a/../b", "http://[::1]/b"),
        ("https://me:pw@shop.example/", "https://shop.example/"),
    ],
)
def test_a_url_has_one_normal_form(given_url, normal):
    assert str(parse_url(given_url)) == normal


@pytest.mark.parametrize(
    ("reference", "target"),
    [
        ("/c", "https://shop.example/c"),
        ("c", "https://shop.example/a/c"),
        ("../../c", "https://shop.example/c"),
        ("?z", "https://shop.example/a/b?z"),
        ("//other.example/c", "https://other.example/c"),
        ("/\\other.example/c", "https://other.example/c"),
        (" http://other.example ", "http://other.example/"),
    ],
)
def test_a_reference_resolves_as_in_a_browser(reference, target):
    assert str(join_url(BASE, reference)) == target


@given(st.text("ab/.?%2e;=@:+'~", max_size=12))
def test_the_short_way_agrees_with_httpx(tail):
    url = f"http://shop.example:81/{tail}"
    assert parse_url(url) == normalize(url)


@given(
    st.sampled_from(["", "http://", "//", "/", "https://a@"]),
    st.text() | st.text("[]:@%.1a/\\\r\n \udc80é"),
)
def test_no_text_can_add_to_a_request_line(start, rest):
    with contextlib.suppress(FetchError):
        text = str(join_url(BASE, start + rest))
        assert all("!" <= char <= "~" for char in text)
        assert parse_url(text).origin == join_url(BASE, start + rest).origin
