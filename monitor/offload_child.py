"""The child's side of `offload`: it answers pickled calls on a socket, each within its limits.

It stands outside `process`, whose import of asyncio would slow the start of every child.
"""

import fcntl
import gc
import os
import pickle
import resource
import signal
import socket
import struct
import sys
import time
import traceback
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, NamedTuple

from monitor.errors import OperatorError
from monitor.model.budget import MIB, mebibytes

#: Comes before each message.
LENGTH = struct.Struct("!Q")
#: Python seldom gives memory back, so a child that has grown past this is replaced.
_LARGEST_KEPT = 100 * MIB
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Request(NamedTuple):
    #: A callable, pickled apart so that the limits hold while it is loaded.
    work: bytes
    cpu_seconds: float
    memory_bytes: int
    result_bytes: int


class OffloadError(OperatorError):
    """The work did not finish. The message completes "It ...", as in "took over 1m of CPU"."""


class TooCostlyError(OffloadError):
    """A call with a limit of its own was ended for its cost. The check may go on."""


class Reply(NamedTuple):
    value: Any
    error: OperatorError | None
    #: The traceback of a bug, for the log.
    bug: str
    cpu_seconds: float
    reusable: bool


def by_name(function: str, *arguments: Any) -> Any:
    return resolve_name(function)(*arguments)


def serve() -> None:
    _end_with_parent()
    _limit(resource.RLIMIT_CORE, 0)
    os.nice(5)
    gc.set_threshold(50_000)
    starting_size = _peak_size()
    with socket.socket(fileno=int(sys.argv[1])) as channel, suppress(ConnectionError):
        incoming = channel.makefile("rb")
        while header := incoming.read(LENGTH.size):
            answer = _answer(pickle.loads(incoming.read(*LENGTH.unpack(header))), starting_size)
            channel.sendall(LENGTH.pack(len(answer)) + answer)


def _answer(request: Request, starting_size: int) -> bytes:
    started = time.process_time()

    def reply(value: Any = None, error: OperatorError | None = None, bug: str = "") -> bytes:
        # The peak is inherited from the parent, so only what rises above the start is our own.
        grown = _peak_size() > max(starting_size, _LARGEST_KEPT)
        reusable = not grown and not isinstance(error, OffloadError)
        return pickle.dumps(Reply(value, error, bug, time.process_time() - started, reusable))

    _limit(resource.RLIMIT_AS, request.memory_bytes)
    # Nothing handles this timer's signal, so it ends the process even within a call into C.
    signal.setitimer(signal.ITIMER_PROF, request.cpu_seconds)
    try:
        answer = reply(pickle.loads(request.work)())
        if len(answer) <= request.result_bytes:
            return answer
        excess = f"gave a result of over {mebibytes(request.result_bytes)}"
    except OperatorError as error:
        return reply(error=error)
    except MemoryError:
        excess = f"needs over {mebibytes(request.memory_bytes)} of memory"
    except Exception as error:
        # Only the type and the place: the message could hold a secret.
        where = "".join(traceback.format_tb(error.__traceback__, limit=-20))
        failed = OffloadError("failed; the log has the details")
        return reply(error=failed, bug=where + type(error).__name__)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return reply(error=TooCostlyError(excess))


def _end_with_parent() -> None:
    """Only the parent holds our standard input open. When it closes, Linux ends us by SIGIO."""
    for number in (signal.SIGIO, signal.SIGPROF):
        signal.signal(number, signal.SIG_DFL)
    with suppress(OSError):
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError, OSError):  # The limit is lower already, or the system has none.
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _peak_size() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT


if __name__ == "__main__":
    # By its own name, or a `Reply` would be pickled as one of `__main__`.
    by_name("monitor.offload_child:serve")
