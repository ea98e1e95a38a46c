"""A site under one profile."""

from enum import StrEnum

from monitor.model.frozen import Frozen
from monitor.model.incident import Change
from monitor.model.observation import Cause, Observation, Reading, Verdict
from monitor.model.site import Site, SiteRef
from monitor.model.standing import Streak


class State(StrEnum):
    """Worst first. Every list of watches or states is in this order."""

    UNAVAILABLE = "unavailable"
    STALE = "stale"
    DRIFTED = "drifted"
    FAILING = "failing"
    PARTIAL = "partial"
    PENDING = "pending"
    PASSING = "passing"
    ABSENT = "absent"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {state: rank for rank, state in enumerate(State)}
NEEDS_ATTENTION = (State.UNAVAILABLE, State.STALE, State.DRIFTED, State.FAILING)


class Tally(Frozen, frozen=True):
    """What the rules remember of a watch as a whole."""

    checks: int = 0
    #: Of the latest observation: how far it got, why, and whether any finding failed.
    reading: Reading | None = None
    cause: Cause | None = None
    failing: bool = False
    #: The latest conclusive observation, and the state that it alone gives.
    conclusive_id: int | None = None
    conclusive_at: float | None = None
    result: State = State.PENDING
    #: Inconclusive observations since then.
    doubts: int = 0
    has_baseline: bool = False
    #: Losses in the latest result, confirmed or not, and how many of them are not.
    losses: int = 0
    unconfirmed: int = 0
    #: Whether a change of any kind is waiting to be confirmed, and whether a notable one is new.
    unsettled: bool = False
    news: bool = False
    #: Confirmed to be down.
    down: bool = False
    outage: Streak = Streak()
    #: Observations in a row that found it down while we could see other sites.
    blamed: int = 0
    #: What is confirmed to be near its end, and the observations in a row that said otherwise.
    expiring: tuple[Change, ...] = ()
    expiring_streak: int = 0

    @property
    def answered(self) -> bool:
        """Whether the site answered the latest check."""
        return self.reading is not None and self.reading.answered


class Pace(Frozen, frozen=True):
    """Why a watch is due when it is."""

    #: Checks in a row that settled nothing, and whether the next is still sooner for that.
    retries: int = 0
    retrying: bool = False
    #: Checks in a row that the site's own dates brought forward.
    hurried: int = 0


class Watch(Frozen, frozen=True):
    site: SiteRef
    profile: str
    #: 0 until it is stored.
    id: int = 0
    #: Its state until the result expires; see `state_at`.
    state: State = State.PENDING
    expires_at: float | None = None
    next_due: float | None = None
    #: Of the latest observation.
    observation_id: int | None = None
    observed_at: float | None = None
    verdict: Verdict | None = None
    note: str = ""
    #: The IP address that last answered.
    address: str | None = None
    #: It gave no response while we could see nothing else either.
    excused: bool = False
    #: When time alone will next open or resolve one of its incidents.
    review_at: float | None = None
    tally: Tally = Tally()
    pace: Pace = Pace()

    def state_at(self, now: float) -> State:
        """Expiry is judged on reading, so that nothing stays green when the daemon is not there."""
        expired = self.expires_at is not None and self.expires_at <= now
        return State.STALE if expired and self.state is not State.UNAVAILABLE else self.state


class CheckResult(Frozen, frozen=True):
    """An observation on its way to the ledger."""

    site: Site
    observation: Observation
    #: The site gave no response, and neither did anything else that we tried.
    blind: bool = False


class HistoryEntry(Frozen, frozen=True):
    """A line of history: a stored observation without its findings and report."""

    id: int
    site: SiteRef
    profile: str
    observed_at: float
    verdict: Verdict
    reading: Reading
    changes: tuple[Change, ...] = ()
