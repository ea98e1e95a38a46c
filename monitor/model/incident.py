"""What is told to the people on call."""

from collections.abc import Iterable
from enum import StrEnum

from monitor.model.change import Change, Detail
from monitor.model.frozen import Frozen
from monitor.model.observation import Cause
from monitor.model.site import SiteRef


class Kind(StrEnum):
    DRIFT = "drift"
    UNAVAILABLE = "unavailable"
    STALE = "stale"
    EXPIRING = "expiring"
    BLIND = "blind"
    #: The monitor cannot write its database. Told directly, since it cannot be stored.
    MONITOR = "monitor"


class Severity(StrEnum):
    WARNING = "warning"
    CRITICAL = "critical"

    @classmethod
    def of(cls, changes: Iterable[Change]) -> "Severity":
        return cls.CRITICAL if any(change.critical for change in changes) else cls.WARNING


class Resolution(StrEnum):
    RECOVERED = "recovered"
    ACCEPTED = "accepted"
    REMOVED = "removed"


class Symptom(Frozen, frozen=True):
    """What the check saw that opened an outage or a `stale` incident."""

    observed: str
    fix: str
    #: A shell line.
    reproduce: str


class Incident(Frozen, frozen=True):
    kind: Kind
    #: As it opened.
    severity: Severity
    #: Empty where `changes` say it: see `render.summary.title`.
    summary: str
    opened_at: float
    #: 0 until it is stored.
    id: int = 0
    #: None for an incident of the monitor's own; `blind` lists its sites in `sites`.
    site: SiteRef | None = None
    sites: tuple[SiteRef, ...] = ()
    #: For `unavailable`, the profile of the watch that was first found down.
    profile: str | None = None
    cause: Cause | None = None
    #: What came and what to do, where there are no `changes` to say so.
    detail: str = ""
    #: Claims, affordances and resources first.
    changes: tuple[Change, ...] = ()
    #: The keys of the changes that are still lost.
    outstanding: tuple[str, ...] = ()
    #: By key, the losses that this incident stands for. Any other opens a new one.
    told: dict[str, tuple[Detail, ...]] = {}
    #: How each of the other changes ended.
    ended: dict[str, Resolution] = {}
    flapping: bool = False
    #: The manifest itself is at fault, and the changes are the checks that say so.
    of_manifest: bool = False
    resolved_at: float | None = None
    resolution: Resolution | None = None
    #: Ids of observations: the last that held, the first that did not, the one that confirmed
    #: it, and the one that ended it.
    last_good: int | None = None
    first_bad: int | None = None
    opened_by: int | None = None
    resolved_by: int | None = None
    #: The parts of `detail`, for views that show them apart.
    symptom: Symptom | None = None

    @property
    def lost(self) -> list[Change]:
        """The changes that are outstanding."""
        keys = set(self.outstanding)
        return [change for change in self.changes if change.key in keys]

    def url(self, public_url: str | None) -> str | None:
        """Its page, if the monitor has a public address and the incident is stored."""
        return f"{public_url}/incidents/{self.id}" if public_url and self.id else None
