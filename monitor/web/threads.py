"""Where blocking work runs: off the event loop, and in few enough threads to leave it time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sqlite_utils import Database

from monitor.store.database import read_only, snapshot

T = TypeVar("T")


class Threads:
    def __init__(self) -> None:
        self._readers = ThreadPoolExecutor(3, thread_name_prefix="web")
        # Of its own, so that a crowd on the pages makes no scrape late.
        self._scraper = ThreadPoolExecutor(1, thread_name_prefix="metrics")

    async def read(self, path: Path, work: Callable[[Database], T]) -> T:
        """Run `work` on one snapshot of the database. May raise `StoreError`."""
        return await asyncio.wrap_future(self._readers.submit(_read, path, work))

    async def scrape(self, work: Callable[[], bytes]) -> bytes:
        return await asyncio.wrap_future(self._scraper.submit(work))

    def close(self) -> None:
        for pool in (self._readers, self._scraper):
            pool.shutdown(wait=False, cancel_futures=True)


def _read(path: Path, work: Callable[[Database], T]) -> T:
    with read_only(path) as db, snapshot(db):
        return work(db)
