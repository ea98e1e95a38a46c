"""The connection to the broker, for daemon and worker: its keys, timeouts and error messages."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from redis import exceptions
from redis.asyncio import Redis
from taskiq import BrokerMessage, TaskiqFormatter, TaskiqMessage
from taskiq_redis import RedisStreamBroker

from monitor.checking.remote.messages import Job
from monitor.config.queues import DEFAULT_QUEUE
from monitor.errors import OperatorError
from monitor.model.frozen import decode, encode
from monitor.secrets.secret import Secret

TASK = "check"
#: How often each side shows that it is there.
HEARTBEAT_SECONDS = 1.0
#: How long a stream or a list of answers outlives the last process that used it.
KEY_TTL_SECONDS = 60
#: How long a client's jobs are still wanted after its last heartbeat.
CLIENT_SECONDS = 15
_TIMEOUT_SECONDS = 5.0
_START_SECONDS = 2.0
_JOB_CONNECTIONS = 16
#: For BLMPOP. Valkey says that it is Redis 7.2.
_OLDEST_REDIS = 7

#: The most specific comes first.
_EXPLANATIONS: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    exceptions.AuthenticationError: "refuses the user or password; correct [monitor] broker",
    exceptions.NoPermissionError: "refuses a command; allow this user the keys xenia:*",
    exceptions.OutOfMemoryError: "is out of memory; raise its maxmemory",
    exceptions.ReadOnlyError: "is a read-only replica; name the primary in [monitor] broker",
    (exceptions.TimeoutError, TimeoutError): "does not answer; check it, and the way to it",
    (exceptions.ConnectionError, OSError): "cannot be reached; start it, or check [monitor] broker",
}


def jobs_key(queue: str) -> str:
    """A stream of the jobs that wait or run."""
    return f"xenia:jobs:{queue}"


def workers_key(queue: str) -> str:
    """Exists while any worker serves the queue."""
    return f"xenia:workers:{queue}"


def client_key(client: str) -> str:
    """Exists while the client runs, and holds the time by its clock at its last heartbeat."""
    return f"xenia:client:{client}"


def answers_key(client: str) -> str:
    return f"xenia:answers:{client}"


class BrokerError(Exception):
    """Shows no part of the broker's URL, which the library's own errors do."""


class OldBrokerError(BrokerError):
    """The server lacks commands that we need."""


class Broker(RedisStreamBroker):
    def __init__(self, url: Secret, queues: Sequence[str] = (DEFAULT_QUEUE,)) -> None:
        first, *others = map(jobs_key, queues)
        try:
            super().__init__(
                re.sub("^valkey", "redis", url.reveal(), flags=re.IGNORECASE),
                queue_name=first,
                additional_streams=dict.fromkeys(others, ">"),
                consumer_group_name="workers",
                # Jobs change hands by age, so one name serves all, and no dead one stays behind.
                consumer_name="worker",
                consumer_id="0",
                max_connection_pool_size=2 * _JOB_CONNECTIONS,
                protocol=2,
                # `exchange` has the timeout, since the library's can swallow a cancellation.
                socket_timeout=None,
                socket_connect_timeout=None,
            )
            # This dials nothing, and tries the URL's options.
            self.connection_pool.connection_class(**self.connection_pool.connection_kwargs)
        except (ValueError, TypeError, exceptions.RedisError):
            raise OperatorError(
                "[monitor] broker has a port or an option that is not valid; write it like"
                " redis://:password@host:6379/0, with punctuation in the password percent-encoded"
            ) from None
        self.formatter = _JobFormatter()
        self._redis = Redis(connection_pool=self.connection_pool)
        self._turns = asyncio.Semaphore(_JOB_CONNECTIONS)

    @asynccontextmanager
    async def exchange(self) -> AsyncIterator[Redis]:
        """Run a few commands under a timeout. Any failure becomes a BrokerError."""
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                yield self._redis
        except Exception as error:
            raise BrokerError(f"the broker {_explain(error)}") from None

    async def check_version(self) -> None:
        """Raises a BrokerError if the server is too old, or cannot be asked."""
        async with self.exchange() as redis:
            version = await _version_of(redis)
        if version and int(version[1]) < _OLDEST_REDIS:
            raise OldBrokerError(
                f"the broker is Redis {version[0]}, and workers need Redis {_OLDEST_REDIS} or"
                " newer, or Valkey; upgrade it, or change [monitor] broker"
            )

    async def require_supported_version(self) -> None:
        """At start, refuse a broker that is too old. One that is unreachable may come back."""
        try:
            async with asyncio.timeout(_START_SECONDS):
                await self.check_version()
        except OldBrokerError as error:
            await self.shutdown()
            raise OperatorError(str(error)) from None
        except (BrokerError, TimeoutError):
            pass

    @asynccontextmanager
    async def exchange_in_turn(self) -> AsyncIterator[Redis]:
        """For one job's commands, so that a burst of jobs leaves connections for the heartbeats."""
        async with self._turns, self.exchange() as redis:
            yield redis


class _JobFormatter(TaskiqFormatter):
    """A message holds only a job, so that its sender cannot choose a task or taskiq's options."""

    def dumps(self, message: TaskiqMessage) -> BrokerMessage:
        (job,) = message.args
        data = encode(job).encode()
        return BrokerMessage(task_id=job.id, task_name=TASK, message=data, labels=message.labels)

    def loads(self, message: bytes) -> TaskiqMessage:
        job = decode(message, Job)
        return TaskiqMessage(task_id=job.id, task_name=TASK, labels={}, args=[job], kwargs={})


async def _version_of(redis: Redis) -> re.Match[str] | None:
    """None if the server does not say. An ACL may deny INFO, and Redis 5 has no HELLO."""
    try:
        version = (await redis.info("server")).get("redis_version")
    except exceptions.ResponseError:
        try:
            hello = await redis.execute_command("HELLO", 2)  # type: ignore[no-untyped-call]
        except exceptions.ResponseError:
            return None
        version = dict(zip(hello[::2], hello[1::2], strict=True)).get(b"version", b"").decode()
    return re.match(r"(\d{1,4})[.\d]{0,12}", str(version))


def _explain(error: Exception) -> str:
    other = f"gives an error ({type(error).__name__}); check that it is Valkey, or Redis 7 or newer"
    return next((words for kind, words in _EXPLANATIONS.items() if isinstance(error, kind)), other)
