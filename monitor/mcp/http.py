"""What the two HTTP transports share: requests, streams read in the background, and statuses."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import aclosing
from functools import partial
from typing import Any

import httpx

from monitor.mcp.errors import Problem, ServerError
from monitor.mcp.jsonrpc import Message
from monitor.mcp.server import HttpServer
from monitor.mcp.transport import MOST_BYTES, Budget, Headers
from monitor.model.credentials import login_command
from monitor.model.observation import Cause
from monitor.net import Exchange, Session, transport
from monitor.net.urls import parse_url
from monitor.secrets.detection import keys_in_url, secrets_in
from monitor.secrets.masking import Mask
from monitor.text.times import HOUR

#: Gets a response's status and headers, and its body in pieces.
Reader = Callable[[Exchange, AsyncIterator[bytes]], Awaitable[None]]

EVENT_STREAM = "text/event-stream"
#: Statuses that are about us or the way there, whatever JSON comes with them.
NEVER_A_REPLY = (401, 403, 407, 429, 502, 503, 504)

#: Servers commonly redirect `/mcp` to `/mcp/`, and `http` to `https`.
_REDIRECTS = 3
_POST_HEADERS = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
_SET_TOKEN = 'headers = { Authorization = { env = "NAME" } }, where NAME holds "Bearer TOKEN"'


class Http:
    """Requests to one server. They raise ServerError unless an answer comes, of any status."""

    def __init__(self, server: HttpServer, session: Session, budget: Budget, mask: Mask) -> None:
        self.url = server.url
        self._server = server
        self._session = session
        self._mask = mask
        self.budget = budget
        # A stream lasts as long as the session does. Each request is timed by its caller.
        self._client = session.client(timeout=HOUR, limit=4 * MOST_BYTES, redirects=_REDIRECTS)

    async def post(
        self, url: str, message: Message, headers: Headers, reader: Reader | None = None
    ) -> Exchange:
        body = json.dumps(message).encode()
        return await self.request("POST", url, {**_POST_HEADERS, **headers}, reader, body)

    async def get_events(self, headers: Headers, reader: Reader) -> Exchange:
        return await self.request("GET", self.url, {"Accept": EVENT_STREAM, **headers}, reader)

    async def request(
        self,
        method: str,
        url: str,
        headers: Headers,
        reader: Reader | None = None,
        body: bytes | None = None,
    ) -> Exchange:
        at_home = url == self.url or parse_url(url).origin == parse_url(self.url).origin
        exchange = await transport.fetch(
            self._client,
            url,
            method=method,
            headers=headers,
            secret_headers=self._server.headers if at_home else (),
            body=body,
            reader=partial(self._read, reader),
        )
        if failure := exchange.failure:
            # These may quote where a redirect led.
            detail, fix = self._mask.text(failure.detail), self._mask.text(failure.fix)
            raise ServerError(Problem.DOWN, detail, cause=failure.cause, fix=fix)
        return exchange

    def status_error(self, answer: Exchange) -> ServerError:
        """What it means that this answer holds no MCP reply."""
        status = answer.status or 0
        error = partial(ServerError, reason=f"status {status}, with no MCP reply", exchange=answer)
        if answer.header("cf-mitigated") == "challenge":
            fix = "A bot challenge is in the way; let the monitor through the firewall."
            return error(Problem.DOWN, cause=Cause.BLOCKED, fix=fix)
        if status in (401, 403):
            return error(Problem.SIGN_IN, reason=f"status {status}", fix=self._sign_in_fix(answer))
        if status == 429:
            return error(Problem.RATE_LIMITED, fix="Check it less often.")
        if status in (407, 408) or (status >= 500 and status != 501):
            return error(Problem.DOWN)
        return error(Problem.NOT_MCP, fix="Check the URL, which often ends in /mcp or /sse.")

    def _sign_in_fix(self, answer: Exchange) -> str:
        server = self._server
        login = f"run `{login_command(server.site or 'NAME')}`"
        login = login if server.site else f"name it in a config and {login}"
        uses_oauth = "resource_metadata" in (answer.header("www-authenticate") or "")
        if self._session.uses_sign_in:
            return f"It refused the stored sign-in; {login}, with other scopes if it needs more."
        if server.headers or server.secrets or keys_in_url(self.url):
            renew = "It refused the credentials that were given; renew those in headers or oauth"
            return f"{renew}, or {login}." if uses_oauth else f"{renew}."
        if uses_oauth:
            return f"It uses OAuth; {login}. Or set oauth to a client's credentials."
        return f"Set {_SET_TOKEN}, or the header that its docs name. If it uses OAuth, {login}."

    async def _read(self, reader: Reader | None, response: httpx.Response) -> Exchange:
        head = transport.exchange_of(response)
        # A token may be new. Its echo must be masked before a text is cut short or digested.
        self._mask.add(
            part for each in self._session.sent_credentials for part in secrets_in(*each)
        )
        async with aclosing(response), aclosing(self._pieces(response)) as pieces:
            if reader:
                await reader(head, pieces)
        return head

    async def _pieces(self, response: httpx.Response) -> AsyncGenerator[bytes, None]:
        async for piece in response.aiter_bytes():
            self.budget.spend_bytes(len(piece))
            yield piece


class Inbox:
    """The messages from all open streams, each of which is read by a task of its own."""

    def __init__(self) -> None:
        self._items: deque[Message | BaseException] = deque()
        self._tasks: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()

    def start(self, reading: Coroutine[Any, Any, Any]) -> asyncio.Task[None]:
        """Read a stream in the background. What that raises, `get` raises in its turn."""
        task = asyncio.create_task(reading)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def put(self, message: Message) -> None:
        self._items.append(message)
        self._changed.set()

    async def get(self) -> Message | None:
        """The next message, or None once every stream has ended."""
        while self._tasks and not self._items:
            self._changed.clear()
            await self._changed.wait()
        item = self._items.popleft() if self._items else None
        if isinstance(item, BaseException):
            raise item
        return item

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._items.clear()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._items.append(error)
        self._changed.set()


def is_event_stream(answer: Exchange) -> bool:
    return answer.status == 200 and EVENT_STREAM in (answer.header("content-type") or "").lower()
