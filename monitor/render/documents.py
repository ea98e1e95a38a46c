"""The JSON that commands, the API and webhooks share. CHANGELOG.md names any key that goes."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from monitor.model.acceptance import Acceptance, Decided, Decision
from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.history import Accepted
from monitor.model.incident import Incident, Severity
from monitor.model.observation import WHOLE, Finding, Observation
from monitor.model.profile import DECLARED
from monitor.model.silence import Quiet, Silence
from monitor.model.site import SiteRef
from monitor.model.uptime import Uptime
from monitor.model.watch import HistoryEntry, Watch
from monitor.model.webhook import Delivery, Event
from monitor.profiles import kind_of
from monitor.render import advice
from monitor.render.advice import Commands
from monitor.render.causes import with_ids
from monitor.render.details import before_and_after, sentence
from monitor.render.sizes import size_json
from monitor.render.summary import title
from monitor.text.times import rfc3339, rfc3339_or_none

Document = dict[str, Any]


def observation_json(url: str | None, observation: Observation) -> Document:
    return {
        "url": url,
        "profile": observation.profile,
        "observed_at": rfc3339(observation.observed_at),
        "verdict": observation.verdict,
        "reading": observation.reading,
        "cause": observation.cause,
        "note": observation.note or None,
        "findings": [finding_json(observation.profile, f) for f in observation.findings],
        "not_tested": list(observation.not_tested),
        "report": observation.report.document(),
    } | _present(size=observation.size and size_json(observation.size))


def stored_observation_json(entry: HistoryEntry, observation: Observation) -> Document:
    return entry_json(entry) | observation_json(entry.site.url, observation)


def finding_json(profile: str, finding: Finding) -> Document:
    return {"kind": finding.kind, "id": finding.id, "outcome": finding.outcome} | _present(
        observed=finding.observed,
        expected=finding.expected,
        reproduce=finding.reproduce,
        fix=finding.fix,
        because=list(finding.because),
        warnings=list(finding.warnings),
        expired=finding.expired,
        note=kind_of(profile, finding.kind).declared and DECLARED,
    )


def changes_json(
    profile: str | None, changes: Sequence[Change], commands: Commands | None
) -> list[Document]:
    return [_change_json(profile, change, commands) for change in with_ids(changes)]


def _change_json(profile: str | None, change: Change, commands: Commands | None) -> Document:
    examples = (detail.example for detail in change.details if detail.example)
    before, after = before_and_after(change)
    alerts = change.change in LOSSES or change.change is ChangeType.EXPIRING
    return {
        "kind": change.kind,
        "id": change.id,
        "change": change.change,
        "severity": Severity.of([change]) if alerts else "info",
    } | _present(
        because=list(change.because),
        before=before,
        after=after,
        expected=change.expected,
        reproduce=advice.reproduce(change, commands),
        fix=advice.fix([change], commands),
        note=kind_of(profile, change.kind).declared and DECLARED,
        details=[_detail_json(change, detail) for detail in change.details],
        examples=[{"in": e.direction, "where": e.where, "value": e.value} for e in examples],
        truncated=change.truncated,
        version=change.versions and dict(zip(("before", "after"), change.versions, strict=True)),
        size=change.sizes
        and {"before": size_json(change.sizes[0]), "after": size_json(change.sizes[1])},
    )


def _detail_json(change: Change, detail: Detail) -> Document:
    return {
        "id": detail.cause_id,
        "change": detail.type,
        "what": detail.label or change.kind,
        "summary": sentence(detail) if detail.subject != WHOLE else change.after,
    } | _present(cause=detail.cause)


def site_json(site: SiteRef) -> Document:
    return {"name": site.name, "url": site.url, "labels": site.labels}


def incident_json(
    incident: Incident, public_url: str | None = None, more_changes: int = 0
) -> Document:
    """Only an event cuts the list of changes."""
    changes = changes_json(incident.profile, incident.changes, Commands.of(incident, more_changes))
    return {
        "id": incident.id,
        "kind": incident.kind,
        "severity": incident.severity,
        "profile": incident.profile,
        "site": incident.site and site_json(incident.site),
        "summary": title(incident),
        "opened_at": rfc3339(incident.opened_at),
        "resolved_at": rfc3339_or_none(incident.resolved_at),
        "resolution": incident.resolution,
        "cause": incident.cause,
        "flapping": incident.flapping,
        "changes": [
            document | _present(resolution=incident.ended.get(change.key))
            for change, document in zip(incident.changes, changes, strict=True)
        ],
        "more_changes": more_changes,
        "more_sites": 0,
        "url": incident.url(public_url),
    } | _present(detail=incident.detail, sites=[site_json(site) for site in incident.sites])


def uptime_json(uptime: Mapping[str, Uptime]) -> Document:
    return {"uptime": {window: each.share for window, each in uptime.items()}}


def watch_json(watch: Watch, now: float) -> Document:
    return {
        "site": watch.site.name,
        "url": watch.site.url,
        "labels": watch.site.labels,
        "profile": watch.profile,
        "state": watch.state_at(now),
        "verdict": watch.verdict,
        "health": watch.health,
        "observed_at": rfc3339_or_none(watch.observed_at),
        "expires_at": rfc3339_or_none(watch.expires_at),
        "next_due": rfc3339_or_none(watch.next_due),
        "observation": watch.observation_id,
        "unconfirmed": watch.status.baseline.unconfirmed,
        "cause": watch.status.latest.cause,
        "note": watch.note or None,
    }


def entry_json(entry: HistoryEntry) -> Document:
    return {
        "id": entry.id,
        "site": entry.site.name,
        "profile": entry.profile,
        "observed_at": rfc3339(entry.observed_at),
        "verdict": entry.verdict,
        "reading": entry.reading,
        "health": entry.health,
        "changes": changes_json(entry.profile, entry.changes, Commands(entry.site.name)),
    }


def accepted_json(accepted: Accepted) -> Document:
    return {
        "id": accepted.id,
        "profile": accepted.profile,
        "accepted_at": rfc3339(accepted.at),
        "automatic": accepted.automatic,
        "after_observation": accepted.after,
        "changes": changes_json(accepted.profile, accepted.changes, None),
    }


def acceptance_json(done: Acceptance, public_url: str | None) -> Document:
    return {
        "accepted": _losses_json(done.accepted),
        **{
            str(each): _losses_json(done.decided(each))
            for each in Decision
            if each is not Decision.ACCEPTED
        },
        "resolved": [incident_json(each, public_url) for each in done.resolved],
    }


def delivery_json(delivery: Delivery) -> Document:
    incident = delivery.event.incident if isinstance(delivery.event, Event) else None
    due = delivery.next_attempt_at
    return {
        "id": delivery.id,
        "webhook": delivery.webhook,
        "webhook_id": delivery.message_id,
        "type": delivery.event.type,
        "incident": incident and incident.id,
        "site": incident and incident.site and incident.site.name,
        "state": delivery.state,
        "attempts": delivery.attempts,
        "reason": delivery.reason or None,
        "queued_at": rfc3339(delivery.queued_at),
        "next_attempt_at": None if due is None else rfc3339(max(due, delivery.queued_at)),
        "finished_at": rfc3339_or_none(delivery.finished_at),
        "digest": delivery.digest_id,
    }


def silence_json(silence: Silence) -> Document:
    return {
        "kind": "silence",
        "id": silence.id,
        "site": silence.site.name,
        "url": silence.site.url,
        "why": silence.why,
        "starts_at": rfc3339(silence.starts_at),
        "ends_at": rfc3339(silence.ends_at),
    }


def quiet_json(quiet: Quiet | None) -> Document | None:
    return {"until": rfc3339(quiet.until), "why": quiet.why} if quiet else None


def _losses_json(losses: list[Decided]) -> list[Document]:
    found: list[Document] = []
    for profile, group in groupby(losses, key=lambda each: each.profile):
        decided = list(group)
        changes = changes_json(profile, [each.change for each in decided], None)
        found += (c | _present(incident=d.incident) for c, d in zip(changes, decided, strict=True))
    return found


def _present(**fields: Any) -> Document:
    return {name: value for name, value in fields.items() if value}
