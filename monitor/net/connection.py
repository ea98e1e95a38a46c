"""One TCP connection, which carries one request at a time."""

import asyncio
import ssl
import time
from collections.abc import Callable
from typing import cast

from monitor.net.response import HEAD_LIMIT, Response

#: A timer that fires this late shows that we were busy or suspended, and could not have listened.
_STALL_SECONDS = 0.25
#: A body in one-byte chunks is slow to parse. After this long, other connections get a turn.
_TURN_SECONDS = 0.005
_SLICE_BYTES = 32 * 1024


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.is_open = False
        #: What the TLS handshake agreed on by ALPN, if anything.
        self.protocol: str | None = None
        #: Is told how many bytes have come, each time that some do.
        self.on_data: Callable[[int], None] | None = None
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport
        self._timer: asyncio.TimerHandle
        self._waiting: tuple[Response, asyncio.Future[None]] | None = None
        self._unparsed = bytearray()
        self._paused = False
        self._used = False
        #: Once the connection has ended: whether it did so without an error.
        self._ended_cleanly: bool | None = None

    async def start_tls(self, context: ssl.SSLContext, host: str) -> ssl.SSLObject:
        """Do the TLS handshake. Raises OSError."""
        if not self.is_open or self._unparsed:
            raise ConnectionResetError
        self._used = False
        secured = await self._loop.start_tls(self._transport, self, context, server_hostname=host)
        tls = secured and secured.get_extra_info("ssl_object")
        if not secured or not tls:
            raise ConnectionResetError
        self._transport = secured
        self.protocol = tls.selected_alpn_protocol()
        return cast("ssl.SSLObject", tls)

    async def exchange(self, request: bytes, response: Response, deadline: float) -> None:
        """Send a request, and return when `response` is done, one way or another."""
        writable = self.is_open and not self._transport.is_closing()
        if not writable and not self._unparsed:
            response.closed(cleanly=False)
            return
        self._used = True
        answered = self._loop.create_future()
        self._waiting = (response, answered)
        self._timer = self._loop.call_later(deadline - time.monotonic(), self._expire, deadline)
        try:
            if writable:
                self._transport.write(request)
            if self._unparsed:
                self._parse()
            await answered
        finally:
            self._timer.cancel()
            self._waiting = None

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            # An orderly close would wait for the peer, which may never answer.
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self.is_open = True

    def data_received(self, data: bytes) -> None:
        # On a new connection, a server may answer before it has read the request.
        if self._waiting is None and (self._used or len(self._unparsed) > HEAD_LIMIT):
            self.close()  # Nothing was asked, so the next answer could not be told from this.
            return
        self._unparsed += data
        if self.on_data:
            self.on_data(len(data))
        if self._waiting and not self._paused:
            self._parse()

    def eof_received(self) -> None:
        self.close()
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        if self._ended_cleanly is None:
            self._ended_cleanly = exc is None
        if self._waiting and not self._paused:
            self._parse()

    def _parse(self) -> None:
        """Give the response what has come and then, if the connection has ended, that news."""
        turn_ends = time.monotonic() + _TURN_SECONDS
        while self._waiting and self._unparsed:
            if time.monotonic() > turn_ends:
                self._pause()
                return
            piece = bytes(self._unparsed[:_SLICE_BYTES])
            del self._unparsed[:_SLICE_BYTES]
            self._feed(*self._waiting, piece)
        if self._unparsed:
            self._unparsed.clear()
            self.close()  # More came than the response, or nobody waits for it any longer.
        elif self._waiting and self._ended_cleanly is not None:
            response, answered = self._waiting
            response.closed(cleanly=self._ended_cleanly)
            self._wake(answered)

    def _feed(self, response: Response, answered: asyncio.Future[None], data: bytes) -> None:
        try:
            response.feed(data)
        except Exception as error:  # A fault of ours: raised here, it would reach no caller.
            self._waiting = None
            if not answered.done():
                answered.set_exception(error)
        else:
            if response.done:
                self._wake(answered)

    def _pause(self) -> None:
        if self.is_open and not self._paused:
            self._transport.pause_reading()
        self._paused = True
        self._loop.call_soon(self._resume)

    def _resume(self) -> None:
        self._parse()
        if not self._unparsed:
            self._paused = False
            if self.is_open:
                self._transport.resume_reading()

    def _expire(self, deadline: float | None) -> None:
        if deadline is not None and time.monotonic() - deadline > _STALL_SECONDS:
            self._timer = self._loop.call_later(_STALL_SECONDS, self._expire, None)
        elif self._waiting:
            response, answered = self._waiting
            response.timed_out()
            self._wake(answered)

    def _wake(self, answered: asyncio.Future[None]) -> None:
        self._waiting = None
        if not answered.done():
            answered.set_result(None)
