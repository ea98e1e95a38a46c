"""The worker: runs the checks that jobs name, and keeps nothing."""

import asyncio
import logging
import socket
import time
from collections.abc import Sequence

from taskiq.receiver import Receiver

from monitor.checking.recheck import recheck
from monitor.checking.remote.broker import TASK, BrokerError
from monitor.checking.remote.messages import Job
from monitor.model.config import Config
from monitor.model.observation import Cause, Observation
from monitor.net import Network
from monitor.secrets.secret import Secret
from monitor.text.strings import clip
from monitor.text.times import MINUTE, duration
from monitor.worker.consumer import Consumer
from monitor.worker.definitions import Definitions

log = logging.getLogger(__name__)

#: How long checks may go on after a stop. Those that take longer go to another worker.
DRAIN_SECONDS = 5.0
#: OpenSSL judges certificates by this machine's clock, whichever clock the check is given.
TLS_SKEW_SECONDS = 5 * MINUTE


class Worker:
    def __init__(
        self, url: Secret, config: Config, queues: Sequence[str], concurrency: int
    ) -> None:
        self._network = Network(config.settings.contact, config.settings.exclude)
        self.definitions = Definitions(config, queues, self._network)
        self.consumer = Consumer(url, queues, concurrency)
        self._concurrency = concurrency

    async def run(self, stop: asyncio.Event) -> None:
        @self.consumer.task(TASK)
        async def run_job(job: Job) -> None:
            try:
                await self._answer(job)
            except (BrokerError, asyncio.CancelledError):
                # taskiq acknowledges a job however it ends, and this one is not done.
                self.consumer.release(job)

        receiver = Receiver(
            self.consumer,
            validate_params=False,
            max_async_tasks=self._concurrency,
            run_startup=False,
            wait_tasks_timeout=DRAIN_SECONDS,
        )
        async with asyncio.TaskGroup() as group:
            beating = group.create_task(self.consumer.send_heartbeats())
            await receiver.listen(stop)
            beating.cancel()

    async def _answer(self, job: Job) -> None:
        site = await self.definitions.find(job)
        now = await self.consumer.client_time(job)
        if now is None:
            log.info("dropped a job that nothing waits for")
            return
        if site is None:
            observation = _refusal(
                job, now, "does not define this watch as the daemon does. Give both the same config"
            )
        else:
            skew = abs(time.time() - now)
            observation = await recheck(self._network, site, job.profile, lambda: now)
            if observation.cause is Cause.TLS and skew > TLS_SKEW_SECONDS:
                why = f"cannot judge certificates: its clock is {duration(skew)} off. Set it right"
                observation = _refusal(job, now, why)
        await self.consumer.answer(job, observation)


def _refusal(job: Job, now: float, why: str) -> Observation:
    note = f"The worker on {socket.gethostname()} {why}."
    log.warning("%s: could not check %s: %s", clip(job.site_key, 300), clip(job.profile, 20), note)
    return Observation.unseen(job.profile, now, note)
