"""Rows that cannot be read. SQLite keeps no checksums, so one flipped bit can make such a row.

Whoever reads one gets a stand-in, and goes on. A connection that may write also stores the
stand-in, and keeps the damaged bytes in the table `damage`, from which the daemon reports them.
"""

import logging
import sqlite3
import time
import zlib
from enum import StrEnum
from typing import NamedTuple, TypeVar

from msgspec import MsgspecError
from sqlite_utils import Database

from monitor.model.frozen import decode

log = logging.getLogger(__name__)

T = TypeVar("T")

#: What decoding a damaged value may raise.
UNREADABLE = (ValueError, TypeError, LookupError, zlib.error, MsgspecError)

_SITE_OF_WATCH = "SELECT name, profile FROM watches JOIN sites ON sites.id = site_id"


class Damage(NamedTuple):
    id: int
    #: What is damaged or lost, such as "the baseline of shop (probe) cannot be read".
    problem: str
    #: What the monitor does about it.
    remedy: str


def or_default(stored: str, kind: type[T], default: T) -> T:
    """For a small value that no baseline, incident or alert depends on."""
    try:
        return decode(stored, kind)
    except UNREADABLE:
        return default


def valid_json(column: str, default: str = "{}") -> str:
    """For SQL, whose JSON functions fail a whole query on one malformed value."""
    return f"iif(json_valid({column}), {column}, '{default}')"


def valid_member(column: str, default: StrEnum) -> str:
    """For SQL: a value of the enum that `default` belongs to."""
    members = ", ".join(f"'{each}'" for each in type(default))
    return f"iif({column} IN ({members}), {column}, '{default}')"


def set_aside(db: Database, column: str, row_id: int, problem: str, remedy: str) -> bool:
    """Keep a copy of `table.column`. False if `db` is read-only; else replace the value next."""
    table, _, name = column.partition(".")
    try:
        db.conn.execute(
            "INSERT INTO damage (found_at, problem, remedy, original)"
            f" SELECT ?, ?, ?, CAST({name} AS BLOB) FROM {table} WHERE rowid = ?",
            [time.time(), problem, remedy, row_id],
        )
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
            raise
        log.warning("%s, because its row in the database is damaged", problem)
        return False
    return True


def add(db: Database, problem: str, remedy: str) -> None:
    """Record a loss that left nothing to keep."""
    query = "INSERT INTO damage (found_at, problem, remedy) VALUES (?, ?, ?)"
    db.conn.execute(query, [time.time(), problem, remedy])


def unreported(db: Database) -> list[Damage]:
    query = "SELECT id, problem, remedy FROM damage WHERE NOT reported ORDER BY id"
    return [Damage(*row) for row in db.conn.execute(query)]


def mark_reported(db: Database, last_id: int) -> None:
    db.conn.execute("UPDATE damage SET reported = 1 WHERE id <= ? AND NOT reported", [last_id])


def watch_name(db: Database, watch_id: int) -> str:
    """`shop (probe)`"""
    row = db.conn.execute(f"{_SITE_OF_WATCH} WHERE watches.id = ?", [watch_id]).fetchone()
    return "{} ({})".format(*row) if row else f"watch {watch_id}"
