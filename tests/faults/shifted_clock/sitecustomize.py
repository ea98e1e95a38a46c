"""With this folder on PYTHONPATH, a process's wall clock is off by the seconds in $CLOCK_FILE.

The monotonic clock is left alone, as it is when a machine's clock is set.
"""

import datetime
import os
import time
from pathlib import Path

_FILE = Path(os.environ["CLOCK_FILE"])
_real_time = time.time


def _shifted_time():
    return _real_time() + float(_FILE.read_text())


class _ShiftedDatetime(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return cls.fromtimestamp(_shifted_time(), tz)


time.time = _shifted_time
datetime.datetime = _ShiftedDatetime
