"""Reading one response from bytes, within bounds. No I/O happens here."""

import re
from collections.abc import Callable

from monitor.model.budget import CheckBudget
from monitor.model.observation import Cause
from monitor.net.decompress import ALL_CODINGS, COMMON_CODINGS, DecompressionError, Decompressor
from monitor.net.exchange import Failure, Fault, no_response
from monitor.net.failures import HTTP2_ONLY
from monitor.net.framing import ChunkedBody, MalformedChunkError, PlainBody
from monitor.net.head import Head, MalformedHeadError, framing_of, parse_head, tokens

REDIRECTS = frozenset({301, 302, 303, 307, 308})
#: For all of a response's headers, those of interim responses included.
HEAD_LIMIT = 128 * 1024
_MOST_CODINGS = 3
_END_OF_HEAD = re.compile(rb"\n\r?\n")
# A short SETTINGS or GOAWAY frame on stream 0, which is what an HTTP/2 server sends first.
_HTTP2_FRAME = re.compile(rb"\0..[\x04\x07]\0{5}", re.DOTALL)
_FRAME_HEADER_BYTES = 9

_LOGS = "Look in the logs of the server, and of any proxy before it."
_HURRY = "Make the server answer sooner."
_NOT_HTTP = no_response(
    Cause.REFUSED,
    "the answer is not valid HTTP",
    "Check that this port serves HTTP; if it speaks TLS, use https://.",
)
_HEAD_TOO_LARGE = no_response(Cause.STATUS, "the headers are over 128 KiB", "Send fewer headers.")
HUNG_UP = no_response(Cause.REFUSED, "the connection was closed with no response", _LOGS)
_SILENT = no_response(Cause.TIMEOUT, "no response came in time", _HURRY)
_STALLED = Failure(Fault.CUT, Cause.TIMEOUT, "the body did not end in time", _HURRY)
_TRUNCATED = Failure(Fault.CUT, Cause.REFUSED, "the connection was closed in mid-body", _LOGS)
_BAD_FRAMING = Failure(Fault.CUT, Cause.STATUS, "the body's chunks are malformed", _LOGS)
_BAD_CODING = Failure(
    Fault.CUT,
    Cause.STATUS,
    "the body cannot be decompressed",
    "Make Content-Encoding say how the body is really encoded.",
)


class Response:
    """Takes bytes until it is `done`."""

    def __init__(
        self,
        limit: int,
        *,
        bodiless: bool = False,
        follow: bool = False,
        on_progress: Callable[[], None] | None = None,
        codings: frozenset[str] = COMMON_CODINGS,
    ) -> None:
        self.status: int | None = None
        self.headers: dict[str, str] = {}
        #: The headers one by one, with names in lower case.
        self.fields: list[tuple[str, str]] = []
        self.body = bytearray()
        self.decoded = True
        self.failure: Failure | None = None
        self.done = False
        #: Whether the connection is left ready for another request.
        self.reusable = False
        #: How many bytes have come, headers included.
        self.received = 0
        #: The check's, to which all that comes is charged. `feed` then raises past its limits.
        self.budget: CheckBudget | None = None
        self._head_lines = self._charged_size = self._charged_lines = 0
        self._limit = limit
        self._bodiless = bodiless
        self._follow = follow
        self._on_progress = on_progress
        self._codings = codings
        self._head = bytearray()
        self._reader: PlainBody | ChunkedBody | None = None
        self._decompressor: Decompressor | None = None
        self._keep_alive = True
        self._coded_size = 0

    @property
    def location(self) -> str | None:
        """Where a redirect that is to be followed leads."""
        return self.headers.get("location") if self._follow and self.status in REDIRECTS else None

    def feed(self, data: bytes) -> None:
        self.received += len(data)
        try:
            if self._reader is None:
                data = self._read_head(data)
            if self._reader is not None:
                self._read_body(self._reader, data)
        except MalformedHeadError as error:
            self._end(no_response(Cause.REFUSED, f"{_NOT_HTTP.detail}: {error}", _LOGS))
        except MalformedChunkError:
            self._end(_BAD_FRAMING)
        except DecompressionError:
            self._end(_BAD_CODING)
        if self.budget:
            self._charge(self.budget)
        if self._on_progress:
            self._on_progress()

    def closed(self, *, cleanly: bool) -> None:
        """The connection ended, which is the end of a body that has no other framing."""
        if self._reader is None:
            self._end(HUNG_UP if _may_start_http(self._head) else _NOT_HTTP)
        elif self._reader.ends_at_close and cleanly:
            self._end_body()
        else:
            self._end(_TRUNCATED)

    def timed_out(self) -> None:
        self._end(_SILENT if self.status is None else _STALLED)

    def _charge(self, budget: CheckBudget) -> None:
        size = max(self.received, len(self.body))
        lines = self._head_lines + (self._reader.lines if self._reader else 0)
        budget.spend_input(size - self._charged_size, 1 + lines - self._charged_lines)
        self._charged_size, self._charged_lines = size, lines

    def _read_head(self, data: bytes) -> bytes:
        """Take in headers, passing over interim responses. Returns what follows the final ones."""
        buffer = self._head
        searched = max(0, len(buffer) - 2)
        buffer += data
        while True:
            if buffer.startswith((b"\r", b"\n")):
                buffer[:] = buffer.lstrip(b"\r\n")
            if len(buffer) >= _FRAME_HEADER_BYTES and not _may_start_http(buffer):
                self._end(HTTP2_ONLY if _HTTP2_FRAME.match(buffer) else _NOT_HTTP)
                return b""
            end = _END_OF_HEAD.search(buffer, searched)
            if self.received - (len(buffer) - end.end() if end else 0) > HEAD_LIMIT:
                self._end(_HEAD_TOO_LARGE)
                return b""
            if end is None:
                return b""
            lines, after = bytes(buffer[: end.start()]), end.end()
            self._head_lines += 1 + lines.count(b"\n")
            head = parse_head(lines.removesuffix(b"\r"))
            del buffer[:after]
            if head.status >= 200 or head.status == 101:
                self._start_body(head)
                self._head = bytearray()
                return bytes(buffer)
            self._keep_alive = self._keep_alive and head.tidy
            searched = 0

    def _start_body(self, head: Head) -> None:
        framing = framing_of(head, bodiless=self._bodiless)
        self.status, self.headers, self.fields = head.status, head.headers, head.fields
        self._keep_alive = self._keep_alive and framing.reusable
        self._reader = ChunkedBody() if framing.chunked else PlainBody(framing.length)
        has_body = not self._bodiless and head.status not in (101, 204, 304)
        if has_body and (framing.codings or "content-encoding" in self.headers):
            named = tokens(self.headers.get("content-encoding", "")) + framing.codings
            self._choose_decompressor([name for name in reversed(named) if name != "identity"])

    def _choose_decompressor(self, codings: list[str]) -> None:
        if 0 < len(codings) <= _MOST_CODINGS and self._codings.issuperset(codings):
            self._decompressor = Decompressor(codings, self._limit)
        else:
            # Browsers ignore a coding that is none, such as `utf-8`.
            self.decoded = (ALL_CODINGS | {"compress"}).isdisjoint(codings)

    def _read_body(self, reader: PlainBody | ChunkedBody, data: bytes) -> None:
        data = reader.feed(data)
        self._coded_size += len(data)
        decompressor = self._decompressor
        self.body += decompressor.feed(data) if decompressor else data
        if len(self.body) > self._limit or (decompressor and decompressor.overflowed):
            del self.body[self._limit :]
            detail = f"the body is over the limit of {self._limit:,} bytes"
            self._end(Failure(Fault.OVER_LIMIT, Cause.STATUS, detail, "Serve a smaller body."))
        elif reader.complete:
            self.reusable = self._keep_alive and reader.tidy
            self._end_body()
        elif self.location is not None:
            self._end(None)
        elif self.received > 2 * HEAD_LIMIT + 8 * self._coded_size:
            self._end(_BAD_FRAMING)  # Endless trailers or chunk extensions.

    def _end_body(self) -> None:
        self._end(_BAD_CODING if self._decompressor and self._decompressor.unfinished else None)

    def _end(self, failure: Failure | None) -> None:
        if not self.done:
            self.done, self.failure = True, failure


def _may_start_http(start: bytearray) -> bool:
    return b"HTTP/".startswith(start[:5].upper())
