"""The daemon: builds each part once, hands it down, and runs them until told to stop."""

import asyncio
import logging
import signal
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.alerts.self_alerts import SelfAlerts
from monitor.checking.health import Health
from monitor.checking.recorder import BatchRecorder
from monitor.config.listening import require_token
from monitor.config.load import check_secrets, load_config
from monitor.daemon import integrity, systemd
from monitor.daemon.components import Components, open_store
from monitor.daemon.dispatcher import Dispatcher
from monitor.daemon.jobs import Jobs
from monitor.daemon.site_files import SiteFileWatcher
from monitor.daemon.stopping import stop_on_signals
from monitor.errors import OperatorError
from monitor.ledger.reload import reload
from monitor.metrics import Metrics
from monitor.model.config import Config
from monitor.model.site import Site
from monitor.store.database import StoreError, explained
from monitor.store.identity import DatabaseFile
from monitor.store.lock import daemon_lock
from monitor.store.writer import Writer
from monitor.text.strings import counted
from monitor.web.address import authority
from monitor.web.server import WebServer

log = logging.getLogger(__name__)

T = TypeVar("T")

_NEED_A_RESTART = ("database", "listen", "broker")
#: Between reviews, and as long again for each thousand sites listed: a review rewrites the list.
_BLIND_REVIEW_SECONDS = 0.5


async def serve(config: Config, listener: socket.socket) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP reads the config again."""
    path = config.settings.database
    file = DatabaseFile(path)
    with daemon_lock(path), closing(file), open_store(path) as (writer, reader):
        file.open()
        await integrity.check_identity(writer, path)
        await writer.run(lambda db: reload(db, config, time.time()))
        await Daemon(config, writer, reader).run(listener, file)


class Daemon:
    """Also the backend of the web server."""

    def __init__(self, config: Config, writer: Writer, reader: Database) -> None:
        self.config, self._writer = config, writer
        self._health = health = Health()

        def current() -> Config:
            return self.config

        self._metrics = metrics = Metrics(current, lambda: not health.problems())
        self._recorder = BatchRecorder(writer, current, health)
        self._parts = parts = Components(current, writer, reader, self._recorder, health, metrics)
        self._self_alerts = SelfAlerts(parts.sender, current, metrics.delivery)
        self._dispatcher = Dispatcher(current, reader, parts, self._recorder, health, metrics)
        self._jobs = Jobs(current, writer, parts.network, health)
        self._site_files = SiteFileWatcher(current, self._swap_sites, health)
        self._reloading = asyncio.Lock()

    async def run(self, listener: socket.socket, file: DatabaseFile) -> None:
        await self._parts.executor.require_supported_broker()
        stop, hangup = stop_on_signals(), asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, hangup.set)
        web = WebServer(self, listener)
        async with asyncio.TaskGroup() as group:
            group.create_task(web.run())
            checks = group.create_task(self._dispatcher.run())
            loops = (
                self._parts.executor.run(),
                self._recorder.run(),
                self._parts.notifier.run(),
                self._jobs.run(),
                self._self_alerts.run(),
                self._health.alert(self._self_alerts),
                integrity.watch_file(file, self._health),
                integrity.report_damage(self._writer, self._health),
                integrity.scrub_regularly(self._writer),
                self._review_blindness(),
                self._reload_on(hangup),
                self._site_files.run(self._reloading),
                systemd.feed_watchdog(),
            )
            others = [group.create_task(each) for each in loops]
            address = authority(*listener.getsockname()[:2])
            log.info("%s; serving on http://%s", self._status(), address)
            systemd.notify("READY=1", f"STATUS={self._status()}")
            await stop.wait()

            log.info("stopping")
            systemd.notify("STOPPING=1")
            # Checks end first, so that a check of this monitor's own pages does not find them down.
            checks.cancel()
            await web.stop()
            for task in others:
                task.cancel()

    def problems(self) -> list[str]:
        return self._health.problems()

    def metrics_text(self) -> bytes:
        return self._metrics.text()

    async def write(self, work: Callable[[Database], T]) -> T:
        result = await self._writer.run(work)
        self._parts.notifier.wake()
        return result

    async def recheck(self, site: Site) -> None:
        self._parts.executor.require_workers(site)
        checker = self._parts.checker
        await asyncio.gather(*(checker.check_and_record(site, each) for each in site.profiles))
        self._dispatcher.wake()

    async def _review_blindness(self) -> None:
        while True:
            listed = 0
            with suppress(StoreError), explained(self.config.settings.database):
                listed = await self._parts.checker.review_blindness(self._writer)
            await asyncio.sleep(_BLIND_REVIEW_SECONDS * (1 + listed / 1000))

    async def _reload_on(self, hangup: asyncio.Event) -> None:
        while True:
            await hangup.wait()
            hangup.clear()
            systemd.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                async with self._reloading:
                    await self._swap(await asyncio.to_thread(_read_again, self.config))
            except OperatorError as error:
                self._metrics.reloaded(ok=False)
                for line in str(error).split("\n"):
                    log.error("reload refused, nothing changed: %s", line)
            else:
                self._metrics.reloaded(ok=True)
                log.info("reloaded: %s", self._status())
            systemd.notify("READY=1", f"STATUS={self._status()}")

    async def _swap_sites(self, config: Config) -> None:
        if config.sites == self.config.sites:
            self.config = config  # Some clients keep other state in the same file.
        else:
            await self._swap(config)
            systemd.notify(f"STATUS={self._status()}")

    async def _swap(self, config: Config) -> None:
        # Writes run in order. Swapping first gives the new config to just those that follow.
        old, self.config = self.config, config
        try:
            await self.write(lambda db: reload(db, config, time.time()))
        except StoreError:
            self.config = old
            raise
        self._parts.network.configure(config.settings.contact, config.settings.exclude)
        self._dispatcher.reconfigure()
        self._jobs.reschedule()

    def _status(self) -> str:
        sites, webhooks = len(self.config.sites), len(self.config.webhooks)
        return f"watching {counted(sites, 'site')}, telling {counted(webhooks, 'webhook')}"


def _read_again(running: Config) -> Config:
    config = load_config(running.path)
    check_secrets(config)
    fixed = {name: getattr(running.settings, name) for name in _NEED_A_RESTART}
    for name, value in fixed.items():
        if getattr(config.settings, name) != value:
            log.warning("[monitor] %s has changed, which takes effect at the next restart", name)
    settings = replace(config.settings, **fixed)
    require_token(settings)
    return replace(config, settings=settings)
