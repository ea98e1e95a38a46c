"""What we remember of each finding between checks."""

from enum import StrEnum

from monitor.model.frozen import Frozen
from monitor.model.incident import Change, ChangeType
from monitor.model.terms import Terms


class Heading(StrEnum):
    """How an observation disagrees with what is confirmed."""

    LOST = "lost"
    BACK = "back"
    #: A loss that was a warning has become graver.
    WORSE = "worse"
    EASED = "eased"
    #: A loss goes on in another way that is as grave, such as failing and then gone.
    OTHER = "other"
    #: A check is no longer run.
    GONE = "gone"
    #: Something new holds, or promises more.
    MORE = "more"


class Streak(Frozen, frozen=True):
    """Observations in a row that disagree, in one way, with what is confirmed."""

    heading: Heading | None = None
    count: int = 0
    #: Ids of the observation that began the latest streak, and of the conclusive one before it.
    began: int | None = None
    before: int | None = None
    #: At which of the watch's checks, by number, the latest changes were confirmed.
    flips: tuple[int, ...] = ()
    flapping: bool = False


class Loss(Frozen, frozen=True):
    """A confirmed loss."""

    change: Change
    since: float
    #: The baseline if it is accepted: the weaker terms, or None for what no longer holds at all.
    leaves: Terms | None = None
    #: The manifest itself is at fault, so nothing that it lists can be seen.
    of_manifest: bool = False


class Standing(Frozen, frozen=True):
    kind: str
    id: str
    #: Its terms in the baseline, or None while it is not in it.
    held: Terms | None = None
    #: What was observed when it last held.
    before: str = ""
    #: The terms last seen, and how they fell short, if they did.
    terms: Terms = ()
    short: ChangeType | None = None
    #: For an assertion, the terms that failed and have not been seen to pass since.
    failed: Terms | None = None
    loss: Loss | None = None
    streak: Streak = Streak()
    #: The `require` pattern that names it.
    required_by: str | None = None
    #: It stands in for a `require` pattern that nothing meets.
    placeholder: bool = False
    listed: bool = True
    parent: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def expected(self) -> bool:
        """Whether falling short is a loss."""
        return self.held is not None or self.required_by is not None

    @property
    def established(self) -> bool:
        """Whether anything about it is confirmed: that it held, or that it is lost."""
        return self.held is not None or self.loss is not None

    @property
    def falls_short(self) -> bool:
        """Whether it was lost when last seen, confirmed or not."""
        return self.short is not None and self.expected


Standings = tuple[Standing, ...]
