"""From names to addresses, without letting one slow name hold up another."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future

from cachetools import TTLCache

from monitor.model.observation import Cause
from monitor.net.concurrency import start_shared
from monitor.net.exchange import FetchError, LocalFault, no_response
from monitor.net.failures import raise_if_local
from monitor.net.guard import as_address

#: Gives a name's addresses, best first, or raises OSError.
Resolver = Callable[[str], Awaitable[Sequence[str]]]

#: Long enough for the profiles of one site to share a look-up; shorter than any usual TTL.
_KEEP_SECONDS = 5.0
_MOST_KEPT = 1024
_MOST_PENDING = 1024


async def system_resolver(host: str) -> Sequence[str]:
    """Ask the operating system, in a thread of the look-up's own.

    A look-up cannot be cancelled, so slow names would fill any pool, and delay our exit.
    """
    answer: Future[Sequence[str]] = Future()
    answer.set_running_or_notify_cancel()

    def look_up() -> None:
        try:
            answer.set_result(_addresses_of(host))
        except Exception as error:
            answer.set_exception(error)

    try:
        threading.Thread(target=look_up, name="dns", daemon=True).start()
    except RuntimeError:
        raise LocalFault(
            "cannot start a thread for DNS; raise the limit on tasks", obstacle=None
        ) from None
    return await asyncio.wrap_future(answer)


def _addresses_of(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        # With no file descriptor to spare, libc says that the name is unknown. This raises then.
        socket.socket().close()
        raise
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class DnsCache:
    """Shares look-ups that overlap, and remembers answers for a moment."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._known: TTLCache[str, Sequence[str]] = TTLCache(_MOST_KEPT, _KEEP_SECONDS)
        self._pending: dict[str, asyncio.Task[Sequence[str]]] = {}

    @property
    def is_crowded(self) -> bool:
        """Whether so many look-ups are unanswered that a burst of more could be refused."""
        return len(self._pending) >= _MOST_PENDING // 2

    async def addresses(self, host: str, timeout: float) -> Sequence[str]:
        """At least one address. Raises FetchError or LocalFault."""
        if as_address(host):
            return (host,)
        if addresses := self._known.get(host):
            return addresses
        lookup = self._pending.get(host) or self._start(host)
        await asyncio.wait([lookup], timeout=timeout)
        if not lookup.done():
            raise _unresolved(f"the DNS look-up of {host} timed out")
        return lookup.result()

    def _start(self, host: str) -> asyncio.Task[Sequence[str]]:
        if len(self._pending) >= _MOST_PENDING:
            raise LocalFault(
                "too many DNS look-ups are unanswered; check this machine's resolver", obstacle=None
            )
        return start_shared(self._pending, host, self._look_up(host))

    async def _look_up(self, host: str) -> Sequence[str]:
        try:
            addresses = await self._resolver(host)
        except OSError as error:
            raise_if_local(error)
            addresses = ()
        if not addresses:
            raise _unresolved(f"DNS gave no address for {host}")
        self._known[host] = addresses
        return addresses


def _unresolved(detail: str) -> FetchError:
    fix = "Check the spelling of the name, its DNS records and its name servers."
    return FetchError(no_response(Cause.DNS, detail, fix))
