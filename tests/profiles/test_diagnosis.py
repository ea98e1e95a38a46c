import pytest

from monitor.model.observation import Cause, ManifestStatus
from monitor.net import Exchange, Failure, Fault
from monitor.profiles.shared import diagnosis

URL = "https://shop.example/.well-known/agent.json"
PAGE = {"content-type": "text/html"}
CUT = Failure(Fault.CUT, Cause.TIMEOUT, "the body timed out")


@pytest.mark.parametrize(
    ("status", "headers", "body", "vendor"),
    [
        (403, {"cf-mitigated": "challenge"}, b"", "Cloudflare"),
        (503, PAGE, b"<title>Just a moment...</title>", "Cloudflare"),
        (202, {"x-amzn-waf-action": "challenge"}, b"", "AWS WAF"),
        (429, {"x-vercel-mitigated": "challenge"}, b"", "Vercel"),
        (403, {}, b'{"url":"https://geo.captcha-delivery.com/c"}', "DataDome"),
        (403, PAGE, b"https&#58;&#47;&#47;errors&#46;edgesuite&#46;net", "Akamai"),
    ],
)
def test_a_bot_challenge_is_down_and_names_its_vendor(status, headers, body, vendor):
    found = diagnosis.unread(Exchange(URL, status, headers, body), "PROBE")
    assert (found.reading, found.cause) == (ManifestStatus.DOWN, Cause.BLOCKED)
    assert vendor in found.observed


@pytest.mark.parametrize(
    "exchange",
    [
        Exchange(URL, 403, {**PAGE, "server": "cloudflare"}, b"Forbidden"),
        Exchange(URL, 200, {}, b'{"note": "we use captcha-delivery.com"}'),
        Exchange(URL, 404, PAGE, b'<div id="px-captcha">'),
    ],
)
def test_an_ordinary_answer_is_no_challenge(exchange):
    assert diagnosis.unread(exchange, "PROBE") is None


@pytest.mark.parametrize(
    ("exchange", "reading", "cause"),
    [
        *(
            (
                Exchange(URL, failure=Failure(Fault.NO_RESPONSE, cause, "x")),
                ManifestStatus.DOWN,
                cause,
            )
            for cause in (Cause.DNS, Cause.TLS, Cause.REFUSED, Cause.TIMEOUT)
        ),
        (Exchange(URL, 502), ManifestStatus.DOWN, Cause.STATUS),
        (Exchange(URL, 429), ManifestStatus.UNJUDGED, None),
        (Exchange(URL, 200, failure=CUT), ManifestStatus.UNJUDGED, None),
        (
            Exchange(URL, 200, {"content-encoding": "br"}, decoded=False),
            ManifestStatus.UNJUDGED,
            None,
        ),
        (Exchange(URL, 200, PAGE, failure=CUT), ManifestStatus.ABSENT, None),
        (Exchange(URL, 404, failure=CUT), ManifestStatus.ABSENT, None),
    ],
)
def test_an_unread_manifest_has_a_reading_and_a_fix(exchange, reading, cause):
    found = diagnosis.unread(exchange, "PROBE")
    assert (found.reading, found.cause) == (reading, cause)
    assert found.fix


@pytest.mark.parametrize(
    ("exchange", "document", "words"),
    [
        (Exchange(URL, 200, {}, b"<!DOCTYPE html>"), None, "single-page app"),
        (Exchange(URL, 200), {"name": "x", "skills": []}, "A2A agent card"),
        (Exchange(URL, 200), {"other": 1}, "not a PROBE manifest"),
        (Exchange(URL, 403), None, "without credentials"),
        (Exchange(URL, 302, {"location": "/login?nonce=1"}), None, "a redirect to /login. "),
        (
            Exchange(URL, 301, {"location": "https://www.shop.example/x"}),
            None,
            "only redirects. Check https://www.shop.example instead",
        ),
    ],
)
def test_what_came_instead_is_named(exchange, document, words):
    found = diagnosis.absent(exchange, "PROBE", document)
    assert words in f"{found.observed}. {found.fix}"
