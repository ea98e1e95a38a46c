"""Calling a function in a child process, so that work whose cost a site controls can be ended.

A start costs far more than most calls, so a child stays for a while and takes further ones.
`offload_child` is its side.
"""

import asyncio
import atexit
import gc
import logging
import os
import pickle
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from signal import SIGPROF
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from monitor.model.budget import CheckBudget
from monitor.offload_child import LENGTH, Reply, Request, by_name
from monitor.offload_child import OffloadError as OffloadError
from monitor.offload_child import TooCostlyError as TooCostlyError
from monitor.text.times import duration

log = logging.getLogger(__name__)

T = TypeVar("T")

#: More at once would only take the CPU from the checks.
AT_ONCE = 2
#: A call that has run this long lets another start beside it, so quick calls pass slow ones.
_SLOW_SECONDS = 2.0
MOST_CHILDREN = 8
_IDLE_SECONDS = 30.0
#: The child's own limit is on CPU time, so that a busy machine does not cut its work short.
_WALL_SECONDS = 600


async def call(
    function: str,
    *arguments: Any,
    budget: CheckBudget | None = None,
    cpu_seconds: float | None = None,
) -> Any:
    """As `run`, for a `module:function` that this process need not import."""
    work = partial(by_name, function, *arguments)
    return await run(work, budget or CheckBudget(), cpu_seconds=cpu_seconds)


def is_large(size: int, items: int = 0) -> bool:
    """Whether work on this many bytes, or findings or checks, could hold up other sites."""
    return size > 32 * 1024 or items > 200


async def run_if(heavy: bool, work: Callable[[], T], budget: CheckBudget) -> T:
    """Work on a small input is done in place, until a check has had too much of that."""
    if heavy or not budget.may_work_in_place:
        return await run(work, budget)
    started = time.thread_time()
    result = work()
    budget.spend_cpu_in_place(time.thread_time() - started)
    return result


async def run(work: Callable[[], T], budget: CheckBudget, *, cpu_seconds: float | None = None) -> T:
    """`work` and its result must pickle. An `OperatorError` that it raises is raised here too.

    Its cost comes out of `budget`. Past a limit that raises BudgetExceededError or, if the call has
    `cpu_seconds` of its own and the check has time left, TooCostlyError.
    """
    try:
        result: T = await _ask(work, budget, cpu_seconds)
    except TooCostlyError as error:
        if cpu_seconds is None:
            budget.exceed(str(error))
        raise
    return result


async def _ask(work: Callable[[], Any], budget: CheckBudget, cpu_seconds: float | None) -> Any:
    async with _turn(budget):
        budget.require_left()
        limits, seconds = budget.limits, min(budget.cpu_left, cpu_seconds or budget.cpu_left)
        request = Request(pickle.dumps(work), seconds, limits.memory_bytes, limits.result_bytes)
        child = _take_child()
        try:
            async with asyncio.timeout(_WALL_SECONDS):
                reply = await child.ask(request)
        except TimeoutError:
            child.end()
            raise TooCostlyError(f"took over {duration(_WALL_SECONDS)}") from None
        except ConnectionError:
            if child.end() != -SIGPROF:
                raise OffloadError("lost its child process, which crashed or was killed") from None
            budget.spend_cpu(seconds)
            raise TooCostlyError(f"took over {duration(seconds)} of CPU time") from None
        except BaseException:
            child.end()
            raise
        _put_back(child, reusable=reply.reusable)
        budget.spend_cpu(reply.cpu_seconds)
    if reply.bug:
        log.error("work in a child process failed\n%s", reply.bug)
    if reply.error:
        raise reply.error
    return reply.value


class _Child:
    """It belongs to no event loop, since a command may run several in turn."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # Its own session keeps a Ctrl-C from it. It needs no secret from our environment.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "monitor.offload_child", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,
            )
        self._socket.setblocking(False)
        self.idle_since = 0.0

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def ask(self, request: Request) -> Reply:
        """Raises ConnectionError if the child ends."""
        message = pickle.dumps(request)
        loop = asyncio.get_running_loop()
        await loop.sock_sendall(self._socket, LENGTH.pack(len(message)) + message)
        (size,) = LENGTH.unpack(await self._receive(LENGTH.size))
        answer = await self._receive(size)
        # On a large result, most of the time would be the cycle collector's.
        collecting = gc.isenabled()
        gc.disable()
        try:
            reply: Reply = pickle.loads(answer)
        finally:
            if collecting:
                gc.enable()
        return reply

    def end(self) -> int:
        """Returns its exit status."""
        with self._process, self._socket:
            self._process.kill()
        return self._process.returncode

    async def _receive(self, size: int) -> bytearray:
        loop, data = asyncio.get_running_loop(), bytearray()
        while len(data) < size:
            piece = await loop.sock_recv(self._socket, min(size - len(data), 2**18))
            if not piece:
                raise ConnectionResetError
            data += piece
        return data


class _Queue:
    def __init__(self) -> None:
        self.children = asyncio.Semaphore(MOST_CHILDREN)
        self.quick = asyncio.Semaphore(AT_ONCE)


_idle: list[_Child] = []
_queues: WeakKeyDictionary[asyncio.AbstractEventLoop, _Queue] = WeakKeyDictionary()
_one_at_a_time: WeakKeyDictionary[CheckBudget, asyncio.Lock] = WeakKeyDictionary()


@asynccontextmanager
async def _turn(budget: CheckBudget) -> AsyncIterator[None]:
    """A check has one call running or queued, so it cannot crowd out other checks."""
    loop = asyncio.get_running_loop()
    queue = _queues.setdefault(loop, _Queue())
    async with _one_at_a_time.setdefault(budget, asyncio.Lock()), queue.children:
        await queue.quick.acquire()
        is_quick = True

        def make_way() -> None:
            nonlocal is_quick
            if is_quick:
                is_quick = False
                queue.quick.release()

        timer = loop.call_later(_SLOW_SECONDS, make_way)
        try:
            yield
        finally:
            timer.cancel()
            make_way()


def _take_child() -> _Child:
    while _idle:
        if (child := _idle.pop()).is_alive:
            return child
        child.end()
    try:
        return _Child()
    except OSError as error:
        raise OffloadError(f"could not start a child process ({error.strerror})") from None


def _put_back(child: _Child, *, reusable: bool) -> None:
    if not reusable or len(_idle) >= AT_ONCE:
        child.end()
        return
    child.idle_since = time.monotonic()
    _idle.append(child)
    asyncio.get_running_loop().call_later(_IDLE_SECONDS + 1, _end_idle, _IDLE_SECONDS)


@atexit.register
def _end_idle(for_seconds: float = 0.0) -> None:
    while _idle and time.monotonic() - _idle[0].idle_since >= for_seconds:
        _idle.pop(0).end()
