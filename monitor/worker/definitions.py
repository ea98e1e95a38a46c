"""A worker's own config, which alone decides what it will check, and how."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence

from monitor.checking.remote.messages import Job, digest_of
from monitor.config.load import load_config
from monitor.config.queues import goes_to_workers, queue_of
from monitor.config.secrets import check_worker_secrets
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.site import Site
from monitor.net import Network
from monitor.text.strings import counted

log = logging.getLogger(__name__)

#: Jobs can ask for a reload, and must not keep the worker reading its config.
_REST_SECONDS = 1.0
_REST_PER_SECOND_READ = 4


class Definitions:
    def __init__(self, config: Config, queues: Sequence[str], network: Network) -> None:
        self._config, self._queues, self._network = config, queues, network
        self._reloading = asyncio.Lock()
        self._read_at = self._rested_at = -math.inf
        self._refusal = ""

    def summary(self) -> str:
        count = sum(queue_of(site) in self._queues for site in self._config.sites.values())
        return f"serving {counted(count, 'site')} of {', '.join(self._queues)}"

    async def find(self, job: Job) -> Site | None:
        """The job's site, if our config defines it as the daemon's does. Reloads once if not."""
        if site := self._match(job):
            return site
        await self.reload(by_hand=False)
        return self._match(job)

    async def reload(self, *, by_hand: bool) -> None:
        """Reloads that jobs ask for are merged and rate-limited, and log only what changed."""
        asked_at = time.monotonic()
        async with self._reloading:
            if not by_hand:
                if self._read_at > asked_at:
                    return
                await asyncio.sleep(max(0.0, self._rested_at - time.monotonic()))
            self._read_at = time.monotonic()
            try:
                self._swap(await asyncio.to_thread(self._read), by_hand)
            except OperatorError as error:
                if by_hand or str(error) != self._refusal:
                    for line in str(error).split("\n"):
                        log.error("reload refused, nothing changed: %s", line)
                self._refusal = str(error)
            took = time.monotonic() - self._read_at
            self._rested_at = time.monotonic() + max(_REST_SECONDS, _REST_PER_SECOND_READ * took)

    def _match(self, job: Job) -> Site | None:
        site = self._config.sites.get(job.site_key)
        if site is None or queue_of(site) not in self._queues:
            return None
        ours = job.profile in site.profiles and goes_to_workers(site, job.profile)
        return site if ours and digest_of(site) == job.digest else None

    def _read(self) -> Config:
        config = load_config(self._config.path)
        check_worker_secrets(config, self._queues)
        return config

    def _swap(self, config: Config, by_hand: bool) -> None:
        old, self._config, self._refusal = self._config, config, ""
        self._network.configure(config.settings.contact, config.settings.exclude)
        if config.settings.broker != old.settings.broker:
            log.warning("[monitor] broker has changed, which takes effect at the next restart")
        if by_hand or config != old:
            log.info("reloaded: %s", self.summary())
