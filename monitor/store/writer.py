"""The daemon's one writing thread, which keeps commits off the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sqlite_utils import Database

from monitor.store import damage
from monitor.store.database import StoreError, explained, open_database, transaction

T = TypeVar("T")


class Writer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._db = open_database(path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="writer")
        #: Why the latest write failed, whoever asked for it. None once another has been stored.
        self.trouble: str | None = None
        self._may_reindex = True

    async def run(self, work: Callable[[Database], T]) -> T:
        """Run `work` in a transaction. Raises `StoreError` if the database cannot be written."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, work)

    async def try_again(self) -> None:
        """End `trouble` if writing works again, when nothing else may have anything to write."""
        await self.run(_rewrite_header)
        self.trouble = None

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._db.close()

    def _commit(self, work: Callable[[Database], T]) -> T:
        changes = self._db.conn.total_changes
        try:
            with explained(self._path):
                result = self._with_sound_indexes(work)
        except StoreError as error:
            self.trouble = str(error)
            raise
        # A transaction that changes nothing succeeds on a full disk too.
        if self._db.conn.total_changes != changes:
            self.trouble = None
        return result

    def _with_sound_indexes(self, work: Callable[[Database], T]) -> T:
        """A row that disagrees with its index fails every transaction that changes it."""
        try:
            with transaction(self._db):
                return work(self._db)
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name != "SQLITE_CORRUPT_INDEX" or not self._may_reindex:
                raise
            self._may_reindex = False  # It takes long, so it is not repeated unless it helps.
            if not _reindex(self._db):
                raise
        with transaction(self._db):
            result = work(self._db)
        self._may_reindex = True
        return result


def _reindex(db: Database) -> bool:
    """False if the damage has left two rows that a unique index cannot both hold."""
    try:
        with transaction(db):
            db.execute("REINDEX")
            remedy = "the indexes were rebuilt; look for a watch that goes stale"
            damage.add(db, "a row of the database disagreed with its index", remedy)
    except sqlite3.IntegrityError:
        return False
    return True


def _rewrite_header(db: Database) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    db.execute(f"PRAGMA user_version = {version}")
