"""Limits on the checks in flight to one host, which many sites may share."""

import asyncio
from collections import Counter
from collections.abc import Hashable

CHECKS_PER_ADDRESS = 16
#: A check that hears nothing for this long stops counting against the address's other ports.
SILENT_SECONDS = 2.0


class _KeyedSemaphore:
    """A semaphore for each key, kept only while someone holds it or waits for it."""

    def __init__(self, each: int) -> None:
        self._each = each
        self._semaphores: dict[Hashable, asyncio.Semaphore] = {}
        self._users: Counter[Hashable] = Counter()

    async def acquire(self, key: Hashable) -> None:
        if key not in self._semaphores:
            self._semaphores[key] = asyncio.Semaphore(self._each)
        self._users[key] += 1
        try:
            await self._semaphores[key].acquire()
        except BaseException:
            self._drop_user(key)
            raise

    def release(self, key: Hashable) -> None:
        self._semaphores[key].release()
        self._drop_user(key)

    def _drop_user(self, key: Hashable) -> None:
        self._users[key] -= 1
        if not self._users[key]:
            del self._users[key], self._semaphores[key]


class HostLimiter:
    """Limits checks per address. A server that hangs delays only the sites on its own port."""

    def __init__(self) -> None:
        self._slots = _KeyedSemaphore(CHECKS_PER_ADDRESS)

    async def acquire(self, address: str, port: int) -> "HostSlot":
        await self._slots.acquire((address, port))
        try:
            await self._slots.acquire(address)
        except BaseException:
            self._slots.release((address, port))
            raise
        return HostSlot(self._slots, address, port)


class HostSlot:
    """One check's place under the limits of an address and of a port on it."""

    def __init__(self, slots: _KeyedSemaphore, address: str, port: int) -> None:
        self._slots, self._address, self._port = slots, address, port
        self._loop = asyncio.get_running_loop()
        self._heard = self._loop.time()
        self._timer: asyncio.TimerHandle | None = self._loop.call_later(
            SILENT_SECONDS, self._check_silence
        )

    def answered(self) -> None:
        self._heard = self._loop.time()

    def release(self) -> None:
        self._release_address()
        self._slots.release((self._address, self._port))

    def _check_silence(self) -> None:
        left = self._heard + SILENT_SECONDS - self._loop.time()
        if left > 0:
            self._timer = self._loop.call_later(left, self._check_silence)
        else:
            self._release_address()

    def _release_address(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._slots.release(self._address)
