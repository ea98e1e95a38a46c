"""JSON-RPC over a transport: our requests, the server's requests, and its notifications."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from monitor.mcp.capabilities import DECLINED
from monitor.mcp.errors import Problem, ServerError
from monitor.mcp.jsonrpc import METHOD_NOT_FOUND, Message, is_reply
from monitor.mcp.transport import Headers, Transport
from monitor.model.observation import Cause
from monitor.text.times import duration

_CHANGES = {
    f"notifications/{capability}/list_changed": capability
    for capability in ("tools", "prompts", "resources")
}


class Connection:
    """Has one request open at a time."""

    def __init__(self, transport: Transport, *, is_full_client: bool) -> None:
        self.transport = transport
        #: Sent with every message over HTTP.
        self.headers: Headers = {}
        #: By capability: how many `list_changed` notifications have come.
        self.changes: Counter[str] = Counter()
        #: By method: the reply to a request that we had given up on.
        self.late: dict[str, Message] = {}
        self._given_up: dict[str, Message] = {}
        self._answers = {"ping": {"result": {}}, **(DECLINED if is_full_client else {})}
        self._ids = itertools.count(1)

    async def request(
        self, method: str, params: dict[str, Any], headers: Headers, timeout: float
    ) -> Message:
        """The reply, which may be an error. Raises ServerError if none comes."""
        request = self.new_request(method, params)
        try:
            async with asyncio.timeout(timeout):
                await self.transport.send(request, {**self.headers, **headers})
                while (message := await self.transport.receive()) is not None:
                    if is_reply(message, request):
                        return message
                    await self._handle(message)
        except TimeoutError:
            self._given_up.setdefault(method, request)
            raise self._silence(timeout) from None
        raise ServerError(Problem.DOWN, "its answer ended with no reply")

    async def late_reply(self, method: str, timeout: float) -> Message:
        """Wait again for the first request of this method that timed out. Raises ServerError."""
        await self._handle_until(lambda: method in self.late, timeout)
        if method not in self.late:
            raise self._silence(timeout)
        return self.late[method]

    def new_request(self, method: str, params: dict[str, Any]) -> Message:
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    async def notify(self, method: str, timeout: float) -> None:
        with suppress(TimeoutError, ServerError):  # If it matters, the next request will fail.
            async with asyncio.timeout(timeout):
                await self.transport.send({"jsonrpc": "2.0", "method": method}, self.headers)

    async def wait_for_change(self, seconds: float) -> bool:
        """Whether a `list_changed` notification came in time. Returns at once if none can come."""
        before = self.changes.total()
        await self._handle_until(lambda: self.changes.total() > before, seconds)
        return self.changes.total() > before

    async def close(self) -> None:
        await self.transport.close(self.headers)

    def _silence(self, timeout: float) -> ServerError:
        reason, output = f"no reply within {duration(timeout)}", self.transport.last_output()
        return ServerError(Problem.DOWN, reason, cause=Cause.TIMEOUT, output=output)

    async def _handle_until(self, is_done: Callable[[], bool], seconds: float) -> None:
        # A server that fails now has already given its lists.
        with suppress(TimeoutError, ServerError):
            async with asyncio.timeout(seconds):
                while not is_done() and (message := await self.transport.receive()) is not None:
                    await self._handle(message)

    async def _handle(self, message: Message) -> None:
        method = message.get("method")
        if not isinstance(method, str):
            self.late |= {m: message for m, r in self._given_up.items() if is_reply(message, r)}
        elif method in _CHANGES:
            self.changes[_CHANGES[method]] += 1
        elif message.get("id") is not None:
            # The server may wait for our answer before it sends its own.
            refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
            answer = self._answers.get(method, refusal)
            with suppress(ServerError):
                reply = {"jsonrpc": "2.0", "id": message["id"], **answer}
                await self.transport.send(reply, self.headers)
