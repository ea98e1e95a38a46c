"""Opening the database, refusing one that we must not touch, and transactions."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from sqlite_utils import Database

from monitor.errors import OperatorError
from monitor.product import NAME
from monitor.store.migrations import APPLICATION_ID, KNOWN, migrations

#: What RHEL 9 and Debian 11 ship. Use no SQL that is newer.
OLDEST_SQLITE = (3, 34)
BUSY_SECONDS = 3.0
#: A long reader makes the write-ahead log grow, and SQLite would never give the space back.
_LOG_BYTES = 16 * 2**20
_ELSEWHERE = "point [monitor] database at another file"
_PROBLEMS = {
    "SQLITE_BUSY": "is locked by another program; close that program and try again",
    "SQLITE_LOCKED": "is locked by another program; close that program and try again",
    "SQLITE_READONLY": "is read-only; give this user write access to it and to its folder",
    "SQLITE_CANTOPEN": "cannot be opened; give this user access to it and to its folder",
    "SQLITE_NOTADB": f"is not a SQLite database; {_ELSEWHERE}",
    "SQLITE_CORRUPT": "is damaged; restore it from a backup",
    "SQLITE_FULL": "cannot grow because the disk is full; free some space",
    "SQLITE_IOERR": "cannot be read or written; check that the disk is sound and not full",
}
_FILE_PROBLEMS = {
    errno.ENOSPC: _PROBLEMS["SQLITE_FULL"],
    errno.EDQUOT: _PROBLEMS["SQLITE_FULL"],
    errno.EROFS: f"is on a read-only file system; mount it for writing, or {_ELSEWHERE}",
}


class StoreError(OperatorError):
    """The database cannot be used just now. Nothing was half written."""


def open_database(path: Path) -> Database:
    """Open for writing, creating or migrating it if needed."""
    _require_usable_sqlite()
    with explained(path):
        if _format_of(path) is None:
            with creating(path):
                path.parent.mkdir(parents=True, exist_ok=True)
        # Root may write to anything, but a file that nobody may write is meant to stay as it is.
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise StoreError(f"the database {path} {_PROBLEMS['SQLITE_READONLY']}")
        db = connect(path, "mode=rwc")
        try:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = FULL")
            db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
            _migrate(db)
        except BaseException:
            db.close()
            raise
        return db


def needs_migration(path: Path) -> bool:
    with explained(path):
        return 0 < (_format_of(path) or 0) < len(KNOWN)


def read_database(path: Path) -> Database:
    """Open for reading. A database that does not exist yet reads as an empty one."""
    _require_usable_sqlite()
    with explained(path):
        version = _format_of(path)
        if version is None:
            db = _wrap(sqlite3.connect(":memory:", isolation_level=None))
            _migrate(db)
            return db
        if version < len(KNOWN):
            open_database(path).close()
        return connect(path, _read_mode(path))


@contextmanager
def read_only(path: Path) -> Iterator[Database]:
    """Open for reading, explain any fault, and close."""
    with explained(path), closing(read_database(path)) as db:
        yield db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Write all or nothing. Inside another transaction, this joins it.

    The lock is taken first: a deferred transaction that reads and then writes fails at once if
    another process wrote in between, whatever the busy timeout.
    """
    if db.conn.in_transaction:
        yield
        return
    db.conn.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.conn.commit()
    except BaseException:
        db.conn.rollback()
        raise


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Make several reads see the same state, although the daemon goes on writing."""
    db.conn.execute("BEGIN")
    try:
        yield
    finally:
        db.conn.rollback()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the faults of a database's surroundings, and no bug of ours, into `StoreError`."""
    try:
        yield
    except sqlite3.Error as error:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if code not in _PROBLEMS:
            raise
        raise StoreError(f"the database {path} {_PROBLEMS[code]}") from error
    except (PermissionError, NotADirectoryError, FileExistsError, IsADirectoryError) as error:
        problem = f"cannot be opened ({error.strerror}); mend its folder, or {_ELSEWHERE}"
        raise StoreError(f"the database {path} {problem}") from error


@contextmanager
def creating(path: Path) -> Iterator[None]:
    """As `explained`, around making a file or folder for the database, where any error is its."""
    try:
        with explained(path):
            yield
    except OSError as error:
        other = f"cannot be created ({error.strerror}); {_ELSEWHERE}"
        problem = _FILE_PROBLEMS.get(error.errno or 0, other)
        raise StoreError(f"the database {path} {problem}") from error


def size(path: Path) -> int:
    """Bytes on disk, the write-ahead log included."""
    return sum(file.stat().st_size for file in (path, beside(path, "-wal")) if file.exists())


def beside(path: Path, suffix: str) -> Path:
    """A file that belongs with the database. SQLite puts them where a link leads."""
    path = path.resolve()
    return path.with_name(path.name + suffix)


def _require_usable_sqlite() -> None:
    if sqlite3.sqlite_version_info >= OLDEST_SQLITE and _has_json_functions():
        return
    oldest = ".".join(map(str, OLDEST_SQLITE))
    raise StoreError(
        f"{NAME} needs SQLite {oldest} or newer, with its JSON functions, and this Python uses"
        f" SQLite {sqlite3.sqlite_version}; upgrade the system's SQLite, or use another Python"
    )


@cache
def _has_json_functions() -> bool:
    """Before SQLite 3.38 they were an option of the build."""
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("SELECT json(1)")
        except sqlite3.OperationalError:
            return False
    return True


def _read_mode(path: Path) -> str:
    # A crash in the very first commit leaves a journal, which only a writer can roll back.
    if beside(path, "-journal").exists():
        return "mode=rw"
    # A reader has to create the log's index. With no log, nothing is writing and none is needed.
    at_rest = not os.access(path.parent, os.W_OK) and not beside(path, "-wal").exists()
    return "immutable=1" if at_rest else "mode=ro"


def connect(path: Path, mode: str) -> Database:
    connection = sqlite3.connect(
        f"{path.resolve().as_uri()}?{mode}",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    return _wrap(connection)


def _wrap(connection: sqlite3.Connection) -> Database:
    # The default fails a whole query on one byte of text that is not UTF-8.
    connection.text_factory = lambda text: text.decode("utf-8", "replace")
    return Database(connection, execute_plugins=False)


def _format_of(path: Path) -> int | None:
    """How many migrations the file has had, or None if it is new. Writes nothing."""
    if path.is_dir():
        raise StoreError(f"the database {path} is a folder; {_ELSEWHERE}")
    if not path.exists() or not path.stat().st_size:
        return None
    with closing(connect(path, _read_mode(path))) as db:
        owner, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not (owner or version or tables):
            return None
        if owner != APPLICATION_ID:
            raise StoreError(f"the database {path} belongs to another program; {_ELSEWHERE}")
        applied = [row["name"] for row in db.table(migrations.migrations_table).rows]
    if version > len(KNOWN) or not set(applied) <= set(KNOWN):
        raise StoreError(
            f"the database {path} was written by a newer release; upgrade, or {_ELSEWHERE}"
        )
    return len(applied)


def _migrate(db: Database) -> None:
    with transaction(db):
        if migrations.pending(db):
            migrations.apply(db)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(KNOWN)}")
