"""Alerts about the monitor itself. They bypass the database, which may be what failed."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable
from itertools import count
from uuid import NAMESPACE_OID, uuid4, uuid5

from msgspec.structs import replace

from monitor.alerts import events, retry, routing
from monitor.alerts.formats import FORMATS
from monitor.alerts.rate_limits import Sender
from monitor.alerts.retry import Attempt
from monitor.model.config import Config
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.webhook import Event, EventType, Webhook
from monitor.store import monitor_incidents
from monitor.store.monitor_incidents import MonitorIncident

log = logging.getLogger(__name__)

#: Shorter than the notifier's, so that these alerts get the next free request.
_POLL_SECONDS = 0.05
#: Seconds that requests in flight get to finish when we stop. A restart repeats the others.
_GRACE = 1.0
_UNSAVED = "it could not write to its disk"
_DETAIL = "Losses may go unreported until this is fixed. The monitor then carries on by itself."


def cause_of(problem: str) -> str:
    return hashlib.sha256(ascii(problem).encode()).hexdigest()[:12]


class SelfAlerts:
    """One incident for each problem. Each webhook gets its events in the order they happened."""

    def __init__(
        self,
        sender: Sender,
        config: Callable[[], Config],
        on_result: Callable[[str, str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._sender = sender
        self._config = config
        self._on_result = on_result
        self._clock = clock
        self._database = config().settings.database
        #: By dedup key: those that are open, or that some webhook has yet to be told about.
        self._incidents = {
            each.dedup_key: each if each.problem else replace(each, told=self._audience(each))
            for each in monitor_incidents.load(self._database)
        }
        self._changed = asyncio.Event()

    def open_causes(self) -> set[str]:
        """Includes the incidents that an earlier process left open."""
        return {each.cause for each in self._incidents.values() if each.resolved_at is None}

    def open(self, problem: str) -> None:
        """Does nothing if this problem has an open incident."""
        if (cause := cause_of(problem)) not in self.open_causes():
            opened_at = int(self._clock() * 1000) / 1000
            incident = MonitorIncident(uuid4().hex, cause, opened_at, problem)
            self._save(replace(incident, untold=self._audience(incident)))

    def resolve(self, cause: str) -> None:
        for each in list(self._incidents.values()):
            if each.cause == cause and each.resolved_at is None:
                resolved_at = max(self._clock(), each.opened_at)
                self._save(replace(each, problem=each.problem or _UNSAVED, resolved_at=resolved_at))

    async def run(self) -> None:
        """Deliver until cancelled."""
        tasks: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                self._changed.clear()
                for name in {
                    n for each in self._incidents.values() for n in each.untold + each.told
                }:
                    if name not in tasks or tasks[name].done():
                        tasks[name] = asyncio.create_task(self._serve(name))
                await self._changed.wait()
        finally:
            if any(self._next_event(name) for name in tasks):
                await asyncio.wait(tasks.values(), timeout=_GRACE)
            for task in tasks.values():
                task.cancel()

    def _audience(self, incident: MonitorIncident) -> tuple[str, ...]:
        shown = _event(incident, EventType.OPENED).incident
        webhooks = self._config().webhooks
        return tuple(w.name for w in webhooks if routing.fits_without_site(w.match, shown))

    def _save(self, incident: MonitorIncident) -> None:
        if incident.resolved_at is None or incident.untold or incident.told:
            self._incidents[incident.dedup_key] = incident
            monitor_incidents.save(self._database, incident)
        else:
            del self._incidents[incident.dedup_key]
            monitor_incidents.remove(self._database, incident)
        self._changed.set()

    async def _serve(self, name: str) -> None:
        """Send one webhook its events, for as long as it has any incident open."""
        repeated_at = time.monotonic()
        while any(name in each.untold + each.told for each in self._incidents.values()):
            if event := self._next_event(name):
                delivered = await self._deliver(name, event)
                self._mark(name, event, delivered=delivered)
                continue
            webhook = self._webhook(name)
            every = webhook and FORMATS[webhook.format].keep_alive
            if not (webhook and every):
                return
            if time.monotonic() - repeated_at >= every:
                repeated_at = time.monotonic()
                for each in [each for each in self._incidents.values() if name in each.told]:
                    await self._send(webhook, _event(each, EventType.OPENED))
            await asyncio.sleep(_POLL_SECONDS)

    def _next_event(self, name: str) -> Event | None:
        owed = [
            _event(each, EventType.OPENED if name in each.untold else EventType.RESOLVED)
            for each in self._incidents.values()
            if name in each.untold or (name in each.told and each.resolved_at is not None)
        ]
        return min(owed, key=lambda event: event.at, default=None)

    def _mark(self, name: str, event: Event, *, delivered: bool) -> None:
        """A webhook that missed an opening is not sent the resolution."""
        incident = self._incidents[event.dedup_key]
        untold = tuple(each for each in incident.untold if each != name)
        told = tuple(each for each in incident.told if each != name)
        if delivered and event.type is EventType.OPENED:
            told += (name,)
        self._save(replace(incident, untold=untold, told=told))
        self._on_result(name, "delivered" if delivered else "given_up")

    async def _deliver(self, name: str, event: Event) -> bool:
        for failures in count(1):
            if (webhook := self._webhook(name)) is None:
                break
            attempt = await self._send(webhook, event)
            if not attempt.failure:
                return True
            log.warning("webhook %s: %s", name, attempt.failure)
            if attempt.final or self._clock() - event.at >= retry.GIVE_UP_AFTER:
                break
            self._on_result(name, "failed")
            await asyncio.sleep(retry.wait(failures, attempt))
        return False

    async def _send(self, webhook: Webhook, event: Event) -> Attempt:
        while not self._sender.throttle(webhook).room(self._clock()):
            await asyncio.sleep(_POLL_SECONDS)
        # Derived, so that a repeat after a restart has the same id.
        unique = uuid5(NAMESPACE_OID, f"{event.dedup_key} {event.type} {webhook.name}")
        return await self._sender.start(webhook, f"msg_{unique.hex}", event)

    def _webhook(self, name: str) -> Webhook | None:
        return next((each for each in self._config().webhooks if each.name == name), None)


def _event(saved: MonitorIncident, event_type: EventType) -> Event:
    summary = f"The monitor cannot do its job: {saved.problem or _UNSAVED}"
    incident = Incident(Kind.MONITOR, Severity.CRITICAL, summary, saved.opened_at, detail=_DETAIL)
    if event_type is EventType.RESOLVED:
        incident = replace(incident, resolved_at=saved.resolved_at, resolution=Resolution.RECOVERED)
    at = incident.resolved_at or incident.opened_at
    return events.build(event_type, incident, saved.dedup_key, None, at)
