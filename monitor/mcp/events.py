"""Parsing a stream of server-sent events, as the HTML standard defines it."""

from typing import NamedTuple

from monitor.mcp.transport import Budget


class Event(NamedTuple):
    name: str
    data: bytes


class EventParser:
    """Takes a stream in pieces of any size."""

    def __init__(self, budget: Budget) -> None:
        #: With these two, a stream that ends early can be resumed.
        self.last_id = ""
        self.retry_seconds: float | None = None
        self._budget = budget
        self._partial_line = bytearray()
        self._after_cr = False
        self._name = b""
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> list[Event]:
        """The events that this piece completes."""
        # A CRLF may be split between two pieces.
        text = piece.removeprefix(b"\n") if self._after_cr else piece
        self._after_cr = piece.endswith(b"\r")
        parts = text.splitlines(keepends=True)
        self._budget.spend_lines(len(parts))
        events = []
        for part in parts:
            self._partial_line += part
            if part.endswith((b"\n", b"\r")):
                line = bytes(self._partial_line).rstrip(b"\r\n")
                self._partial_line.clear()
                if event := self._take_line(line):
                    events.append(event)
        return events

    def finish(self) -> list[Event]:
        """The last event, where a server left out the blank line after it."""
        return self.feed(b"\r\r")

    def _take_line(self, line: bytes) -> Event | None:
        if not line:
            name, data, self._name, self._data = self._name, self._data, b"", []
            event = Event(name.decode(errors="replace") or "message", b"\n".join(data))
            return event if data else None
        field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        value = value.removeprefix(b" ")
        if field == b"data":
            self._data.append(value)
        elif field == b"event":
            self._name = value
        elif field == b"id":
            self.last_id = value.decode("latin-1")
        elif field == b"retry" and value.isdigit():
            self.retry_seconds = float(value) / 1000
        return None
