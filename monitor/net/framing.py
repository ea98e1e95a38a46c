"""Taking a body out of the bytes that follow a response's headers."""

import re

_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})(?![0-9A-Fa-f])([^\n]*)\n")
_PLAIN_CHUNK_SIZE = re.compile(rb"([1-9A-Fa-f][0-9A-Fa-f]{0,7})\r\n")
_LONGEST_LINE = 16_384


class MalformedChunkError(ValueError):
    pass


class PlainBody:
    """A body of `length` bytes or, with None, one that lasts until the connection closes."""

    lines = 0

    def __init__(self, length: int | None) -> None:
        self._left = length
        self.ends_at_close = length is None
        self.complete = length == 0
        #: False once anything has come that puts the body's end in doubt.
        self.tidy = True

    def feed(self, data: bytes) -> bytes:
        if self._left is None:
            return data
        if len(data) > self._left:
            data, self.tidy = data[: self._left], False
        self._left -= len(data)
        self.complete = not self._left
        return data


class ChunkedBody:
    """A body in chunks. As in curl, whatever follows a chunk's size on its line is ignored."""

    ends_at_close = False

    def __init__(self) -> None:
        self.complete = False
        #: False once anything has come that puts the body's end in doubt.
        self.tidy = True
        #: How many chunks and trailers have come. A chunk counts once for each part.
        self.lines = 0
        self._partial_line = b""
        self._left_in_chunk = 0
        self._read_line = ChunkedBody._read_size

    def feed(self, data: bytes) -> bytes:
        """The part of `data` that is body. Raises MalformedChunkError."""
        data, self._partial_line = self._partial_line + data, b""
        pieces: list[bytes] = []
        position = 0
        while position < len(data) and not self.complete:
            if self._read_line is ChunkedBody._read_size:
                position = _take_plain_chunks(data, position, pieces)
            if self._left_in_chunk:
                piece = data[position : position + self._left_in_chunk]
                pieces.append(piece)
                self._left_in_chunk -= len(piece)
                position += len(piece)
            elif end := data.find(b"\n", position, position + _LONGEST_LINE) + 1:
                line, position = data[position:end], end
                self.tidy = self.tidy and line.endswith(b"\r\n")
                self.lines += self._read_line is ChunkedBody._read_trailer
                self._read_line(self, line)
            elif len(data) - position >= _LONGEST_LINE:
                raise MalformedChunkError
            else:
                self._partial_line, position = data[position:], len(data)
        self.tidy = self.tidy and position == len(data)
        self.lines += len(pieces)
        return b"".join(pieces)

    def _read_size(self, line: bytes) -> None:
        match = _CHUNK_SIZE.match(line)
        if match is None:
            raise MalformedChunkError
        self.tidy = self.tidy and (match[2] == b"\r" or match[2].startswith(b";"))
        self._left_in_chunk = int(match[1], 16)
        self._read_line = (
            ChunkedBody._read_chunk_end if self._left_in_chunk else ChunkedBody._read_trailer
        )

    def _read_chunk_end(self, line: bytes) -> None:
        if line.strip(b"\r\n"):
            raise MalformedChunkError
        self._read_line = ChunkedBody._read_size

    def _read_trailer(self, line: bytes) -> None:
        self.complete = not line.strip(b"\r\n")


def _take_plain_chunks(data: bytes, position: int, pieces: list[bytes]) -> int:
    """A shortcut for whole chunks in the usual form. Returns the position after them."""
    while match := _PLAIN_CHUNK_SIZE.match(data, position):
        start = match.end()
        end = start + int(match[1], 16)
        if data[end : end + 2] != b"\r\n":
            break
        pieces.append(data[start:end])
        position = end + 2
    return position
