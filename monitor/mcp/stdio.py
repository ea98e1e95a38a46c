"""The stdio transport: the server is a child process, with a JSON message on each line."""

import asyncio
import json
import re
from collections import deque
from contextlib import AsyncExitStack

from monitor import process
from monitor.mcp.errors import Problem, ServerError
from monitor.mcp.jsonrpc import Message
from monitor.mcp.transport import MOST_BYTES, Budget, Headers
from monitor.secrets.addresses import program_name
from monitor.secrets.masking import Mask
from monitor.text.strings import excerpt

_STDERR_KEPT = 64 * 1024
#: For a server to exit by itself once its stdin is closed, and for its last output to arrive.
_EXIT_SECONDS = 0.5
#: What a shell or `env` exits with when it cannot find or run a program.
_NOT_RUN = (126, 127)
#: npm gives the cause after some codes. It ends with advice, and with the path of its log.
_NPM_CAUSE = re.compile(r"npm (?:error|ERR!) (?!code |errno |path |syscall |A complete log )\S")
_INSTALL = "Install it where the monitor's PATH finds it, or give its full path."
_NOT_STDIO = "Check that the command starts an MCP server on stdio."


class Stdio:
    """Starts the server at the first message, and again at the first one after `close`."""

    name = "stdio"

    def __init__(self, program: process.Program, mask: Mask, budget: Budget) -> None:
        self._program = program
        self._mask = mask
        self._budget = budget
        self._process: _Process | None = None
        self._cleanup = AsyncExitStack()

    @property
    def has_stray_output(self) -> bool:
        """Whether the running process has written a line to stdout that is no JSON-RPC."""
        return self._process is not None and self._process.has_stray_output

    async def send(self, message: Message, headers: Headers) -> None:
        server = await self._running()
        await server.child.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Message:
        server = await self._running()
        if (message := await server.read()) is None:
            raise self._exit_error(await server.exit(), spoke=server.spoke)
        return message

    async def listen(self, subscription: Message | None, headers: Headers) -> None:
        if subscription:
            await self.send(subscription, headers)

    def last_output(self) -> str:
        if self._process is None:
            return ""
        text = self._mask.error(self._process.stderr.decode(errors="replace"))
        # What is kept of stderr may begin within a secret, which the mask would then not know.
        whole_lines = text.split("\n")[self._process.stderr_cut :]
        lines = [line for line in whole_lines if line.strip()]
        errors = [line for line in lines if "error" in line.lower()]
        cause = list(filter(_NPM_CAUSE.match, lines))[:1] or (errors or lines)[-1:]
        return f"stderr: {excerpt(cause[0])}" if cause else ""

    async def close(self, headers: Headers) -> None:
        async with self._cleanup:
            if server := self._process:
                self._process = None
                await server.close_stdin()

    async def _running(self) -> "_Process":
        if self._process is None:
            child = await self._cleanup.enter_async_context(process.start(self._program))
            self._process = _Process(child, self._budget)
            self._cleanup.push_async_callback(self._process.cancel_tasks)
        return self._process

    def _exit_error(self, ended: process.ProcessResult | None, *, spoke: bool) -> ServerError:
        output = self.last_output()
        if ended is None:
            return ServerError(Problem.DOWN, "it closed its stdout", output=output)
        if not ended.started:
            program = excerpt(self._mask.text(program_name(self._program.argv[0])))
            reason = f"the program {program} {ended.ending.removeprefix('it ')}"
            return ServerError(Problem.MISSING_PROGRAM, reason, fix=_INSTALL)
        reason = ended.ending if ended.code is None else f"it ended with {ended.ending}"
        if ended.code in _NOT_RUN and not spoke:
            return ServerError(Problem.MISSING_PROGRAM, reason, output=output, fix=_INSTALL)
        if ended.code == 0 and not spoke:
            return ServerError(Problem.NOT_MCP, reason, output=output, fix=_NOT_STDIO)
        return ServerError(Problem.DOWN, reason, output=output)


class _Process:
    def __init__(self, child: process.Child, budget: Budget) -> None:
        #: The end of it.
        self.stderr = b""
        self.stderr_cut = False
        #: Whether it has sent any JSON-RPC message.
        self.spoke = False
        self.has_stray_output = False
        self.child = child
        self._budget = budget
        self._messages: deque[Message] = deque()
        self._lines: deque[bytes] = deque()
        self._partial_line = bytearray()
        self._stderr_reader = asyncio.create_task(self._read_stderr())
        self._end = asyncio.create_task(child.wait())

    async def read(self) -> Message | None:
        """The next message, or None at the end. Other lines are skipped: many servers log here."""
        while not self._messages:
            if self._lines:
                # A line stays until it is parsed, since a wait for a message can be cancelled.
                self._messages.extend(await self._budget.messages_in(self._lines[0]))
                self._lines.popleft()
                self.has_stray_output |= not self._messages
                continue
            chunk = await self.child.stdout.read()
            if not chunk and not self._partial_line:
                return None
            *lines, rest = (chunk or b"\n").split(b"\n")
            self._budget.spend_bytes(len(chunk))
            self._budget.spend_lines(len(lines))
            if lines:
                lines[0] = bytes(self._partial_line) + lines[0]
                self._partial_line.clear()
            self._partial_line += rest
            self._lines.extend(line for line in lines if b"{" in line)
            self.has_stray_output |= any(line.strip() and b"{" not in line for line in lines)
        self.spoke = True
        return self._messages.popleft()

    async def exit(self) -> process.ProcessResult | None:
        """How it ended, or None if it is still running."""
        await asyncio.wait((self._end, self._stderr_reader), timeout=_EXIT_SECONDS)
        return self._end.result() if self._end.done() else None

    async def close_stdin(self) -> None:
        self.child.stdin.close()
        await asyncio.wait((self._end,), timeout=_EXIT_SECONDS)

    async def cancel_tasks(self) -> None:
        self._stderr_reader.cancel()
        self._end.cancel()
        await asyncio.gather(self._stderr_reader, self._end, return_exceptions=True)

    async def _read_stderr(self) -> None:
        """Past the limit nobody reads, so a server that floods it blocks."""
        total = 0
        while total <= MOST_BYTES and (chunk := await self.child.stderr.read()):
            total += len(chunk)
            self.stderr = (self.stderr + chunk)[-_STDERR_KEPT:]
            self.stderr_cut = total > _STDERR_KEPT
