"""Takes what is due from the outbox, sends it, and records how it went."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sqlite_utils import Database

from monitor.alerts import batching, retry
from monitor.alerts.rate_limits import Sender, Throttle
from monitor.alerts.retry import Attempt
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.webhook import Delivery, EventType, Webhook
from monitor.store import outbox
from monitor.store.writer import Writer

log = logging.getLogger(__name__)

#: Requests in flight to one webhook, each about another site.
_AT_ONCE = 16
#: Seconds between reads of the outbox, for retries and for what other processes queued.
_POLL_SECONDS = 0.5
#: Seconds that requests in flight get to finish when we stop. A restart repeats the others.
_GRACE = 1.0
#: After so many failures in a row, a receiver gets only a handful of requests a second.
_DOWN_AFTER = 100
#: For how long `--once` keeps waiting on a service's limit. What is left stays queued.
_ONCE_SECONDS = 120.0


@dataclass
class _Receiver:
    """What we know of one webhook's receiver, and would not miss after a restart."""

    #: The sites that have a delivery in flight, or one whose result is not yet stored.
    busy: set[str] = field(default_factory=set)
    failures: int = 0
    last_failure: str = ""
    #: Whether its deliveries are to skip their backoff, as they do at the start.
    skip_backoff: bool = True


class _FinishedAttempt(NamedTuple):
    delivery: Delivery
    attempt: Attempt
    at: float

    @property
    def outcome(self) -> str:
        if not self.attempt.failure:
            return "delivered"
        too_old = self.at - self.delivery.queued_at >= retry.GIVE_UP_AFTER
        return "given_up" if self.attempt.final or too_old else "failed"


class Notifier:
    """`on_result` is given a webhook's name, and `delivered`, `failed` or `given_up`."""

    def __init__(
        self,
        writer: Writer,
        sender: Sender,
        config: Callable[[], Config],
        on_result: Callable[[str, str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._writer = writer
        self._sender = sender
        self._config = config
        self._on_result = on_result
        self._clock = clock
        self._receivers: defaultdict[str, _Receiver] = defaultdict(_Receiver)
        self._webhooks: dict[str, Webhook] = {}
        self._sending: set[asyncio.Task[None]] = set()
        self._unstored: list[_FinishedAttempt] = []
        self._last_round = 0.0
        self._woken = asyncio.Event()

    def wake(self) -> None:
        """Read the outbox now. Call it from the event loop."""
        self._woken.set()

    async def run(self) -> None:
        """Deliver until cancelled."""
        trouble = ""
        try:
            while True:
                self._woken.clear()
                trouble = await self._round_or_log(trouble)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self._woken.wait()
        finally:
            await self._stop()

    async def try_each_once(self) -> None:
        """Try all that is pending, whatever its backoff. A failure holds back only its own site."""
        started = self._clock()
        self._receivers.clear()
        try:
            while True:
                due_by = min(started, self._clock())
                throttled = self._throttled(until=started + _ONCE_SECONDS)
                await self._round(due_by)
                if self._unstored:
                    continue
                if self._sending:
                    await asyncio.wait(
                        self._sending, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                    )
                elif await self._writer.run(partial(_any_due, throttled, due_by)):
                    await asyncio.sleep(_POLL_SECONDS / 2)
                else:
                    return
        finally:
            await self._stop()

    def _throttled(self, until: float) -> list[str]:
        """The webhooks that have no room now, and will have some by a time."""
        now = self._clock()
        throttles = {each.name: self._sender.throttle(each) for each in self._config().webhooks}
        return [
            name for name, t in throttles.items() if not t.room(now) and t.opens_at(now) < until
        ]

    async def _round_or_log(self, last_trouble: str) -> str:
        try:
            await self._round()
        except Exception as error:
            if repr(error) != last_trouble:
                unexpected = not isinstance(error, OperatorError)
                log.error("deliveries have to wait: %s", error, exc_info=unexpected)
            return repr(error)
        return ""

    async def _round(self, due_by: float | None = None) -> None:
        """In one transaction, store the results so far and take what is due."""
        config, now = self._config(), self._clock()
        self._notice_changes(config, now)
        results = self._unstored[:]
        capacities = [
            capacity
            for webhook in config.webhooks
            if (capacity := self._capacity(webhook, results, now, due_by)).room > 0
        ]
        hurried = [each.name for each in config.webhooks if self._receivers[each.name].skip_backoff]
        if not (results or capacities or hurried):
            return

        def work(db: Database) -> list[list[Delivery]]:
            for name in hurried:
                outbox.skip_backoff(db, name, due_by or now)
            _store(db, results)
            return [batching.take(db, capacity) for capacity in capacities]

        taken = await self._writer.run(work)
        self._stored(results)
        for name in hurried:
            self._receivers[name].skip_backoff = False
        for capacity, deliveries in zip(capacities, taken, strict=True):
            for delivery in deliveries:
                # The room may have gone while we waited for the writer.
                if self._sender.throttle(capacity.webhook).room(self._clock()):
                    self._start(capacity.webhook, delivery, will_retry=due_by is None)

    def _notice_changes(self, config: Config, now: float) -> None:
        """Waits mean nothing once the clock was set back, or the operator edited the webhook."""
        for webhook in config.webhooks:
            if now < self._last_round - 1 or webhook != self._webhooks.get(webhook.name, webhook):
                self._receivers[webhook.name].skip_backoff = True
                self._sender.throttle(webhook).paused_until = 0.0
        self._webhooks = {webhook.name: webhook for webhook in config.webhooks}
        self._last_round = now

    def _capacity(
        self, webhook: Webhook, results: list[_FinishedAttempt], now: float, due_by: float | None
    ) -> batching.Capacity:
        freed = {r.delivery.site_key for r in results if r.delivery.webhook == webhook.name}
        busy = frozenset(self._receivers[webhook.name].busy - freed)
        room = int(min(_AT_ONCE - len(busy), self._sender.throttle(webhook).room(now)))
        return batching.Capacity(
            webhook, busy, room, now, self._config().settings.public_url, due_by
        )

    def _stored(self, results: list[_FinishedAttempt]) -> None:
        del self._unstored[: len(results)]
        for result in results:
            self._receivers[result.delivery.webhook].busy.discard(result.delivery.site_key)

    def _start(self, webhook: Webhook, delivery: Delivery, *, will_retry: bool) -> None:
        self._receivers[webhook.name].busy.add(delivery.site_key)
        if delivery.queued_at != delivery.event.at:  # The operator ran `redeliver`.
            self._sender.forget_deletion(webhook)
        request = self._sender.start(webhook, delivery.message_id, delivery.event)
        task = asyncio.create_task(self._finish(webhook, delivery, request, will_retry=will_retry))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _finish(
        self, webhook: Webhook, delivery: Delivery, request: Awaitable[Attempt], *, will_retry: bool
    ) -> None:
        attempt = await request
        result = _FinishedAttempt(delivery, attempt, self._clock())
        self._unstored.append(result)
        receiver = self._receivers[webhook.name]
        _log(result, repeated=attempt.failure == receiver.last_failure)
        receiver.last_failure = attempt.failure
        if will_retry:
            _adapt(receiver, self._sender.throttle(webhook), result)
        self.wake()
        if attempt.failure or delivery.event.type is not EventType.FIRING:
            self._on_result(webhook.name, result.outcome)

    async def _stop(self) -> None:
        if running := list(self._sending):
            _, late = await asyncio.wait(running, timeout=_GRACE)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        if results := self._unstored[:]:
            with suppress(OperatorError):
                await self._writer.run(lambda db: _store(db, results))
                self._stored(results)


def _store(db: Database, results: list[_FinishedAttempt]) -> None:
    for result in results:
        delivery, attempt, at = result
        if not attempt.failure:
            outbox.mark_delivered(db, delivery, at)
            continue
        retry_at = at + retry.wait(delivery.attempts + 1, attempt)
        outbox.mark_failed(db, delivery, attempt.failure, retry_at)
        if result.outcome == "given_up":
            outbox.give_up(db, delivery, attempt.failure, at)


def _any_due(webhooks: list[str], due_by: float, db: Database) -> bool:
    return any(outbox.due(db, name, due_by, 1) for name in webhooks)


def _adapt(receiver: _Receiver, throttle: Throttle, result: _FinishedAttempt) -> None:
    if not result.attempt.failure:
        # It is back, so what else it missed need not wait out its backoff.
        receiver.skip_backoff |= result.delivery.attempts > 0
        receiver.failures = 0
        return
    receiver.failures += 1
    if receiver.failures >= _DOWN_AFTER:
        throttle.pause(result.at + 1.0)


def _log(result: _FinishedAttempt, *, repeated: bool) -> None:
    delivery, failure = result.delivery, result.attempt.failure
    what = f"webhook {delivery.webhook}: {delivery.event.type} (delivery {delivery.id})"
    if result.outcome == "given_up":
        log.error("%s was given up: %s", what, failure)
    elif failure:
        level = logging.DEBUG if repeated else logging.WARNING
        log.log(level, "%s failed, and will be tried again: %s", what, failure)
    else:
        level = logging.DEBUG if delivery.event.type is EventType.FIRING else logging.INFO
        log.log(level, "%s was delivered", what)
