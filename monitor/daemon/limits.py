"""The limits that the system sets on a process."""

import resource
from contextlib import suppress

_OPEN_FILES = 65536


def allow_many_open_files() -> None:
    """A hundred checks with four connections each come near the usual limit of 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
