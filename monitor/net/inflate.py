"""Undoing gzip and deflate, never past a bound."""

import zlib

_GZIP = 16 + zlib.MAX_WBITS
#: Each costs a copy of the input that is left.
_MOST_MEMBERS = 100
CODINGS = frozenset({"gzip", "x-gzip", "deflate"})


class Inflater:
    """One content coding of one body. It gives at most one byte more than `limit` in all."""

    def __init__(self, coding: str, limit: int) -> None:
        self._room = limit + 1
        self._members = 0
        self._gzip = coding != "deflate"
        self._stream: zlib._Decompress | None = None
        self._held = b""

    @property
    def unfinished(self) -> bool:
        return not self._stream.eof if self._stream else bool(self._held)

    @property
    def overflowed(self) -> bool:
        return not self._room

    def feed(self, data: bytes) -> bytes:
        """Raises zlib.error."""
        data, self._held = self._held + data, b""
        output = bytearray()
        while data and len(output) < self._room:
            if self._stream is None or self._stream.eof:
                if len(data) < 2:
                    self._held = data
                    break
                # Members of a gzip file follow one another; anything else after the end is padding.
                if self._stream and not (self._gzip and data.startswith(b"\x1f\x8b")):
                    break
                self._members += 1
                if self._members > _MOST_MEMBERS:
                    raise zlib.error("too many members")
                self._stream = zlib.decompressobj(_GZIP if self._gzip else _deflate_kind(data))
            output += self._stream.decompress(data, self._room - len(output))
            data = self._stream.unused_data
        self._room -= len(output)
        return bytes(output)


def _deflate_kind(start: bytes) -> int:
    """Some servers leave out the zlib header that `deflate` should have."""
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    return zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS
