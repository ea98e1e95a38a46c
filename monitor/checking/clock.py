"""Noticing that the clock was set, or that this process was paused."""

import asyncio
import time

#: A larger change of the wall clock against the monotonic one is a jump, not a correction.
JUMP_SECONDS = 2.0
#: The shortest pause of ours that casts doubt on a timeout.
PAUSE_SECONDS = 2.0
_TICK_SECONDS = 0.25


def clock_offset() -> float:
    """Changes only when the wall clock is set, or the machine has been suspended."""
    return time.time() - time.monotonic()


class PauseDetector:
    """Notices when this process has stood still: stopped, suspended, swapped out or starved."""

    def __init__(self) -> None:
        self._pauses = 0
        self._last, self._offset = time.monotonic(), clock_offset()
        self._tick()

    def pauses(self) -> int:
        """How many there have been. After one, a timeout may fire before the next tick does."""
        now, offset = time.monotonic(), clock_offset()
        # The monotonic clock runs on while a process is stopped, and not while a machine sleeps.
        self._pauses += max(now - self._last, offset - self._offset) > PAUSE_SECONDS
        self._last, self._offset = now, offset
        return self._pauses

    def _tick(self) -> None:
        self.pauses()
        asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)
