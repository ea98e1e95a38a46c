"""What a document was parsed into, and how to tell that its files are still the same."""

import hashlib
from collections.abc import Mapping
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
        items += len(result.findings) + len(result.unread)
        return items * _ITEM_BYTES + len(result.stored) + len(repr(result.calls))
