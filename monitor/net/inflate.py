"""Undoing gzip and deflate, never past a bound."""

import zlib

_GZIP = 16 + zlib.MAX_WBITS
CODINGS = frozenset({"gzip", "x-gzip", "deflate"})


class Inflater:
    """One content coding of one body. Its methods raise zlib.error."""

    def __init__(self, coding: str) -> None:
        self._gzip = coding != "deflate"
        self._stream: zlib._Decompress | None = None
        self._held = b""

    @property
    def unfinished(self) -> bool:
        return not self._stream.eof if self._stream else bool(self._held)

    def feed(self, data: bytes, most: int) -> bytes:
        """At most `most` bytes. What lies past them is lost, so reaching `most` ends the body."""
        data, self._held = self._held + data, b""
        output = bytearray()
        while data and len(output) < most:
            if self._stream is None or self._stream.eof:
                if len(data) < 2:
                    self._held = data
                    break
                # Members of a gzip file follow one another; anything else after the end is padding.
                if self._stream and not (self._gzip and data.startswith(b"\x1f\x8b")):
                    break
                self._stream = zlib.decompressobj(_GZIP if self._gzip else _deflate_kind(data))
            output += self._stream.decompress(data, most - len(output))
            data = self._stream.unused_data
        return bytes(output)


def _deflate_kind(start: bytes) -> int:
    """Some servers leave out the zlib header that `deflate` should have."""
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    return zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS
