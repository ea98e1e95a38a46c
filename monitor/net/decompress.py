"""Decompressing a body, with a limit on what comes out."""

import sys
import zlib
from collections.abc import Callable, Sequence
from typing import Protocol

#: The codings that every request offers.
COMMON_CODINGS = frozenset({"gzip", "x-gzip", "deflate"})
ALL_CODINGS = COMMON_CODINGS | {"br", "zstd"}

#: Each costs a copy of the input that is left.
_MOST_STREAMS = 100
_GZIP_MAGIC = b"\x1f\x8b"


class DecompressionError(Exception):
    pass


class _Stream(Protocol):
    """What the decompressors of zlib and Zstandard have in common."""

    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Decompressor:
    """Undoes a body's codings, outermost first. It gives at most one byte more than `limit`."""

    def __init__(self, codings: Sequence[str], limit: int) -> None:
        # Compression adds little even at its worst, so this ends endless input that gives nothing.
        self._input_room = packed_limit = limit + limit // 4 + 4096
        limits = [*[packed_limit] * (len(codings) - 1), limit]
        self._layers = list(map(_Layer, codings, limits))

    @property
    def unfinished(self) -> bool:
        return any(layer.unfinished for layer in self._layers)

    @property
    def overflowed(self) -> bool:
        return self._input_room < 0 or any(not layer.room for layer in self._layers)

    def feed(self, data: bytes) -> bytes:
        """Raises DecompressionError."""
        self._input_room -= len(data)
        for layer in self._layers:
            data = layer.feed(data)
        return data


class _Layer:
    """One coding. With gzip and Zstandard, several compressed streams may follow one another."""

    def __init__(self, coding: str, limit: int) -> None:
        self.room = limit + 1
        self._coding = coding
        self._open, self._error = _library(coding)
        self._streams = 0
        self._stream: _Stream | None = None
        self._held = b""

    @property
    def unfinished(self) -> bool:
        return not self._stream.eof if self._stream else bool(self._held)

    def feed(self, data: bytes) -> bytes:
        data, self._held = self._held + data, b""
        output = bytearray()
        while data and len(output) < self.room:
            if self._stream is None or self._stream.eof:
                if len(data) < 2 and self._coding != "br":  # Brotli's empty stream is one byte.
                    self._held = data
                    break
                if self._stream and not self._starts_another_stream(data):
                    break  # Padding.
                self._streams += 1
                if self._streams > _MOST_STREAMS:
                    raise DecompressionError
                self._stream = self._open(data)
            try:
                output += self._stream.decompress(data, self.room - len(output))
            except self._error:
                raise DecompressionError from None
            data = self._stream.unused_data
        self.room -= len(output)
        return bytes(output)

    def _starts_another_stream(self, data: bytes) -> bool:
        return self._coding == "zstd" or ("gzip" in self._coding and data.startswith(_GZIP_MAGIC))


class _Brotli:
    unused_data = b""

    def __init__(self, _start: bytes) -> None:
        import brotli

        self._decompressor = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._decompressor.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        # The library stops at the first of its buffer sizes that reaches the limit.
        output: bytes = self._decompressor.process(data, output_buffer_limit=max_length)
        while len(output) < max_length and not self.eof:
            more = self._decompressor.process(b"", output_buffer_limit=max_length - len(output))
            if not more:
                break
            output += more
        return output[:max_length]


def _library(coding: str) -> tuple[Callable[[bytes], _Stream], type[Exception]]:
    """How to open a stream, given its first bytes, and the error that bad data raises."""
    # Most processes never meet these two, so they are imported at first use.
    if coding == "br":
        import brotli

        return _Brotli, brotli.error
    if coding == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return lambda _: zstd.ZstdDecompressor(), zstd.ZstdError
    return _open_deflate if coding == "deflate" else _open_gzip, zlib.error


def _open_gzip(_start: bytes) -> _Stream:
    # As curl does, this also takes a zlib stream that is labelled gzip.
    return zlib.decompressobj(32 + zlib.MAX_WBITS)


def _open_deflate(start: bytes) -> _Stream:
    """Some servers leave out the zlib header that `deflate` should have."""
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    return zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
