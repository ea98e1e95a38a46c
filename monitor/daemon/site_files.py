"""Following the files of other programs that list sites. Nobody reloads us when they change."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from monitor.checking.health import Health
from monitor.config.site_files import changed_files, read_again
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.store.database import StoreError

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0


class _Refusal(NamedTuple):
    since: float
    reason: str


class SiteFileWatcher:
    """A file that cannot be used changes nothing. If it stays so, the monitor is unhealthy."""

    def __init__(
        self,
        config: Callable[[], Config],
        swap: Callable[[Config], Awaitable[None]],
        health: Health,
    ) -> None:
        self._config, self._swap, self._health = config, swap, health
        self._refused: dict[Path, _Refusal] = {}

    async def run(self, reloading: asyncio.Lock) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self._config().file_tables or self._refused:
                async with reloading:
                    with suppress(StoreError):  # The sweep reports it.
                        await self._poll()

    async def _poll(self) -> None:
        changed = await asyncio.to_thread(changed_files, self._config())
        self._refused = {path: each for path, each in self._refused.items() if path in changed}
        for path in changed:
            try:
                config = await asyncio.to_thread(read_again, self._config(), path)
            except OperatorError as error:
                self._refuse(path, str(error))
                continue
            self._refused.pop(path, None)
            if config.sites != self._config().sites:
                log.info("%s has changed, and was read again", path)
            await self._swap(config)
        overdue = (path for path in self._refused if self._is_overdue(path))
        self._health.report_all("site files", [_problem(path) for path in overdue])

    def _refuse(self, path: Path, reason: str) -> None:
        before = self._refused.get(path) or _Refusal(time.monotonic(), "")
        self._refused[path] = before._replace(reason=reason)
        if reason != before.reason:
            for line in reason.split("\n"):
                log.error("edit refused, nothing changed: %s", line)

    def _is_overdue(self, path: Path) -> bool:
        """Someone may be in the middle of an edit, so it gets as long as a loss would."""
        site = next(each.template for each in self._config().file_tables if each.path == path)
        return time.monotonic() - self._refused[path].since >= site.confirm * site.retry


def _problem(path: Path) -> str:
    """Without the reason, which changes as the file is mended: each wording is an incident."""
    return f"{path} has changed and cannot be used, so its old entries are checked; see the log"
