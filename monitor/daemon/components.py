"""Builds the parts that the daemon, `--once` and `recheck` all run on."""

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
from monitor.model.config import Config
from monitor.net import Network
from monitor.store.database import read_database
from monitor.store.writer import Writer

if TYPE_CHECKING:
    from monitor.metrics import Metrics


@contextmanager
def open_store(path: Path) -> Iterator[tuple[Writer, Database]]:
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
