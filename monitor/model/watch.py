"""A site under one profile."""

from monitor.model.change import Change
from monitor.model.difference import Difference
from monitor.model.frozen import Frozen
from monitor.model.lane import Lane
from monitor.model.observation import ManifestStatus, Observation, Verdict, note_of
from monitor.model.site import Site, SiteRef
from monitor.model.status import CheckHealth, WatchState, WatchStatus
from monitor.model.terms import SchemaPair


class Pace(Frozen, frozen=True):
    """Why a watch is due when it is."""

    #: Checks in a row that settled nothing.
    retries: int = 0
    lane: Lane = Lane()
    #: Checks in a row that the site's own dates brought forward.
    hurried: int = 0


class Watch(Frozen, frozen=True):
    site: SiteRef
    profile: str
    #: 0 until it is stored.
    id: int = 0
    #: Its state until the result expires; see `state_at`.
    state: WatchState = WatchState.PENDING
    expires_at: float | None = None
    next_due: float | None = None
    #: Of the latest observation.
    observation_id: int | None = None
    observed_at: float | None = None
    verdict: Verdict | None = None
    health: CheckHealth | None = None
    #: What the latest check found in place of a whole result.
    observed: str = ""
    #: The IP address that last answered.
    address: str | None = None
    #: It gave no response while we could see nothing else either.
    down_while_offline: bool = False
    #: When time alone will next open or resolve one of its incidents.
    review_at: float | None = None
    status: WatchStatus = WatchStatus()
    pace: Pace = Pace()

    @property
    def note(self) -> str:
        return note_of(self.observed, self.status.latest.fix)

    def state_at(self, now: float) -> WatchState:
        """Expiry is judged on reading, so that nothing stays green when the daemon is not there."""
        expired = self.expires_at is not None and self.expires_at <= now
        return (
            WatchState.STALE if expired and self.state is not WatchState.UNAVAILABLE else self.state
        )


class CheckResult(Frozen, frozen=True):
    """An observation on its way to the ledger."""

    site: Site
    observation: Observation
    #: The site gave no response, and neither did anything else that we tried.
    blind: bool = False
    #: Of the schemas that differ from the baseline's, by `SchemaPair.key`.
    comparisons: dict[str, tuple[Difference, ...]] = {}
    #: How long the check took.
    seconds: float | None = None


class Uncompared(Frozen, frozen=True):
    """Nothing was judged. Compare these schemas, and bring the result again with the answers."""

    pairs: tuple[SchemaPair, ...]
    #: Those of the baseline that they stand in.
    documents: dict[str, bytes] = {}


class HistoryEntry(Frozen, frozen=True):
    """A line of history: a stored observation without its findings and report."""

    id: int
    site: SiteRef
    profile: str
    observed_at: float
    verdict: Verdict
    reading: ManifestStatus
    changes: tuple[Change, ...] = ()
    health: CheckHealth = CheckHealth.UNKNOWN
