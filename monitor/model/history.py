"""What history holds beside observations: periods without a change, and acceptances."""

from monitor.model.change import Change
from monitor.model.frozen import Frozen
from monitor.model.watch import HistoryEntry


class Moment(Frozen, frozen=True):
    """An observation's id, and its time."""

    id: int
    at: float


class Period(Frozen, frozen=True):
    """Checks of one watch in a row with one health. Only the first may have changed anything."""

    first: HistoryEntry
    last: Moment
    #: Those that are still stored.
    checks: int


class Accepted(Frozen, frozen=True):
    """Losses of one watch that were taken into its baseline together."""

    profile: str
    at: float
    #: The id of the watch's latest observation at the time.
    after: int
    changes: tuple[Change, ...]
    #: By `accept_after` or `tolerate`, and not by a person.
    automatic: bool = False
    #: 0 until it is stored.
    id: int = 0
