"""Remembering what documents were parsed into, since nearly every check sees the same bytes."""

import hashlib
import random
from collections.abc import Hashable, Mapping
from http import HTTPStatus
from typing import NamedTuple

from monitor.net import Exchange
from monitor.profiles.openapi.description import Description
from monitor.profiles.shared.diagnosis import Diagnosis

#: Roughly what a finding or a planned call takes in memory.
_ITEM_BYTES = 700


class FileVersion(NamedTuple):
    """Enough to tell whether a later answer is the same file."""

    #: After redirects, and without the query, which may be signed anew each time.
    address: str
    etag: str
    digest: bytes
    size: int

    @classmethod
    def of(cls, exchange: Exchange) -> "FileVersion":
        etag = exchange.header("etag") or ""
        return cls(
            _address(exchange),
            etag if etag.isascii() and etag.isprintable() and len(etag) <= 500 else "",
            hashlib.sha256(exchange.body).digest(),
            len(exchange.body),
        )

    def confirmed_by(self, exchange: Exchange) -> "FileVersion | None":
        """With the answer's ETag, if the answer shows that the file is unchanged."""
        if exchange.failure or _address(exchange) != self.address:
            return None
        if exchange.status == HTTPStatus.NOT_MODIFIED:
            return self if self.etag else None
        if exchange.status != HTTPStatus.OK or len(exchange.body) != self.size:
            return None
        now = FileVersion.of(exchange)
        return now if now.digest == self.digest else None


def _address(exchange: Exchange) -> str:
    return exchange.url.partition("?")[0]


class Parsed(NamedTuple):
    result: Description | Diagnosis
    root: FileVersion
    #: The files that its references lead to, by URL.
    linked: Mapping[str, FileVersion]

    @property
    def size(self) -> int:
        result, items = self.result, 2 + len(self.linked)
        if isinstance(result, Diagnosis):
            return items * _ITEM_BYTES
        items += len(result.findings) + len(result.unresolved)
        return items * _ITEM_BYTES + len(result.stored) + len(repr(result.calls))


class ParseCache:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._bytes = 0
        self._entries: dict[Hashable, tuple[Parsed, int]] = {}

    def get(self, key: Hashable) -> Parsed | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, parsed: Parsed) -> None:
        self._remove(key)
        size = parsed.size
        if size > self._most_bytes:
            return
        while self._bytes + size > self._most_bytes:
            # Any one: sites come round in turn, so the oldest is the next to be needed.
            self._remove(random.choice(list(self._entries)))
        self._entries[key] = parsed, size
        self._bytes += size

    def _remove(self, key: Hashable) -> None:
        self._bytes -= self._entries.pop(key, (None, 0))[1]
