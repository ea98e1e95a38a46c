"""Child processes: no shell, limits on time and output, and nothing left behind.

Each child runs under a reaper of its own; see `reaper.py`.
"""

import asyncio
import errno
import marshal
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from monitor.errors import OperatorError
from monitor.process import slots
from monitor.text.times import duration

#: For each stream of one call.
OUTPUT_LIMIT = 4 * 1024 * 1024

_REAPER = str(Path(__file__).with_name("reaper.py"))
_CHUNK = 64 * 1024
#: How long the streams may stay open after the child has ended, for a filter that it started.
_LINGER_SECONDS = 0.3
_CLEAN_UP_SECONDS = 5.0
_RESOURCE_ERRORS = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


@dataclass(frozen=True)
class Program:
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    directory: str | None = None
    stdin: bytes = b""
    #: Start it with nobody reading its stdout.
    closed_stdout: bool = False


class ProcessResult(NamedTuple):
    #: Negative for a signal. None unless the program ended by itself, within its limits.
    code: int | None
    #: `exit 2`, `no end within 20s`.
    ending: str
    stdout: bytes = b""
    stderr: bytes = b""
    timed_out: bool = False
    #: False if the program is missing, or cannot be run.
    started: bool = True

    @classmethod
    def from_exit_code(cls, code: int) -> "ProcessResult":
        return cls(code, f"exit {code}" if code >= 0 else f"signal {-code}")


Runner = Callable[[Program, float], Awaitable[ProcessResult]]


class Pipe:
    """Our end of a pipe. The event loops' own pipes cannot be set up without a gap for a cancel."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor
        self._loop = asyncio.get_running_loop()

    async def read(self) -> bytes:
        """The next bytes, or none at the end."""
        if self._descriptor < 0:
            return b""
        await self._ready(self._loop.add_reader, self._loop.remove_reader)
        return os.read(self._descriptor, _CHUNK)

    async def write(self, data: bytes) -> None:
        """Write all of it, unless the reader is gone."""
        with suppress(BrokenPipeError):
            while data:
                await self._ready(self._loop.add_writer, self._loop.remove_writer)
                data = data[os.write(self._descriptor, data) :]

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    async def _ready(self, add: Callable[..., object], remove: Callable[[int], object]) -> None:
        ready = asyncio.Event()
        add(self._descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            remove(self._descriptor)


class Child:
    """A running program, with its streams. See `start`."""

    def __init__(self, program: Program, pipes: ExitStack) -> None:
        self._status_lines = b""
        with ExitStack() as theirs:

            def pipe(*, we_read: bool) -> tuple[Pipe, int]:
                reader, writer = os.pipe()
                ours, other = (Pipe(reader), writer) if we_read else (Pipe(writer), reader)
                pipes.callback(ours.close)
                theirs.callback(os.close, other)
                return ours, other

            self.stdin, stdin = pipe(we_read=False)
            self.stdout, stdout = pipe(we_read=True)
            self.stderr, stderr = pipe(we_read=True)
            self.control, control = pipe(we_read=False)
            self._status, status = pipe(we_read=True)
            if program.closed_stdout:
                self.stdout.close()
            self._reaper = subprocess.Popen(
                [sys.executable, "-S", "-I", _REAPER, str(control), str(status)],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=(control, status),
                cwd=program.directory,
                env={name: os.environ[name] for name in {"LD_LIBRARY_PATH"} & os.environ.keys()},
                # Out of reach of a signal to our own group, which it must outlive.
                start_new_session=True,
            )
            pipes.enter_context(slots.counting(self._reaper.pid))

    async def wait(self) -> ProcessResult:
        """How the program itself ended, without its output."""
        while not self._events().keys() & {"ended", "failed"} and await self._read_status():
            pass
        events = self._events()
        if "ended" in events:
            return ProcessResult.from_exit_code(events["ended"])
        if "failed" not in events:
            return ProcessResult(None, "it was stopped from outside")
        reason = os.strerror(events["failed"])
        if events["failed"] in _RESOURCE_ERRORS:
            raise OperatorError(f"no process could be started ({reason}); raise this user's limits")
        return ProcessResult(None, f"it could not be started ({reason})", started=False)

    async def stop(self) -> None:
        """Kill the program and all that it started, and wait until they are gone."""
        self.control.close()
        try:
            async with asyncio.timeout(_CLEAN_UP_SECONDS):
                while await self._read_status():
                    pass
        except TimeoutError:
            self._reaper.kill()
        # Its pipe closes as it exits, so this does not block.
        if self._reaper.wait() < 0 and (group := self._events().get("started")):
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)

    async def _read_status(self) -> bool:
        status = await self._status.read()
        self._status_lines += status
        return bool(status)

    def _events(self) -> dict[str, int]:
        lines = map(str.split, self._status_lines.decode().splitlines())
        return {event: int(number) for event, number in lines}


@asynccontextmanager
async def start(program: Program) -> AsyncIterator[Child]:
    """Start a program. When the block ends, also by a cancel, it is gone with all it started."""
    with ExitStack() as pipes:
        try:
            child = Child(program, pipes)
        except OSError as error:
            raise OperatorError(
                f"no process could be started in {program.directory or 'this folder'} "
                f"({error.strerror}); check the folder and this user's limits"
            ) from None
        try:
            await child.control.write(marshal.dumps((list(program.argv), dict(program.env))))
            yield child
        finally:
            await child.stop()


class _FloodError(Exception):
    pass


async def run(program: Program, timeout: float) -> ProcessResult:
    """Run a program to its end, or to a limit."""
    stdout, stderr = bytearray(), bytearray()
    async with start(program) as child:
        try:
            ended = await _feed_and_collect(child, program, timeout, stdout, stderr)
        except TimeoutError:
            ended = ProcessResult(None, f"no end within {duration(timeout)}", timed_out=True)
        except _FloodError:
            ended = ProcessResult(None, f"more than {OUTPUT_LIMIT // 2**20} MiB of output")
            del stdout[_CHUNK:], stderr[_CHUNK:]
    return ended._replace(stdout=bytes(stdout), stderr=bytes(stderr))


async def _feed_and_collect(
    child: Child, program: Program, timeout: float, stdout: bytearray, stderr: bytearray
) -> ProcessResult:
    readers = [
        asyncio.create_task(_collect(child.stdout, stdout)),
        asyncio.create_task(_collect(child.stderr, stderr)),
    ]
    end = asyncio.create_task(child.wait())
    try:
        async with asyncio.timeout(timeout):
            await child.stdin.write(program.stdin)
            child.stdin.close()
            pending = {end, *readers}
            while end in pending:
                done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*done)
        done, _ = await asyncio.wait(readers, timeout=_LINGER_SECONDS)
        await asyncio.gather(*done)
        return end.result()
    finally:
        for task in (end, *readers):
            task.cancel()
        await asyncio.gather(end, *readers, return_exceptions=True)


async def _collect(pipe: Pipe, into: bytearray) -> None:
    while chunk := await pipe.read():
        into += chunk
        if len(into) > OUTPUT_LIMIT:
            raise _FloodError
