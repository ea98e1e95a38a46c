"""Remembering what was found valid, since nearly every check sees what the last one saw."""

from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")


class ValidationCache:
    """Digests of inputs in which a pure test found no fault. Each takes about 90 bytes."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._digests: set[int] = set()

    def faults(self, test: Callable[[], list[T]], facts: object, body: bytes = b"") -> list[T]:
        """What `test` finds. It must depend on nothing but `body` and the repr of `facts`."""
        digest = int.from_bytes(sha256(f"{facts!r}\n".encode() + body).digest()[:15])
        if digest in self._digests:
            return []
        found = test()
        if not found:
            if len(self._digests) >= self._most:
                # Any one: sites come round in turn, so the oldest is the next to be needed.
                self._digests.pop()
            self._digests.add(digest)
        return found
