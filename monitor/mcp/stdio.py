"""A server that is a child process, with a JSON message on each line."""

import asyncio
import json
from collections import deque
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

from monitor import process
from monitor.mcp.jsonrpc import parse
from monitor.mcp.transport import (
    MOST_BYTES,
    Message,
    NoReplyError,
    ServerEndedError,
    is_reply,
)
from monitor.model.masking import Mask
from monitor.model.observation import Cause
from monitor.model.text import excerpt
from monitor.model.times import duration

_MOST_LINES = 20_000
_STDERR_KEPT = 64 * 1024
#: For a server to leave by itself once its stdin is closed, and for its last words to arrive.
_PARTING_SECONDS = 0.5
_METHOD_NOT_FOUND = -32601


class Stdio:
    """Starts the server at the first request, and again at the first one after `close`."""

    def __init__(self, program: process.Program, mask: Mask) -> None:
        self._program = program
        self._mask = mask
        self._server: _Server | None = None
        self._held = AsyncExitStack()

    async def ask(self, request: Message, headers: Mapping[str, str], timeout: float) -> Message:
        server = await self._running()
        try:
            async with asyncio.timeout(timeout):
                await server.send(request)
                while not is_reply(message := await server.receive(), request):
                    await server.answer(message)
        except TimeoutError:
            reason = f"no reply within {duration(timeout)}"
            raise NoReplyError(Cause.TIMEOUT, reason, self._last_words(server)) from None
        except EOFError:
            raise ServerEndedError(
                Cause.STATUS, await server.ending(), self._last_words(server)
            ) from None
        return dict(message)

    async def tell(self, notice: Message, headers: Mapping[str, str], timeout: float) -> None:
        server = await self._running()
        with suppress(TimeoutError):  # The next request will say so.
            async with asyncio.timeout(timeout):
                await server.send(notice)

    async def close(self, headers: Mapping[str, str]) -> None:
        async with self._held:
            if server := self._server:
                self._server = None
                await server.part()

    async def _running(self) -> "_Server":
        if self._server is None:
            self._server = _Server(
                await self._held.enter_async_context(process.start(self._program))
            )
            self._held.push_async_callback(self._server.let_go)
        return self._server

    def _last_words(self, server: "_Server") -> str:
        text = self._mask.text(server.stderr.decode(errors="replace"))
        lines = [line for line in map(str.strip, text.split("\n")) if line]
        # What is kept of stderr may begin within a secret, which the mask would then not know.
        telling = [line for line in lines[server.stderr_cut :] if "error" in line.lower()]
        last = (telling or lines[server.stderr_cut :])[-1:]
        return f"stderr: {excerpt(last[0])}" if last else ""


class _Server:
    def __init__(self, child: process.Child) -> None:
        self.stderr = b""
        self.stderr_cut = False
        self._child = child
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._bytes = self._line_count = 0
        self._drain = asyncio.create_task(self._drain_stderr())
        self._end = asyncio.create_task(child.wait())

    async def send(self, message: Message) -> None:
        await self._child.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Any:
        """The next line as JSON, or `NOT_JSON`: many servers log to stdout. Raises EOFError."""
        while not self._lines:
            if self._bytes > MOST_BYTES or self._line_count > _MOST_LINES:
                raise NoReplyError(Cause.STATUS, "it floods its stdout")
            chunk = await self._child.stdout.read()
            if not chunk and not self._partial:
                raise EOFError
            self._bytes += len(chunk)
            *whole, rest = (chunk or b"\n").split(b"\n")
            if whole:
                whole[0] = bytes(self._partial) + whole[0]
                self._partial.clear()
            self._partial += rest
            self._line_count += len(whole)
            self._lines.extend(line for line in whole if b"{" in line)
        return parse(self._lines.popleft().decode("utf-8-sig", "replace"))

    async def answer(self, message: Any) -> None:
        """A server may ask things too, and wait until it hears back."""
        if isinstance(message, dict) and "method" in message and "id" in message:
            refusal = {"error": {"code": _METHOD_NOT_FOUND, "message": "Method not found"}}
            reply = {"result": {}} if message["method"] == "ping" else refusal
            await self.send({"jsonrpc": "2.0", "id": message["id"], **reply})

    async def ending(self) -> str:
        await asyncio.wait((self._end, self._drain), timeout=_PARTING_SECONDS)
        if not self._end.done():
            return "it closed its stdout"
        ended = self._end.result()
        return ended.ending if ended.code is None else f"it ended with {ended.ending}"

    async def part(self) -> None:
        self._child.stdin.close()
        await asyncio.wait((self._end,), timeout=_PARTING_SECONDS)

    async def let_go(self) -> None:
        self._drain.cancel()
        self._end.cancel()
        await asyncio.gather(self._drain, self._end, return_exceptions=True)

    async def _drain_stderr(self) -> None:
        """Keep the end of it. Past the limit nobody reads, so a server that floods it blocks."""
        total = 0
        while total <= MOST_BYTES and (chunk := await self._child.stderr.read()):
            total += len(chunk)
            self.stderr = (self.stderr + chunk)[-_STDERR_KEPT:]
            self.stderr_cut = total > _STDERR_KEPT
