"""One TCP connection, which carries one request at a time."""

import asyncio
import ssl
import time
from typing import Any, cast

from monitor.net.response import Response

#: A timer that fires this late shows that we were busy or suspended, and could not have listened.
_STALL_SECONDS = 0.25


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.is_open = False
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport
        self._timer: asyncio.TimerHandle
        self._waiting: tuple[Response, asyncio.Future[None]] | None = None

    async def start_tls(self, context: ssl.SSLContext, host: str) -> dict[str, Any]:
        """Shake hands, and return the peer's certificate. Raises OSError."""
        if not self.is_open:
            raise ConnectionResetError
        secured = await self._loop.start_tls(self._transport, self, context, server_hostname=host)
        certificate = secured and secured.get_extra_info("peercert")
        if not secured or not certificate:
            raise ConnectionResetError
        self._transport = secured
        return cast("dict[str, Any]", certificate)

    async def exchange(self, request: bytes, response: Response, deadline: float) -> None:
        """Send a request, and return when `response` is done, one way or another."""
        if not self.is_open or self._transport.is_closing():
            response.closed(cleanly=False)
            return
        answered = self._loop.create_future()
        self._waiting = (response, answered)
        self._timer = self._loop.call_later(deadline - time.monotonic(), self._expire, deadline)
        try:
            self._transport.write(request)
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
        if self._waiting is None:
            self.close()  # Nothing was asked, so the next answer could not be told from this.
            return
        response, answered = self._waiting
        try:
            response.feed(data)
        except Exception as error:  # From the caller's `until`, so the caller's to see.
            self._waiting = None
            if not answered.done():
                answered.set_exception(error)
        else:
            if response.done:
                self._wake(answered)

    def eof_received(self) -> None:
        self.close()
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        if self._waiting:
            response, answered = self._waiting
            response.closed(cleanly=exc is None)
            self._wake(answered)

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
