"""Which of the due checks start now. Pure."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping

from monitor.model.lane import Lane, has_room
from monitor.store.schedule import Due

#: The most checks of a pool that start together.
BATCH = 20
#: What a lane may have in flight while the process is overloaded.
WHILE_OVERLOADED = 50


def admit(
    due: Iterable[Due],
    running: Counter[Lane],
    served: Mapping[Lane, int],
    slots: int,
    *,
    overloaded: bool,
) -> list[Due]:
    """Each slot goes to the lane with the fewest in flight, so lanes that hang come last.

    `served` orders the lanes by when each last started a check, and settles ties.
    """
    waiting: dict[Lane, deque[Due]] = {}
    for each in sorted(due, key=lambda each: each.at):
        waiting.setdefault(each.lane, deque()).append(each)
    running, admitted = running.copy(), list[Due]()
    while waiting and len(admitted) < BATCH:
        lane = min(waiting, key=lambda lane: (running[lane], served.get(lane, -1), lane.slow))
        if waiting[lane] and may_start(lane, running, slots, overloaded=overloaded):
            admitted.append(waiting[lane].popleft())
            running[lane] += 1
        else:
            del waiting[lane]
    return admitted


def may_start(lane: Lane, running: Counter[Lane], slots: int, *, overloaded: bool) -> bool:
    if overloaded and running[lane] >= WHILE_OVERLOADED:
        return False
    # Slow lanes together leave an eighth of the slots to the others, and at least one.
    slow_running = any(other.slow and count for other, count in running.items())
    kept = max(1, slots // 8) if lane.slow and slow_running else 0
    return has_room(running[lane], slots - running.total() - kept)
