"""A worker's side of the broker: taking jobs, holding them while they run, and answering."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from taskiq import AckableMessage

from monitor.checking.remote import broker
from monitor.checking.remote.broker import HEARTBEAT_SECONDS, KEY_TTL_SECONDS, Broker, BrokerError
from monitor.checking.remote.messages import Answer, Job, read_job
from monitor.model.frozen import encode
from monitor.model.observation import Observation
from monitor.secrets.secret import Secret

log = logging.getLogger(__name__)

#: A job whose worker has not been heard from for this long goes to another.
HANDOVER_SECONDS = 6
PRESENCE_SECONDS = 3


class _StreamEntry(NamedTuple):
    stream: str
    id: bytes
    data: bytes


class Consumer(Broker):
    """taskiq's stream broker, which by itself looks for orphans only when a new job comes, cannot
    tell them from slow jobs, keeps what is done, and does not outlive a restart of the server.
    """

    def __init__(self, url: Secret, queues: Sequence[str], concurrency: int) -> None:
        super().__init__(url, queues)
        self._queues, self._concurrency = queues, concurrency
        self._streams = [broker.jobs_key(queue) for queue in queues]
        #: By job id. A job that was sent again while it ran has several entries.
        self._held: dict[str, set[_StreamEntry]] = {}
        self._next_search = -math.inf

    async def send_heartbeats(self) -> None:
        """Show that the queues are served and our jobs alive, however busy the worker is."""
        said = ""
        while True:
            try:
                await self._heartbeat()
                level, news = logging.INFO, "connected to the broker"
            except BrokerError as error:
                level, news = logging.ERROR, str(error)
            if news != said:
                log.log(level, "%s", said := news)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def listen(self) -> AsyncGenerator[AckableMessage, None]:
        while True:
            try:
                entries = await self._orphans() or await self._fresh()
            except BrokerError:  # The heartbeat logs it, and sets up a restarted broker again.
                await asyncio.sleep(HEARTBEAT_SECONDS / 4)
                continue
            # All are held before the first is handed on, which may wait for a free slot.
            for message in [await self._hold(entry) for entry in entries]:
                if message:
                    yield message

    async def client_time(self, job: Job) -> float | None:
        """The time by the clock of the job's client. None if that client has gone."""
        key = broker.client_key(job.client)
        async with self.exchange_in_turn() as redis:
            pipe = redis.pipeline()
            pipe.get(key)
            pipe.pttl(key)
            at_beat, left = await pipe.execute()
        try:
            return max(job.asked_at, float(at_beat) + broker.CLIENT_SECONDS - int(left) / 1000)
        except (TypeError, ValueError):
            return None

    async def answer(self, job: Job, observation: Observation) -> None:
        key, data = broker.answers_key(job.client), encode(Answer(job.id, observation))
        async with self.exchange_in_turn() as redis:
            pipe = redis.pipeline()
            pipe.rpush(key, data)
            pipe.expire(key, KEY_TTL_SECONDS)
            await pipe.execute()

    def release(self, job: Job) -> None:
        """Leave a job unfinished, for whichever worker finds it."""
        del self._held[job.id]

    async def _heartbeat(self) -> None:
        held = defaultdict(list)
        for entries in self._held.values():
            for entry in entries:
                held[entry.stream].append(entry.id)
        await self.check_version()
        async with self.exchange() as redis:
            await self._declare_consumer_group()
            pipe = redis.pipeline()
            for queue, stream in zip(self._queues, self._streams, strict=True):
                pipe.set(broker.workers_key(queue), 1, ex=PRESENCE_SECONDS)
                pipe.expire(stream, KEY_TTL_SECONDS)
                if ids := held[stream]:
                    pipe.xclaim(stream, *self._names, 0, list(ids), justid=True)
            await pipe.execute()

    async def _orphans(self) -> list[_StreamEntry]:
        if time.monotonic() < self._next_search:
            return []
        idle, found = HANDOVER_SECONDS * 1000, []
        async with self.exchange() as redis:
            for stream in self._streams:
                pending: Any = await redis.xpending_range(
                    stream, self.consumer_group_name, "-", "+", self._room, idle=idle
                )
                if ids := [each["message_id"] for each in pending]:
                    found += _entries(stream, await redis.xclaim(stream, *self._names, idle, ids))
        if not found:
            self._next_search = time.monotonic() + HEARTBEAT_SECONDS
        return found

    async def _fresh(self) -> list[_StreamEntry]:
        async with self.exchange() as redis:
            read: Any = await redis.xreadgroup(
                *self._names,
                dict.fromkeys(self._streams, ">"),
                count=self._room,
                block=int(HEARTBEAT_SECONDS * 1000),
            )
        return [entry for stream, items in read for entry in _entries(stream.decode(), items)]

    async def _hold(self, entry: _StreamEntry) -> AckableMessage | None:
        """None if there is nothing new to run."""
        job = read_job(entry.data)
        if job is None:
            log.warning("dropped a message that is not a job, from %s", entry.stream)
            await self._remove([entry])
            return None
        is_running = job.id in self._held
        self._held.setdefault(job.id, set()).add(entry)
        if is_running:
            return None
        return AckableMessage(data=entry.data, ack=partial(self._finish, job.id))

    async def _finish(self, job_id: str) -> None:
        if entries := self._held.pop(job_id, None):
            await self._remove(entries)

    async def _remove(self, entries: Iterable[_StreamEntry]) -> None:
        with suppress(BrokerError):  # Then it runs again, and its second answer is dropped.
            async with self.exchange_in_turn() as redis:
                pipe = redis.pipeline()
                for entry in entries:
                    pipe.xack(entry.stream, self.consumer_group_name, entry.id)
                    pipe.xdel(entry.stream, entry.id)
                await pipe.execute()

    @property
    def _names(self) -> tuple[str, str]:
        return self.consumer_group_name, self.consumer_name

    @property
    def _room(self) -> int:
        """How many to take from each stream. What we cannot start is left to other workers."""
        return max(1, (self._concurrency - len(self._held)) // len(self._streams))


def _entries(stream: str, items: Any) -> list[_StreamEntry]:
    return [_StreamEntry(stream, id_, fields.get(b"data", b"")) for id_, fields in items if id_]
