"""Remembering the work done on an input, since nearly every check sees what the last one saw."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from hashlib import sha256
from typing import Generic, TypeVar

from cachetools import RRCache

from monitor.model.budget import CheckBudget
from monitor.process import offload

T = TypeVar("T")
F = TypeVar("F")

#: What an entry takes besides its value.
_ENTRY_BYTES = 200


def digest(facts: object, body: bytes = b"") -> bytes:
    """A key for work that depends on nothing but `body` and the repr of `facts`."""
    return sha256(f"{facts!r}\n".encode() + body).digest()[:15]


class Cache(Generic[T]):
    """It drops entries at random: sites come round in turn, so the oldest is the next needed."""

    def __init__(self, megabytes: int, size_of: Callable[[T], int] | None = None) -> None:
        """`size_of` estimates a value's bytes. Values that are small or shared need none."""
        # Counted in entries, since a cache that keeps sizes takes far more for each.
        weight = (lambda value: 1 + size_of(value) // _ENTRY_BYTES) if size_of else None
        self._entries: RRCache[Hashable, T] = RRCache(
            megabytes * 2**20 // _ENTRY_BYTES, getsizeof=weight
        )

    def get(self, key: Hashable) -> T | None:
        return self._entries.get(key)

    def put(self, key: Hashable, value: T) -> None:
        with suppress(ValueError):  # It is larger than the whole cache.
            self._entries[key] = value

    async def parsed(
        self, parse: Callable[[], T], body: bytes, facts: object, budget: CheckBudget
    ) -> T:
        """What `parse` gives. A large body is parsed in a child process."""
        if (key := digest(facts, body)) in self._entries:
            return self._entries[key]
        result = await offload.run_if(offload.is_large(len(body)), parse, budget)
        self.put(key, result)
        return result

    def faults(
        self: "Cache[bool]", test: Callable[[], list[F]], facts: object, body: bytes = b""
    ) -> list[F]:
        """What `test` finds. Only an input in which it finds nothing is remembered."""
        if (key := digest(facts, body)) in self._entries:
            return []
        if not (found := test()):
            self.put(key, True)
        return found
