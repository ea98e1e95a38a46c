"""Finding a site's agent card."""

from functools import partial
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.budget import CheckBudget
from monitor.model.observation import ManifestStatus, Observation
from monitor.model.site import Site
from monitor.net import Exchange, Session
from monitor.profiles.a2a import PROFILE
from monitor.profiles.a2a.card import is_card
from monitor.profiles.a2a.findings import broken, observe, without_card
from monitor.profiles.shared import diagnosis, sign_in
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.text import jsontext

PATH = PROFILE.manifest
#: Where cards stood before 0.3. Other standards use it too, XENIA Surface among them.
OLD_PATH = "/.well-known/agent.json"
LIMIT = 1024 * 1024

_SECONDS = 10.0
_REDIRECTS = 5
_ACCEPT = (("Accept", "application/json"),)
#: Only a card has one of these, so they mark one whose JSON is broken.
_CARD_MARKS = (b'"supportedInterfaces"', b'"defaultInputModes"', b'"preferredTransport"')

#: None is a document of another kind.
_cache: Cache[Observation | None] = Cache(megabytes=32, size_of=lambda seen: 2 * len(repr(seen)))


async def check(site: Site, session: Session, now: float) -> Observation:
    assert site.url is not None
    instead, lines = [], []
    for path in (PATH, OLD_PATH):
        exchange = await session.fetch(
            site.url + path,
            headers=_ACCEPT,
            timeout=site.timeout or _SECONDS,
            limit=LIMIT,
            redirects=_REDIRECTS,
        )
        line = curl(site.url + path, follow=exchange.url != site.url + path)
        seen = await _judge(exchange, site.url, line, session.budget, expected=path == PATH)
        if seen:
            wait = exchange.retry_after(now) if exchange.status in (429, 503) else None
            return replace(seen, observed_at=now, retry_after=wait)
        instead.append(exchange)
        lines.append(line)
    denied = ("*",) if diagnosis.is_denied(instead[0]) else ()
    seen = replace(
        without_card(_absent(*instead), "; ".join(lines)), observed_at=now, denied=denied
    )
    refused = denied and session.signs(instead[0].url)
    return sign_in.with_document_refused(seen) if refused else seen


async def _judge(
    exchange: Exchange, origin: str, reproduce: str, budget: CheckBudget, *, expected: bool
) -> Observation | None:
    """None if the site answered, and has no card at this path."""
    if found := diagnosis.unread(exchange, "A2A"):
        return None if found.reading is ManifestStatus.ABSENT else without_card(found, reproduce)
    if exchange.status != HTTPStatus.OK or not _opens_as_object(exchange.body):
        return None
    return await _cache.parsed(
        partial(_parse, exchange.body, origin, reproduce, expected),
        exchange.body,
        (origin, reproduce, expected),
        budget=budget,
    )


def _opens_as_object(body: bytes) -> bool:
    """After any byte order mark, and in UTF-16 too, so that such a card is told what is wrong."""
    return body.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def _parse(body: bytes, origin: str, reproduce: str, expected: bool) -> Observation | None:
    try:
        document = jsontext.parse(body)
    except jsontext.NotJsonError as error:
        if not expected and not any(mark in body for mark in _CARD_MARKS):
            return None
        line = f" on line {error.line}" if error.line else ""
        return without_card(broken(f"it is not JSON ({error}{line})"), reproduce)
    return observe(document, origin, reproduce) if is_card(document, expected=expected) else None


def _absent(first: Exchange, second: Exchange) -> Diagnosis:
    fix = f"Publish an A2A agent card at {PATH}, as JSON with status 200."
    if diagnosis.is_denied(first):
        fix = "Let anyone read the card, or check the site's headers, oauth or client_cert."
    elif first.status == HTTPStatus.OK and diagnosis.is_page(first):
        fix += " Route it before the app's fallback."
    return Diagnosis(f"{PATH} answered {_came(first)}, and {OLD_PATH} {_came(second)}", fix)


def _came(exchange: Exchange) -> str:
    if exchange.status != HTTPStatus.OK:
        return str(exchange.status)
    return "an HTML page" if diagnosis.is_page(exchange) else "something that is no card"
