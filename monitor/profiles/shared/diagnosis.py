"""The usual reasons why an answer is not the one that was asked for, each with its fix."""

import re
from http import HTTPStatus
from typing import Any, NamedTuple

from monitor.model.observation import Cause, ManifestStatus
from monitor.net import Exchange
from monitor.text.strings import clip, printable

_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|!--)", re.IGNORECASE)
SNIFFED_BYTES = 16_384

# Vendor, header, and the values that mean a challenge.
_CHALLENGE_HEADERS = (
    ("Cloudflare", "cf-mitigated", ("challenge",)),
    ("AWS WAF", "x-amzn-waf-action", ("challenge", "captcha")),
    ("Vercel", "x-vercel-mitigated", ("challenge",)),
    ("SiteGround", "sg-captcha", ("challenge",)),
)
# Only what a challenge page holds: most vendors also put a script on every ordinary page.
_CHALLENGE_PAGES = (
    ("Cloudflare", b"_cf_chl_opt"),
    ("Cloudflare", b"<title>just a moment...</title>"),
    ("Cloudflare", b"attention required! | cloudflare"),
    ("AWS WAF", b"window.gokuprops"),
    ("Akamai", b"/_sec/cp_challenge/"),
    ("Akamai", b"sec-if-cpt-container"),
    ("Akamai", b"errors&#46;edgesuite&#46;net"),
    ("DataDome", b"captcha-delivery.com"),
    ("Vercel", b"vercel security checkpoint"),
    ("HUMAN", b"px-captcha"),
    ("Imperva", b"incapsula incident id"),
    ("Sucuri", b"sucuri_cloudproxy_js"),
    ("Anubis", b'id="anubis_challenge"'),
)
_NO_CERTIFICATE = b"No required SSL certificate was sent"
_CHALLENGE_STATUSES = frozenset({200, 202, 401, 403, 405, 428, 429, 503})


class Diagnosis(NamedTuple):
    #: What came, in words that stay the same while the site does.
    observed: str
    fix: str
    #: What it means when it is the answer to the request for a manifest.
    reading: ManifestStatus = ManifestStatus.ABSENT
    cause: Cause | None = None
    #: The answer asks for credentials, or for better ones.
    denied: bool = False


RATE_LIMIT = Diagnosis(
    "status 429, a rate limit",
    "Raise the site's rate limit for the monitor, or check it less often.",
    ManifestStatus.UNJUDGED,
)


def media_type(exchange: Exchange) -> str:
    """`Content-Type` in lower case and without parameters."""
    return (exchange.header("content-type") or "").partition(";")[0].strip().lower()


def answered(exchange: Exchange) -> str:
    """`status 404, text/html`."""
    return f"status {exchange.status}, {_short(media_type(exchange)) or 'no Content-Type'}"


def is_page(exchange: Exchange) -> bool:
    """Whether the body is HTML, by its type or by its first bytes."""
    return media_type(exchange) == "text/html" or bool(_PAGE.match(exchange.body))


def challenge(exchange: Exchange) -> str | None:
    """The vendor whose bot challenge this is. A plain 403 is none."""
    for vendor, name, values in _CHALLENGE_HEADERS:
        if (exchange.header(name) or "").lower() in values:
            return vendor
    if exchange.status not in _CHALLENGE_STATUSES:
        return None
    if exchange.status == HTTPStatus.FORBIDDEN and exchange.header("x-dd-b"):
        return "DataDome"
    if exchange.status < HTTPStatus.BAD_REQUEST and not is_page(exchange):
        return None
    start = exchange.body[:SNIFFED_BYTES].lower()
    return next((vendor for vendor, mark in _CHALLENGE_PAGES if mark in start), None)


def unavailable(exchange: Exchange) -> Diagnosis | None:
    """No response, a bot challenge or a 5xx, which read as DOWN; or a 429, which is UNJUDGED."""
    status, failure = exchange.status, exchange.failure
    if not status:
        assert failure is not None
        fix = failure.fix or "Check that the server is running and can be reached from here."
        return Diagnosis(f"no response: {failure.detail}", fix, ManifestStatus.DOWN, failure.cause)
    if vendor := challenge(exchange):
        return Diagnosis(
            f"a bot challenge from {vendor} (status {status})",
            f"Agents cannot solve it either. In {vendor}, exempt /.well-known/ and the paths "
            "that the manifest lists from bot protection.",
            ManifestStatus.DOWN,
            Cause.BLOCKED,
        )
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return RATE_LIMIT
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        fix = "The server, or a gateway in front of it, is failing. Look in its log for this path."
        return Diagnosis(f"status {status}", fix, ManifestStatus.DOWN, Cause.STATUS)
    return None


def retry_after(exchange: Exchange, now: float) -> float | None:
    """The seconds for which a 429 or a 503 asks us to stay away."""
    return exchange.retry_after(now) if exchange.status in (429, 503) else None


def wants_client_certificate(exchange: Exchange) -> bool:
    """nginx finishes the handshake without a client certificate, and then answers with this."""
    return exchange.status == HTTPStatus.BAD_REQUEST and _NO_CERTIFICATE in exchange.body[:1024]


def is_denied(exchange: Exchange) -> bool:
    """Whether the answer asks for credentials, or for better ones."""
    refused = exchange.status in (401, 403) and not challenge(exchange)
    return refused or wants_client_certificate(exchange)


def cut(exchange: Exchange) -> Diagnosis | None:
    """The headers came, and then a timeout, a broken body, the size limit or an unasked coding."""
    if not exchange.status or (exchange.failure is None and exchange.decoded):
        return None
    if failure := exchange.failure:
        detail, fix = failure.detail, failure.fix or "Send the whole body, in time."
    else:
        detail = f"it is encoded as {_short(exchange.header('content-encoding') or '')}"
        fix = "Use only a coding that the request's Accept-Encoding lists."
    return Diagnosis(
        f"status {exchange.status}, but no whole body: {detail}", fix, ManifestStatus.UNJUDGED
    )


def redirect(exchange: Exchange) -> str | None:
    """Where a redirect leads, without the query, which often holds a nonce."""
    location = exchange.header("location")
    if not location or not exchange.status or exchange.status // 100 != 3:
        return None
    return _short(re.split(r"[?#;]", location, maxsplit=1)[0], 200)


def unread(exchange: Exchange, title: str) -> Diagnosis | None:
    """Why the request for a manifest left no body to judge; None if it left one."""
    if found := unavailable(exchange):
        return found
    found = cut(exchange)
    # Apps and error pages are often larger than a manifest may be, and are none however they end.
    if found and (exchange.status != HTTPStatus.OK or is_page(exchange)):
        return absent(exchange, title)
    return found


def absent(exchange: Exchange, title: str, document: Any = None) -> Diagnosis:
    """What came in place of the manifest of the profile `title`. `document` is its JSON, if any."""
    status = exchange.status or 0
    publish = f"Publish a {title} manifest at this path, as application/json with status 200."
    if target := redirect(exchange):
        return _redirected(exchange, target)
    if wants_client_certificate(exchange):
        observed = "status 400: the server asks for a client certificate"
        return Diagnosis(observed, "Serve the manifest to clients that have no certificate.")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        fix = "Serve the manifest without credentials. A rule that hides dot files often denies "
        return Diagnosis(answered(exchange), fix + "/.well-known/ too.")
    if status // 100 != 2:
        return Diagnosis(answered(exchange), publish)
    if document is None and is_page(exchange):
        return Diagnosis(
            f"an HTML page with status {status}, as from a single-page app that answers every path",
            f"{publish} Route it before the app's fallback.",
        )
    if kind := _other_document(document):
        return Diagnosis(
            f"{kind}, not a {title} manifest",
            f"Another standard uses this path. To offer {title}, move that file (an A2A card "
            "belongs at /.well-known/agent-card.json) and publish the manifest here.",
        )
    what = "a body" if document is None else "JSON"
    return Diagnosis(f"{answered(exchange)}: {what} that is not a {title} manifest", publish)


def _redirected(exchange: Exchange, target: str) -> Diagnosis:
    observed = f"status {exchange.status}, a redirect to {target}"
    elsewhere = re.match(r"https?://[^/]+", target, re.IGNORECASE)
    if elsewhere and not exchange.url.startswith(elsewhere[0].lower() + "/"):
        fix = (
            f"This domain only redirects. Check {elsewhere[0]} instead, or serve the manifest here."
        )
        return Diagnosis(observed, fix)
    return Diagnosis(observed, "Serve the manifest at this very path, with no redirect.")


def _other_document(document: Any) -> str | None:
    if not isinstance(document, dict):
        return None
    keys = document.keys()
    if "protocolVersion" in keys or "skills" in keys or {"name", "url", "capabilities"} <= keys:
        return "an A2A agent card"
    if "name_for_model" in keys:
        return "an AI plugin manifest"
    if "openapi" in keys or "agentsJson" in keys:
        return "an API description"
    return None


def _short(text: str, limit: int = 80) -> str:
    return clip(printable(text[: limit + 1]), limit)
