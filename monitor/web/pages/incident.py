"""Lists of incidents, and one incident as a review of what changed."""

import math
from collections.abc import Sequence

from sqlite_utils import Database
from starlette.responses import Response

from monitor.model.history import Accepted
from monitor.model.incident import Incident, Kind
from monitor.model.standing import Transition
from monitor.model.watch import Watch
from monitor.model.webhook import Event
from monitor.render import sizes
from monitor.store import (
    acceptances,
    fleet,
    incidents,
    observations,
    outbox,
    standings,
    views,
    watches,
)
from monitor.web import inputs, presentation, review
from monitor.web.context import RequestContext
from monitor.web.pages import common
from monitor.web.responses import page

_INCIDENTS = 50
_RESOLVED = 5


def show_list(context: RequestContext, db: Database) -> Response:
    wanted, now = inputs.watch_filter(context, db), context.now
    only_open = not inputs.flag(context, "all")
    before = inputs.number(context, "cursor", inputs.LARGEST)
    found = fleet.incidents_before(db, wanted, now, before, _INCIDENTS + 1, only_open=only_open)
    filtered = wanted != fleet.Filter()
    has_room = only_open and not filtered and len(found) <= _INCIDENTS
    return page(
        context,
        "incidents.html",
        wanted=wanted,
        filtered=filtered,
        no_site_fits=wanted.of_watches
        and not (found or fleet.watches_after(db, wanted, now, 0, 1)),
        only_open=only_open,
        incidents=found[:_INCIDENTS],
        resolved=views.lately_resolved(db, _RESOLVED) if has_room else [],
        older=found[_INCIDENTS - 1].id if len(found) > _INCIDENTS else None,
        paged=before != inputs.LARGEST,
    )


def show(context: RequestContext, db: Database) -> Response:
    incident = inputs.incident(context, db)
    watch = watches.find(db, incident.site.key, incident.profile) if incident.site else None
    lost, over = _items(context, db, incident, watch)
    cards = common.paged(context, review.cards(lost) + review.cards(over), common.CARDS_PER_PAGE)
    ids = (incident.last_good, incident.first_bad, incident.opened_by, incident.resolved_by)
    deliveries = outbox.for_incident(db, incident.id)
    events = (each.event for each in deliveries)
    return page(
        context,
        "incident.html",
        incident=incident,
        watch=watch,
        outage=incident.symptom,
        recovery=watch and _recovery(context, incident, watch, lost),
        cards=cards,
        lost=lost,
        acceptable=review.acceptable(cards.rows),
        size=sizes.of_changes(incident.changes),
        versions=next((each.versions for each in incident.changes if each.versions), None),
        entries={id_: stored[0] for id_ in ids if (stored := observations.get(db, id_ or 0))},
        accepted=_acceptances(db, incident),
        deliveries=deliveries,
        told_as=next((each.incident.summary for each in events if isinstance(each, Event)), ""),
        has_webhooks=bool(context.config.webhooks),
        **common.controls(context, db, incident.site),
    )


def _items(
    context: RequestContext, db: Database, incident: Incident, watch: Watch | None
) -> tuple[list[review.Item], list[review.Item]]:
    if watch is None or incident.kind is not Kind.DRIFT or incident.resolution:
        return review.of_incident(incident, {}, ())
    current = common.losses(context, db, watch, standings.load(db, watch.id))
    newer = (
        each
        for each in incidents.open_at(db, watch.site.key)
        if each.id > incident.id and (each.kind, each.profile) == (Kind.DRIFT, watch.profile)
    )
    return review.of_incident(incident, current, newer)


def _recovery(
    context: RequestContext, incident: Incident, watch: Watch, lost: Sequence[review.Item]
) -> str:
    """How far it has come, if the latest check saw nothing of the incident's trouble."""
    streak = watch.status.outage.streak
    if incident.resolution:
        return ""
    if incident.kind is Kind.UNAVAILABLE and streak.transition is Transition.BACK:
        return presentation.progress(streak, common.confirm(context, watch))
    return lost[0].progress if lost and all(item.recovering for item in lost) else ""


def _acceptances(db: Database, incident: Incident) -> list[Accepted]:
    """Those that ended some of its losses, oldest first."""
    if incident.site is None or incident.kind is not Kind.DRIFT:
        return []
    keys, end = {change.key for change in incident.changes}, incident.resolved_at or math.inf
    return [
        each
        for each in acceptances.of_site(db, incident.site.key, incident.profile)
        if incident.opened_at <= each.at <= end and keys & {change.key for change in each.changes}
    ][::-1]
