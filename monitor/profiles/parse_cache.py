"""Remembering what a document was read as, since nearly every check sees what the last one saw."""

from collections.abc import Callable
from hashlib import sha256
from typing import Generic, TypeVar

from monitor.profiles.offload import Offloader

T = TypeVar("T")

#: Past this size, parsing may take long enough to hold up other sites.
_LIGHT_BODY = 32 * 1024


class ParseCache(Generic[T]):
    """Results by the digest of their input, up to about `budget` bytes of memory in all."""

    def __init__(self, budget: int) -> None:
        self._left = self._budget = budget
        self._results: dict[bytes, tuple[T, int]] = {}

    async def get(
        self, parse: Callable[[], T], body: bytes, facts: object, *, size: int, deadline: float
    ) -> T:
        """What `parse` gives. It must depend on nothing but `body` and the repr of `facts`.

        `size` estimates the result's bytes, and `deadline` is the check's, on the monotonic clock.
        """
        digest = sha256(f"{facts!r}\n".encode() + body).digest()[:16]
        if digest in self._results:
            return self._results[digest][0]
        result = await Offloader(deadline).run(parse) if len(body) > _LIGHT_BODY else parse()
        if size <= self._budget and digest not in self._results:
            if size > self._left:
                self._drop_every_other()
            if size <= self._left:
                self._results[digest] = result, size
                self._left -= size
        return result

    def _drop_every_other(self) -> None:
        """Sites come round in turn, so dropping the oldest would drop the next ones needed."""
        for digest in list(self._results)[::2]:
            self._left += self._results.pop(digest)[1]
