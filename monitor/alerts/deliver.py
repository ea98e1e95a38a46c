"""One attempt to deliver one event. Secrets are resolved here, and go nowhere but to the wire."""

import asyncio
import json
import logging
import traceback
from http.client import responses
from urllib.parse import parse_qsl, urlencode, urlsplit

from monitor.alerts import signing
from monitor.alerts.formats import FORMATS, Format, apprise
from monitor.alerts.formats.common import NoDigestError
from monitor.alerts.retry import LONGEST_RETRY_AFTER, Attempt
from monitor.errors import OperatorError
from monitor.model.webhook import Digest, Event, Webhook
from monitor.net import Exchange, Network
from monitor.text.strings import printable

log = logging.getLogger(__name__)

TIMEOUT = 15.0
_ANSWER_BYTES = 64 * 1024
#: Seconds, where a receiver says "too many requests" and names no wait.
_PAUSE_AFTER_429 = 1.0
_CREDENTIALS = "check the url, the secret and the headers"
_ADVICE = {
    400: "check the webhook's format",
    401: _CREDENTIALS,
    403: _CREDENTIALS,
    404: "check the url",
    405: "check the url",
    410: "give the webhook a new url, or remove it",
}


async def send(
    network: Network, webhook: Webhook, message_id: str, event: Event | Digest, now: float
) -> Attempt:
    """Whatever goes wrong is in the result."""
    form = FORMATS[webhook.format]
    try:
        if form.body is None:
            return await _through_apprise(webhook, event)
        body = form.body(event, webhook, now)
        url = _completed(webhook.url.reveal(), form)
        headers = _headers(webhook, form, message_id, body, now)
        async with network.trusted(webhook.ca_file, webhook.proxy) as session:
            exchange = await session.fetch(
                url,
                method="POST",
                headers=headers,
                body=body,
                timeout=TIMEOUT,
                limit=_ANSWER_BYTES,
                as_browser=True,
            )
        return _judge(exchange, form, url, now)
    except NoDigestError:
        return Attempt(f"{webhook.format} takes no digest; redeliver its events", final=True)
    except OperatorError as error:
        return Attempt(printable(str(error)))
    except Exception as error:
        # Not its message, which may quote a URL or a key.
        kind, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        log.error("webhook %s: unexpected %s\n%s", webhook.name, kind, stack)
        return Attempt(f"an unexpected {kind} in the monitor; see its log")


async def _through_apprise(webhook: Webhook, event: Event | Digest) -> Attempt:
    try:
        async with asyncio.timeout(2 * TIMEOUT):
            taken = await apprise.notify(webhook.url.reveal(), event)
    except TimeoutError:
        return Attempt("the service behind Apprise did not answer in time")
    return Attempt() if taken else Attempt("Apprise could not send it; check the url and service")


def _headers(
    webhook: Webhook, form: Format, message_id: str, body: bytes, now: float
) -> list[tuple[str, str]]:
    """The operator's headers replace ours of the same name, but for those that sign."""
    headers = [
        ("Content-Type", "application/json"),
        *form.headers.items(),
        *((name, value.reveal()) for name, value in webhook.headers),
        *signing.headers(message_id, body, [key.reveal() for key in webhook.secrets], now).items(),
    ]
    return list({name.lower(): (name, value) for name, value in headers}.values())


def _completed(url: str, form: Format) -> str:
    parts = urlsplit(url)
    if form.query:
        parts = parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | dict(form.query)))
    if form.path and parts.path in ("", "/"):
        parts = parts._replace(path=form.path)
    return parts.geturl()


def _judge(exchange: Exchange, form: Format, url: str, now: float) -> Attempt:
    status = exchange.status
    if status is None:
        detail = exchange.failure.detail if exchange.failure else "no response came"
        host = urlsplit(exchange.url).hostname
        # Some receivers put their token in the host's name.
        detail = detail.replace(f" {host}", " the receiver") if host else detail
        return Attempt(detail, least_wait=form.least_wait)
    if 200 <= status < 300:
        return Attempt()
    advice = (
        "redirects are not followed; use the final url" if status < 400 else _ADVICE.get(status)
    )
    answer = f"the receiver answered {status} {responses.get(status, '')}".strip()
    asked = _wait_asked_for(exchange, form, url, now)
    return Attempt(
        f"{answer}; {advice}" if advice else answer,
        final=status in form.final,
        retry_after=min(asked, LONGEST_RETRY_AFTER),
        least_wait=0.0 if asked else form.least_wait,
        deleted=status == form.deleted,
    )


def _wait_asked_for(exchange: Exchange, form: Format, url: str, now: float) -> float:
    in_header = exchange.retry_after(now) or 0.0
    if exchange.status != 429:
        return in_header
    in_body = _retry_after_in(exchange.body)
    if in_body and form.wait_in_seconds:  # Its header may not be in seconds either.
        return form.wait_in_seconds(in_body, url)
    return max(in_body, in_header) or max(form.least_wait, _PAUSE_AFTER_429)


def _retry_after_in(body: bytes) -> float:
    try:
        return max(0.0, float(json.loads(body)["retry_after"]))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return 0.0
