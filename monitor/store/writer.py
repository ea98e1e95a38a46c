"""The daemon's one writing thread, which keeps commits off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sqlite_utils import Database

from monitor.store.database import explained, open_database, transaction

T = TypeVar("T")


class Writer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._db = open_database(path)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="writer")

    async def run(self, work: Callable[[Database], T]) -> T:
        """Run `work` in a transaction. Raises `StoreError` if the database cannot be written."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, work)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._db.close()

    def _commit(self, work: Callable[[Database], T]) -> T:
        with explained(self._path), transaction(self._db):
            return work(self._db)
