"""The listening socket, and uvicorn on the daemon's event loop."""

import asyncio
import errno
import socket
from contextlib import AbstractContextManager, nullcontext, suppress

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from monitor.errors import OperatorError
from monitor.web.address import authority
from monitor.web.app import application
from monitor.web.backend import Backend
from monitor.web.templating import template
from monitor.web.threads import Threads

MOST_CONNECTIONS = 256
_HEAD_BYTES = 64 * 1024
#: For a client to send the head of its next request, and to take the last answer.
_IDLE_SECONDS = 30.0
_GRACE_SECONDS = 1.0
_BIND_FIXES = {
    errno.EADDRINUSE: "the port is already in use; stop what holds it, or change [monitor] listen",
    errno.EACCES: "permission denied; set [monitor] listen to a port above 1023",
    errno.EADDRNOTAVAIL: "this machine has no such address; change [monitor] listen",
}


def bind(address: tuple[str, int]) -> socket.socket:
    """Listen at once, so that early clients wait in the backlog and are not refused."""
    host, port = address
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # Where a name has both, IPv4 is what a client that writes 127.0.0.1 expects.
        family, _, _, _, resolved = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(
            resolved, family=family, backlog=1024, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        fix = _BIND_FIXES.get(getattr(error, "errno", 0), f"{reason}; change [monitor] listen")
        raise OperatorError(f"cannot listen on {authority(host, port)}: {fix}") from error
    # Connections inherit this; asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class WebServer:
    def __init__(self, backend: Backend, listener: socket.socket) -> None:
        self._listener = listener
        self._threads = Threads()
        self._serving = asyncio.Lock()
        config = uvicorn.Config(
            application(backend, self._threads, listener.getsockname()[:2]),
            http=_Connection,
            h11_max_incomplete_event_size=_HEAD_BYTES,
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            log_config=None,
            log_level="error",
            access_log=False,
        )
        self._server = _ServerWithoutSignals(config)
        # The fleet's page is the slowest and the first to be opened, so compile it beforehand.
        for name in ("base.html", "parts.html", "fleet.html"):
            template(name)

    async def run(self) -> None:
        """Serve until `stop`."""
        async with self._serving:
            if not self._server.should_exit:
                await self._server.serve([self._listener])

    async def stop(self) -> None:
        """Give the requests in hand a moment, then drop them."""
        self._server.should_exit = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped(), _GRACE_SECONDS)
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()
        for task in self._server.server_state.tasks:
            task.cancel()
        await self._stopped()
        self._listener.close()
        self._threads.close()

    async def _stopped(self) -> None:
        async with self._serving:
            pass


class _ServerWithoutSignals(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals are the daemon's."""
        return nullcontext()


class _Connection(H11Protocol):
    """uvicorn waits for ever on a silent client, and each holds a descriptor that checks need."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(_IDLE_SECONDS, self._drop_if_idle)
        if len(self.connections) > MOST_CONNECTIONS:
            # Refusing the newcomer would let silent clients shut out /healthz.
            waiting = (c for c in self.connections if isinstance(c, _Connection) and c._waiting)
            longest = min(waiting, key=lambda connection: connection._timer.when())
            self.connections.discard(longest)
            longest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(_IDLE_SECONDS, self._drop_if_idle)
        super().on_response_complete()

    @property
    def _waiting(self) -> bool:
        """Whether the next move is the client's."""
        return self.cycle is None or self.cycle.response_complete or self.flow.write_paused

    def _drop_if_idle(self) -> None:
        if self._waiting:
            self.transport.abort()
