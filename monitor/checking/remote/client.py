"""The daemon's side of the broker: asking workers for checks, and knowing when there are none."""

import asyncio
import logging
import time
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from msgspec.structs import replace
from taskiq import TaskiqMessage

from monitor.checking.health import Health
from monitor.checking.remote import broker
from monitor.checking.remote.broker import HEARTBEAT_SECONDS, Broker, BrokerError
from monitor.checking.remote.liveness import Liveness
from monitor.checking.remote.messages import Job, digest_of, read_answer, read_job
from monitor.config.queues import queue_of, queues_in
from monitor.config.sign_ins import sign_ins_changed_at
from monitor.errors import UnservedError
from monitor.model.config import Config
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.secrets.secret import Secret
from monitor.text.strings import counted

log = logging.getLogger(__name__)

MOST_SENDINGS = 5
#: A job is lost if its stream lacks it this many times. Once, its answer may be on the way.
_MISSES = 2
_DISCONNECT_SECONDS = 1.0
_LOST = (
    f"The job was sent to the workers {MOST_SENDINGS} times, and got no answer that could be read."
    " See their logs, and run the same version on them as on the daemon."
)


@dataclass
class _Request:
    job: Job
    queue: str
    answer: asyncio.Future[Observation]
    sendings: int = 0
    #: By the monotonic clock. None while the broker does not have it.
    sent_at: float | None = None
    misses: int = 0


class Client:
    def __init__(self, url: Secret, config: Callable[[], Config], health: Health | None) -> None:
        self.broker, self._config, self._health = Broker(url), config, health
        self._id = uuid4().hex
        self._requests: dict[str, _Request] = {}
        self._liveness = Liveness()
        #: Results dropped since the last heartbeat. They come in bursts, which get one line.
        self._unwanted = 0
        self._next_heartbeat: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self) -> None:
        """Stay connected, and tell `health` what keeps checks from running."""
        if self._health:
            self._health.report_all("workers", [], undecided=True)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._collect())
                group.create_task(self._send_heartbeats())
        finally:
            await self._disconnect()

    def require_workers(self, site: Site) -> None:
        if problems := self._liveness.problems({queue_of(site)}):
            raise UnservedError(problems[0])

    async def check(self, site: Site, profile: str) -> Observation:
        """Raises UnservedError if there are no workers, unless `health` reports that instead."""
        job = Job(uuid4().hex, self._id, site.key, profile, digest_of(site), time.time())
        request = _Request(job, queue_of(site), asyncio.get_running_loop().create_future())
        self._requests[job.id] = request
        try:
            while not request.answer.done():
                if self._config().sites.get(site.key) != site:
                    # Its queue may be gone for good. The ledger drops results of an old config.
                    return Observation.unseen(profile, time.time(), "The config has changed.")
                if not self._health:
                    self.require_workers(site)
                if request.sent_at is None and self._liveness.is_served(request.queue):
                    if request.sendings == MOST_SENDINGS:
                        log.warning("%s: could not check %s: %s", site.name, profile, _LOST)
                        return Observation.unseen(profile, time.time(), _LOST)
                    await self._send(request)
                news: list[asyncio.Future[Any]] = [request.answer, self._next_heartbeat]
                await asyncio.wait(news, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._requests[job.id]
        # Whatever a worker says, the check began between the question and the answer.
        seen = request.answer.result()
        return replace(seen, observed_at=min(time.time(), max(job.asked_at, seen.observed_at)))

    async def _send(self, request: _Request) -> None:
        job, labels = request.job, {"queue_name": broker.jobs_key(request.queue)}
        message = TaskiqMessage(
            task_id=job.id, task_name=broker.TASK, labels=labels, args=[job], kwargs={}
        )
        request.sendings += 1
        with suppress(BrokerError):  # The heartbeat reports it.
            async with self.broker.exchange_in_turn():
                await self.broker.kick(self.broker.formatter.dumps(message))
        # Even a sending that failed may have arrived. If it did not, the heartbeat finds that out.
        request.sent_at, request.misses = time.monotonic(), 0

    async def _collect(self) -> None:
        key = broker.answers_key(self._id)
        while True:
            try:
                async with self.broker.exchange() as redis:
                    popped: Any = await redis.blmpop(1, 1, key, direction="LEFT", count=32)
            except BrokerError:  # The heartbeat reports it.
                await asyncio.sleep(HEARTBEAT_SECONDS / 4)
                continue
            for data in popped[1] if popped else ():
                self._take(data)

    def _take(self, data: bytes) -> None:
        answer = read_answer(data)
        request = answer and self._requests.get(answer.job_id)
        if not answer or (request and answer.observation.profile != request.job.profile):
            log.warning("dropped a message from the broker that is not a check's result")
        elif not request or request.answer.done():
            self._unwanted += 1
        else:
            request.answer.set_result(answer.observation)

    async def _send_heartbeats(self) -> None:
        config, signed_in_at, queues = None, None, set[str]()
        while True:
            if config is not self._config() or signed_in_at != sign_ins_changed_at():
                signed_in_at = sign_ins_changed_at()
                queues = queues_in(config := self._config())
            try:
                served = await self._heartbeat(queues)
                await self._find_lost_jobs()
            except BrokerError as error:
                self._liveness.broker_failed(str(error), time.monotonic())
            else:
                self._liveness.broker_answered(queues, served, time.monotonic())
            if self._health:
                problems = self._liveness.problems(queues)
                self._health.report_all("workers", problems, undecided=self._liveness.undecided)
            if self._unwanted:
                log.info("dropped %s that came twice or late", counted(self._unwanted, "result"))
                self._unwanted = 0
            self._next_heartbeat.set_result(None)
            self._next_heartbeat = asyncio.get_running_loop().create_future()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _heartbeat(self, queues: Set[str]) -> set[str]:
        """Returns the queues that have workers."""
        await self.broker.check_version()
        async with self.broker.exchange() as redis:
            pipe = redis.pipeline()
            for queue in queues:
                pipe.exists(broker.workers_key(queue))
            for queue in queues:
                pipe.expire(broker.jobs_key(queue), broker.KEY_TTL_SECONDS)
            pipe.set(broker.client_key(self._id), time.time(), ex=broker.CLIENT_SECONDS)
            # If the broker refuses `_collect` its command, no result ever comes. This finds that
            # out: the list does not exist, and inside a transaction the command does not block.
            pipe.blmpop(1, 1, broker.answers_key(f"{self._id}:none"), direction="LEFT")
            found = await pipe.execute()
        return {queue for queue, exists in zip(queues, found, strict=False) if exists}

    async def _find_lost_jobs(self) -> None:
        """A job that is neither in its stream nor answered is sent again, whatever lost it."""
        before = time.monotonic() - HEARTBEAT_SECONDS
        slow = [r for r in self._requests.values() if r.sent_at is not None and r.sent_at < before]
        present = set()
        for queue in {request.queue for request in slow}:
            async with self.broker.exchange() as redis:
                entries: Any = await redis.xrange(broker.jobs_key(queue))
            jobs = (read_job(fields.get(b"data", b"")) for _, fields in entries)
            present |= {job.id for job in jobs if job}
        for request in slow:
            request.misses = 0 if request.job.id in present else request.misses + 1
            if request.misses >= _MISSES:
                request.sent_at = None

    async def _disconnect(self) -> None:
        """Workers then skip what is left of our jobs. If this fails, the keys expire."""
        with suppress(BrokerError, TimeoutError):
            async with asyncio.timeout(_DISCONNECT_SECONDS), self.broker.exchange() as redis:
                await redis.delete(broker.client_key(self._id), broker.answers_key(self._id))
                await self.broker.shutdown()
