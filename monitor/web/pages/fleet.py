"""The front page."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace
from sqlite_utils import Database
from starlette.responses import Response

from monitor.model.incident import Incident
from monitor.model.shown_state import ShownState
from monitor.model.site import SiteRef
from monitor.model.status import NEEDS_ATTENTION, WatchState
from monitor.model.watch import Watch
from monitor.render import states
from monitor.store import fleet, observations, silences, standings, views
from monitor.store.fleet import Filter
from monitor.text import times
from monitor.text.strings import counted
from monitor.web import headline, inputs
from monitor.web.context import RequestContext
from monitor.web.pages import common
from monitor.web.responses import page

_SITES = 50
_INCIDENTS = 3
_STRIP_CHECKS = 24


class WatchRow(NamedTuple):
    watch: Watch
    shown_state: ShownState
    reason: str
    incident: Incident | None
    marks: list[views.Mark]


class SiteRow(NamedTuple):
    site: SiteRef
    watches: list[WatchRow]
    #: The profiles that came through `all`, and have found nothing.
    not_offered: list[str]


def show(context: RequestContext, db: Database) -> Response:
    wanted, now = inputs.watch_filter(context, db), context.now
    refresh = inputs.number(context, "refresh", 0, most=86_400)
    tiers, counts = fleet.overview(db, wanted, now)
    total = sum(len(tier.site_ids) for tier in tiers)
    pressing, open_count = fleet.open_incidents(db, wanted, now, _INCIDENTS)
    shown, filtered = common.paged(context, range(total), _SITES), wanted != Filter()
    confirming = {
        str(each): _when(fleet.next_due(db, replace(wanted, shown_state=each), now), now)
        for each in (ShownState.UNANSWERED, ShownState.UNCONFIRMED)
        if each in counts
    }
    noun = "matching site" if filtered else "site"
    if wanted.shown_state and wanted.shown_state.value not in NEEDS_ATTENTION:
        said = headline.of_state(wanted.shown_state, counts.get(wanted.shown_state, 0), total)
    else:
        said = headline.of(tiers, noun, confirming)
    if fault := _own_fault(context, pressing):
        said = said._replace(text=fault)
    response = page(
        context,
        "fleet.html",
        headline=said,
        has_sites=bool(context.config.sites),
        matching=counted(total, noun),
        wanted=wanted,
        filtered=filtered,
        counts=counts,
        sites=list(_rows(context, db, wanted, fleet.sites_at(db, tiers, shown.rows))),
        silenced={silence.site.key for silence in silences.active(db, now)},
        open_count=open_count,
        incidents=pressing,
        paged=shown,
        refresh=refresh,
    )
    if refresh:
        response.headers["Refresh"] = str(refresh)
    return response


def _own_fault(context: RequestContext, pressing: Sequence[Incident]) -> str:
    if context.problems:
        return "The monitor is not healthy"
    is_blind = any(incident.site is None for incident in pressing)
    return "The monitor cannot reach the network" if is_blind else ""


def _when(due: float | None, now: float) -> str:
    return f"in {times.duration(round(due - now))}" if due and due - now >= 1 else "now"


def _rows(
    context: RequestContext, db: Database, wanted: Filter, site_ids: Sequence[int]
) -> Iterator[SiteRow]:
    found = fleet.watches_of(db, wanted, context.now, site_ids)
    offered = {watch.id for watch in found if not common.never_offered(context, watch)}
    marks, still_open = views.marks(db, offered, _STRIP_CHECKS), fleet.open_by_site(db, site_ids)
    for site, of_site in groupby(found, key=lambda watch: watch.site):
        row = SiteRow(site, [], [])
        for watch in of_site:
            if watch.id not in offered:
                row.not_offered.append(watch.profile)
                continue
            shown_state = ShownState.of(watch, context.now)
            incident = states.incident_of(watch, still_open.get(site.key, ()))
            reason = states.one_line(
                _with_results(db, states.StateFacts(watch, shown_state, incident))
            )
            row.watches.append(WatchRow(watch, shown_state, reason, incident, marks[watch.id]))
        yield row


def _with_results(db: Database, facts: states.StateFacts) -> states.StateFacts:
    """Reads only what a row needs, which for most is nothing."""
    watch = facts.watch
    if watch.state is WatchState.DRIFTED:
        return facts
    if watch.status.baseline.lost:
        lost = (each.latest_loss for each in standings.load(db, watch.id))
        return facts._replace(losses=list(filter(None, lost)))
    is_failing = facts.shown_state is ShownState.FAILING
    stored = observations.get(db, watch.observation_id or 0) if is_failing else None
    return facts._replace(findings=stored[1].findings) if stored else facts
