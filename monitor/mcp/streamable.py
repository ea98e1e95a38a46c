"""A server behind a URL, which answers each POST with JSON or with a stream of events."""

import json
from collections.abc import Mapping
from typing import Any

from monitor.mcp.jsonrpc import dig, parse
from monitor.mcp.transport import (
    MOST_BYTES,
    Message,
    NoReplyError,
    SessionEndedError,
    is_reply,
)
from monitor.model import jsontext
from monitor.model.observation import Cause
from monitor.net import Exchange, Session

_SESSION = "Mcp-Session-Id"
_POST_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
}
#: Servers commonly redirect `/mcp` to `/mcp/`. The operator's headers stay at their origin.
_REDIRECTS = 2
_PARTING_SECONDS = 2.0
#: Statuses that are about us or the way there, whatever JSON comes with them.
_NOT_REPLIES = (401, 403, 407, 429, 502, 503, 504)


class Streamable:
    def __init__(self, url: str, secret_headers: Mapping[str, str], session: Session) -> None:
        self._url = url
        self._secret_headers = secret_headers
        self._http = session
        self._session: dict[str, str] = {}
        self._bytes = 0

    async def ask(self, request: Message, headers: Mapping[str, str], timeout: float) -> Message:
        events = _Events(request)
        exchange = await self._post(request, headers, timeout, events)
        if exchange.failure:
            raise NoReplyError(exchange.failure.cause, exchange.failure.detail)
        if exchange.status == 404 and self._session:
            self._session = {}
            raise SessionEndedError(Cause.STATUS, "status 404 for its own session")
        reply = _reply_in(exchange, request, events)
        if reply is None or exchange.status in _NOT_REPLIES:
            raise NoReplyError(Cause.STATUS, _no_reply(exchange), exchange=exchange)
        if request["method"] == "initialize" and (session := exchange.header(_SESSION)):
            self._session = {_SESSION: session}
        return reply

    async def tell(self, notice: Message, headers: Mapping[str, str], timeout: float) -> None:
        await self._post(notice, headers, timeout, None)

    async def close(self, headers: Mapping[str, str]) -> None:
        session, self._session = self._session, {}
        if session:
            await self._http.fetch(
                self._url,
                method="DELETE",
                headers={**headers, **session},
                secret_headers=self._secret_headers,
                timeout=_PARTING_SECONDS,
                limit=MOST_BYTES,
                redirects=_REDIRECTS,
            )

    async def _post(
        self, message: Message, headers: Mapping[str, str], timeout: float, events: "_Events | None"
    ) -> Exchange:
        exchange = await self._http.fetch(
            self._url,
            method="POST",
            headers={**_POST_HEADERS, **headers, **self._session},
            secret_headers=self._secret_headers,
            body=json.dumps(message).encode(),
            timeout=timeout,
            limit=max(MOST_BYTES - self._bytes, 1),
            redirects=_REDIRECTS,
            until=events.hold_reply if events else None,
        )
        self._bytes += len(exchange.body)
        return exchange


class _Events:
    """Reads a stream of server-sent events as it grows, each byte once."""

    def __init__(self, request: Message) -> None:
        self.reply: Message | None = None
        self._request = request
        self._read = 0
        self._data: list[bytes] = []

    def hold_reply(self, body: bytes) -> bool:
        # A final CR may be half of a CRLF.
        end = max(body.rfind(b"\n", self._read), body.rfind(b"\r", self._read, -1)) + 1
        for line in body[self._read : end].splitlines():
            field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
            if field == b"data":
                self._data.append(value)
            elif not line and self._data:
                message, self._data = parse(jsontext.text_of(b"\n".join(self._data))), []
                if is_reply(message, self._request):
                    self.reply = message
        self._read = max(self._read, end)
        return self.reply is not None


def _reply_in(exchange: Exchange, request: Message, events: _Events) -> Message | None:
    if events.hold_reply(exchange.body + b"\n\n"):
        return events.reply
    message: Any = parse(jsontext.text_of(exchange.body))
    # A request that is refused before it is read has no id to be answered by.
    is_refusal = dig(message, "jsonrpc") and isinstance(dig(message, "error"), dict)
    return dict(message) if is_refusal or is_reply(message, request) else None


def _no_reply(exchange: Exchange) -> str:
    if exchange.status in (401, 403):
        return f"status {exchange.status}; check the headers that carry its credentials"
    return f"status {exchange.status}, with no MCP reply"
