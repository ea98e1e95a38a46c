"""Whether the broker and each queue's workers are alive, and when that is a problem. Pure."""

from collections.abc import Set

from monitor.product import NAME

#: Long enough for workers to start beside the daemon, and for a worker or the broker to restart.
GRACE_SECONDS = 8.0


class Liveness:
    def __init__(self) -> None:
        self._served: Set[str] = frozenset()
        self._missing_since: dict[str, float] = {}
        #: The queues that have had no worker for longer than the grace.
        self._unserved: Set[str] = frozenset()
        self._failing_since: float | None = None
        #: The latest failure, and since when the broker has failed in just that way.
        self._failure = ("", 0.0)
        #: Set once the broker has failed for longer than the grace.
        self._broker_problem: str | None = None

    def broker_answered(self, queues: Set[str], served: Set[str], now: float) -> None:
        self._served, self._failing_since, self._broker_problem = served, None, None
        self._missing_since = {q: self._missing_since.get(q, now) for q in queues - served}
        self._unserved = {
            queue
            for queue, since in self._missing_since.items()
            if queue in self._unserved or now - since >= GRACE_SECONDS
        }

    def broker_failed(self, problem: str, now: float) -> None:
        """Workers cannot be seen now, so no queue becomes a problem, and none stops being one."""
        self._served, self._missing_since = frozenset(), {}
        if self._failing_since is None:
            self._failing_since = now
        if problem != self._failure[0]:
            self._failure = (problem, now)
        # A hung broker that is restarted refuses connections for a moment. That is no new problem.
        since = self._failure[1] if self._broker_problem else self._failing_since
        if now - since >= GRACE_SECONDS:
            self._broker_problem = problem

    def is_served(self, queue: str) -> bool:
        return queue in self._served

    def problems(self, queues: Set[str]) -> list[str]:
        """One for the broker, and one for each of these queues, so that each can end alone."""
        of_broker = [self._broker_problem] if self._broker_problem and queues else []
        return of_broker + [
            f"no worker serves the queue {queue}; run `{NAME} worker --queue {queue}`"
            for queue in sorted(queues & self._unserved)
        ]

    @property
    def undecided(self) -> bool:
        """Whether some queue may yet turn out to have no worker."""
        return self._failing_since is not None or self._missing_since.keys() != self._unserved
