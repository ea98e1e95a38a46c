"""One line on why a watch is as it is."""

from collections.abc import Sequence

from sqlite_utils import Database

from monitor.model.condition import Condition
from monitor.model.incident import Incident, Kind, Severity
from monitor.model.observation import Outcome, Reading
from monitor.model.watch import Watch
from monitor.profiles import kind_of
from monitor.render.summary import what_broke, what_changed
from monitor.store import observations, standings
from monitor.text.strings import clip, counted, first_sentence

_LONGEST = 200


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


def of_watch(db: Database, watch: Watch, condition: Condition, incident: Incident | None) -> str:
    note = clip(first_sentence(watch.note), _LONGEST)
    if condition is Condition.STALE:
        return "The last result has expired" + (f": {note}" if note else "")
    if condition in (Condition.UNAVAILABLE, Condition.UNANSWERED):
        return note or "It answers again; not yet confirmed"
    if incident and incident.kind is Kind.DRIFT:
        return what_broke(incident)
    is_whole = watch.status.latest.reading is Reading.WHOLE
    if is_whole and watch.status.baseline.lost and (lost := _lost(db, watch)):
        return lost
    if is_whole and condition is Condition.FAILING:
        return _failing(db, watch)
    if incident:
        return what_broke(incident)
    return note or ("Waits for its first result" if condition is Condition.PENDING else "")


def _lost(db: Database, watch: Watch) -> str:
    """Losses that no incident tells of."""
    changes = [each.shortfall for each in standings.load(db, watch.id) if each.shortfall]
    changes.sort(key=lambda c: (kind_of(watch.profile, c.kind).role, -c.change.gravity))
    why = "not yet confirmed" if watch.status.baseline.unconfirmed else "ignored by the config"
    return f"{what_changed(watch.profile, changes, quote=False)}; {why}" if changes else ""


def _failing(db: Database, watch: Watch) -> str:
    stored = observations.get(db, watch.observation_id or 0)
    findings = stored[1].findings if stored else ()
    failing = [each for each in findings if each.outcome is Outcome.FAIL and not each.because]
    if not failing:
        return ""
    first = min(failing, key=lambda finding: kind_of(watch.profile, finding.kind).role)
    more = f", and {counted(len(failing) - 1, 'other')}" if failing[1:] else ""
    return f"{first.kind} {clip(first.id, 80)} fails ({clip(first.observed, _LONGEST)}){more}"
