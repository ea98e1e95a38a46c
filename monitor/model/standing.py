"""What we remember of each finding between checks."""

from enum import StrEnum

from monitor.model.change import Change, ChangeType
from monitor.model.difference import Difference
from monitor.model.frozen import Frozen
from monitor.model.observation import Outcome
from monitor.model.terms import Terms


class Transition(StrEnum):
    """How an observation disagrees with what is confirmed."""

    LOST = "lost"
    BACK = "back"
    #: Something further is lost, or the loss is graver.
    WORSE = "worse"
    #: Part of the loss is mended, or it is less grave.
    EASED = "eased"
    #: The same loss with another symptom, such as failing and then gone.
    OTHER = "other"
    #: A check is no longer run.
    GONE = "gone"
    #: Something new holds, or promises more.
    MORE = "more"

    @property
    def leads_to_alert(self) -> bool:
        return self in (Transition.LOST, Transition.WORSE)

    @property
    def moves_incidents(self) -> bool:
        """Whether confirming it can open or resolve an incident."""
        return self.leads_to_alert or self in (Transition.BACK, Transition.EASED)


class Streak(Frozen, frozen=True):
    """Observations in a row that disagree, in one way, with what is confirmed."""

    transition: Transition | None = None
    count: int = 0
    #: Ids of the observation that began the latest streak, and of the conclusive one before it.
    began: int | None = None
    before: int | None = None
    #: The numbers of the recent checks that confirmed a transition.
    flips: tuple[int, ...] = ()
    #: The numbers of the recent checks that saw a loss, which was never confirmed.
    blips: tuple[int, ...] = ()
    flapping: bool = False

    @property
    def is_mending(self) -> bool:
        return self.transition in (Transition.BACK, Transition.EASED)


class Snapshot(Frozen, frozen=True):
    """What a finding promised and did at one time."""

    #: For a finding that fails in part, only the terms of the checks that hold.
    terms: Terms = ()
    #: `unknown` where the site declares that, and `fail` where some checks fail and others hold.
    outcome: Outcome = Outcome.PASS
    failing: tuple[str, ...] = ()
    observed: str = ""
    version: str = ""
    deprecated: bool = False
    #: It came after the first day, and nobody has accepted its text yet.
    unreviewed: bool = False


class Loss(Frozen, frozen=True):
    """A confirmed loss."""

    change: Change
    since: float
    #: The baseline if it is accepted. None where nothing of the finding holds.
    remains: Snapshot | None = None
    #: The manifest itself is at fault, so nothing that it lists can be seen.
    of_manifest: bool = False


class Standing(Frozen, frozen=True):
    kind: str
    id: str
    #: What it is held to. None while it is not in the baseline.
    baseline: Snapshot | None = None
    #: As last seen: its terms, and what was wrong with it, whether or not that is a loss.
    terms: Terms = ()
    problem: ChangeType | None = None
    #: As last seen: how it fell short of its baseline, confirmed or not.
    latest_loss: Change | None = None
    #: For a test, the terms that failed and have not been seen to pass since.
    failed: Terms | None = None
    loss: Loss | None = None
    streak: Streak = Streak()
    #: The comparisons of schemas that the next check needs again if nothing changes.
    compared: dict[str, tuple[Difference, ...]] | None = None
    #: The `require` pattern that names it.
    required_by: str | None = None
    #: It stands in for a `require` pattern that nothing meets.
    placeholder: bool = False
    listed: bool = True
    parent: str = ""
    source: str = ""
    #: For one that came after the first day: the site's own version in the last check without it.
    arrived_after: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def shown_loss(self) -> Change | None:
        """The confirmed loss, or else the one that the latest check saw."""
        return self.loss.change if self.loss else self.latest_loss

    @property
    def expected(self) -> bool:
        """Whether a failure of it is a loss."""
        return self.baseline is not None or self.required_by is not None

    @property
    def established(self) -> bool:
        """Whether anything about it is confirmed: that it held, or that it is lost."""
        return self.baseline is not None or self.loss is not None

    @property
    def is_real(self) -> bool:
        """Whether the site is confirmed to have offered it, well or badly."""
        return self.established and not self.placeholder

    @property
    def acceptable(self) -> bool:
        """Whether it has a loss that can be accepted. What is required may only be reworded."""
        if self.loss is None:
            return False
        reworded = self.loss.change.change.gravity <= ChangeType.REDEFINED.gravity
        return reworded or self.required_by is None


Standings = tuple[Standing, ...]


class Baseline(Frozen, frozen=True):
    """Of one watch, outside a database."""

    standings: Standings = ()
    #: As in `Observation.documents`.
    documents: dict[str, bytes] = {}
    #: Of the profile that read it.
    revision: int = 1
    #: The ids of the parts that could not be read.
    unread: tuple[str, ...] = ()
    #: As in `Observation`.
    size: int = 0


def documents_of(standings: Standings) -> set[str]:
    """The digests of the documents that a later comparison may need."""
    snapshots = (each for s in standings for each in (s.baseline, s.loss and s.loss.remains))
    schemas = (term.schema for each in snapshots if each for term in each.terms)
    return {schema.document for schema in schemas if schema and schema.document}
