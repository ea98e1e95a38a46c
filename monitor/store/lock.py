"""One daemon to a database. The kernel drops the lock with the process, however that ends."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from monitor.store.backup import has_old_log, set_old_log_aside
from monitor.store.database import StoreError, beside, creating

_ATTEMPTS = 10


@contextmanager
def daemon_lock(database: Path) -> Iterator[None]:
    """Take it before opening the database, which it makes ready if that was just restored."""
    with creating(database):
        path = _lock_of(database)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        file = path.open("rb")
    with file:
        # `daemon_is_running` holds the lock for an instant, so one refusal proves nothing.
        for _ in range(_ATTEMPTS):
            if _take(file, fcntl.LOCK_EX):
                with creating(database):
                    set_old_log_aside(database)
                yield
                return
            time.sleep(0.02)
    raise StoreError(
        f"the database {database} is locked: another xenia-monitor is already running on it;"
        " stop that one, or use `recheck` and `status` beside it"
    )


def finish_restore(database: Path) -> None:
    """For a command, before it opens the database: make it ready as a daemon would."""
    with creating(database):
        if not daemon_is_running(database) and has_old_log(database):
            with daemon_lock(database):
                pass


def daemon_is_running(database: Path) -> bool:
    try:
        with _lock_of(database).open("rb") as file:
            return not _take(file, fcntl.LOCK_SH)
    except OSError:
        return False


def _lock_of(database: Path) -> Path:
    # Not the database itself: closing any descriptor of that file drops SQLite's own locks.
    return beside(database, ".lock")


def _take(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
