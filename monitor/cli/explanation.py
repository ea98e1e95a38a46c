"""What there is to know about a watch's present state, and its words. `why` prints it."""

import shlex
from collections.abc import Iterator, Sequence

from sqlite_utils import Database

from monitor.drift import scope
from monitor.drift.changes import in_order
from monitor.ledger.since import state_since
from monitor.model.change import Change
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident
from monitor.model.observation import Finding, ManifestStatus, Observation
from monitor.model.shown_state import ShownState
from monitor.model.site import Site
from monitor.model.standing import Standing, Streak, Transition
from monitor.model.status import WatchState
from monitor.model.watch import Watch
from monitor.product import NAME
from monitor.profiles import PROFILES
from monitor.render import states
from monitor.store import observations, standings
from monitor.text.strings import counted


class Trouble(Frozen, frozen=True):
    """A loss, confirmed or not."""

    change: Change
    standing: Standing
    #: False if `only` or `ignore` keeps it from being told.
    alerts: bool


class Explanation(Frozen, frozen=True):
    site: Site
    watch: Watch
    state: WatchState
    latest: Observation | None = None
    troubles: tuple[Trouble, ...] = ()
    since: float | None = None

    @property
    def confirmed(self) -> list[Trouble]:
        return [trouble for trouble in self.troubles if trouble.standing.loss]

    @property
    def unconfirmed(self) -> list[Trouble]:
        return [trouble for trouble in self.troubles if not trouble.standing.loss]

    @property
    def other_findings(self) -> list[Finding]:
        """What does not pass, and is no loss. Without a manifest they would repeat one cause."""
        with_manifest = (ManifestStatus.WHOLE, ManifestStatus.BROKEN)
        if not self.latest or self.latest.reading not in with_manifest:
            return []
        whole = self.latest.reading is ManifestStatus.WHOLE
        lost = {trouble.change.key for trouble in self.troubles}
        return [
            finding
            for finding in self.latest.findings
            if not finding.holds and finding.key not in lost and (whole or finding.known)
        ]


def explain(db: Database, site: Site, watch: Watch, now: float) -> Explanation:
    state = watch.state_at(now)
    stored = observations.get(db, watch.observation_id or 0)
    if stored is None:
        return Explanation(site, watch, state)
    since = state_since(db, site, watch, now)
    return Explanation(site, watch, state, stored[1], _troubles(db, site, watch), since)


def _troubles(db: Database, site: Site, watch: Watch) -> tuple[Trouble, ...]:
    current = scope.under_config(site, watch.profile, standings.load(db, watch.id))
    found = {standing.key: standing for standing in current}
    changes = (each.shown_loss for each in current)
    return tuple(
        Trouble(change, found[change.key], scope.alerts(site, found[change.key]))
        for change in in_order(PROFILES[watch.profile], filter(None, changes))
    )


def summary(explanation: Explanation, open_at_site: Sequence[Incident], now: float) -> str:
    watch, latest = explanation.watch, explanation.latest
    facts = states.StateFacts(
        watch,
        ShownState.of(watch, now),
        states.incident_of(watch, open_at_site),
        [trouble.change for trouble in explanation.troubles],
        latest.findings if latest else (),
    )
    return f"{states.summary(facts)}."


def waiting(explanation: Explanation) -> Iterator[str]:
    """What the next checks may confirm."""
    confirm, status = explanation.site.confirm, explanation.watch.status
    if status.outage.streak.count:
        what = "It answers again" if status.outage.confirmed else "It is down"
        yield f"{what}: {_progress(status.outage.streak, confirm)}."
    for heading, what in ((Transition.LOST, "lost"), (Transition.BACK, "holding again")):
        streaks = [
            t.standing.streak
            for t in explanation.troubles
            if t.standing.streak.transition is heading
        ]
        if streaks:
            least = min(streaks, key=lambda streak: streak.count)
            yield f"{counted(len(streaks), 'finding')} {what}: {_progress(least, confirm)}."


def _progress(streak: Streak, confirm: int) -> str:
    if streak.flapping and streak.transition is Transition.BACK:
        return f"seen in {counted(streak.count, 'check')}, but it flaps and must hold for longer"
    return f"seen in {streak.count} of the {confirm} checks in a row that confirm it"


def advice(explanation: Explanation) -> Iterator[str]:
    """What to do next."""
    name = shlex.quote(explanation.site.name)
    if name.startswith("-"):
        name = f"-- {name}"
    recheck = f"`{NAME} recheck {name}`"
    state, confirmed = explanation.state, explanation.confirmed
    if state is WatchState.UNAVAILABLE:
        yield f"Bring the site back, then run {recheck}."
        yield f"For planned work, `{NAME} silence --for 2h {name}` holds back its alerts."
    elif state is WatchState.ABSENT:
        yield "Publish the manifest, or take this profile out of the site's `profiles`."
    elif state is WatchState.DRIFTED:
        yield f"Restore what was lost, then run {recheck}."
        if any(trouble.standing.acceptable for trouble in confirmed):
            yield f"If the change is meant, `{NAME} accept {name}` takes it into the baseline."
        if required := sorted(
            {t.standing.required_by or "" for t in confirmed if not t.standing.acceptable}
        ):
            yield f"What `require` names cannot be accepted: {', '.join(required)}."
    elif state in (WatchState.STALE, WatchState.PENDING) or any(waiting(explanation)):
        yield f"Run {recheck} to check it now."
    elif state is WatchState.FAILING:
        yield f"Mend what fails, then run {recheck}."
        yield "What is not in the baseline is told only if `require` names it."
