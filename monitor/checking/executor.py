"""Where a check runs: in this process, or with a `broker` on a worker."""

from collections.abc import Callable

from monitor.checking.health import Health
from monitor.checking.recheck import recheck
from monitor.config.queues import goes_to_workers
from monitor.config.secrets import check_broker
from monitor.model.config import Config
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.net import Network


class Executor:
    """With no workers, a daemon's check waits for some, and `health` says so.

    A command has no `health` and cannot wait, so its check raises UnservedError.
    """

    def __init__(
        self, config: Callable[[], Config], network: Network, health: Health | None = None
    ) -> None:
        self._network = network
        self._client = None
        if url := config().settings.broker:
            check_broker(config())
            from monitor.checking.remote.client import Client

            self._client = Client(url, config, health)

    async def require_supported_broker(self) -> None:
        if self._client:
            await self._client.broker.require_supported_version()

    async def run(self) -> None:
        """Stay connected to the broker, if there is one."""
        if self._client:
            await self._client.run()

    async def check(self, site: Site, profile: str) -> Observation:
        if self._client and goes_to_workers(site, profile):
            return await self._client.check(site, profile)
        return await recheck(self._network, site, profile)

    def require_workers(self, site: Site) -> None:
        """Raises UnservedError if the site is known to lack the workers that it needs."""
        if self._client and any(goes_to_workers(site, profile) for profile in site.profiles):
            self._client.require_workers(site)
