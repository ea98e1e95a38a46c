"""A session as an httpx transport, so that httpx's client can keep cookies and run auth flows.

Importing httpx takes longer than a whole Surface check, so import this module only where a
request needs it. Use `Session.fetch`, or `Session.client` for a stream.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import httpx

from monitor.net.decompress import ALL_CODINGS
from monitor.net.exchange import Exchange, Failure, FetchError
from monitor.net.redirects import BAD_LOCATION, TOO_MANY_REDIRECTS, redirect_target
from monitor.net.request import (
    ACCEPT_ENCODING,
    GivenHeaders,
    Headers,
    Request,
    basic,
    check_header,
    is_header_value,
    on_the_wire,
    pairs,
    without,
)
from monitor.net.response import REDIRECTS, Response
from monitor.net.urls import Origin, Url, invalid_url, parse_url

# httpx logs every URL at INFO, and a webhook's URL is a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)

#: Starts a request in the background, given its deadline and a way to make a response for it.
Start = Callable[[Request, Callable[[], float], Callable[[], Response]], asyncio.Task[Response]]

#: A request extension: headers that are sent to the first URL's origin and to no other.
SECRET_HEADERS = "secret_headers"
_CHAIN = "xenia_monitor.chain"

_WRITTEN_BY_US = ("connection", "content-length", "host", "transfer-encoding")


@dataclass(repr=False)
class _Chain:
    """What a request shares with its redirects, to which httpx copies its extensions."""

    origin: Origin | None = None
    secret_headers: Headers = ()
    seconds: float = 0.0
    started: float | None = None
    #: The latest request's URL, and its response once the headers have come.
    url: str = ""
    response: Response | None = None
    cookies: bool = False
    #: Whether the next request follows a redirect.
    redirected: bool = False

    def deadline(self) -> float:
        """The clock starts at the first call, so waiting for a free connection is not counted."""
        if self.started is None:
            self.started = time.monotonic()
        return self.started + self.seconds

    def exchange(self, body: bytes, failure: Failure | None) -> Exchange:
        seconds = time.monotonic() - self.started if self.started else 0.0
        response = self.response
        if response is None:
            return Exchange(self.url, seconds=seconds, failure=failure)
        return Exchange(
            self.url,
            response.status,
            response.headers,
            body,
            seconds,
            failure,
            response.decoded,
            self.cookies,
        )


@dataclass(eq=False)
class Transport(httpx.AsyncBaseTransport):
    """Sending a request and reading its body raise FetchError or LocalFault, not httpx's errors.

    Bodies reach httpx already decompressed, because its own decoders have no size limit.
    """

    start: Start
    timeout: float
    limit: int
    follow: bool

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        ours, chain = await self._translate(request)
        body = _Body(self.start, ours, chain, self.limit, self.follow)
        try:
            response = chain.response = await body.head()
            status, fields = self._head_for_httpx(ours, response, chain)
        except BaseException:
            await body.aclose()
            raise
        return httpx.Response(status, headers=_encoded(fields), stream=body)

    async def _translate(self, request: httpx.Request) -> tuple[Request, _Chain]:
        url = url_of(request)
        chain: _Chain = request.extensions.setdefault(_CHAIN, _Chain())
        if chain.redirected:
            chain.redirected = False
        else:  # A first request, or one that an auth flow repeats.
            chain.origin, chain.started = chain.origin or url.origin, None
            chain.secret_headers = pairs(request.extensions.get(SECRET_HEADERS, ()))
            chain.seconds = request.extensions.get("timeout", {}).get("read") or self.timeout
        chain.url, chain.response = str(url), None
        given = tuple((n.decode("latin-1"), v.decode("latin-1")) for n, v in request.headers.raw)
        headers = without(given, _WRITTEN_BY_US)
        if url.origin != chain.origin:
            # httpx would keep it on the way from http to https.
            headers = without(headers, ("authorization",))
        secret = chain.secret_headers if url.origin == chain.origin else ()
        headers, secret = _merged(headers, secret)
        return Request(request.method, url, headers, secret, await request.aread() or None), chain

    def _head_for_httpx(
        self, request: Request, response: Response, chain: _Chain
    ) -> tuple[int, Headers]:
        """The status and headers, adjusted so that httpx follows redirects as `Session.fetch`."""
        status = response.status
        assert status is not None
        dropped = ("content-encoding", "content-length")
        fields = tuple(
            (name, value)
            for name, value in response.fields
            # A cookie with a control character could not be sent back.
            if (name != "set-cookie" or is_header_value(value))
            and not (name in dropped and "content-encoding" in response.headers)
        )
        if status not in REDIRECTS or "location" not in response.headers:
            return status, fields
        fields = without(fields, ("location",))
        target = redirect_target(request.url, response)
        if target is None:
            if self.follow:
                raise FetchError(BAD_LOCATION)
            return status, fields
        if self.follow:
            onward = request._replace(secret_headers=chain.secret_headers)
            onward = onward.redirected(status, target)
            chain.secret_headers, chain.redirected = onward.secret_headers, True
            chain.cookies = chain.cookies or "set-cookie" in response.headers
            if status == 302 and onward.method != "GET":
                status = 307  # httpx turns every method into GET after a 302; browsers, only POST.
        return status, (*fields, ("location", str(target)))


class _Body(httpx.AsyncByteStream):
    """One request in flight. It yields the response's body as that arrives."""

    def __init__(
        self, start: Start, request: Request, chain: _Chain, limit: int, follow: bool
    ) -> None:
        self._progress = asyncio.Event()
        self._response: Response | None = None

        def new_response() -> Response:
            self._response = Response(
                limit,
                bodiless=request.method == "HEAD",
                follow=follow,
                on_progress=self._progress.set,
                codings=ALL_CODINGS,
            )
            return self._response

        self._task = start(request, chain.deadline, new_response)
        self._task.add_done_callback(lambda _: self._progress.set())

    async def head(self) -> Response:
        while not self._task.done():
            response = self._response
            # A 407 may be the proxy's, which the task will raise as our own fault.
            if response and response.status not in (None, 407) and not response.done:
                return response
            await self._wait()
        response = self._task.result()
        if response.status is None:
            assert response.failure is not None
            raise FetchError(response.failure)
        return response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        response, position = self._response, 0
        assert response is not None
        while position < len(response.body) or not self._task.done():
            if piece := bytes(response.body[position:]):
                position += len(piece)
                yield piece
            else:
                await self._wait()
        self._task.result()
        # Nobody needs the body of a redirect that is followed.
        if response.failure and response.location is None:
            raise FetchError(response.failure)

    async def aclose(self) -> None:
        self._task.cancel()

    async def _wait(self) -> None:
        self._progress.clear()
        await self._progress.wait()


def new_client(
    start: Start,
    user_agent: str,
    *,
    timeout: float,
    limit: int,
    redirects: int,
    auth: httpx.Auth | None,
) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        transport=Transport(start, timeout=timeout, limit=limit, follow=redirects > 0),
        headers={"User-Agent": user_agent, "Accept-Encoding": ACCEPT_ENCODING},
        auth=auth,
        timeout=timeout,
        follow_redirects=redirects > 0,
        # httpx counts the repeat of a request after a 401 as a redirect.
        max_redirects=redirects or 1,
        trust_env=False,
    )


def url_of(request: httpx.Request) -> Url:
    """Raises FetchError."""
    return parse_url(str(request.url.copy_with(fragment=None)))._replace(credentials="")


async def read(response: httpx.Response) -> Exchange:
    """Read a response to its end, and close it. A body that breaks off is in the result."""
    body, failure = bytearray(), None
    try:
        async for piece in response.aiter_bytes():
            body += piece
    except FetchError as error:
        failure = error.failure
    finally:
        await response.aclose()
    return exchange_of(response, bytes(body), failure)


async def read_start(response: httpx.Response, size: int, seconds: float) -> Exchange:
    """Read up to `size` bytes for up to `seconds`, and close. What the rest does is no failure."""
    body = bytearray()
    try:
        with suppress(FetchError, TimeoutError):
            async with asyncio.timeout(seconds):
                pieces = response.aiter_bytes()
                while len(body) < size and (piece := await anext(pieces, None)):
                    body += piece
    finally:
        await response.aclose()
    return exchange_of(response, bytes(body[:size]))


def exchange_of(
    response: httpx.Response, body: bytes = b"", failure: Failure | None = None
) -> Exchange:
    """A response's URL, status and headers, with as much of its body as the caller has read."""
    chain: _Chain = response.request.extensions[_CHAIN]
    return chain.exchange(body, failure)


async def fetch(
    client: httpx.AsyncClient,
    url: str,
    *,
    method: str = "GET",
    headers: GivenHeaders = (),
    secret_headers: GivenHeaders = (),
    body: bytes | None = None,
    reader: Callable[[httpx.Response], Awaitable[Exchange]] = read,
) -> Exchange:
    """Like `Session.fetch`, through a client: whatever the URL or the peer does is in the result.

    `secret_headers` stay at the URL's origin. Raises LocalFault when the failure is ours.
    """
    try:
        target, given = parse_url(url), pairs(headers)
        for header in given:
            check_header(*header)
    except FetchError as error:
        return Exchange("", failure=error.failure)
    # As secret headers these outlive a redirect within the origin, where httpx drops a Cookie.
    secret = pairs(secret_headers) + tuple(each for each in given if each[0].lower() == "cookie")
    if target.credentials and all(name.lower() != "authorization" for name, _ in given + secret):
        secret += (("Authorization", basic(target.credentials)),)
    chain = _Chain(url=str(target))
    try:
        request = client.build_request(
            method,
            str(target),
            headers=_encoded(without(given, ("cookie",))),
            content=body,
            extensions={_CHAIN: chain, SECRET_HEADERS: secret},
        )
        return await reader(await client.send(request, stream=True))
    except FetchError as error:
        return chain.exchange(b"", error.failure)
    except httpx.TooManyRedirects:
        return chain.exchange(b"", TOO_MANY_REDIRECTS)
    except httpx.InvalidURL:
        return chain.exchange(b"", invalid_url().failure)


def _merged(headers: Headers, secret: Headers) -> tuple[Headers, Headers]:
    """Secret headers replace the client's own, but the cookies of both are sent in one header."""
    cookies = [value for name, value in secret + headers if name.lower() == "cookie"]
    headers = without(headers, ("cookie", *(name.lower() for name, _ in secret)))
    secret = without(secret, ("cookie",))
    return headers, (*secret, ("Cookie", "; ".join(cookies))) if cookies else secret


def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(n.encode("latin-1"), on_the_wire(v).encode("latin-1")) for n, v in headers]
