"""Telling webhooks of the monitor's own trouble, without the database, which may be the cause."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from uuid import uuid4, uuid5

from monitor.alerts import events, retry, routing
from monitor.alerts.formats import FORMATS
from monitor.alerts.sending import send
from monitor.model.config import Config
from monitor.model.incident import Incident
from monitor.model.webhook import Event, EventType, Webhook
from monitor.net import Network
from monitor.store.outbox import new_message_id

log = logging.getLogger(__name__)


class DirectLine:
    """Keeps its events in memory, in order for each webhook, until they are delivered."""

    def __init__(
        self,
        network: Network,
        config: Callable[[], Config],
        on_result: Callable[[str, str], None],
        clock: Callable[[], float],
    ) -> None:
        self._network = network
        self._config = config
        self._on_result = on_result
        self._clock = clock
        self._namespace = uuid4()
        #: The webhooks that were told of each open incident, by its dedup key.
        self._told: dict[str, list[str]] = {}
        self._lines: dict[str, deque[Event]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._news = asyncio.Condition()

    async def tell(self, incident: Incident) -> None:
        key = uuid5(self._namespace, repr(incident.opened_at)).hex
        if incident.resolved_at is not None:
            event_type, names = EventType.RESOLVED, self._told.pop(key, [])
        elif key in self._told:
            return
        else:
            webhooks = self._config().webhooks
            names = [w.name for w in webhooks if routing.fits_without_site(w.match, incident)]
            event_type, self._told[key] = EventType.OPENED, names
        event = events.build(event_type, incident, key, None, self._clock())
        for name in names:
            self._lines.setdefault(name, deque()).append(event)
            if name not in self._tasks or self._tasks[name].done():
                self._tasks[name] = asyncio.create_task(self._work(name))
        async with self._news:
            self._news.notify_all()

    def tasks(self) -> list[asyncio.Task[None]]:
        return list(self._tasks.values())

    async def _work(self, name: str) -> None:
        line, missed = self._lines[name], None
        while line:
            event = line.popleft()
            if event.dedup_key == missed:
                self._on_result(name, "given_up")
            elif not await self._deliver(name, event):
                missed = event.dedup_key
                if missed in self._told:
                    self._told[missed].remove(name)
            elif event.type is EventType.OPENED:
                await self._keep_alive(name, event)

    async def _deliver(self, name: str, event: Event) -> bool:
        message_id = new_message_id()
        for failures in count(1):
            if (webhook := self._webhook(name)) is None:
                break
            attempt = await send(self._network, webhook, message_id, event, self._clock())
            if not attempt.failure:
                self._on_result(name, "delivered")
                return True
            log.warning("webhook %s: %s", name, attempt.failure)
            if attempt.final or self._clock() - event.at >= retry.GIVE_UP_AFTER:
                break
            self._on_result(name, "failed")
            await asyncio.sleep(retry.wait(failures, attempt))
        self._on_result(name, "given_up")
        return False

    async def _keep_alive(self, name: str, event: Event) -> None:
        """Repeat an opening, for a receiver that needs it, until there is more to tell."""
        line = self._lines[name]
        while (webhook := self._webhook(name)) and (every := FORMATS[webhook.format].keep_alive):
            with suppress(TimeoutError):
                async with asyncio.timeout(every), self._news:
                    await self._news.wait_for(lambda: bool(line))
                return
            await send(self._network, webhook, new_message_id(), event, self._clock())

    def _webhook(self, name: str) -> Webhook | None:
        return next((each for each in self._config().webhooks if each.name == name), None)
