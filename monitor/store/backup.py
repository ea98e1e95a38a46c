"""A consistent copy of the database, made while it is in use."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from monitor.store.database import explained


def copy(db: Database, target: Path) -> None:
    """The target appears whole or not at all, and needs no other file beside it."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as folder:
        draft = Path(folder, target.name)
        with explained(target), closing(sqlite3.connect(draft)) as connection:
            # In one step, and so from one snapshot: a copy in steps starts again at each write.
            db.conn.backup(connection)
            connection.execute("PRAGMA journal_mode = DELETE")
        draft.replace(target)
    folder_descriptor = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder_descriptor)
    finally:
        os.close(folder_descriptor)
