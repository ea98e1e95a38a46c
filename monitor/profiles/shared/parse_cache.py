"""Remembering what a document was read as, since nearly every check sees what the last one saw."""

from collections.abc import Callable
from hashlib import sha256
from typing import Generic, TypeVar

from monitor.model.budget import CheckBudget
from monitor.process import offload

T = TypeVar("T")

#: Past this size, parsing may take long enough to hold up other sites.
_LIGHT_BODY = 32 * 1024


class ParseCache(Generic[T]):
    """Results by the digest of their input, up to about `most_bytes` of memory in all."""

    def __init__(self, most_bytes: int) -> None:
        self._left = self._most_bytes = most_bytes
        self._results: dict[bytes, tuple[T, int]] = {}

    async def get(
        self, parse: Callable[[], T], body: bytes, facts: object, *, size: int, budget: CheckBudget
    ) -> T:
        """What `parse` gives. It must depend on nothing but `body` and the repr of `facts`.

        `size` estimates the result's bytes. A large body is parsed in a child process.
        """
        digest = sha256(f"{facts!r}\n".encode() + body).digest()[:16]
        if digest in self._results:
            return self._results[digest][0]
        result = await offload.run_if(len(body) > _LIGHT_BODY, parse, budget)
        if size <= self._most_bytes and digest not in self._results:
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
