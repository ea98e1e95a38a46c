"""The older SSE transport: one GET carries all the server's messages, and names where to POST."""

import asyncio
from collections.abc import AsyncIterator

from monitor.mcp.errors import Problem, ServerError
from monitor.mcp.events import EventParser
from monitor.mcp.http import Http, Inbox, is_event_stream
from monitor.mcp.jsonrpc import Message
from monitor.mcp.transport import Headers, Transport
from monitor.net import Exchange
from monitor.net.exchange import FetchError
from monitor.net.urls import join_url, parse_url


class Sse(Transport):
    """Opens the stream at the first message, and again at the first one after `close`."""

    name = "sse"

    def __init__(self, http: Http) -> None:
        #: Whether the server has named its endpoint, and so does speak this transport.
        self.recognised = False
        self._http = http
        self._inbox = Inbox()
        self._endpoint = ""
        self._opened = asyncio.Event()

    async def send(self, message: Message, headers: Headers) -> None:
        if not self._endpoint:
            await self._open()
        answer = await self._http.post(self._endpoint, message, headers)
        if (answer.status or 0) >= 300:
            raise self._http.status_error(answer)

    async def receive(self) -> Message | None:
        return await self._inbox.get()

    async def listen(self, subscription: Message | None, headers: Headers) -> None:
        """The one stream carries notifications too."""

    async def close(self, headers: Headers) -> None:
        await self._inbox.close()
        self._endpoint = ""

    async def _open(self) -> None:
        self._opened = opened = asyncio.Event()
        stream = self._inbox.start(self._http.get_events({}, self._read))
        stream.add_done_callback(lambda _: opened.set())
        await opened.wait()
        if not self._endpoint:
            await self._inbox.get()  # Raises why the stream failed, if it did.
            raise ServerError(Problem.NOT_MCP, "its stream of events named no endpoint")

    async def _read(self, head: Exchange, body: AsyncIterator[bytes]) -> None:
        if not is_event_stream(head):
            raise self._http.status_error(head)
        events = EventParser(self._http.budget)
        async for piece in body:
            for event in events.feed(piece):
                if self._endpoint:
                    for message in await self._http.budget.messages_in(event.data):
                        self._inbox.put(message)
                elif event.name == "endpoint":
                    self.recognised = True
                    self._endpoint = self._resolve(head.url, event.data)
                    self._opened.set()

    def _resolve(self, stream_url: str, reference: bytes) -> str:
        base = parse_url(stream_url)
        try:
            endpoint = join_url(base, reference.decode(errors="replace").strip())
        except FetchError:
            raise ServerError(Problem.DOWN, "the endpoint that it names is no URL") from None
        if endpoint.origin != base.origin:
            # The official clients refuse this too: it could send our requests anywhere.
            fix = "Make the server name its endpoint by a path, or by its public URL."
            raise ServerError(Problem.DOWN, "it names an endpoint on another origin", fix=fix)
        return str(endpoint)
