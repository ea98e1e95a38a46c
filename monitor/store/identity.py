"""Noticing that the database is no longer the one that the daemon was using."""

import os
from contextlib import suppress
from pathlib import Path

from sqlite_utils import Database

from monitor.store import damage
from monitor.store.database import beside, explained

_MAGIC = b"SQLite format 3\0"
#: Where the header says how the file is journalled. Ours uses a log, and a backup does not.
_JOURNAL_MODE_AT, _WITH_LOG = 18, b"\x02"
_ID_LENGTH = 32


def compare_with_last_run(db: Database, path: Path) -> str:
    """Record it as damage if the last daemon ran on another database. Returns this one's id.

    Each database has a random id, which its backups share. The lock file holds the last one used.
    """
    last = _remembered(path)
    [(current,)] = db.execute("SELECT id FROM identity").fetchall()
    if len(last) == _ID_LENGTH and last != current:
        problem = (
            f"the database {path} was deleted, emptied or replaced since the daemon last started,"
            " so its history and baselines are gone"
        )
        damage.add(db, problem, "to get them back, stop the daemon and restore a backup")
    return str(current)


def remember(path: Path, database_id: str) -> None:
    """Call it once the comparison is committed, so that a crash cannot hide what it found."""
    if _remembered(path) != database_id:
        with suppress(OSError):  # The disk may be full. The next start tries again.
            beside(path, ".lock").write_text(database_id, "ascii")


def _remembered(path: Path) -> str:
    try:
        return beside(path, ".lock").read_text("ascii", "replace")
    except OSError:
        return ""


class DatabaseFile:
    """SQLite goes on writing to a file that was deleted or overwritten, and says nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._problem: str | None = None

    def open(self) -> None:
        """Call it as soon as the database is open."""
        with explained(self._path):
            self._descriptor = os.open(self._path, os.O_RDONLY)

    def close(self) -> None:
        """Only after the database is closed: closing any descriptor drops SQLite's own locks."""
        if self._descriptor is not None:
            os.close(self._descriptor)

    def problem(self) -> str | None:
        """Once there is one it stays, since only a restart opens the file again."""
        if not self._problem and (fate := self._fate()):
            self._problem = (
                f"the database {self._path} was {fate} while the daemon ran, so what it stores"
                " now will be lost; stop the daemon, restore a backup and start it again"
            )
        return self._problem

    def _fate(self) -> str | None:
        assert self._descriptor is not None
        try:
            if not os.path.samestat(self._path.stat(), os.fstat(self._descriptor)):
                return "replaced"
            header = os.pread(self._descriptor, _JOURNAL_MODE_AT + 1, 0)
        except (FileNotFoundError, NotADirectoryError):
            return "deleted or moved"
        except OSError:
            return None  # The writer reports a disk that fails.
        if not header.strip(b"\0"):
            return "emptied"
        return None if header.startswith(_MAGIC) and header.endswith(_WITH_LOG) else "overwritten"
