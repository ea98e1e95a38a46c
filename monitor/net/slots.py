"""Politeness: bounds on the checks in flight to one host, which many sites may share."""

import asyncio
from collections import Counter
from collections.abc import Hashable

CHECKS_PER_ADDRESS = 16
#: A check that hears nothing for this long stops counting against the address's other ports.
SILENT_SECONDS = 2.0


class _Slots:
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


class Hosts:
    """Gives turns at each address. A server that hangs keeps only its own port's sites waiting."""

    def __init__(self) -> None:
        self._slots = _Slots(CHECKS_PER_ADDRESS)

    async def visit(self, address: str, port: int) -> "Visit":
        await self._slots.take((address, port))
        try:
            await self._slots.take(address)
        except BaseException:
            self._slots.give_back((address, port))
            raise
        return Visit(self._slots, address, port)


class Visit:
    """One check's turn."""

    def __init__(self, slots: _Slots, address: str, port: int) -> None:
        self._slots, self._address, self._port = slots, address, port
        self._loop = asyncio.get_running_loop()
        self._heard = self._loop.time()
        self._timer: asyncio.TimerHandle | None = self._loop.call_later(SILENT_SECONDS, self._look)

    def answered(self) -> None:
        self._heard = self._loop.time()

    def end(self) -> None:
        self._make_room()
        self._slots.give_back((self._address, self._port))

    def _look(self) -> None:
        left = self._heard + SILENT_SECONDS - self._loop.time()
        if left > 0:
            self._timer = self._loop.call_later(left, self._look)
        else:
            self._make_room()

    def _make_room(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._slots.give_back(self._address)
