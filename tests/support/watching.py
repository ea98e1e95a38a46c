"""One profile's real checker, on a scripted site, feeding the real ledger."""

import asyncio

from monitor.checking.recheck import recheck
from monitor.net import Network
from tests.support.story import Story


class Watching(Story):
    def __init__(self, served, profile, **keys):
        super().__init__(url=served.origin, profiles=(profile,), **keys)
        self.served = served
        self.latest = None

    def serves(self, *routes):
        """Serve these from now on, and check often enough to confirm any change."""
        self.served.routes = list(routes)
        self.served.requests.clear()
        self.latest = asyncio.run(recheck(Network(), self.site, self.site.profiles[0]))
        return self.sees(self.latest, times=self.site.confirm + 1)

    @property
    def findings(self):
        return {finding.key: finding for finding in self.latest.findings}
