"""The Streamable HTTP transport: each POST is answered with JSON or with a stream of events."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from monitor.mcp.errors import Problem, ServerError, SessionExpiredError
from monitor.mcp.events import Event, EventParser
from monitor.mcp.http import NEVER_A_REPLY, Http, Inbox, is_event_stream
from monitor.mcp.jsonrpc import Message, is_reply
from monitor.mcp.transport import Headers, Transport
from monitor.net import Exchange

_SESSION = "Mcp-Session-Id"
#: White space, and the bytes of a byte order mark.
_BLANK = b" \t\r\n\xef\xbb\xbf"
#: Some servers send the headers of a stream only with its first event.
_LISTEN_SECONDS = 0.5
_DELETE_SECONDS = 2.0
#: Before a stream is resumed, unless the server names a time.
_RESUME_SECONDS = 0.5
#: A server may leave a request's stream open, and a session has only four connections.
_MOST_REQUEST_STREAMS = 2


@dataclass
class _Stream:
    #: None for the stream that only carries notifications.
    request: Message | None
    events: EventParser
    opened: asyncio.Event = field(default_factory=asyncio.Event)
    replied: bool = False


class Streamable(Transport):
    name = "streamable-http"

    def __init__(self, http: Http) -> None:
        #: The status of the latest answer to a request.
        self.status: int | None = None
        self._http = http
        self._inbox = Inbox()
        self._session: dict[str, str] = {}
        self._latest: _Stream | None = None
        self._request_tasks: deque[asyncio.Task[None]] = deque()

    async def send(self, message: Message, headers: Headers) -> None:
        headers = {**headers, **self._session}
        if "id" not in message or "method" not in message:
            await self._http.post(self._http.url, message, headers)
            return
        if len(self._request_tasks) == _MOST_REQUEST_STREAMS:
            self._request_tasks.popleft().cancel()
        stream = self._latest = _Stream(message, EventParser(self._http.budget))
        self._request_tasks.append(self._inbox.start(self._request(message, stream, headers)))

    async def receive(self) -> Message | None:
        return await self._inbox.get()

    async def listen(self, subscription: Message | None, headers: Headers) -> None:
        stream = _Stream(None, EventParser(self._http.budget))
        self._inbox.start(self._listen(subscription, stream, {**headers, **self._session}))
        with suppress(TimeoutError):
            async with asyncio.timeout(_LISTEN_SECONDS):
                await stream.opened.wait()

    async def close(self, headers: Headers) -> None:
        await self._inbox.close()
        session, self._session = self._session, {}
        if session:
            with suppress(ServerError, TimeoutError):
                async with asyncio.timeout(_DELETE_SECONDS):
                    await self._http.request("DELETE", self._http.url, {**headers, **session})

    async def _listen(self, request: Message | None, stream: _Stream, headers: Headers) -> None:
        async def read(head: Exchange, body: AsyncIterator[bytes]) -> None:
            stream.opened.set()
            if is_event_stream(head):
                await self._read_body(stream, head, body)

        with suppress(ServerError):  # A server need not offer this stream.
            if request:
                await self._http.post(self._http.url, request, headers, read)
            else:
                await self._http.get_events(headers, read)
        stream.opened.set()

    async def _request(self, request: Message, stream: _Stream, headers: Headers) -> None:
        read = partial(self._read_answer, stream)
        try:
            answer = await self._http.post(self._http.url, request, headers, read)
            # A server may end a stream before its reply, and expect us to come back for the rest.
            while not stream.replied and stream.events.last_id and is_event_stream(answer):
                await asyncio.sleep(stream.events.retry_seconds or _RESUME_SECONDS)
                resume = {**headers, **self._session, "Last-Event-ID": stream.events.last_id}
                answer = await self._http.get_events(resume, read)
            # After a 202 the reply may still come on the stream for notifications.
            if not stream.replied and answer.status != 202:
                raise self._no_reply(answer, had_session=_SESSION in headers)
        except ServerError:
            if stream is self._latest and not stream.replied:
                raise

    def _no_reply(self, answer: Exchange, *, had_session: bool) -> ServerError:
        if answer.status == 404 and had_session:
            self._session = {}
            return SessionExpiredError(Problem.DOWN, "status 404 for its own session")
        if is_event_stream(answer):
            return ServerError(Problem.DOWN, "its stream ended with no reply", exchange=answer)
        return self._http.status_error(answer)

    async def _read_answer(
        self, stream: _Stream, head: Exchange, body: AsyncIterator[bytes]
    ) -> None:
        self.status = head.status
        if head.status in NEVER_A_REPLY or (head.status == 404 and self._session):
            return
        opens_session = stream.request and stream.request["method"] == "initialize"
        if opens_session and (session := head.header(_SESSION)):
            self._session = {_SESSION: session}
        await self._read_body(stream, head, body)

    async def _read_body(self, stream: _Stream, head: Exchange, body: AsyncIterator[bytes]) -> None:
        """JSON or events, told apart by the first character: servers often mislabel them."""
        start = bytearray()
        async for piece in body:
            start += piece
            if piece.strip(_BLANK):
                break
        if start.lstrip(_BLANK).startswith((b"{", b"[")):
            async for piece in body:
                start += piece
            await self._deliver(stream, bytes(start))
            return
        await self._deliver_events(stream, head, stream.events.feed(bytes(start)))
        async for piece in body:
            await self._deliver_events(stream, head, stream.events.feed(piece))
        await self._deliver_events(stream, head, stream.events.finish())

    async def _deliver_events(self, stream: _Stream, head: Exchange, events: list[Event]) -> None:
        for event in events:
            if event.name == "endpoint":  # An SSE server that takes any method for a GET.
                raise self._http.status_error(head)
            await self._deliver(stream, event.data)

    async def _deliver(self, stream: _Stream, data: bytes) -> None:
        for message in await self._http.budget.messages_in(data):
            if request := stream.request:
                # A request that is refused before it is read has no id to be answered by.
                if isinstance(message.get("error"), dict) and not stream.replied:
                    message["id"] = request["id"]
                stream.replied = stream.replied or is_reply(message, request)
            self._inbox.put(message)
