"""Counting observations until a change is confirmed, and noticing what flaps."""

from msgspec.structs import replace

from monitor.model.frozen import Frozen
from monitor.model.standing import Heading, Streak

FLAP_CHANGES = 5
FLAP_WINDOW = 20
STEADY = 10
#: The changes that open or resolve incidents, or lead up to that.
NOTABLE = (Heading.LOST, Heading.BACK, Heading.WORSE, Heading.EASED)


class Turn(Frozen, frozen=True):
    """The observation being counted."""

    id: int
    #: How many checks the watch has had, this one included.
    number: int
    at: float
    confirm: int
    #: The id of the conclusive observation before it, or None if there has been none.
    previous: int | None
    #: For what is missing: what came instead of a manifest, and the shell line that shows it.
    note: str = ""
    reproduce: str = ""


def count(streak: Streak, heading: Heading | None, turn: Turn) -> tuple[Streak, bool]:
    """Count one observation, which agrees with what is confirmed if `heading` is None.

    Returns the new streak, and whether the change is now confirmed.
    """
    if heading is None:
        return reset(streak), False
    if heading is streak.heading:
        streak = replace(streak, count=streak.count + 1)
    else:
        streak = replace(streak, heading=heading, count=1, began=turn.id, before=turn.previous)
    if streak.flapping and heading is Heading.BACK:
        steady = streak.count >= max(STEADY, turn.confirm)
        return (Streak() if steady else streak), steady
    if streak.count < turn.confirm:
        return streak, False
    if heading in NOTABLE:
        streak = _flip(streak, turn.number)
    if streak.flapping and heading in (Heading.BACK, Heading.EASED):
        return streak, False
    return reset(streak), True


def reset(streak: Streak) -> Streak:
    return replace(streak, heading=None, count=0) if streak.count else streak


def _flip(streak: Streak, number: int) -> Streak:
    flips = (*(flip for flip in streak.flips if flip > number - FLAP_WINDOW), number)
    return replace(streak, flips=flips, flapping=streak.flapping or len(flips) >= FLAP_CHANGES)
