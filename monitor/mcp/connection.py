"""JSON-RPC over a transport: our requests, the server's requests, and its notifications."""

import asyncio
import itertools
from collections import Counter
from contextlib import suppress
from typing import Any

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

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        #: Sent with every message over HTTP.
        self.headers: Headers = {}
        #: By capability: how many `list_changed` notifications have come.
        self.changes: Counter[str] = Counter()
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
            reason, output = f"no reply within {duration(timeout)}", self.transport.last_output()
            raise ServerError(Problem.DOWN, reason, cause=Cause.TIMEOUT, output=output) from None
        raise ServerError(Problem.DOWN, "its answer ended with no reply")

    def new_request(self, method: str, params: dict[str, Any]) -> Message:
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    async def notify(self, method: str, timeout: float) -> None:
        with suppress(TimeoutError, ServerError):  # If it matters, the next request will fail.
            async with asyncio.timeout(timeout):
                await self.transport.send({"jsonrpc": "2.0", "method": method}, self.headers)

    async def wait_for_change(self, seconds: float) -> bool:
        """Whether a `list_changed` notification came in time. Returns at once if none can come."""
        before = self.changes.total()
        # A server that fails now has already given its lists.
        with suppress(TimeoutError, ServerError):
            async with asyncio.timeout(seconds):
                while self.changes.total() == before:
                    if (message := await self.transport.receive()) is None:
                        break
                    await self._handle(message)
        return self.changes.total() > before

    async def close(self) -> None:
        await self.transport.close(self.headers)

    async def _handle(self, message: Message) -> None:
        method = message.get("method")
        if not isinstance(method, str):
            return  # A late reply to a request that we gave up on.
        if method in _CHANGES:
            self.changes[_CHANGES[method]] += 1
        elif message.get("id") is not None:
            # The server may wait for our answer before it sends its own.
            refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
            answer = {"result": {}} if method == "ping" else refusal
            with suppress(ServerError):
                reply = {"jsonrpc": "2.0", "id": message["id"], **answer}
                await self.transport.send(reply, self.headers)
