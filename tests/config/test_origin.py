import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from monitor.config.origin import host_of, parse_origin
from monitor.config.site_url import parse_site_url
from monitor.errors import OperatorError
from monitor.text.hosts import is_loopback


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("shop.example", "https://shop.example"),
        (" HTTPS://Shop.Example:443/ ", "https://shop.example"),
        ("shop.example.", "https://shop.example"),
        ("//shop.example#top", "https://shop.example"),
        ("\u200bshop.example\u00a0", "https://shop.example"),
        ("shop.example/.well-known/agent.json", "https://shop.example"),
        ("https://shop.example/.well-known/probe.json?v=2", "https://shop.example"),
        ("http://shop.example:80", "http://shop.example"),
        ("http://shop.example:443", "http://shop.example:443"),
        ("localhost:8080", "https://localhost:8080"),
        ("my_service:08080", "https://my_service:8080"),
        ("BÜCHER.example", "https://xn--bcher-kva.example"),
        ("bu\u0308cher.example", "https://xn--bcher-kva.example"),
        ("XN--BCHER-KVA.example", "https://xn--bcher-kva.example"),
        ("faß.example", "https://xn--fa-hia.example"),
        ("例え\u3002テスト", "https://xn--r8jz45g.xn--zckzah"),
        ("http://127.0.0.1:19366/", "http://127.0.0.1:19366"),
        ("http://[0:0:0:0:0:0:0:1]:8080", "http://[::1]:8080"),
        ("2001:DB8::1", "https://[2001:db8::1]"),
        ("[::ffff:7f00:1]", "https://[::ffff:127.0.0.1]"),
    ],
)
def test_every_spelling_gives_one_origin(text, origin):
    assert parse_origin(text) == parse_site_url(text).url == origin


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("", "host is missing"),
        ("https://", "host is missing"),
        ("me:pw@shop.example", "headers"),
        ("ftp://shop.example", "use https://"),
        ("https:/shop.example", "mistyped"),
        ("https//shop.example", "mistyped"),
        ("https://https://shop.example", "mistyped"),
        ("shop.example:0", "1 to 65535"),
        ("shop.example:65536", "1 to 65535"),
        ("shop.example:http", "1 to 65535"),
        ("shop..example", "not a host name"),
        ("shop example", "not a host name"),
        ("*.example", "not a host name"),
        ("a" * 64 + ".example", "not a host name"),
        ("127.1", "four numbers"),
        ("2130706433", "four numbers"),
        ("0x7f.0.0.1", "four numbers"),
        ("10.0.0.256", "four numbers"),
        ("010.0.0.1", "four numbers"),
        ("[fe80::1%eth0]", "IPv6"),
        ("\ud800.example", "international"),
    ],
)
def test_what_is_no_origin_is_refused_with_its_fix(text, fix):
    with pytest.raises(OperatorError, match=fix):
        parse_origin(text)


@pytest.mark.parametrize(
    "text",
    [
        "https://hunter2@shop.example",
        "hunter2:hunter2@shop.example",
        "https://hunter2:12/hunter2@shop.example",
        "https://hunter2:a#hunter2@shop.example",
        "https://shop.example/hunter2/../a",
        "https://shop.example?key=hunter2",
        "https://shop.example:hunter2",
    ],
)
def test_a_refusal_shows_nothing_that_may_be_secret(text):
    with pytest.raises(OperatorError) as caught:
        parse_site_url(text)
    assert "hunter2" not in str(caught.value)


def test_a_path_may_hold_an_at_sign():
    assert parse_origin("https://social.example/@me") == "https://social.example"


def test_a_name_that_starts_like_loopback_is_not_loopback():
    assert is_loopback(host_of("http://127.8.0.1:80"))
    assert is_loopback(host_of("http://[::1]:80"))
    assert not is_loopback("::ffff:127.0.0.1")
    assert not is_loopback(host_of("http://127.0.0.1.shop.example"))


PIECES = st.sampled_from(["http://", "https://", *"a1.:/[]@#?%-ü ß", "::", "xn--", "0x", ":443"])


@example("HTTP")
@given(st.text(st.characters()) | st.lists(PIECES).map("".join))
def test_any_text_is_a_stable_ascii_origin_or_one_line_of_error(text):
    try:
        outcome = parse_origin(text)
    except OperatorError as error:
        outcome = str(error)
    else:
        assert outcome.isascii()
        assert parse_origin(outcome) == parse_origin(outcome.upper() + "/") == outcome
    assert outcome.isprintable()
