"""Limits on the checks in flight to one host, which many sites may share."""

import asyncio
from collections import Counter, deque
from collections.abc import Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field

from monitor.model.lane import Lane, has_room

CHECKS_PER_ADDRESS = 16
#: A check that hears nothing for this long stops counting against the address's other ports.
SILENT_SECONDS = 2.0
#: Downloads share the bandwidth and fill memory, so their number counts where waiting does not.
LARGE_BYTES = 128 * 1024
_MOST_LARGE = 50


@dataclass
class Ticket:
    """A scheduled check, as the limiter and the dispatcher both see it."""

    lane: Lane
    #: The address, while the check waits for its turn there; or `PROGRAMS`, for a slot to run one.
    waits_for: str | None = None


#: The dispatcher sets it for each check's task. A check without one belongs to no lane.
TICKET: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


@dataclass
class _Turns:
    held: Counter[Lane | None] = field(default_factory=Counter)
    #: Each lane's waiters in order. The lane that has waited longest for a turn is first.
    waiting: dict[Lane | None, deque[asyncio.Future[None]]] = field(default_factory=dict)

    def has_room(self, lane: Lane | None) -> bool:
        free = CHECKS_PER_ADDRESS - self.held.total()
        return free > 0 if lane is None else has_room(self.held[lane], free)

    def grant_waiting(self) -> None:
        while ready := [lane for lane in self.waiting if self.has_room(lane)]:
            lane = min(ready, key=self.held.__getitem__)
            waiters = self.waiting.pop(lane)
            turn = waiters.popleft()
            if waiters:
                self.waiting[lane] = waiters
            if not turn.cancelled():
                self.held[lane] += 1
                turn.set_result(None)


class _KeyedSemaphore:
    """A semaphore for each key, shared among lanes as the dispatcher's slots are."""

    def __init__(self) -> None:
        self._turns: dict[Hashable, _Turns] = {}

    async def acquire(self, key: Hashable, lane: Lane | None) -> None:
        turns = self._turns.get(key) or self._turns.setdefault(key, _Turns())
        if turns.has_room(lane):
            turns.held[lane] += 1
            return
        turn = asyncio.get_running_loop().create_future()
        turns.waiting.setdefault(lane, deque()).append(turn)
        try:
            await turn
        except BaseException:
            turn.cancel()  # `grant_waiting` passes over it, unless it was granted just now.
            if not turn.cancelled():
                self.release(key, lane)
            raise

    def release(self, key: Hashable, lane: Lane | None) -> None:
        turns = self._turns[key]
        turns.held[lane] -= 1
        turns.grant_waiting()
        if not turns.held.total():
            del self._turns[key]


class HostLimiter:
    """Limits checks per address. A server that hangs delays only the sites on its own port."""

    def __init__(self) -> None:
        self.slots = _KeyedSemaphore()
        #: The checks in flight that have heard nothing for a while, and that have received much.
        self.silent: set[HostSlot] = set()
        self.large: set[HostSlot] = set()

    @property
    def is_crowded(self) -> bool:
        return len(self.large) >= _MOST_LARGE

    def silent_addresses(self) -> set[str]:
        return {slot.address for slot in self.silent}

    async def acquire(self, address: str, port: int) -> "HostSlot":
        ticket = TICKET.get()
        lane = ticket.lane if ticket else None
        if ticket:
            ticket.waits_for = address
        try:
            await self.slots.acquire((address, port), lane)
            try:
                await self.slots.acquire(address, lane)
            except BaseException:
                self.slots.release((address, port), lane)
                raise
        finally:
            if ticket:
                ticket.waits_for = None
        return HostSlot(self, address, port, lane)


class HostSlot:
    """One check's place under the limits of an address and of a port on it."""

    def __init__(self, limiter: HostLimiter, address: str, port: int, lane: Lane | None) -> None:
        self._limiter, self.address, self._port, self._lane = limiter, address, port, lane
        self._loop = asyncio.get_running_loop()
        self._heard = self._loop.time()
        self._bytes = 0
        self._timer: asyncio.TimerHandle | None = self._loop.call_later(
            SILENT_SECONDS, self._check_silence
        )

    def answered(self) -> None:
        self._heard = self._loop.time()

    def received(self, count: int) -> None:
        self._bytes += count
        if self._bytes > LARGE_BYTES:
            self._limiter.large.add(self)

    def release(self) -> None:
        self._release_address()
        self._limiter.slots.release((self.address, self._port), self._lane)
        self._limiter.silent.discard(self)
        self._limiter.large.discard(self)

    def _check_silence(self) -> None:
        left = self._heard + SILENT_SECONDS - self._loop.time()
        if left > 0:
            self._timer = self._loop.call_later(left, self._check_silence)
        else:
            self._limiter.silent.add(self)
            self._release_address()

    def _release_address(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._limiter.slots.release(self.address, self._lane)
