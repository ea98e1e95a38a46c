"""Connecting to the first of a host's addresses that answers (RFC 8305, Happy Eyeballs)."""

import asyncio
import errno
from collections.abc import Awaitable, Callable, Sequence
from itertools import zip_longest

from monitor.net.connection import Connection
from monitor.net.exchange import FetchError, LocalFault
from monitor.net.failures import connect_failure, raise_if_local

#: Connects a protocol to an IP address and a port, or raises OSError.
Dialer = Callable[[asyncio.Protocol, str, int], Awaitable[object]]

_HEAD_START_SECONDS = 0.25
_MOST_ADDRESSES = 8


async def system_dialer(protocol: asyncio.Protocol, address: str, port: int) -> None:
    await asyncio.get_running_loop().create_connection(lambda: protocol, address, port)


async def dial(dialer: Dialer, addresses: Sequence[str], port: int) -> tuple[Connection, str]:
    """A connection, and the address that took it. Raises FetchError or LocalFault."""
    try:
        if len(addresses) == 1:
            return await _attempt(dialer, addresses[0], port)
        return await _race(dialer, _alternate(addresses)[:_MOST_ADDRESSES], port)
    except OSError as error:
        raise_if_local(error)
        raise FetchError(connect_failure(error)) from None


async def _attempt(dialer: Dialer, address: str, port: int) -> tuple[Connection, str]:
    connection = Connection()
    try:
        await dialer(connection, address, port)
    except BaseException as error:
        connection.close()
        # For IPv6 the same error means that this machine has none.
        if getattr(error, "errno", None) == errno.EADDRNOTAVAIL and ":" not in address:
            raise LocalFault(
                "the monitor is out of local ports; lower concurrency", obstacle=None
            ) from None
        raise
    return connection, address


async def _race(dialer: Dialer, waiting: list[str], port: int) -> tuple[Connection, str]:
    running: set[asyncio.Task[tuple[Connection, str]]] = set()
    errors: list[OSError] = []
    try:
        while waiting or running:
            if waiting:
                running.add(asyncio.create_task(_attempt(dialer, waiting.pop(0), port)))
            patience = _HEAD_START_SECONDS if waiting else None
            done, _ = await asyncio.wait(running, timeout=patience, return_when="FIRST_COMPLETED")
            for attempt in done:
                running.remove(attempt)
                try:
                    return attempt.result()
                except OSError as error:
                    raise_if_local(error)
                    errors.append(error)
    finally:
        for attempt in running:
            attempt.cancel()
            attempt.add_done_callback(_discard)
    # A refusal says more than the other family's "no route".
    raise max(errors, key=lambda error: isinstance(error, ConnectionError))


def _discard(attempt: asyncio.Task[tuple[Connection, str]]) -> None:
    if not attempt.cancelled() and attempt.exception() is None:
        attempt.result()[0].close()


def _alternate(addresses: Sequence[str]) -> list[str]:
    """The same addresses with the two families taking turns."""
    first = [each for each in addresses if (":" in each) == (":" in addresses[0])]
    second = [each for each in addresses if each not in first]
    return [each for pair in zip_longest(first, second) for each in pair if each]
