"""The requests of one check, within its time."""

import time
from http import HTTPStatus

from monitor.model.observation import ManifestStatus
from monitor.model.site import Site
from monitor.net import Exchange, Session
from monitor.net.request import Headers
from monitor.profiles.openapi.description import Description
from monitor.profiles.shared.diagnosis import Diagnosis

REQUEST_SECONDS = 10.0
#: For a request whose answer is known to be large.
DOWNLOAD_SECONDS = 60.0
#: No request starts later than this into a check.
CHECK_SECONDS = 240.0

OUT_OF_TIME = Diagnosis(
    "not judged: the check's time ran out",
    "Make the site answer sooner, or watch fewer documents and calls.",
    ManifestStatus.UNJUDGED,
)


class Fetcher:
    def __init__(self, site: Site, session: Session, now: float) -> None:
        self.site = site
        self.session = session
        #: The longest wait that the site has asked for.
        self.retry_after: float | None = None
        self._now = now
        self._deadline = time.monotonic() + CHECK_SECONDS
        self._operations: dict[object, int] = {}

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def admit(self, found: Description) -> None:
        """Raises as soon as the documents so far have too many operations. Copies count once."""
        self._operations[found.content] = len(found.findings)
        self.session.budget.admit_findings(sum(self._operations.values()))

    async def fetch(
        self,
        url: str,
        headers: Headers,
        *,
        limit: int,
        method: str = "GET",
        redirects: int = 0,
        seconds: float = REQUEST_SECONDS,
    ) -> Exchange:
        timeout = self.site.timeout or seconds
        exchange = await self.session.fetch(
            url, method=method, headers=headers, timeout=timeout, limit=limit, redirects=redirects
        )
        if exchange.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
            wait = exchange.retry_after(self._now)
            self.retry_after = max(filter(None, (wait, self.retry_after)), default=None)
        return exchange
