"""What the rules remember of a watch as a whole."""

from enum import StrEnum

from msgspec import field

from monitor.model.change import Change
from monitor.model.frozen import Frozen
from monitor.model.observation import Cause, ManifestStatus, Obstacle
from monitor.model.standing import Streak


class WatchState(StrEnum):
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


_RANKS = {state: rank for rank, state in enumerate(WatchState)}
NEEDS_ATTENTION = (WatchState.UNAVAILABLE, WatchState.STALE, WatchState.DRIFTED, WatchState.FAILING)


class CheckHealth(StrEnum):
    """Our judgement of one check, against the baseline of its time. It is never revised."""

    #: Everything in the baseline held, and nothing else failed.
    HELD = "held"
    #: Something in the baseline failed, was gone or promised less.
    LOST = "lost"
    #: Only texts changed, or more was offered than was reviewed.
    CHANGED = "changed"
    #: All that was lost is kept from alerting by `only` or `ignore`.
    IGNORED = "ignored"
    #: The baseline held, and something outside it failed.
    FAILING = "failing"
    DOWN = "down"
    UNKNOWN = "unknown"
    #: The site has never offered the profile.
    ABSENT = "absent"


class LatestCheck(Frozen, frozen=True):
    reading: ManifestStatus | None = None
    cause: Cause | None = None
    #: Whether any finding failed.
    failing: bool = False
    obstacle: Obstacle | None = None
    #: What to do about `Watch.observed`, or where to look.
    fix: str = ""

    @property
    def answered(self) -> bool:
        return self.reading is not None and self.reading.answered


class ConclusiveCheck(Frozen, frozen=True):
    """The latest check that told whether the baseline holds."""

    id: int | None = None
    at: float | None = None
    #: The state that it alone gives.
    state: WatchState = WatchState.PENDING


class BaselineCounts(Frozen, frozen=True):
    exists: bool = False
    #: Findings that were lost when last seen, and how many of those losses are not confirmed.
    lost: int = 0
    unconfirmed: int = 0


class Outage(Frozen, frozen=True):
    confirmed: bool = False
    streak: Streak = Streak()
    #: Checks in a row that found the site down while we could see other sites.
    witnessed: int = 0


class Expiring(Frozen, frozen=True):
    #: What is confirmed to be near its end.
    changes: tuple[Change, ...] = ()
    #: Checks in a row that said otherwise.
    streak: int = 0
    #: Certificates that were seen near their end, and are not confirmed yet.
    pending: tuple[Change, ...] = ()
    #: Checks in a row that did not meet a certificate that was near its end.
    misses: int = 0
    #: When the last few different chains end, the one seen most recently last.
    ends: tuple[float, ...] = ()
    #: The numbers of the last few checks that showed that the site's backends serve several.
    returns: tuple[int, ...] = ()


class Waiting(Frozen, frozen=True):
    """What the next checks may confirm."""

    any: bool = False
    #: It would open an incident.
    for_alert: bool = False
    #: It would open or resolve an incident, and the latest check was the first to see it.
    is_new: bool = False


class Replaced(Frozen, frozen=True):
    """What the latest acceptances took out of the baseline."""

    #: Each is of one finding's texts.
    digests: tuple[str, ...] = ()
    #: The number of the last check at which seeing those once more is no news.
    until: int = 0


class Size(Frozen, frozen=True):
    """As `Observation.size`. 0 is not known."""

    latest: int = 0
    #: When nothing was last lost.
    held: int = 0


class WatchStatus(Frozen, frozen=True):
    checks: int = 0
    latest: LatestCheck = LatestCheck()
    conclusive: ConclusiveCheck = ConclusiveCheck()
    #: How many checks have been inconclusive since.
    inconclusive: int = 0
    baseline: BaselineCounts = BaselineCounts()
    outage: Outage = Outage()
    expiring: Expiring = Expiring()
    waiting: Waiting = Waiting()
    #: How many of the inconclusive checks met an `Obstacle`.
    obstructed: int = field(default=0, name="over_budget")
    #: For an obstacle that comes and goes, as with one backend that refuses our key.
    obstruction: Streak = Streak()
    #: When the first of them began that did not find the site down.
    inconclusive_since: float | None = None
    #: Of the profile that set the baseline. Database format 1 counts as 0.
    revision: int = 1
    #: It appeared in a file that was already watched, so its day one is not quiet.
    unreviewed: bool = False
    replaced: Replaced = Replaced()
    size: Size = Size()
