"""What the transports have in common."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, TypeVar

from monitor.mcp.errors import Problem, ServerError
from monitor.mcp.jsonrpc import Message, messages_in
from monitor.model.budget import CheckBudget
from monitor.process import offload

T = TypeVar("T")

Headers = Mapping[str, str]

MOST_BYTES = 16 * 1024 * 1024
MOST_LINES = 100_000
#: Counted by commas and opening brackets. In memory, a value can be thirty times its text.
MOST_VALUES = 1_000_000
#: Parsing this much costs less than handing it to a child process would.
_TRIVIAL_BYTES = 1024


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
        return ""

    async def close(self, headers: Headers) -> None:
        """End the session. The next message starts a new one."""


class Budget:
    """Limits how much a server may send for one list, whether or not we have a use for it."""

    def __init__(self, check: CheckBudget) -> None:
        self._check = check
        self.renew()

    def renew(self) -> None:
        self._bytes = self._lines = self._values = 0

    async def messages_in(self, data: bytes) -> list[Message]:
        self._values += sum(map(data.count, (b",", b"[", b"{")))
        if self._values > MOST_VALUES:
            raise ServerError(Problem.DOWN, f"it floods us with over {MOST_VALUES:,} JSON values")
        if len(data) <= _TRIVIAL_BYTES:
            return messages_in(data)
        heavy = offload.is_large(len(data))
        return await offload.run_if(heavy, partial(messages_in, data), self._check)

    async def compute(self, work: Callable[[], T]) -> T:
        """Work on what has come for this list."""
        return await offload.run_if(offload.is_large(self._bytes), work, self._check)

    def spend_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > MOST_BYTES:
            raise ServerError(Problem.DOWN, f"it floods us with over {MOST_BYTES // 2**20} MiB")

    def spend_lines(self, count: int) -> None:
        self._lines += count
        if self._lines > MOST_LINES:
            raise ServerError(Problem.DOWN, f"it floods us with over {MOST_LINES:,} lines")
