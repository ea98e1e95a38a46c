"""Builds the parts that the daemon, `--once` and `recheck` all run on."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from monitor.alerts.notifier import Notifier
from monitor.alerts.rate_limits import Sender
from monitor.checking.checker import Checker, Record
from monitor.checking.executor import Executor
from monitor.checking.health import Health
from monitor.model.config import Config
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.net import Network
from monitor.store.database import read_database
from monitor.store.writer import Writer


@contextmanager
def open_store(path: Path) -> Iterator[tuple[Writer, Database]]:
    with closing(Writer(path)) as writer, closing(read_database(path)) as reader:
        yield writer, reader


class Components:
    """Only the daemon has a `health`, and metrics to hand to the two callbacks."""

    def __init__(
        self,
        config: Callable[[], Config],
        writer: Writer,
        reader: Database,
        record: Record,
        *,
        health: Health | None = None,
        on_checked: Callable[[str, float], None] = lambda profile, seconds: None,
        on_delivery: Callable[[str, str], None] = lambda webhook, outcome: None,
    ) -> None:
        settings = config().settings
        self._on_checked = on_checked
        self.writer = writer
        self.network = Network(settings.contact, settings.exclude)
        self.executor = Executor(config, self.network, health)
        self.checker = Checker(config, self.network, reader, self._timed_check, record)
        self.sender = Sender(self.network, time.time)
        self.notifier = Notifier(writer, self.sender, config, on_delivery)

    async def _timed_check(self, site: Site, profile: str) -> Observation:
        started = time.monotonic()
        seen = await self.executor.check(site, profile)
        self._on_checked(profile, time.monotonic() - started)
        return seen
