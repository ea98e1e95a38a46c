"""Starts requests to webhooks, and remembers what their receivers allow."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from monitor.alerts.deliver import send
from monitor.alerts.formats import FORMATS
from monitor.alerts.retry import Attempt
from monitor.alerts.throttle import Throttle
from monitor.model.webhook import Digest, Event, Webhook
from monitor.net import Network
from monitor.secrets.secret import Secret, SecretError

_DELETED = Attempt(
    "not sent, because the receiver has said that this url does not exist; give the webhook a"
    " new url, then redeliver",
    final=True,
)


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
