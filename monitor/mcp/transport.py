"""What the two ways of reaching a server have in common."""

from collections.abc import Mapping
from typing import Any, Protocol

from monitor.model.observation import Cause
from monitor.net import Exchange

Message = dict[str, Any]

#: For all that a server sends in one run.
MOST_BYTES = 16 * 1024 * 1024


class NoReplyError(Exception):
    """No JSON-RPC reply came. The message says what did, in words that are the same on each run."""

    def __init__(
        self, cause: Cause, reason: str, output: str = "", exchange: Exchange | None = None
    ) -> None:
        super().__init__(reason)
        self.cause = cause
        #: The server's own last words, with secrets masked.
        self.output = output
        self.exchange = exchange


class ServerEndedError(NoReplyError):
    """The server's process has ended."""


class SessionEndedError(NoReplyError):
    """The server has forgotten our session, so it did not act on the request."""


class Transport(Protocol):
    async def ask(self, request: Message, headers: Mapping[str, str], timeout: float) -> Message:
        """The reply to a request. Raises NoReplyError. Only HTTP carries `headers`."""

    async def tell(self, notice: Message, headers: Mapping[str, str], timeout: float) -> None: ...

    async def close(self, headers: Mapping[str, str]) -> None:
        """End the session. The next request starts a new one."""


def is_reply(message: Any, request: Message) -> bool:
    return (
        isinstance(message, dict) and "method" not in message and message.get("id") == request["id"]
    )
