"""Setting up a process that will run many checks at once."""

import resource
import sys
from contextlib import suppress

from monitor.model.site import PROGRAMS_AT_ONCE
from monitor.net.session import MOST_CONNECTIONS

_OPEN_FILES = 65536
#: For the database, the pages and webhooks, and five pipes for each program.
_OTHER_FILES = 256 + 5 * PROGRAMS_AT_ONCE
#: Bounds the memory of checks that wait.
_MOST_CHECKS = 5000
#: The writer releases the GIL at every statement, and may wait this long to get it back from a busy
#: thread. Python's default is five times as long.
_SWITCH_SECONDS = 0.001


def prepare_for_many_checks() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def most_checks() -> int:
    """How many checks this process can hold in flight."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return _MOST_CHECKS
    return min(max(files - _OTHER_FILES, files // 2) // MOST_CONNECTIONS, _MOST_CHECKS)
