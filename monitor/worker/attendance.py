"""Which queues have workers, and when the lack of them is a problem. Pure."""

from collections.abc import Set

from monitor.model.product import NAME

#: Long enough for workers to start beside the daemon, and for a worker or the broker to restart.
GRACE_SECONDS = 8.0


class Attendance:
    def __init__(self) -> None:
        self._served: Set[str] = frozenset()
        self._missing_since: dict[str, float] = {}
        self._overdue: Set[str] = frozenset()
        self._trouble: str | None = None

    def note(self, queues: Set[str], served: Set[str], trouble: str | None, now: float) -> None:
        """Take one look at the broker: the queues that are served, or else the trouble with it."""
        self._served, self._trouble = served, trouble
        self._missing_since = {q: self._missing_since.get(q, now) for q in queues - served}
        self._overdue = {q for q, at in self._missing_since.items() if now - at >= GRACE_SECONDS}

    def is_served(self, queue: str) -> bool:
        return queue in self._served

    def problem(self, queues: Set[str]) -> str | None:
        overdue = sorted(queues & self._overdue)
        if not overdue:
            return None
        which = f"the queue{'s' * (len(overdue) > 1)} {', '.join(overdue)}"
        flags = " ".join(f"--queue {queue}" for queue in overdue)
        return self._trouble or f"no worker serves {which}; run `{NAME} worker {flags}`"
