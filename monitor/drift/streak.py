"""Counting observations until a transition is confirmed, and noticing what flaps."""

from msgspec.structs import replace

from monitor.drift.context import CheckContext
from monitor.model.standing import Streak, Transition

#: Something flaps after so many confirmed transitions, or unconfirmed losses, in so many checks.
FLAP_TRANSITIONS = 5
FLAP_BLIPS = 8
FLAP_WINDOW = 20
#: While it flaps, so many checks in a row must agree.
STEADY = 10


def count(
    streak: Streak, transition: Transition | None, check: CheckContext, *, steady: bool = False
) -> tuple[Streak, bool]:
    """Count one observation, which agrees with what is confirmed if `transition` is None.

    Returns the new streak, and whether the transition is now confirmed. With `steady`, that
    takes as long as the recovery of something that flaps.
    """
    if transition is None:
        return reset(streak), False
    if transition is streak.transition:
        streak = replace(streak, count=streak.count + 1)
    else:
        streak = replace(
            streak, transition=transition, count=1, began=check.id, before=check.previous
        )
    mending = streak.is_mending
    if streak.flapping and (mending or steady):
        if streak.count < max(STEADY, check.site.confirm):
            return streak, False
        return Streak(began=streak.began, before=streak.before), True
    if streak.count < check.site.confirm:
        return _count_blip(streak, check.number) if transition.leads_to_alert else (streak, False)
    if transition.moves_incidents:
        flips = (*recent(streak.flips, check.number), check.number)
        flapping = streak.flapping or len(flips) >= FLAP_TRANSITIONS
        streak = replace(streak, flips=flips, blips=(), flapping=flapping)
    if streak.flapping and mending:
        return streak, False
    return reset(streak), True


def reset(streak: Streak) -> Streak:
    return replace(streak, transition=None, count=0) if streak.count else streak


def flapping(streak: Streak, number: int) -> Streak:
    """Its loss counts as confirmed by the check with this number, and must long be over to end."""
    return reset(replace(streak, blips=(), flips=(number,), flapping=True))


def _count_blip(streak: Streak, number: int) -> tuple[Streak, bool]:
    """A loss that comes and goes too fast to be confirmed is a fault all the same."""
    blips = (*recent(streak.blips, number), number)
    if len(blips) < FLAP_BLIPS or recent(streak.flips, number):
        return replace(streak, blips=blips), False
    return flapping(streak, number), True


def recent(numbers: tuple[int, ...], now: int) -> tuple[int, ...]:
    """Those of the checks with these numbers that count towards flapping at check `now`."""
    return tuple(number for number in numbers if number > now - FLAP_WINDOW)
