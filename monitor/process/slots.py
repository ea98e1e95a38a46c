"""How many checks may run programs at once.

Slots bound CPU. A check takes one to start, and holds it only while its programs are working, so
programs that hang or sleep hold up no other. A check waits here before any of its timeouts begin.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from monitor.model.site import PROGRAMS_AT_ONCE
from monitor.process.activity import is_working

SLOTS = 3
#: A check that is still working after this long gives up its slot, so that quick checks pass it.
LONG_SECONDS = 5.0
#: No check starts while this many are working, with a slot or without.
MOST_WORKING = 8

_SAMPLE_SECONDS = 0.04
#: One sample could fall between two bursts of work.
_SAMPLES_FOR_SILENCE = 2
#: Between two samples of a check that is silent.
_SILENT_SAMPLE_SECONDS = 0.5


@dataclass(eq=False)
class _Check:
    slow: bool
    may_start: asyncio.Event = field(default_factory=asyncio.Event)
    #: The roots of its process trees.
    pids: set[int] = field(default_factory=set)
    started_at: float = 0.0
    sampled_at: float = 0.0
    idle_samples: int = 0

    @property
    def is_silent(self) -> bool:
        return self.idle_samples >= _SAMPLES_FOR_SILENCE

    def sample(self, now: float) -> None:
        if now - self.sampled_at >= (_SILENT_SAMPLE_SECONDS if self.is_silent else _SAMPLE_SECONDS):
            self.sampled_at = now
            self.idle_samples = 0 if any(map(is_working, self.pids)) else self.idle_samples + 1


class _Queue:
    def __init__(self) -> None:
        self.waiting: list[_Check] = []
        self.running: set[_Check] = set()
        self._timer: asyncio.TimerHandle | None = None

    def start_waiting(self) -> None:
        """Start the checks that there is room for. Programs are sampled only while some wait."""
        if self._timer:
            self._timer.cancel()
        now = time.monotonic()
        # First come, first served, so that quick checks cannot starve the slow ones either.
        for check in list(self.waiting):
            if len(self.running) >= PROGRAMS_AT_ONCE:
                return  # The next check to end calls this again.
            if self._has_room(now, slow=check.slow):
                self.waiting.remove(check)
                self.running.add(check)
                check.started_at = check.sampled_at = now
                check.may_start.set()
            elif not check.slow:
                break
        if self.waiting:
            self._timer = asyncio.get_running_loop().call_later(_SAMPLE_SECONDS, self.start_waiting)

    def _has_room(self, now: float, *, slow: bool) -> bool:
        for check in self.running:
            check.sample(now)
        working = [check for check in self.running if not check.is_silent]
        with_slot = [check for check in working if now - check.started_at < LONG_SECONDS]
        if len(with_slot) >= SLOTS or len(working) >= MOST_WORKING:
            return False
        # Slow checks together leave the last slot, and the last two places, to the others.
        return not slow or (
            sum(check.slow for check in with_slot) < SLOTS - 1
            and sum(check.slow for check in working) < MOST_WORKING - 2
        )


_queues: WeakKeyDictionary[asyncio.AbstractEventLoop, _Queue] = WeakKeyDictionary()
_current: ContextVar[_Check | None] = ContextVar("check", default=None)


@asynccontextmanager
async def slot(*, slow: bool = False) -> AsyncIterator[None]:
    """Wait until a check may run its programs. It is `slow` if it hung or took long last time."""
    queue, check = _queues.setdefault(asyncio.get_running_loop(), _Queue()), _Check(slow)
    queue.waiting.append(check)
    token = _current.set(check)
    try:
        queue.start_waiting()
        await check.may_start.wait()
        yield
    finally:
        (queue.running if check in queue.running else queue.waiting).remove(check)
        queue.start_waiting()
        _current.reset(token)


@contextmanager
def counting(pid: int) -> Iterator[None]:
    """Count the work of this process and its descendants against the current check's slot."""
    pids = check.pids if (check := _current.get()) else set()
    pids.add(pid)
    try:
        yield
    finally:
        pids.remove(pid)
