"""A consistent copy of the database, made while it is in use, and starting from one."""

import logging
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from monitor.store import scrub
from monitor.store.database import StoreError, beside, connect, explained
from monitor.text.strings import counted

log = logging.getLogger(__name__)

_COMPANIONS = ("-wal", "-shm", "-journal", ".lock")
#: Where a file's header says how it is journalled, and what it says when that is not by a log.
_JOURNAL_MODE_AT, _WITHOUT_LOG = 18, b"\x01"


def obstacle_to(source: Path, target: Path) -> str | None:
    """Why a copy must not take the target's place, whatever the operator says."""
    if target.exists() and target.samefile(source):
        return "is the database itself"
    if target.exists() and not target.is_file():
        return "is not an ordinary file"
    if target.resolve() in (beside(source, suffix) for suffix in _COMPANIONS):
        return "belongs to the database"
    if _has_log(target):
        return "is a database that is in use, or was not closed"
    return None


def copy(db: Database, source: Path, target: Path) -> None:
    """The target appears whole and sound or not at all, and needs no other file beside it."""
    target = target.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        draft = Path(folder, target.name)
        with explained(target), closing(sqlite3.connect(draft)) as connection:
            # In one step, and so from one snapshot: a copy in steps starts again at each write.
            db.conn.backup(connection)
            connection.execute("PRAGMA journal_mode = DELETE")
            # Pages are copied unread, damage and all. `quick_check` would skip the indexes.
            with explained(source):
                if connection.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                    raise StoreError(f"the database {source} is damaged; restore it from a backup")
            _require_readable_rows(draft, source)
        shutil.copymode(source, draft)
        draft.replace(target)
    folder_descriptor = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder_descriptor)
    finally:
        os.close(folder_descriptor)


def _require_readable_rows(draft: Path, source: Path) -> None:
    with closing(connect(draft, "mode=rw")) as db:
        found = scrub.find_damage(db)
    if found:
        more = f", nor can {counted(len(found) - 1, 'more row')}" if len(found) > 1 else ""
        raise StoreError(
            f"the database {source} is damaged: {found[0].problem}{more}; restore it from a"
            " backup, or restart the daemon, which sets such rows aside"
        )


def has_old_log(database: Path) -> bool:
    """Whether a copy was put in the database's place, beside a dead daemon's write-ahead log.

    Call it while this process has no connection: closing the file drops SQLite's locks on it.
    """
    if not (database.is_file() and _has_log(database)):
        return False
    with database.open("rb") as file:
        file.seek(_JOURNAL_MODE_AT)
        return file.read(1) == _WITHOUT_LOG


def set_old_log_aside(database: Path) -> None:
    """SQLite would play it into the copy."""
    if not has_old_log(database):
        return
    aside = beside(database, "-wal.old")
    beside(database, "-shm").unlink(missing_ok=True)
    beside(database, "-wal").replace(aside)
    log.warning("%s was restored; the log of the database it replaced is now %s", database, aside)


def _has_log(database: Path) -> bool:
    file = beside(database, "-wal")
    return file.is_file() and file.stat().st_size > 0
