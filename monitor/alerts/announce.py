"""Compare what is true with what each webhook was told, and queue what is missing.

Every function here runs inside its caller's transaction.
"""

from collections.abc import Iterable
from uuid import uuid4

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.alerts import events, quiet, routing
from monitor.alerts.formats import FORMATS
from monitor.model.config import Config
from monitor.model.incident import Incident, Kind, Severity
from monitor.model.webhook import Event, EventType, Webhook
from monitor.store import announcements, incidents, outbox, silences, standings, watches
from monitor.store.announcements import Announcement, AsTold

#: Seconds for which a `blind` incident gathers its sites before anyone is told.
BLIND_HOLD = 3.0
UNCONFIGURED = "the webhook is no longer in the config"

# One call of `catch_up` does no more than this, so that checks keep their turn at the writer.
_MOST_RELEASED = 500
_MOST_REPEATED = 100
#: What a check usually takes.
_CHECK_SECONDS = 1.0


def announce(db: Database, config: Config, incident: Incident, now: float) -> None:
    """Call each time a stored incident opens, changes or resolves. Calling twice does no harm."""
    announcement = announcements.get(db, incident.id)
    if incident.resolved_at is not None:
        if announcement:
            _resolve(db, config, incident, announcement, now)
    elif announcement is None:
        site_key = incident.site.key if incident.site else ""
        webhooks = tuple(webhook.name for webhook in config.webhooks)
        _open(db, config, incident, Announcement(incident.id, site_key, uuid4().hex, webhooks), now)
    elif announcement.untold:
        _open(db, config, incident, announcement, now)


def catch_up(db: Database, config: Config, now: float) -> None:
    """Queue what the passing of time has made due. With nothing due, it reads only indexes."""
    silences.remove_ended(db, now)
    for incident_id in announcements.released(db, now, _MOST_RELEASED):
        if found := _load(db, incident_id):
            tell = _resolve if found[0].resolution else _open
            tell(db, config, *found, now)
    for webhook in config.webhooks:
        if every := FORMATS[webhook.format].keep_alive or webhook.remind:
            for incident_id in announcements.to_repeat(
                db, webhook.name, every, now, _MOST_REPEATED
            ):
                _repeat(db, config, webhook, incident_id, every, now)


def forget_webhooks(db: Database, config: Config, now: float) -> None:
    """Call on start and on reload, when webhooks and maintenance windows may have gone."""
    configured = {webhook.name for webhook in config.webhooks}
    for name in outbox.pending_counts(db).keys() - configured:
        # Newest first, so that each has this reason, and not that its opening was given up.
        for delivery in reversed(outbox.pending_for(db, name)):
            outbox.give_up(db, delivery, UNCONFIGURED, now)
    announcements.reconsider(db)


def _open(
    db: Database, config: Config, incident: Incident, announcement: Announcement, now: float
) -> None:
    blind = incident.kind is Kind.BLIND
    if blind and incident.opened_at <= now < incident.opened_at + BLIND_HOLD:
        held = replace(announcement, held_until=incident.opened_at + BLIND_HOLD)
        announcements.save(db, held, now)
        return
    if announcement.held_until is not None and (moment := _hold_for_recovery(db, incident, now)):
        announcements.save(db, replace(announcement, held_until=moment), now)
        return
    if incident.kind is Kind.DRIFT:
        incident = replace(incident, severity=Severity.of(incident.lost))
    event: Event | None = None
    untold: list[str] = []
    holds: list[float] = []
    for webhook in config.webhooks:
        if webhook.name not in announcement.untold:
            continue
        moment = _when(db, config, webhook, incident, now)
        if moment is not None and moment <= now:
            event = event or _event(EventType.OPENED, config, incident, announcement, now)
            outbox.queue(db, webhook.name, event)
            heard = AsTold(event.incident.site, events.mended(incident), incident.severity)
            announcements.mark_told(db, incident.id, webhook.name, heard, now)
        elif moment is not None:
            untold.append(webhook.name)
            holds.append(moment)
        elif blind:  # A site that it matches may yet join.
            untold.append(webhook.name)
    rest = replace(announcement, untold=tuple(untold), held_until=min(holds, default=None))
    announcements.save(db, rest, now)


def _hold_for_recovery(db: Database, incident: Incident, now: float) -> float | None:
    """If the latest check saw a held incident recover, the time by which the next has ended."""
    watch = watches.find(db, incident.site.key, incident.profile) if incident.site else None
    if watch is None:
        return None
    streaks = [watch.status.outage.streak] if incident.kind is Kind.UNAVAILABLE else []
    if incident.kind is Kind.DRIFT and not watch.status.inconclusive:
        lost = set(incident.outstanding)
        streaks = [each.streak for each in standings.load(db, watch.id) if each.key in lost]
    is_mending = any(each.is_mending and not each.flapping for each in streaks)
    return max(watch.next_due or now, now) + _CHECK_SECONDS if is_mending else None


def _when(
    db: Database, config: Config, webhook: Webhook, incident: Incident, now: float
) -> float | None:
    """The first time at which a webhook may be told, or None if the incident is not for it."""
    if routing.fits_without_site(webhook.match, incident):
        return now
    fitting = (s for s in routing.subjects(incident, config) if routing.fits(webhook.match, s))
    return _first_unsilenced(db, config, fitting, now)


def _first_unsilenced(
    db: Database, config: Config, subjects: Iterable[routing.SiteIncident], now: float
) -> float | None:
    ends = []
    for subject in subjects:
        hold = quiet.for_subject(db, config, subject, now)
        if hold is None:
            return now
        ends.append(hold.until)
    return min(ends, default=None)


def _resolve(
    db: Database, config: Config, incident: Incident, announcement: Announcement, now: float
) -> None:
    configured = {webhook.name for webhook in config.webhooks}
    for name, heard in announcements.told(db, incident.id).items():
        shown = events.without(_as_told(incident, heard), heard.left_out)
        event = _event(EventType.RESOLVED, config, shown, announcement, now)
        outbox.drop_firing(db, name, incident.id, announcement.site_key)
        delivery = outbox.queue(db, name, replace(event, first_site=heard.site))
        if name not in configured:
            outbox.give_up(db, delivery, UNCONFIGURED, now)
        elif outbox.missed_opening(db, name, incident.id):
            outbox.give_up(db, delivery, outbox.NEVER_OPENED, now)
    announcements.close(db, incident.id)


def _repeat(
    db: Database, config: Config, webhook: Webhook, incident_id: int, every: float, now: float
) -> None:
    announcements.count_from(db, incident_id, webhook.name, now)
    if outbox.has_pending(db, webhook.name, incident_id) or not (found := _load(db, incident_id)):
        return
    heard = announcements.told(db, incident_id)[webhook.name]
    incident, announcement = _as_told(found[0], heard), found[1]
    event_type = EventType.FIRING if FORMATS[webhook.format].keep_alive else EventType.REMINDER
    if event_type is EventType.REMINDER:
        moment = _when(db, config, webhook, incident, now)
        if moment is None:  # Its `match` has changed since it heard the opening.
            moment = _first_unsilenced(db, config, routing.subjects(incident, config), now) or now
        if moment > now:
            announcements.count_from(db, incident_id, webhook.name, min(now, moment - every))
            return
    event = _event(event_type, config, incident, announcement, now)
    outbox.queue(db, webhook.name, replace(event, first_site=heard.site))


def _as_told(incident: Incident, heard: AsTold) -> Incident:
    return replace(incident, severity=heard.severity or incident.severity)


def _load(db: Database, incident_id: int) -> tuple[Incident, Announcement] | None:
    incident, announcement = incidents.get(db, incident_id), announcements.get(db, incident_id)
    if incident and announcement:
        return incident, announcement
    announcements.close(db, incident_id)
    return None


def _event(
    event_type: EventType,
    config: Config,
    incident: Incident,
    announcement: Announcement,
    now: float,
) -> Event:
    if event_type is not EventType.RESOLVED:
        incident = events.without(incident, events.mended(incident))
    public_url = config.settings.public_url
    return events.build(event_type, incident, announcement.dedup_key, public_url, now)
