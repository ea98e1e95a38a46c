"""The requests of one check. They share a deadline, and stop once the site has answered 429."""

import time
from collections.abc import Collection, Mapping
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.observation import Cause, Finding
from monitor.net import Exchange, Failure, Fault, FetchError, Session
from monitor.net.redirects import BAD_LOCATION, TOO_MANY_REDIRECTS
from monitor.net.response import REDIRECTS
from monitor.net.urls import Origin, join_url, parse_url
from monitor.profiles.content import links

#: How much of a page is read. A longer one costs the connection.
PAGE_LIMIT = 256 * 1024

_REQUEST_SECONDS = 10.0
_CHECK_SECONDS = 120.0
#: RFC 9309 has a crawler follow at least five.
_REDIRECTS = 5
#: A server that compresses gives no length, which would cost a GET.
_UNCOMPRESSED = {"Accept-Encoding": "identity"}
_OUT_OF_TIME = Failure(Fault.UNSENDABLE, Cause.TIMEOUT, "the check ran out of time")
_THROTTLED = Failure(Fault.UNSENDABLE, Cause.STATUS, "an earlier request got a 429")


class Requests:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._deadline = time.monotonic() + _CHECK_SECONDS
        self.throttled: Exchange | None = None

    async def get(
        self,
        url: str,
        limit: int = PAGE_LIMIT,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        redirects: int = _REDIRECTS,
    ) -> Exchange:
        timeout = min(_REQUEST_SECONDS, self._deadline - time.monotonic())
        if self.throttled or timeout <= 0:
            return Exchange(url, failure=_THROTTLED if self.throttled else _OUT_OF_TIME)
        exchange = await self.session.fetch(
            url,
            method=method,
            headers=headers or (),
            timeout=timeout,
            limit=limit,
            redirects=redirects,
        )
        if exchange.status == HTTPStatus.TOO_MANY_REQUESTS:
            self.throttled = exchange
        return exchange

    async def try_link(
        self, origins: Collection[Origin], home: Exchange | None, url: str
    ) -> tuple[Finding | None, bool]:
        """Its finding, and whether the site refuses it for good."""
        exchange = await self._within(origins, url, "HEAD", _UNCOMPRESSED)
        timed_out = exchange.failure is not None and exchange.failure.cause is Cause.TIMEOUT
        if has_body := not (timed_out or links.is_settled_by(exchange, home)):
            exchange = await self._within(origins, url, "GET", {})
        return links.finding(url, exchange, home, has_body=has_body), is_lasting_refusal(exchange)

    async def _within(
        self, origins: Collection[Origin], url: str, method: str, headers: Mapping[str, str]
    ) -> Exchange:
        """A redirect that leaves these origins is the answer."""
        for _ in range(1 + _REDIRECTS):
            exchange = await self.get(url, method=method, headers=headers, redirects=0)
            location = exchange.header("location")
            if exchange.status not in REDIRECTS or not location:
                return exchange
            location = location.encode("latin-1").decode(errors="replace")
            try:
                onward = join_url(parse_url(url), location)
            except FetchError:
                return replace(exchange, failure=BAD_LOCATION)
            if onward.origin not in origins:
                return exchange
            url = str(onward)
        return replace(exchange, failure=TOO_MANY_REDIRECTS)


def is_lasting_refusal(exchange: Exchange) -> bool:
    """A redirect counts too, since it is one that could not be followed."""
    status = exchange.status or 0
    is_passing = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return status // 100 in (3, 4) and not is_passing
