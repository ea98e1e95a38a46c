"""A watch's state in words, for `status`, `why` and the pages."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.model.change import Change
from monitor.model.incident import Incident, Kind, Severity
from monitor.model.observation import Finding, ManifestStatus, Obstacle
from monitor.model.shown_state import ShownState
from monitor.model.watch import Watch
from monitor.profiles import PROFILES, kind_of
from monitor.render.summary import what_broke, what_changed
from monitor.text.strings import clip, counted

_LONGEST = 200
_MEANINGS = {
    ShownState.UNAVAILABLE: "The site is down, so nothing is known to hold",
    ShownState.STALE: "The last result has expired",
    ShownState.DRIFTED: "Something that should hold is lost",
    ShownState.FAILING: "Something fails, but no loss is being told",
    ShownState.UNANSWERED: "The site was down at the latest check; not yet confirmed",
    ShownState.UNCONFIRMED: "Something that should hold is lost; not yet confirmed",
    ShownState.INCONCLUSIVE: "The latest check could not tell whether everything holds",
    ShownState.PARTIAL: "Nothing failed in the last conclusive check, but not all could be tested",
    ShownState.PENDING: "No check has been conclusive yet",
    ShownState.PASSING: "Nothing failed in the last conclusive check",
}


class StateFacts(NamedTuple):
    watch: Watch
    shown_state: ShownState
    #: See `incident_of`.
    incident: Incident | None = None
    #: What is lost, and the latest findings. Without them, losses are only counted.
    losses: Sequence[Change] = ()
    findings: Sequence[Finding] = ()


def incident_of(watch: Watch, open_at_site: Sequence[Incident]) -> Incident | None:
    """The open incident that best explains a watch."""
    is_down = watch.status.outage.confirmed
    own = (
        each
        for each in open_at_site
        if (is_down if each.kind is Kind.UNAVAILABLE else each.profile == watch.profile)
    )
    return max(
        own,
        key=lambda i: (i.kind is Kind.UNAVAILABLE, i.severity is Severity.CRITICAL, i.id),
        default=None,
    )


def summary(facts: StateFacts) -> str:
    """What is wrong, or else what the state means. It leaves out the latest check's note."""
    return _trouble(facts) or _meaning(facts)


def one_line(facts: StateFacts) -> str:
    """For a row of a table: the one thing that says the most, and nothing if all is well."""
    observed = _observed(facts.watch)
    if facts.shown_state is ShownState.STALE:
        return ": ".join(filter(None, (_meaning(facts), observed)))
    is_well = facts.shown_state in (ShownState.PASSING, ShownState.PARTIAL)
    return _trouble(facts) or observed or ("" if is_well else _meaning(facts))


def outage_title(watch: Watch) -> str:
    return f"unavailable ({_observed(watch) or watch.status.latest.cause})"


def stale_title(watch: Watch) -> str:
    title, status = PROFILES[watch.profile].title, watch.status
    if status.obstructed and status.latest.obstacle is Obstacle.BUDGET:
        checks = f"{counted(status.obstructed, 'check')} over budget"
    elif status.obstructed or not status.conclusive.id:
        return f"{title} cannot be checked ({_observed(watch)})"
    else:
        checks = counted(status.inconclusive, "inconclusive check")
    return f"the {title} result has expired after {checks}"


def _observed(watch: Watch) -> str:
    return clip(watch.observed.rstrip("."), _LONGEST)


def _meaning(facts: StateFacts) -> str:
    status = facts.watch.status
    if facts.shown_state is ShownState.STALE and (status.obstructed or not status.conclusive.id):
        return "It cannot be checked"
    if facts.shown_state is ShownState.UNAVAILABLE and status.latest.answered:
        return "It answers again; not yet confirmed"
    if facts.shown_state is ShownState.PENDING and not status.checks:
        return "It has not been checked yet"
    if facts.shown_state is ShownState.ABSENT:
        return f"The site answers, but has never offered {PROFILES[facts.watch.profile].title}"
    return _MEANINGS[facts.shown_state]


def _trouble(facts: StateFacts) -> str:
    if facts.shown_state in (ShownState.STALE, ShownState.UNAVAILABLE, ShownState.UNANSWERED):
        return ""
    incident, status = facts.incident, facts.watch.status
    if incident and incident.kind is Kind.DRIFT:
        return what_broke(incident)
    if status.latest.reading is ManifestStatus.WHOLE:
        if status.baseline.lost:
            return _untold_losses(facts.watch, facts.losses)
        if facts.shown_state is ShownState.FAILING:
            return _first_failure(facts.watch.profile, facts.findings)
    return what_broke(incident) if incident and incident.changes else ""


def _untold_losses(watch: Watch, losses: Sequence[Change]) -> str:
    counts = watch.status.baseline
    why = "not yet confirmed" if counts.unconfirmed else "ignored by the config"
    if not losses:
        return f"{counted(counts.unconfirmed or counts.lost, 'loss', 'losses')} {why}"
    ordered = sorted(losses, key=lambda c: (kind_of(watch.profile, c.kind).role, -c.change.gravity))
    return f"{what_changed(watch.profile, ordered, quote=False)}; {why}"


def _first_failure(profile: str, findings: Sequence[Finding]) -> str:
    failing = [each for each in findings if each.fails and not each.because]
    if not failing:
        return ""
    first = min(failing, key=lambda finding: kind_of(profile, finding.kind).role)
    more = f", and {counted(len(failing) - 1, 'other')}" if failing[1:] else ""
    return f"{first.kind} {clip(first.id, 80)} fails ({clip(first.observed, _LONGEST)}){more}"
