"""Takes what is due from the outbox, sends it, and records how it went."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlite_utils import Database

from monitor.alerts import pacing, retry
from monitor.alerts.direct import DirectLine
from monitor.alerts.retry import Attempt
from monitor.alerts.sending import send
from monitor.model.config import Config
from monitor.model.errors import OperatorError
from monitor.model.incident import Incident
from monitor.model.webhook import Delivery, EventType, Webhook
from monitor.net import Network
from monitor.store import outbox
from monitor.store.writer import Writer

log = logging.getLogger(__name__)

#: Seconds between looks at the outbox, for retries and for what other processes queued.
_LOOK_EVERY = 0.5
#: Seconds that requests in flight get to finish when we stop. A restart repeats the others.
_GRACE = 1.0
#: After so many failures in a row, a receiver gets only a handful of requests a second.
_DOWN_AFTER = 100


@dataclass
class _Receiver:
    """What we know of one webhook's receiver, and would not miss after a restart."""

    #: The lines that have a delivery in flight, or one whose result is not yet stored.
    busy: set[str] = field(default_factory=set)
    rest_until: float = 0.0
    failures: int = 0
    last_failure: str = ""
    #: Whether its deliveries are to skip their backoff, as they do at the start.
    hurry: bool = True


class _Result(NamedTuple):
    delivery: Delivery
    attempt: Attempt
    at: float

    @property
    def word(self) -> str:
        if not self.attempt.failure:
            return "delivered"
        too_old = self.at - self.delivery.queued_at >= retry.GIVE_UP_AFTER
        return "given_up" if self.attempt.final or too_old else "failed"


class Courier:
    """`on_result` hears a webhook's name, and `delivered`, `failed` or `given_up`."""

    def __init__(
        self,
        writer: Writer,
        network: Network,
        config: Callable[[], Config],
        on_result: Callable[[str, str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._writer = writer
        self._network = network
        self._config = config
        self._on_result = on_result
        self._clock = clock
        self._direct = DirectLine(network, config, on_result, clock)
        self._receivers: defaultdict[str, _Receiver] = defaultdict(_Receiver)
        self._webhooks: dict[str, Webhook] = {}
        self._sending: set[asyncio.Task[None]] = set()
        self._unstored: list[_Result] = []
        self._last_round = 0.0
        self._woken = asyncio.Event()

    def wake(self) -> None:
        """Look at the outbox now. Call it from the event loop."""
        self._woken.set()

    async def run(self) -> None:
        """Deliver until cancelled."""
        trouble = ""
        try:
            while True:
                self._woken.clear()
                trouble = await self._round_or_log(trouble)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_EVERY):
                        await self._woken.wait()
        finally:
            await self._stop()

    async def try_each_once(self) -> None:
        """Try all that is pending, whatever its backoff. A failure holds back only its own line."""
        started = self._clock()
        self._receivers.clear()
        try:
            await self._round(last_call=started)
            while self._sending or self._unstored:
                if not self._unstored:
                    await asyncio.wait(self._sending, return_when=asyncio.FIRST_COMPLETED)
                await self._round(last_call=min(started, self._clock()))
        finally:
            await self._stop()

    async def tell_directly(self, incident: Incident) -> None:
        """Start to tell of the monitor's own incident, without the store. Returns at once.

        Its opening and its resolution are paired by `opened_at`.
        """
        await self._direct.tell(incident)

    async def _round_or_log(self, last_trouble: str) -> str:
        try:
            await self._round()
        except Exception as error:
            if repr(error) != last_trouble:
                unexpected = not isinstance(error, OperatorError)
                log.error("deliveries have to wait: %s", error, exc_info=unexpected)
            return repr(error)
        return ""

    async def _round(self, last_call: float | None = None) -> None:
        """In one transaction, store the results so far and take what is due."""
        config, now = self._config(), self._clock()
        self._notice_changes(config, now)
        results = self._unstored[:]
        turns = self._turns(config, results, now, last_call)
        hurried = [t.webhook.name for t in turns if self._receivers[t.webhook.name].hurry]
        if not (results or turns):
            return

        def work(db: Database) -> list[list[Delivery]]:
            _store(db, results)
            for name in hurried:
                outbox.hurry(db, name, last_call or now)
            return [pacing.take(db, turn) for turn in turns]

        taken = await self._writer.run(work)
        self._stored(results)
        for name in hurried:
            self._receivers[name].hurry = False
        for turn, deliveries in zip(turns, taken, strict=True):
            # A receiver may have asked for a rest while we waited for the writer.
            if last_call or self._receivers[turn.webhook.name].rest_until <= now:
                for delivery in deliveries:
                    self._start(turn.webhook, delivery, patient=last_call is None)

    def _notice_changes(self, config: Config, now: float) -> None:
        """Waits mean nothing once the clock was set back, or the operator edited the webhook."""
        webhooks = {webhook.name: webhook for webhook in config.webhooks}
        for name, receiver in self._receivers.items():
            if now < self._last_round - 1 or webhooks.get(name) != self._webhooks.get(name):
                receiver.hurry, receiver.rest_until = True, 0.0
        self._webhooks, self._last_round = webhooks, now

    def _turns(
        self, config: Config, results: list[_Result], now: float, last_call: float | None
    ) -> list[pacing.Turn]:
        turns = []
        for webhook in config.webhooks:
            receiver = self._receivers[webhook.name]
            if receiver.rest_until <= now:
                freed = {r.delivery.site_key for r in results if r.delivery.webhook == webhook.name}
                busy = frozenset(receiver.busy - freed)
                turns.append(pacing.Turn(webhook, busy, now, config.settings.public_url, last_call))
        return turns

    def _stored(self, results: list[_Result]) -> None:
        del self._unstored[: len(results)]
        for result in results:
            self._receivers[result.delivery.webhook].busy.discard(result.delivery.site_key)

    def _start(self, webhook: Webhook, delivery: Delivery, *, patient: bool) -> None:
        self._receivers[webhook.name].busy.add(delivery.site_key)
        task = asyncio.create_task(self._attempt(webhook, delivery, patient=patient))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _attempt(self, webhook: Webhook, delivery: Delivery, *, patient: bool) -> None:
        now = self._clock()
        attempt = await send(self._network, webhook, delivery.message_id, delivery.event, now)
        result = _Result(delivery, attempt, self._clock())
        self._unstored.append(result)
        receiver = self._receivers[webhook.name]
        _log(result, repeated=attempt.failure == receiver.last_failure)
        receiver.last_failure = attempt.failure
        if patient:
            _adapt(receiver, result)
        self.wake()
        if attempt.failure or delivery.event.type is not EventType.FIRING:
            self._on_result(webhook.name, result.word)

    async def _stop(self) -> None:
        if running := [*self._sending, *self._direct.tasks()]:
            _, late = await asyncio.wait(running, timeout=_GRACE)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        if results := self._unstored[:]:
            with suppress(OperatorError):
                await self._writer.run(lambda db: _store(db, results))
                self._stored(results)


def _store(db: Database, results: list[_Result]) -> None:
    for result in results:
        delivery, attempt, at = result
        if not attempt.failure:
            outbox.mark_delivered(db, delivery, at)
            continue
        retry_at = at + retry.wait(delivery.attempts + 1, attempt)
        outbox.mark_failed(db, delivery, attempt.failure, retry_at)
        if result.word == "given_up":
            outbox.give_up(db, delivery, attempt.failure, at)


def _adapt(receiver: _Receiver, result: _Result) -> None:
    if not result.attempt.failure:
        # It is back, so what else it missed need not sit out its backoff.
        receiver.hurry |= result.delivery.attempts > 0
        receiver.failures = 0
        return
    receiver.failures += 1
    if rest := max(result.attempt.retry_after, 1.0 if receiver.failures >= _DOWN_AFTER else 0.0):
        receiver.rest_until = max(receiver.rest_until, result.at + rest)


def _log(result: _Result, *, repeated: bool) -> None:
    delivery, failure = result.delivery, result.attempt.failure
    what = f"webhook {delivery.webhook}: {delivery.event.type} (delivery {delivery.id})"
    if result.word == "given_up":
        log.error("%s was given up: %s", what, failure)
    elif failure:
        level = logging.DEBUG if repeated else logging.WARNING
        log.log(level, "%s failed, and will be tried again: %s", what, failure)
    else:
        level = logging.DEBUG if delivery.event.type is EventType.FIRING else logging.INFO
        log.log(level, "%s was delivered", what)
