"""What all the calls of one run share."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from monitor.net import Session
from monitor.process import Runner, offload
from monitor.profiles.ax.errors import OutputLimitError
from monitor.profiles.ax.evidence import Effect, StateEvidence
from monitor.profiles.ax.inputs import Inventory
from monitor.profiles.ax.rows import SkipError, Subject
from monitor.profiles.ax.rules.state import Delta, Snapshot, delta, snapshot
from monitor.profiles.ax.safety import MockProof
from monitor.profiles.ax.target import AxTarget
from monitor.secrets.masking import Mask

T = TypeVar("T")

_MOST_KEPT = 32 * 1024 * 1024


@dataclass
class RunContext:
    target: AxTarget
    session: Session
    runner: Runner
    env: dict[str, str] = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    mask: Mask
    proof: MockProof
    inventory: Inventory
    #: The run is one of many on the same target, so it must leave the target as it found it.
    repeats: bool
    effects: list[Effect] = field(default_factory=list)
    _kept: int = 0

    def need_proof(self) -> None:
        """Call it before anything that might write."""
        if missing := ", ".join(each.name for each in self.proof.conditions if not each.ok):
            raise SkipError(
                f"it might write, and the target is not proven to be a mock (missing: {missing})"
            )

    async def compute(self, work: Callable[[], T], size: int) -> T:
        """Work on answers of this size."""
        return await offload.run_if(offload.is_large(size), work, self.session.budget)

    def keep(self, size: int) -> None:
        """Account for an answer that stays in memory until the run is judged."""
        self._kept += size
        if self._kept > _MOST_KEPT:
            raise OutputLimitError(f"its answers add up to more than {_MOST_KEPT // 2**20} MiB")


class StateTracker:
    """Takes snapshots. With no baseline it takes no more, and sees no change."""

    def __init__(self, context: RunContext, read: Callable[[], Awaitable[Sequence[str]]]) -> None:
        self.evidence = StateEvidence()
        self._context = context
        self._read = read
        self.baseline: Snapshot | None = None

    async def begin(self) -> None:
        first, second = await self._take(), await self._take()
        self.evidence.given = bool(first.texts)
        self.evidence.stable = self.evidence.given and first.texts == second.texts
        self.baseline = first if self.evidence.stable else None

    async def take_if_stable(self) -> Snapshot | None:
        return await self._take() if self.baseline else None

    async def since(self, before: Snapshot | None, about: Subject) -> Delta:
        if before is None:
            return Delta()
        after = await self._take()
        size = sum(map(len, before.texts + after.texts))
        change = await self._context.compute(partial(delta, before, after), size)
        if not change.empty:
            self._context.effects.append(Effect(about.surface, f"the state changed: {change}"))
        return change

    async def after_reads(self) -> None:
        self.evidence.after_reads = await self.since(self.baseline, Subject("reads"))

    async def after_refusals(self, before: Snapshot | None, about: Subject) -> None:
        if before:
            self.evidence.around_refusals.append((about, await self.since(before, about)))

    async def _take(self) -> Snapshot:
        outputs = await self._read()
        work = partial(snapshot, outputs, self._context.target.volatile)
        return await self._context.compute(work, sum(map(len, outputs)))
