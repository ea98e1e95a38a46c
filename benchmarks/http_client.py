"""What a stock httpx client costs for a Surface check's ten requests, beside our connection."""

import ssl
import time
from collections.abc import Awaitable, Callable
from functools import partial

import click
import httpx
import uvloop

from benchmarks.bench import Bench
from benchmarks.blackbox import asks
from monitor.model.site import Site
from monitor.net import Network

SITES = 200
ROUNDS = 5
#: 100,000 sites an hour.
_CHECKS_A_SECOND = 28

#: Sends one site's requests on one connection, and returns their statuses.
Sender = Callable[[str], Awaitable[list[int | None]]]


def run(bench: Bench) -> None:
    """CPU for ten requests, beside a stock httpx client."""
    for scheme in ("http", "https"):
        origins = bench.sites.origins(bench.count(SITES), scheme)
        costs = uvloop.run(_compare(origins, str(bench.sites.ca_file)))
        for name, seconds in costs.items():
            share = f"{seconds * _CHECKS_A_SECOND:.0%} of a core for 100,000 an hour"
            bench.report(f"{scheme.upper()}, {name}", f"{seconds * 1000:.2f} ms; {share}")


async def _compare(origins: list[str], ca_file: str) -> dict[str, float]:
    """The least CPU time for a site, of several rounds in which the senders take turns."""
    network, context = Network(), ssl.create_default_context(cafile=ca_file)
    senders: dict[str, Sender] = {
        "our connection": partial(_direct, network, ca_file),
        "httpx's client on our connection": partial(_through_httpx, network, ca_file),
        "stock httpx": partial(_stock, context),
    }
    rounds = [
        {name: await _cost(send, origins) for name, send in senders.items()} for _ in range(ROUNDS)
    ]
    return {name: min(each[name] for each in rounds) for name in senders}


async def _cost(send: Sender, origins: list[str]) -> float:
    started = time.process_time()
    for origin in origins:
        if await send(origin) != [200] * 8 + [406, 404]:
            raise click.ClickException(f"{origin} gave a wrong answer, so the run is void")
    return (time.process_time() - started) / len(origins)


async def _direct(network: Network, ca_file: str, origin: str) -> list[int | None]:
    async with network.session(Site("site", origin, ca_file=ca_file)) as session:
        fetch = partial(session.fetch, timeout=5, limit=1_000_000)
        return [(await fetch(a.url, headers={"Accept": a.accept})).status for a in asks(origin)]


async def _through_httpx(network: Network, ca_file: str, origin: str) -> list[int | None]:
    async with network.session(Site("site", origin, ca_file=ca_file)) as session:
        return await _with_client(session.client(timeout=5, limit=1_000_000), origin)


async def _stock(context: ssl.SSLContext, origin: str) -> list[int | None]:
    """A client for each check, since checks share no cookies. They do share the TLS context."""
    async with httpx.AsyncClient(verify=context, trust_env=False) as client:
        return await _with_client(client, origin)


async def _with_client(client: httpx.AsyncClient, origin: str) -> list[int | None]:
    return [
        (await client.get(ask.url, headers={"Accept": ask.accept})).status_code
        for ask in asks(origin)
    ]
