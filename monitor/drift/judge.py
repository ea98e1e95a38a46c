"""The one way from an observation to its changes, whoever keeps the state."""

from collections.abc import Callable

from msgspec.structs import replace

from monitor.drift import findings, notes, scope, status
from monitor.drift.context import CheckContext
from monitor.model.change import Change, Detail
from monitor.model.frozen import Frozen
from monitor.model.incident import Resolution
from monitor.model.observation import ManifestStatus, note_of
from monitor.model.standing import Baseline, Standings
from monitor.model.status import ConclusiveCheck, Replaced, Size, WatchStatus
from monitor.model.watch import CheckResult, Uncompared
from monitor.profiles import PROFILES


class JudgeState(Frozen, frozen=True):
    """All that the rules remember of a watch."""

    status: WatchStatus = WatchStatus()
    standings: Standings = ()

    @classmethod
    def holding(cls, baseline: Baseline) -> "JudgeState":
        """After one check, which set this baseline."""
        first = WatchStatus(
            checks=1,
            conclusive=ConclusiveCheck(id=1),
            baseline=status.count_baseline(baseline.standings),
            revision=baseline.revision,
            size=Size(baseline.size, baseline.size),
        )
        return cls(first, baseline.standings)


class Judgement(Frozen, frozen=True):
    state: JudgeState
    #: What this check saw that the one before did not, confirmed or not.
    changes: tuple[Change, ...]
    #: As in `Watch`.
    observed: str
    #: These three are as in `findings.Findings`.
    ended: dict[str, Resolution]
    restated: dict[str, tuple[Detail, ...]]
    undecided: bool

    @property
    def note(self) -> str:
        return note_of(self.observed, self.state.status.latest.fix)


def judge(
    state: JudgeState,
    result: CheckResult,
    id_: int,
    others: scope.Others,
    checkpoint: Callable[[], None] = lambda: None,
) -> Judgement | Uncompared:
    """`id_` is the observation's. `checkpoint` may raise to end the work."""
    site, seen, before = result.site, result.observation, state.status
    profile = PROFILES[seen.profile]
    standings = scope.under_config(site, profile.name, state.standings)
    is_older = before.revision < profile.revision
    remembered = (each.compared for each in standings if each.compared and not is_older)
    replaced = before.replaced if before.checks < before.replaced.until else Replaced()
    sizes = (before.size.held, seen.size)
    check = CheckContext(
        site=site,
        profile=profile,
        observation=seen,
        id=id_,
        number=before.checks + 1,
        previous=before.conclusive.id,
        had_baseline=before.baseline.exists or before.unreviewed,
        comparisons={k: v for each in remembered for k, v in each.items()} | result.comparisons,
        older_revision=before.revision if is_older and standings else None,
        replaced=frozenset(replaced.digests),
        sizes=sizes if all(sizes) and len(set(sizes)) > 1 else None,
        checkpoint=checkpoint,
    )
    found = findings.advance(standings, check, others)
    if isinstance(found, Uncompared):
        return found
    after = status.advance(before, found, check, blind=result.blind)
    is_read = not after.inconclusive and (seen.reading is ManifestStatus.WHOLE or not standings)
    after = replace(
        after,
        revision=profile.revision if is_read else before.revision,
        unreviewed=before.unreviewed and not after.baseline.exists,
        replaced=replaced,
        size=status.size(before.size, seen.size, site, found.standings),
    )
    observed = seen.observed
    if not observed:
        doubts = notes.on_doubts(seen, after)
        observed, fix = doubts if doubts[0] else notes.on_only(check, found.standings, others)
        after = replace(after, latest=replace(after.latest, fix=fix))
    state = JudgeState(after, found.standings)
    news = tuple(replace(each, sizes=check.sizes) for each in found.changes)
    return Judgement(state, news, observed, found.ended, found.restated, found.undecided)
