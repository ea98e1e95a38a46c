"""Stopping on a signal within a few seconds, whatever is running."""

import asyncio
import atexit
import os
import signal
import threading

#: The time allowed for an orderly stop. Exiting by force after it is as safe as a crash.
STOP_SECONDS = 3.5


def stop_on_signals() -> asyncio.Event:
    """The event that SIGTERM and SIGINT set. The process then has `STOP_SECONDS` to end."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    # Not the loop's own handler, which would wait for whatever is holding up the loop.
    def handle(*_: object) -> None:
        timer = threading.Timer(STOP_SECONDS, _exit_now)
        timer.daemon = True
        timer.start()
        # A running regular expression blocks the timer's thread, but not signals.
        signal.signal(signal.SIGALRM, _exit_now)
        if not signal.getitimer(signal.ITIMER_REAL)[0]:
            signal.setitimer(signal.ITIMER_REAL, STOP_SECONDS)
            # Python drops its handlers as it ends, and the alarm would then kill us.
            atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


def _exit_now(*_: object) -> None:
    # No log line: a log that blocks may be the very thing that holds up the stop.
    os._exit(0)
