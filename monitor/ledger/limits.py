"""A watch's share of the budget: the writer's time, and the state that may pile up."""

import time
from collections.abc import Iterable

from monitor.drift.watch import WatchSnapshot, WatchUpdate
from monitor.model.budget import BudgetExceededError, Limits, mebibytes
from monitor.model.frozen import encode
from monitor.model.incident import Incident, Kind
from monitor.model.standing import Standings
from monitor.text.times import duration


class RulesTimer:
    """The rules call it between findings that have changed. Its time starts at the first call."""

    def __init__(self, limits: Limits) -> None:
        self._seconds = limits.rules_seconds
        self._ends: float | None = None

    def __call__(self) -> None:
        now = time.thread_time()
        if self._ends is None:
            self._ends = now + self._seconds
        elif now > self._ends:
            raise BudgetExceededError(
                f"has changes that take over {duration(self._seconds)} of CPU time to judge"
            )


def rest_after(seconds: float, limits: Limits) -> float:
    """How long a watch must wait after taking so much of the writer's CPU time."""
    return 4 * seconds if seconds > limits.slow_record_seconds else 0.0


def admit(before: WatchSnapshot, update: WatchUpdate, limits: Limits) -> None:
    """Raises if the update would grow the watch past a limit. One that shrinks it always passes."""
    if update.standings == before.standings and not update.incidents:
        return
    were_open = {each.id: each for each in before.open(Kind.DRIFT)}
    touched = {each.id: each for each in update.incidents if each.kind is Kind.DRIFT}
    now_open = [each for each in (were_open | touched).values() if not each.resolution]
    if len(update.standings) > max(limits.standings, len(before.standings)):
        excess = f"{limits.standings:,} findings, old and new"
    elif len(now_open) > max(limits.open_incidents, len(were_open)):
        excess = f"{limits.open_incidents:,} open incidents"
    elif (size := _size(update.standings, now_open)) > limits.state_bytes and size > _size(
        before.standings, were_open.values()
    ):
        excess = f"{mebibytes(limits.state_bytes)} of findings and open incidents"
    else:
        return
    raise BudgetExceededError(f"would leave the watch with over {excess}")


def _size(standings: Standings, incidents: Iterable[Incident]) -> int:
    return len(encode(standings)) + sum(len(encode(each)) for each in incidents)
