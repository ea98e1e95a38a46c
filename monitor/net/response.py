"""Reading one response from bytes, within bounds. No I/O happens here."""

import zlib
from collections.abc import Callable
from typing import NoReturn

import httptools

from monitor.model.observation import Cause
from monitor.net.exchange import Failure, Fault, no_response
from monitor.net.inflate import CODINGS, Inflater

Until = Callable[[bytes], bool]

REDIRECTS = frozenset({301, 302, 303, 307, 308})
#: For all of a response's headers, those of interim responses included.
HEAD_LIMIT = 128 * 1024
_MOST_CODINGS = 3

_LOGS = "Look in the logs of the server, and of any proxy before it."
_HURRY = "Make the server answer sooner."
_NOT_HTTP = no_response(
    Cause.REFUSED,
    "the answer is not valid HTTP",
    "Check that this port serves HTTP; if it speaks TLS, use https://.",
)
_HEAD_TOO_LARGE = no_response(Cause.STATUS, "the headers are over 128 KiB", "Send fewer headers.")
_HUNG_UP = no_response(Cause.REFUSED, "the connection was closed with no response", _LOGS)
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


class _Stop(Exception):  # noqa: N818 (no error: a callback's only way to halt the parser)
    pass


class Response:
    """Takes bytes until it is `done`. The `on_` methods are httptools' callbacks."""

    def __init__(
        self,
        limit: int,
        *,
        bodiless: bool = False,
        follow: bool = False,
        until: Until | None = None,
        on_progress: Callable[[], None] | None = None,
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
        self._limit = limit
        self._bodiless = bodiless
        self._follow = follow
        self._until = until
        self._on_progress = on_progress
        self._inflaters: list[Inflater] = []
        self._received = self._head_size = self._coded_size = 0
        self._parser = httptools.HttpResponseParser(self)
        # As curl is. A client that shares no connection has nothing to be smuggled past.
        self._parser.set_dangerous_leniencies(
            lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )

    @property
    def location(self) -> str | None:
        """Where a redirect that is to be followed leads."""
        return self.headers.get("location") if self._follow and self.status in REDIRECTS else None

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        parser = self._parser  # Outlives `_end`, which a callback may call.
        try:
            parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.reusable = False
            self._end(_NOT_HTTP if self.status is None else _BAD_FRAMING)
        if not self.done:
            self._consider_stopping()
        if self._on_progress:
            self._on_progress()

    def closed(self, *, cleanly: bool) -> None:
        """The connection ended, which is the end of a body that has no other framing."""
        if self.status is None:
            self._end(_HUNG_UP)
            return
        chunked = self.headers.get("transfer-encoding", "").lower().endswith("chunked")
        if chunked or "content-length" in self.headers or not cleanly:
            self._end(_TRUNCATED)
        else:
            self._end_body()

    def timed_out(self) -> None:
        self._end(_SILENT if self.status is None else _STALLED)

    def on_message_begin(self) -> None:
        if self.done:
            raise _Stop

    def on_header(self, raw_name: bytes, raw_value: bytes) -> None:
        if self.status is not None:
            return  # A trailer.
        self._head_size += len(raw_name) + len(raw_value) + 4
        if self._head_size > HEAD_LIMIT:
            self._stop(_HEAD_TOO_LARGE)
        name = raw_name.decode("latin-1").lower()
        value = raw_value.decode("latin-1").strip(" \t")
        self.fields.append((name, value))
        self.headers[name] = f"{self.headers[name]}, {value}" if name in self.headers else value

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status < 100:
            self._stop(_NOT_HTTP)
        if status < 200 and status != 101:
            self.headers, self.fields = {}, []
            return
        self.status = status
        if self._bodiless or status in (101, 204, 304):
            # The parser does not know the request, and would wait for a HEAD's body.
            self.reusable = status != 101 and self._parser.should_keep_alive()
            self._end(None)
        elif "content-encoding" in self.headers:
            self._choose_inflaters(self.headers["content-encoding"])

    def on_body(self, data: bytes) -> None:
        if self.done:
            raise _Stop
        if self.status is None:
            self._stop(_NOT_HTTP)  # An interim response has no body.
        self._coded_size += len(data)
        self.body += self._inflate(data)
        overflowed = self._inflaters and (
            self._coded_size > self._coded_limit or any(each.overflowed for each in self._inflaters)
        )
        if overflowed or len(self.body) > self._limit:
            del self.body[self._limit :]
            self._stop(self._over_limit())

    def on_message_complete(self) -> None:
        if self.status is not None and not self.done:
            self.reusable = self._parser.should_keep_alive()
            self._end_body()

    def _choose_inflaters(self, header: str) -> None:
        names = (name.strip() for name in reversed(header.lower().split(",")))
        codings = [name for name in names if name not in ("", "identity")]
        if len(codings) <= _MOST_CODINGS and CODINGS.issuperset(codings):
            limits = [*[self._coded_limit] * (len(codings) - 1), self._limit]
            self._inflaters = list(map(Inflater, codings, limits))
        else:
            # Browsers ignore a coding that is none, such as `utf-8`.
            self.decoded = CODINGS.union(("br", "zstd", "compress")).isdisjoint(codings)

    def _inflate(self, data: bytes) -> bytes:
        try:
            for inflater in self._inflaters:
                data = inflater.feed(data)
        except zlib.error:
            self._stop(_BAD_CODING)
        return data

    @property
    def _coded_limit(self) -> int:
        """Compression adds little even at its worst, so endless input that gives nothing ends."""
        return self._limit + self._limit // 4 + 4096

    def _consider_stopping(self) -> None:
        if self.status is None:
            if self._received > HEAD_LIMIT:
                self._end(_HEAD_TOO_LARGE)
        elif self.location is not None or (self._until and self._until(bytes(self.body))):
            self._end(None)
        elif self._received > 2 * HEAD_LIMIT + 8 * self._coded_size:
            self._end(_BAD_FRAMING)  # Endless trailers or chunk extensions.

    def _over_limit(self) -> Failure:
        detail = f"the body is over the limit of {self._limit:,} bytes"
        return Failure(Fault.OVER_LIMIT, Cause.STATUS, detail, "Serve a smaller body.")

    def _end_body(self) -> None:
        unfinished = self._inflaters and any(each.unfinished for each in self._inflaters)
        self._end(_BAD_CODING if unfinished else None)

    def _stop(self, failure: Failure) -> NoReturn:
        self._end(failure)
        raise _Stop

    def _end(self, failure: Failure | None) -> None:
        if not self.done:
            self.done, self.failure = True, failure
            # The parser points back at us, and a cycle would keep the body until the next sweep.
            del self._parser
