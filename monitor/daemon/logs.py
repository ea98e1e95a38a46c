"""Logging to stderr, or to the journal with its priorities."""

import io
import logging
import os
import sys

from monitor.text.strings import printable
from monitor.text.times import to_second

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}
_ERROR_PRIORITY = 3


class _Formatter(logging.Formatter):
    def __init__(self, to_journal: bool) -> None:
        super().__init__()
        self._to_journal = to_journal

    def format(self, record: logging.LogRecord) -> str:
        # A message is one line whatever a site put in it, so that no site can forge an entry.
        lines = [printable(record.getMessage())]
        if record.exc_info:
            trace = self.formatException(record.exc_info)
            lines += [f"  {printable(line)}" for line in trace.split("\n")]
        if self._to_journal:
            priority = _PRIORITIES.get(record.levelno, _ERROR_PRIORITY)
            return "\n".join(f"<{priority}>{line}" for line in lines)
        return f"{to_second(record.created)} {record.levelname.lower():<7} " + "\n".join(lines)


def log_to_stderr(level: int = logging.INFO) -> None:
    # With no buffer: Python exits with 120 if one still holds lines that a full disk refused.
    raw = io.FileIO(sys.stderr.fileno(), "w", closefd=False)
    sys.stderr = io.TextIOWrapper(raw, sys.stderr.encoding, "backslashreplace", write_through=True)
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(_stderr_is_the_journal()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("monitor").setLevel(level)
    # It warns whenever a job outlasts its interval, which a locked database makes routine.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)


def _stderr_is_the_journal() -> bool:
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
