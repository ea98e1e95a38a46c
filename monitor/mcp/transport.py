"""What the transports have in common."""

from collections.abc import Mapping
from typing import Protocol

from monitor.mcp.errors import Problem, ServerError
from monitor.mcp.jsonrpc import Message

Headers = Mapping[str, str]

MOST_BYTES = 16 * 1024 * 1024
MOST_LINES = 100_000


class Transport(Protocol):
    """Carries messages. `send` and `receive` raise ServerError. Only HTTP carries `headers`."""

    name: str

    async def send(self, message: Message, headers: Headers) -> None: ...

    async def receive(self) -> Message | None:
        """The next message, or None if no stream is open on which one could come."""

    async def listen(self, subscription: Message | None, headers: Headers) -> None:
        """Open the way for notifications, with this request if the protocol version needs one."""

    def last_output(self) -> str:
        """What the server last logged, if we can see that. It may explain a timeout."""

    async def close(self, headers: Headers) -> None:
        """End the session. The next message starts a new one."""


class Budget:
    """Limits how much a server may send, whether or not we have a use for it."""

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self._bytes = self._lines = 0

    def spend_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > MOST_BYTES:
            raise ServerError(Problem.DOWN, f"it floods us with over {MOST_BYTES // 2**20} MiB")

    def spend_lines(self, count: int) -> None:
        self._lines += count
        if self._lines > MOST_LINES:
            raise ServerError(Problem.DOWN, f"it floods us with over {MOST_LINES:,} lines")
