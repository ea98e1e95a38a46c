"""Finding a site's agent card."""

from functools import partial
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.budget import CheckBudget
from monitor.model.observation import ManifestStatus, Observation
from monitor.model.site import Scope, Site
from monitor.net import Exchange, Fault, Session
from monitor.profiles.a2a import PROFILE
from monitor.profiles.a2a.addresses import is_public_site
from monitor.profiles.a2a.card import is_card
from monitor.profiles.a2a.findings import Source, broken, observe, without_card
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
    instead, lines = [], []
    for url, expected in _places(site):
        exchange = await session.fetch(
            url,
            headers=_ACCEPT,
            timeout=site.timeout or _SECONDS,
            limit=LIMIT,
            redirects=_REDIRECTS,
        )
        line = curl(url, follow=exchange.url != url)
        if site.scope is Scope.DOCUMENT and not expected and _is_large_and_no_card(exchange):
            seen = None
        else:
            is_public = is_public_site(site.origin, session.address)
            is_at_new_path = None if site.scope is Scope.DOCUMENT else expected
            source = Source(site.origin, line, is_public, is_at_new_path)
            seen = await _judge(exchange, source, session.budget, expected=expected)
        if seen:
            return replace(seen, observed_at=now, retry_after=diagnosis.retry_after(exchange, now))
        instead.append(exchange)
        lines.append(line)
    denied = ("*",) if diagnosis.is_denied(instead[0]) else ()
    seen = replace(
        without_card(_absent(site, instead), "; ".join(lines)), observed_at=now, denied=denied
    )
    refused = denied and session.signs(instead[0].url)
    return sign_in.with_document_refused(seen) if refused else seen


def _places(site: Site) -> list[tuple[str, bool]]:
    """Each URL to try, and whether nothing but a card belongs there."""
    if site.scope is Scope.DOCUMENT:
        return [(site.request_url, PROFILE.name not in site.optional)]
    return [(site.base_url + PATH, True), (site.base_url + OLD_PATH, False)]


def _is_large_and_no_card(exchange: Exchange) -> bool:
    """An OpenAPI document is often larger than any card may be."""
    is_large = exchange.failure is not None and exchange.failure.fault is Fault.OVER_LIMIT
    return is_large and not any(mark in exchange.body for mark in _CARD_MARKS)


async def _judge(
    exchange: Exchange, source: Source, budget: CheckBudget, *, expected: bool
) -> Observation | None:
    """None if the site answered, and has no card at this path."""
    if found := diagnosis.unread(exchange, "A2A"):
        is_absent = found.reading is ManifestStatus.ABSENT
        return None if is_absent else without_card(found, source.reproduce)
    if exchange.status != HTTPStatus.OK or not _opens_as_object(exchange.body):
        return None
    return await _cache.parsed(
        partial(_parse, exchange.body, source, expected),
        exchange.body,
        (source, expected),
        budget=budget,
    )


def _opens_as_object(body: bytes) -> bool:
    """After any byte order mark, and in UTF-16 too, so that such a card is told what is wrong."""
    return body.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def _parse(body: bytes, source: Source, expected: bool) -> Observation | None:
    try:
        document = jsontext.parse(body)
    except jsontext.NotJsonError as error:
        if not expected and not any(mark in body for mark in _CARD_MARKS):
            return None
        line = f" on line {error.line}" if error.line else ""
        return without_card(broken(f"it is not JSON ({error}{line})"), source.reproduce)
    return observe(document, source) if is_card(document, expected=expected) else None


def _absent(site: Site, answers: list[Exchange]) -> Diagnosis:
    first, paths = answers[0], [url.removeprefix(site.origin) for url, _ in _places(site)]
    fix = f"Publish an A2A agent card at {paths[0]}, as JSON with status 200."
    if diagnosis.is_denied(first):
        fix = "Let anyone read the card, or check the site's headers, oauth or client_cert."
    elif first.status == HTTPStatus.OK and diagnosis.is_page(first):
        fix += " Route it before the app's fallback."
    older = f", and {paths[1]} {_came(answers[1])}" if answers[1:] else ""
    return Diagnosis(f"{paths[0]} answered {_came(first)}{older}", fix)


def _came(exchange: Exchange) -> str:
    if exchange.status != HTTPStatus.OK:
        return str(exchange.status)
    return "an HTML page" if diagnosis.is_page(exchange) else "something that is no card"
