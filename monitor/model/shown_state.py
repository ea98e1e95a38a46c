"""What pages say of a watch: its state, unless the latest check casts doubt on that."""

from enum import StrEnum

from monitor.model.status import CheckHealth, WatchState
from monitor.model.watch import Watch


class ShownState(StrEnum):
    """Worst first: every `WatchState`, and three for what is not confirmed."""

    UNAVAILABLE = "unavailable"
    STALE = "stale"
    DRIFTED = "drifted"
    FAILING = "failing"
    #: The latest check found the site down.
    UNANSWERED = "unanswered"
    #: The latest check saw a loss.
    UNCONFIRMED = "unconfirmed"
    #: The latest check could not tell.
    INCONCLUSIVE = "inconclusive"
    PARTIAL = "partial"
    PENDING = "pending"
    PASSING = "passing"
    ABSENT = "absent"

    @property
    def rank(self) -> int:
        return list(ShownState).index(self)

    @classmethod
    def of(cls, watch: Watch, now: float) -> "ShownState":
        """`store.fleet` has the same rule in SQL."""
        state = watch.state_at(now)
        if state in (WatchState.UNAVAILABLE, WatchState.STALE, WatchState.DRIFTED):
            return cls(state)
        if watch.health is CheckHealth.DOWN:
            return cls.UNANSWERED
        if state is WatchState.FAILING:
            return cls.FAILING
        if watch.status.baseline.unconfirmed:
            return cls.UNCONFIRMED
        return cls.INCONCLUSIVE if watch.health is CheckHealth.UNKNOWN else cls(state)
