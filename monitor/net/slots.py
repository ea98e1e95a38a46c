"""Politeness: a bound on the checks in flight to one server."""

import asyncio
from collections import Counter
from collections.abc import Hashable


class Slots:
    """A semaphore for each key, kept only while someone holds it or waits for it."""

    def __init__(self, each: int) -> None:
        self._each = each
        self._semaphores: dict[Hashable, asyncio.Semaphore] = {}
        self._users: Counter[Hashable] = Counter()

    async def take(self, key: Hashable) -> None:
        if key not in self._semaphores:
            self._semaphores[key] = asyncio.Semaphore(self._each)
        self._users[key] += 1
        try:
            await self._semaphores[key].acquire()
        except BaseException:
            self._leave(key)
            raise

    def give_back(self, key: Hashable) -> None:
        self._semaphores[key].release()
        self._leave(key)

    def _leave(self, key: Hashable) -> None:
        self._users[key] -= 1
        if not self._users[key]:
            del self._users[key], self._semaphores[key]
