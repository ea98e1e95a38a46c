"""What the daemon keeps of a site in SQLite, kept in memory for one run."""

from collections.abc import Mapping

from msgspec.structs import replace

from monitor.checking.comparing import with_comparisons
from monitor.drift import scope, unreviewed
from monitor.drift.changes import in_order
from monitor.drift.judge import Judgement, JudgeState, judge
from monitor.model.change import Change, ChangeType
from monitor.model.difference import Effect
from monitor.model.observation import UNREAD, Finding, Observation
from monitor.model.site import Site
from monitor.model.standing import Baseline, Standing, Transition
from monitor.model.watch import CheckResult, Uncompared
from monitor.profiles import PROFILES
from monitor.text.patterns import first_match


class MemoryLedger:
    def __init__(self, site: Site, baselines: Mapping[str, Baseline]) -> None:
        self._site = site
        self._states = {name: JudgeState.holding(each) for name, each in baselines.items()}
        self._documents = {name: each.documents for name, each in baselines.items()}
        self._edits: dict[str, dict[str, Change]] = {name: {} for name in baselines}
        self._hidden: dict[str, tuple[str, ...]] = {}
        #: By profile, for those that have been checked.
        self.latest: dict[str, Judgement] = {}

    async def record(self, seen: Observation) -> Judgement:
        profile = seen.profile
        self._hidden[profile] = seen.hidden
        self._documents[profile] = self._documents[profile] | seen.documents
        _, judged = await with_comparisons(CheckResult(self._site, seen), self._judge)
        self.latest[profile], self._states[profile] = judged, judged.state
        for change in judged.changes:
            if change.change in (ChangeType.ADDED, ChangeType.EDITED):
                self._edits[profile].setdefault(change.key, change)
        return judged

    def losses(self, profile: str) -> tuple[Change, ...]:
        """Those that the daemon has told of by now, or is bound to."""
        lost = (
            each.shown_loss
            for each in self._watched(profile)
            if each.loss or (PROFILES[profile].tells_brief_texts and _is_text(each.latest_loss))
        )
        return in_order(PROFILES[profile], filter(None, lost))

    def failing(self, seen: Observation) -> list[Finding]:
        """What fails in the latest observation, and is no loss."""
        keys = {each.key for each in self._watched(seen.profile) if not each.latest_loss}
        return [f for f in seen.findings if f.fails and f.key in keys]

    def turned_unreadable(self, profile: str) -> set[str]:
        """The keys of the baseline's findings that can no longer be read whole."""
        return {
            each.key
            for each in self._watched(profile)
            if first_match(self._hidden[profile], each.key)
            or any(d.effect is Effect.UNREAD for ds in (each.compared or {}).values() for d in ds)
        }

    def unconfirmed(self, profile: str) -> list[str]:
        """The keys of the losses that another check may confirm."""
        # Whether a loss is the manifest's, which alerts despite `only`, shows once it is confirmed.
        despite_only = replace(self._site, only=())
        return [
            each.key
            for each in self._states[profile].standings
            if scope.alerts(despite_only if each.baseline else self._site, each)
            if each.streak.transition and each.streak.transition.leads_to_alert
            if not (each.streak.flapping and _is_text(each.latest_loss))
        ]

    def changes(self, profile: str) -> list[Change]:
        """What differs from the baseline: the losses, and then what is no loss."""
        standings = {each.key: each for each in self._states[profile].standings}

        def is_shown(edit: Change) -> bool:
            standing = standings.get(edit.key) or Standing(edit.kind, edit.id)
            # What cannot join the baseline may have been there all along.
            joins = standing.baseline or standing.streak.transition is Transition.MORE
            is_news = bool(joins) or edit.change is not ChangeType.ADDED
            return is_news and not standing.loss and scope.alerts(self._site, standing)

        return [*self.losses(profile), *filter(is_shown, self._edits[profile].values())]

    def _watched(self, profile: str) -> list[Standing]:
        return [each for each in self._states[profile].standings if scope.alerts(self._site, each)]

    async def _judge(self, result: CheckResult) -> Judgement | Uncompared:
        profile = result.observation.profile
        state = self._states[profile]
        others = {name: each.state.standings for name, each in self.latest.items()}
        others.pop(profile, None)
        judged = judge(state, result, state.status.checks + 1, others)
        if isinstance(judged, Uncompared):
            return replace(judged, documents=self._documents[profile])
        return judged


def _is_text(change: Change | None) -> bool:
    return change is not None and change.change in unreviewed.TEXTS


def unread_parts(site: Site, seen: Observation) -> list[Finding]:
    """Whatever `only` names may lie in any of them, so only `ignore` leaves one out."""
    parts = (each for each in seen.findings if each.kind == UNREAD)
    return [each for each in parts if not scope.naming(site.ignore, each.key)]


def day_one(site: Site, seen: Observation) -> Baseline:
    """What the daemon would know of a watch after this first check."""
    judged = judge(JudgeState(), CheckResult(site, seen), 1, {})
    assert isinstance(judged, Judgement), "there was nothing to compare with"
    unread = tuple(sorted(each.id for each in unread_parts(site, seen)))
    revision = PROFILES[seen.profile].revision
    return Baseline(judged.state.standings, seen.documents, revision, unread, seen.size)


async def between(site: Site, before: Observation | Baseline, after: Observation) -> MemoryLedger:
    """One observation against an earlier one, or a baseline, with no confirming."""
    site = replace(site, profiles=(after.profile,), confirm=1)
    baseline = before if isinstance(before, Baseline) else day_one(site, before)
    ledger = MemoryLedger(site, {after.profile: baseline})
    await ledger.record(after)
    return ledger
