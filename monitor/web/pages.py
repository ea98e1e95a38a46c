"""The pages: each gathers what its template shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace
from sqlite_utils import Database
from starlette.responses import Response

from monitor.ledger.silences import quiet_until
from monitor.ledger.since import state_since
from monitor.model.incident import Incident, Kind
from monitor.model.observation import Observation
from monitor.model.status import State
from monitor.model.watch import HistoryEntry, Watch
from monitor.profiles import PROFILES
from monitor.store import incidents, observations, outbox, silences, standings, views, watches
from monitor.web import inputs, presentation, timeline
from monitor.web.context import RequestContext
from monitor.web.responses import page

_SITES = 50
_INCIDENTS = 50
_FEW_INCIDENTS = 5
_FLEET_INCIDENTS = 3
_STRIP_CHECKS = 24
_TIMELINE_CHECKS = 48
_TIMELINE_ROWS = 300
_HISTORY_ROWS = 25
_HISTORY_CHECKS = 1_000


class Panel(NamedTuple):
    """A watch on its site's page."""

    watch: Watch
    marks: list[views.Mark]
    rows: Sequence[timeline.Row] = ()
    folded: Sequence[timeline.Row] = ()
    more_rows: int = 0
    not_tested: tuple[str, ...] = ()
    #: The `Change.token` of each loss that can be accepted.
    acceptable: list[str] = []


def fleet(context: RequestContext, db: Database) -> Response:
    wanted, now = inputs.watch_filter(context), context.now
    ranking = views.ranking(db, wanted, now)
    last_page = max(1, math.ceil(len(ranking) / _SITES))
    # A fleet that has shrunk since the link was made still shows something.
    number = min(inputs.number(context, "page", 1), last_page)
    refresh = inputs.number(context, "refresh", 0, most=86_400)
    response = page(
        context,
        "fleet.html",
        all_sites=len(context.config.sites),
        troubled=views.sites_in_trouble(db, now),
        matching=len(ranking),
        wanted=wanted,
        filtered=wanted != views.Filter(),
        counts=views.state_counts(db, replace(wanted, state=None), now),
        sites=_with_strips(db, ranking[(number - 1) * _SITES : number * _SITES]),
        silenced={silence.site.key for silence in silences.active(db, now)},
        open_count=views.open_incident_count(db),
        incidents=list(incidents.listing(db, only_open=True, limit=_FLEET_INCIDENTS)),
        page=number,
        last_page=last_page,
        refresh=refresh,
    )
    if refresh:
        response.headers["Refresh"] = str(refresh)
    return response


def site(context: RequestContext, db: Database) -> Response:
    found = inputs.site(db, context.segment("name"))
    before = inputs.number(context, "cursor", inputs.LARGEST)
    entries = observations.history(db, found.key, None, _HISTORY_CHECKS, before)
    history, oldest = presentation.fold_history(entries, _HISTORY_ROWS)
    more = oldest and next(observations.history(db, found.key, None, 1, oldest), None)
    still_open = incidents.open_at(db, found.key)[::-1]
    latest = incidents.listing(db, only_open=False, site_key=found.key, limit=_FEW_INCIDENTS)
    of_site = watches.of_site(db, found.key)
    configured = context.config.sites.get(found.key)
    of_site.sort(key=lambda watch: (watch.state_at(context.now).rank, watch.id))
    return page(
        context,
        "site.html",
        site=found,
        watched=configured is not None,
        panels=[_panel(db, watch, context.now) for watch in of_site],
        since={w.id: state_since(db, configured, w, context.now) for w in of_site if configured},
        never_offered={watch.profile for watch in of_site if not watch.status.baseline.exists},
        quiet=quiet_until(db, context.config, found, context.now),
        silenced=bool(silences.for_site(db, found.key, context.now)),
        incidents=[*still_open, *(each for each in latest if each.resolution)],
        history=history,
        older=oldest if more else None,
        paged=before != inputs.LARGEST,
    )


def incident_list(context: RequestContext, db: Database) -> Response:
    name = context.request.query_params.get("site")
    of_site = inputs.site(db, name) if name else None
    only_open = not inputs.flag(context, "all")
    before = inputs.number(context, "cursor", inputs.LARGEST)
    key = of_site.key if of_site else None
    found = list(
        incidents.listing(
            db, only_open=only_open, site_key=key, before=before, limit=_INCIDENTS + 1
        )
    )
    has_room = only_open and not of_site and len(found) <= _INCIDENTS
    return page(
        context,
        "incidents.html",
        site=of_site,
        only_open=only_open,
        incidents=found[:_INCIDENTS],
        resolved=views.lately_resolved(db, _FEW_INCIDENTS) if has_room else [],
        older=found[_INCIDENTS - 1].id if len(found) > _INCIDENTS else None,
        paged=before != inputs.LARGEST,
    )


def incident(context: RequestContext, db: Database) -> Response:
    found = inputs.incident(context, db)
    ids = (found.last_good, found.first_bad, found.opened_by, found.resolved_by)
    key = found.site.key if found.site else ""
    required = _required(db, found)
    left = set(found.outstanding) - required
    return page(
        context,
        "incident.html",
        incident=found,
        outage=presentation.outage_detail(found),
        entries={id_: entry for id_ in ids if (entry := _entry(db, id_))},
        required=required,
        acceptable=[c.token for c in found.changes if c.key in left and found.kind is Kind.DRIFT],
        watched=key in context.config.sites,
        quiet=found.site and quiet_until(db, context.config, found.site, context.now),
        silenced=bool(silences.for_site(db, key, context.now)),
        deliveries=outbox.for_incident(db, found.id),
        has_webhooks=bool(context.config.webhooks),
    )


def observation(context: RequestContext, db: Database) -> Response:
    entry, seen = inputs.observation(context, db)
    earlier, later = views.neighbours(db, entry.id)
    offered = any(
        watch.profile == entry.profile and watch.status.baseline.exists
        for watch in watches.of_site(db, entry.site.key)
    )
    return page(
        context,
        "observation.html",
        entry=entry,
        seen=seen,
        word=presentation.result_word(entry, offered),
        earlier=earlier,
        later=later,
    )


def _with_strips(
    db: Database, sites: Sequence[Sequence[int]]
) -> list[list[tuple[Watch, list[presentation.Cell]]]]:
    """Each site is given as the ids of its watches."""
    ids = [id_ for site in sites for id_ in site]
    found = views.watches_by_id(db, ids)
    marks = views.marks(db, ids, _STRIP_CHECKS)
    drifts = views.drift_spans(db, ids, _STRIP_CHECKS)
    return [
        [
            (found[id_], presentation.strip(found[id_], marks[id_], drifts[id_]))
            for id_ in sorted(site)
        ]
        for site in sites
    ]


def _panel(db: Database, watch: Watch, now: float) -> Panel:
    marks = views.marks(db, [watch.id], _TIMELINE_CHECKS)[watch.id]
    if not marks or watch.state is State.ABSENT:
        return Panel(watch, marks)
    held = standings.load(db, watch.id)
    contents = views.contents(db, marks)
    rows, more = timeline.rows(
        PROFILES[watch.profile], marks, contents, held, watch.state_at(now), _TIMELINE_ROWS
    )
    conclusive = _stored(db, watch.status.conclusive.id)
    not_tested = conclusive[1].not_tested if conclusive else ()
    acceptable = [each.loss.change.token for each in held if each.loss and each.acceptable]
    return Panel(watch, marks, *timeline.fold(rows), more, not_tested, acceptable)


def _stored(db: Database, id_: int | None) -> tuple[HistoryEntry, Observation] | None:
    return observations.get(db, id_) if id_ else None


def _entry(db: Database, id_: int | None) -> HistoryEntry | None:
    stored = _stored(db, id_)
    return stored[0] if stored else None


def _required(db: Database, incident: Incident) -> set[str]:
    """The keys of its outstanding losses that `require` names."""
    if incident.site is None or incident.kind is not Kind.DRIFT:
        return set()
    return set(incident.outstanding) & {
        standing.key
        for watch in watches.of_site(db, incident.site.key)
        if watch.profile == incident.profile
        for standing in standings.load(db, watch.id)
        if standing.loss and not standing.acceptable
    }
