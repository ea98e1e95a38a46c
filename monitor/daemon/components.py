"""Builds the parts that the daemon, `--once` and `recheck` all run on."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlite_utils import Database

from monitor.alerts.notifier import Notifier
from monitor.alerts.rate_limits import Sender
from monitor.checking.checker import Checker
from monitor.checking.executor import Executor
from monitor.checking.health import Health
from monitor.checking.recorder import Recorder
from monitor.daemon import systemd
from monitor.model.config import Config
from monitor.net import Network
from monitor.store.database import needs_migration, read_database
from monitor.store.writer import Writer

if TYPE_CHECKING:
    from monitor.metrics import Metrics

log = logging.getLogger(__name__)

_UPGRADE_SECONDS = 24 * 3600


@contextmanager
def open_store(path: Path) -> Iterator[tuple[Writer, Database]]:
    if needs_migration(path):
        log.info("upgrading the database, which for a large one takes minutes")
        # It is one transaction, so each start that systemd ended would begin it again.
        systemd.notify(f"EXTEND_TIMEOUT_USEC={_UPGRADE_SECONDS * 10**6}", "STATUS=Upgrading")
    with closing(Writer(path)) as writer, closing(read_database(path)) as reader:
        yield writer, reader


class Components:
    """Only the daemon has `health` and `metrics`."""

    def __init__(
        self,
        config: Callable[[], Config],
        writer: Writer,
        reader: Database,
        recorder: Recorder,
        health: Health | None = None,
        metrics: "Metrics | None" = None,
    ) -> None:
        settings = config().settings
        self.writer = writer
        self.network = Network(settings.contact, settings.exclude)
        self.sender = Sender(self.network, time.time)
        on_delivery = metrics.delivery if metrics else lambda webhook, outcome: None
        self.notifier = Notifier(writer, self.sender, config, on_delivery)
        self.executor = Executor(config, self.network, health)
        self.checker = Checker(
            config, self.network, reader, self.executor, recorder, self.notifier, metrics
        )
