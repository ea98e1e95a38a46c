"""One check's requests, and the connections that they share."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Self, TypeVar

from monitor.model.budget import LIMITS, CheckBudget, Limits
from monitor.model.observation import Cause, Lifetime
from monitor.net.concurrency import adaptive_map
from monitor.net.connection import Connection
from monitor.net.connector import Connector
from monitor.net.exchange import Exchange, FetchError
from monitor.net.host_limit import HostLimiter, HostSlot
from monitor.net.proxy import Proxy, raise_if_unauthorized
from monitor.net.redirects import BAD_LOCATION, TOO_MANY_REDIRECTS, redirect_target
from monitor.net.request import SAFE_METHODS, GivenHeaders, Request, pairs
from monitor.net.response import HUNG_UP, Response
from monitor.net.urls import Origin, parse_url
from monitor.secrets.secret import Secret

if TYPE_CHECKING:
    import httpx

    from monitor.net.credentials import CredentialsAuth

T = TypeVar("T")
R = TypeVar("R")

MOST_CONNECTIONS = 4
#: At this pace the largest Surface check (66 requests) and PROBE run (500) still end in time.
_SLOW_SECONDS = 0.2
#: Leaves room for the resolver's second try, which comes after 5 s.
_DNS_SECONDS = 8.0


class Session:
    """Use it with `async with`, which waits for the site's turn. Start any clock after that."""

    def __init__(
        self,
        connector: Connector,
        user_agent: str,
        host_limiter: HostLimiter | None = None,
        proxy: Secret | None = None,
        auth: "CredentialsAuth | None" = None,
        limits: Limits = LIMITS,
    ) -> None:
        #: A session for the operator's own URLs may last, so its responses are not charged.
        self.budget = CheckBudget(limits)
        self._auth = auth
        self.user_agent = user_agent
        self._connector = connector
        self._host_limiter = host_limiter
        self._slot: HostSlot | None = None
        self._proxy = proxy
        # The operator's own URLs have no bound, so that a slow one delays no other.
        self._connection_limit = (
            asyncio.Semaphore(MOST_CONNECTIONS) if host_limiter else nullcontext()
        )
        self._idle: list[tuple[Origin, Connection]] = []
        self._in_flight: set[asyncio.Task[Response]] = set()
        self._ended = False

    @property
    def address(self) -> str | None:
        """The site's IP address that answered, or that was tried. None behind a proxy."""
        return self._connector.address

    @property
    def certificates(self) -> tuple[Lifetime, ...]:
        """Those of every host that was reached over TLS, their issuers', and the client's own."""
        return tuple(sorted(self._connector.certificates.values(), key=lambda life: life.id))

    @property
    def sent_credentials(self) -> frozenset[tuple[str, str]]:
        """The site's headers and tokens that were sent so far. A check must not show their echo."""
        return frozenset(self._auth.sent if self._auth else ())

    @property
    def uses_sign_in(self) -> bool:
        return bool(self._auth and self._auth.open_sign_in)

    def signs(self, url: str) -> bool:
        """Whether `client` sends the site's credentials to this URL."""
        return self._auth is not None and self._auth.signs(url)

    async def __aenter__(self) -> Self:
        if self._auth:
            await self._auth.prepare()
        connector = self._connector
        if self._proxy:
            connector.proxy = Proxy.read(self._proxy)
        if self._host_limiter and connector.site_origin:
            await connector.resolve_site(_DNS_SECONDS)
            self._slot = await self._host_limiter.acquire(
                connector.address or connector.site_origin.host, connector.site_origin.port
            )
        return self

    async def __aexit__(self, *_: object) -> None:
        self._ended = True
        for task in self._in_flight:
            task.cancel()
        while self._idle:
            self._idle.pop()[1].close()
        if self._slot:
            self._slot.release()
            self._slot = None

    def trust_urls(self, *, use_proxy: bool) -> None:
        """Turn the address guard and `exclude` off, for a check whose URLs are all the operator's.

        Call it before the first request.
        """
        self._connector.drop_guard()
        if not use_proxy:
            self._connector.proxy = None

    async def map(self, work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
        """Each item's result, in order. Items run one at a time, or four once one is slow."""
        return await adaptive_map(work, items, slow=_SLOW_SECONDS, width=MOST_CONNECTIONS)

    async def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: GivenHeaders = (),
        secret_headers: GivenHeaders = (),
        body: bytes | None = None,
        timeout: float,
        limit: int,
        redirects: int = 0,
        as_browser: bool = False,
        reader: "Callable[[httpx.Response], Awaitable[Exchange]] | None" = None,
    ) -> Exchange:
        """Make one request. Whatever the URL or the peer does is in the result.

        `timeout` runs from the start to the last byte, over all redirects, and `limit` counts
        decoded bytes. With no `redirects` allowed, a redirect is an answer like any other.
        `secret_headers` stay at the URL's origin. Raises LocalFault when the failure is ours, and
        BudgetExceededError when the check has received too much.

        With credentials or `as_browser` it goes through httpx, which signs in, keeps cookies over
        redirects, takes more codings, and leaves the body to `reader`. httpx is slow to import,
        and costs more for each request than a whole fleet can pay, so all others go without.
        """
        if self._auth or as_browser:
            from monitor.net import transport

            return await transport.fetch(
                self.client(timeout=timeout, limit=limit, redirects=redirects),
                url,
                method=method,
                headers=headers,
                secret_headers=secret_headers,
                body=body,
                reader=reader or transport.read,
            )
        try:
            request = Request(method, parse_url(url), pairs(headers), pairs(secret_headers), body)
        except FetchError as error:
            return Exchange("", failure=error.failure)
        async with self._connection_limit:
            return await self._follow(request, timeout, limit, redirects)

    def client(
        self, *, timeout: float, limit: int, redirects: int = 0, auth: "httpx.Auth | None" = None
    ) -> "httpx.AsyncClient":
        """An httpx client whose requests go through this session. It needs no closing.

        `timeout` and `limit` are as for `fetch`, and hold for each request. A client is cheap, and
        keeps its own cookies. It raises FetchError or LocalFault; see also `transport.fetch`.
        """
        from monitor.net.transport import new_client  # httpx is slow to import

        return new_client(
            self._start,
            self.user_agent,
            timeout=timeout,
            limit=limit,
            redirects=redirects,
            auth=auth or self._auth,
        )

    def _start(
        self, request: Request, deadline: Callable[[], float], new_response: Callable[[], Response]
    ) -> asyncio.Task[Response]:
        """Send a request in the background, so that its body can be read as it arrives."""

        async def send() -> Response:
            async with self._connection_limit:
                return await self._send(request, deadline(), new_response)

        task = asyncio.create_task(send())
        self._in_flight.add(task)
        task.add_done_callback(self._in_flight.discard)
        return task

    async def _follow(
        self, request: Request, timeout: float, limit: int, redirects: int
    ) -> Exchange:
        started = time.monotonic()
        hops = 0
        while True:
            bodiless = request.method == "HEAD"
            new = partial(Response, limit, bodiless=bodiless, follow=redirects > 0)
            try:
                response = await self._send(request, started + timeout, new)
            except FetchError as error:
                seconds = time.monotonic() - started
                return Exchange(str(request.url), seconds=seconds, failure=error.failure)
            failure, location = response.failure, response.location
            if response.status and location is not None:
                onward = redirect_target(request.url, response)
                if onward and hops < redirects:
                    request, hops = request.redirected(response.status, onward), hops + 1
                    continue
                failure = TOO_MANY_REDIRECTS if onward else BAD_LOCATION
            return Exchange(
                str(request.url),
                response.status,
                response.headers if response.status else {},
                bytes(response.body),
                time.monotonic() - started,
                failure,
                response.decoded,
            )

    async def _send(
        self, request: Request, deadline: float, new_response: Callable[[], Response]
    ) -> Response:
        self.budget.require_left()
        origin = request.url.origin
        proxy = self._connector.proxy if origin.scheme == "http" else None
        message = request.encode(self.user_agent, proxy.lines if proxy else None)
        kept = self._take_idle(origin)
        if kept and request.method not in SAFE_METHODS:
            # The server may be closing it at this moment, and a write cannot be sent twice.
            kept.close()
            kept = None
        while True:
            connection = kept or await self._connector.connect(origin, deadline)
            connection.on_data = self._received
            response = new_response()
            if self._host_limiter:
                response.budget = self.budget
            try:
                await connection.exchange(message, response, deadline)
            finally:
                self._release(origin, connection, reusable=response.reusable)
            if kept and _was_stale(response):
                kept = None
                continue
            if origin.scheme == "https" and response.failure is HUNG_UP and not response.received:
                explained = await self._connector.explain_hang_up(
                    origin, deadline, maybe_http2=connection.protocol is None
                )
                response.failure = explained or HUNG_UP
            if self._slot and response.status:
                self._slot.answered()
            if proxy:
                raise_if_unauthorized(response)
            return response

    def _received(self, count: int) -> None:
        if self._slot:
            self._slot.received(count)

    def _take_idle(self, origin: Origin) -> Connection | None:
        for entry in reversed(self._idle):
            if entry[0] == origin and entry[1].is_open:
                self._idle.remove(entry)
                return entry[1]
        return None

    def _release(self, origin: Origin, connection: Connection, *, reusable: bool) -> None:
        connection.on_data = None
        if not reusable or self._ended:
            connection.close()
            return
        self._idle.append((origin, connection))
        if len(self._idle) > MOST_CONNECTIONS:
            self._idle.pop(0)[1].close()


def _was_stale(response: Response) -> bool:
    """Whether a kept connection had been closed by the server, or held an earlier answer's tail."""
    failure = response.failure
    return response.status is None and failure is not None and failure.cause is Cause.REFUSED
