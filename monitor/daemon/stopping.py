"""Stopping on a signal within a few seconds, whatever is running."""

import asyncio
import os
import signal
import threading

#: For an orderly stop. A crash loses nothing that was stored or told, so neither does a forced one.
STOP_SECONDS = 3.5


def stop_on_signals() -> asyncio.Event:
    """The event that SIGTERM and SIGINT set. The process then has `STOP_SECONDS` to end."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    # Not the loop's own handler, which would wait for whatever is holding up the loop.
    def handle(*_: object) -> None:
        timer = threading.Timer(STOP_SECONDS, _exit_now)
        timer.daemon = True
        timer.start()
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


def _exit_now() -> None:
    # No log line: a log that blocks may be the very thing that holds up the stop.
    os._exit(0)
