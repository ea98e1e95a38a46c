"""Testing our own network, before a site is blamed for giving no response."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from urllib.parse import urlsplit

from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.site import Site
from monitor.model.watch import Watch
from monitor.net import Network
from monitor.secrets.secret import Secret
from monitor.text.hosts import is_loopback

log = logging.getLogger(__name__)

REFERENCE_SITES = 5
REMEMBERED = 64
TIMEOUT_SECONDS = 5.0
#: Between two probes. Usually the first answers, and no other is sent.
STAGGER_SECONDS = 0.2
BETWEEN_ROUNDS_SECONDS = 1.0

#: Says whether something answered.
Probe = Callable[[], Awaitable[bool]]


class Connectivity:
    """Tries the operator's canaries, or else sites that answered lately at other addresses."""

    def __init__(
        self, network: Network, config: Callable[[], Config], answering: Iterable[Watch]
    ) -> None:
        self._network, self._config = network, config
        #: Site keys by address, latest last.
        self._reference_sites = {
            w.address: w.site.key for w in reversed(list(answering)) if w.address
        }
        self._rounds: dict[bool, asyncio.Task[bool]] = {}
        self._next_round = -math.inf

    def note(self, site: Site, watch: Watch) -> None:
        """Keep up with which sites would make good references."""
        if watch.address is None:
            return
        if watch.status.latest.answered:
            self._reference_sites.pop(watch.address, None)
            self._reference_sites[watch.address] = site.key
            if len(self._reference_sites) > REMEMBERED:
                del self._reference_sites[next(iter(self._reference_sites))]
        elif (
            watch.status.outage.witnessed >= site.confirm
            and self._reference_sites.get(watch.address) == site.key
        ):
            del self._reference_sites[watch.address]

    async def is_blind(self, site_url: str | None, address: str | None) -> bool:
        """Whether nothing else answers either. False if there are too few others to try."""
        local = is_loopback(address or urlsplit(site_url or "").hostname or "")
        if not self._config().settings.canaries:
            others = [at for at in self._sites(local) if at != address]
            if len(others) < REFERENCE_SITES:
                return False
        # Only a round that has yet to start is shared: an earlier one says nothing about now.
        if local not in self._rounds:
            self._rounds[local] = asyncio.create_task(self._round(local))
        return await asyncio.shield(self._rounds[local])

    async def _round(self, local: bool) -> bool:
        await asyncio.sleep(max(0.0, self._next_round - time.monotonic()))
        self._next_round = time.monotonic() + BETWEEN_ROUNDS_SECONDS
        del self._rounds[local]
        probes: list[Probe] = [
            partial(self._canary, url) for url in self._config().settings.canaries
        ]
        # One more than needed, since one of them may be at the address in question.
        sites = list(self._sites(local).values())[: REFERENCE_SITES + 1]
        return await _none_answers(
            probes or [partial(self._reference_site, site) for site in sites]
        )

    def _sites(self, local: bool) -> dict[str, Site]:
        """Reference sites by address, latest first. Loopback answers even with the cable pulled."""
        config = self._config()
        if config.settings.broker:
            return {}  # Workers reach those sites, and the daemon may not.
        return {
            address: config.sites[key]
            for address, key in reversed(self._reference_sites.items())
            if key in config.sites and (local or not is_loopback(address))
        }

    async def _canary(self, url: Secret) -> bool:
        settings = self._config().settings
        async with self._network.trusted(settings.ca_file, settings.proxy) as session:
            exchange = await session.fetch(url.reveal(), timeout=TIMEOUT_SECONDS, limit=0)
        return exchange.status is not None

    async def _reference_site(self, site: Site) -> bool:
        async with self._network.session(site) as session:
            url = f"{site.origin}/"
            exchange = await session.fetch(url, method="HEAD", timeout=TIMEOUT_SECONDS, limit=0)
        return exchange.status is not None


async def _none_answers(probes: Sequence[Probe]) -> bool:
    """Start the probes one after another, and stop at the first answer."""
    waiting = list(probes)
    running: set[asyncio.Task[bool | None]] = set()
    tried = False
    try:
        while waiting or running:
            if waiting:
                running.add(asyncio.create_task(_attempt(waiting.pop(0))))
            done, running = await asyncio.wait(
                running,
                timeout=STAGGER_SECONDS if waiting else None,
                return_when=asyncio.FIRST_COMPLETED,
            )
            if any(task.result() for task in done):
                return False
            tried = tried or any(task.result() is not None for task in done)
    finally:
        for task in running:
            task.cancel()
    return tried


async def _attempt(probe: Probe) -> bool | None:
    try:
        return await probe()
    except OperatorError as error:
        log.warning("could not try a canary: %s", error)
        return None
