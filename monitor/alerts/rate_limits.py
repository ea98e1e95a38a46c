"""Keeps requests within a service's own limits. Unlike a webhook's `rate`, it only delays them."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from monitor.alerts.deliver import send
from monitor.alerts.formats import FORMATS
from monitor.alerts.retry import Attempt
from monitor.model.webhook import Digest, Event, Rate, Webhook
from monitor.net import Network
from monitor.secrets.secret import Secret, SecretError

_DELETED = Attempt(
    "not sent, because the receiver has said that this url does not exist; give the webhook a"
    " new url, then redeliver",
    final=True,
)


@dataclass
class Throttle:
    """A request counts until its window has passed since its answer, however slow its way there."""

    limits: Sequence[Rate] = ()
    in_flight: int = 0
    #: The receiver asked for no requests before this time.
    paused_until: float = 0.0
    _answered_at: deque[float] = field(default_factory=deque)

    def room(self, now: float) -> float:
        """How many requests may start now."""
        if now < self.paused_until:
            return 0
        left = (limit.messages - len(self._within(limit, now)) for limit in self.limits)
        return max(0, min(left, default=math.inf) - self.in_flight)

    def opens_at(self, now: float) -> float:
        """When there is room again, if nothing is in flight."""
        full = (limit for limit in self.limits if len(self._within(limit, now)) >= limit.messages)
        ends = (self._answered_at[-limit.messages] + limit.seconds for limit in full)
        return max([now, self.paused_until, *ends])

    def start(self) -> None:
        self.in_flight += 1

    def finish(self, now: float) -> None:
        self.in_flight -= 1
        self._answered_at.append(now)
        if len(self._answered_at) > max((limit.messages for limit in self.limits), default=0):
            self._answered_at.popleft()

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def _within(self, limit: Rate, now: float) -> list[float]:
        """Times in the future do not count: the clock was set back."""
        return [at for at in self._answered_at if at <= now < at + limit.seconds]


class Sender:
    """Queued alerts and the monitor's own share one, so that together they keep to the limits."""

    def __init__(self, network: Network, clock: Callable[[], float]) -> None:
        self._network, self._clock = network, clock
        self._throttles: dict[tuple[str, Secret], Throttle] = {}
        #: By the URL itself, since a secret file may be given a new one at any time.
        self._deleted_urls: set[str] = set()

    def throttle(self, webhook: Webhook) -> Throttle:
        """Webhooks with the same URL, or the same PagerDuty key, share one."""
        destination = (webhook.format, webhook.routing_key or webhook.url)
        return self._throttles.setdefault(destination, Throttle(FORMATS[webhook.format].limits))

    def start(
        self, webhook: Webhook, message_id: str, event: Event | Digest
    ) -> asyncio.Task[Attempt]:
        """Call only while the webhook's throttle has room."""
        throttle = self.throttle(webhook)
        throttle.start()
        task = asyncio.create_task(self._attempt(webhook, message_id, event))
        task.add_done_callback(lambda _: throttle.finish(self._clock()))
        return task

    def forget_deletion(self, webhook: Webhook) -> None:
        self._deleted_urls.discard(_url_of(webhook))

    async def _attempt(self, webhook: Webhook, message_id: str, event: Event | Digest) -> Attempt:
        url = _url_of(webhook)
        if url in self._deleted_urls:
            return _DELETED
        attempt = await send(self._network, webhook, message_id, event, self._clock())
        if attempt.deleted:
            self._deleted_urls.add(url)
        if attempt.retry_after:
            self.throttle(webhook).pause(self._clock() + attempt.retry_after)
        return attempt


def _url_of(webhook: Webhook) -> str:
    with suppress(SecretError):  # `send` reports it.
        return webhook.url.reveal()
    return ""
