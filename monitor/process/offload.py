"""Calling a function in a process of its own, so that work whose cost a site controls can be ended.

The child is this module, run with `python -m`. It reads one pickled call and writes its result.
"""

import asyncio
import os
import pickle
import resource
import sys
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any
from weakref import WeakKeyDictionary

from monitor.model.errors import OperatorError
from monitor.model.times import duration

CPU_SECONDS = 60
MEMORY_BYTES = 2 * 2**30
#: More at once would only take the CPU from the checks.
AT_ONCE = 2
#: The child's own limit is on CPU time, so that a busy machine does not cut its work short.
_WALL_SECONDS = 10 * CPU_SECONDS

_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


class OffloadError(OperatorError):
    """The work did not finish. The message completes "It ...", as in "took over 1m of CPU"."""


async def call(function: str, *arguments: Any, cpu_seconds: int = CPU_SECONDS) -> Any:
    """Call `module:function`. An `OperatorError` that it raises is raised here too."""
    request = pickle.dumps((function, arguments, cpu_seconds))
    async with _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(AT_ONCE)):
        # Its own session keeps a Ctrl-C from it. It needs no secret from our environment.
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        try:
            answer, _ = await asyncio.wait_for(child.communicate(request), _WALL_SECONDS)
        except TimeoutError:
            raise OffloadError(f"took over {duration(_WALL_SECONDS)}") from None
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    if child.returncode and child.returncode < 0:
        raise OffloadError(f"took over {duration(cpu_seconds)} of CPU time, or was killed")
    if child.returncode:
        raise OffloadError("failed; the log has the details")
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


def _serve() -> None:
    function, arguments, cpu_seconds = pickle.load(sys.stdin.buffer)
    limits = {resource.RLIMIT_CPU: cpu_seconds, resource.RLIMIT_AS: MEMORY_BYTES}
    for kind, limit in {**limits, resource.RLIMIT_CORE: 0}.items():
        with suppress(ValueError, OSError):  # The limit is lower already, or the system has none.
            resource.setrlimit(kind, (limit, limit))
    os.nice(5)
    answer: tuple[Any, OperatorError | None]
    try:
        answer = resolve_name(function)(*arguments), None
    except OperatorError as error:
        answer = None, error
    except MemoryError:
        answer = None, OffloadError(f"needs over {MEMORY_BYTES // 2**30} GB of memory")
    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(pickle.dumps(answer))


if __name__ == "__main__":
    # By its own name, or an `OffloadError` would be pickled as one of `__main__`.
    resolve_name("monitor.process.offload:_serve")()
