"""Running CPU-heavy work, such as judging a large body, without holding up other sites."""

import asyncio
import gc
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Offloader:
    """Each check has its own, and must end by `deadline` on the monotonic clock."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._busy = asyncio.Lock()

    async def run(self, work: Callable[[], T]) -> T:
        """Work in a thread, one piece at a time, and then rest for as long as it took.

        A busy thread slows the event loop too, so the rest is what keeps other sites on schedule.
        """
        async with self._busy:
            outcome, spent = await asyncio.to_thread(_timed, work)
            await asyncio.sleep(min(spent, max(self._deadline - time.monotonic(), 0)))
            return outcome


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    # The JSON decoder holds the interpreter's lock throughout, and on a million arrays nearly all
    # of that time would be the cycle collector's.
    collecting = gc.isenabled()
    gc.disable()
    started = time.thread_time()
    try:
        return work(), time.thread_time() - started
    finally:
        if collecting:
            gc.enable()
