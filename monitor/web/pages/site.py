"""A site: what it promises now, how each finding has stood, and its history."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, repeat
from typing import NamedTuple

from sqlite_utils import Database
from starlette.responses import Response

from monitor.ledger.since import Onset, lapses, onsets, state_since
from monitor.model.change import Change
from monitor.model.history import Accepted, Period
from monitor.model.shown_state import ShownState
from monitor.model.site import SiteRef
from monitor.model.status import WatchState
from monitor.model.watch import Watch
from monitor.profiles import PROFILES
from monitor.store import (
    acceptances,
    incidents,
    observations,
    periods,
    standings,
    uptime,
    views,
    watches,
)
from monitor.web import inputs, presentation, review, timeline
from monitor.web.context import RequestContext
from monitor.web.pages import common
from monitor.web.responses import page

_RESOLVED_INCIDENTS = 5
_TIMELINE_CHECKS = 48
_PLOTTED_CHECKS = 200
_TIMELINE_ROWS = 300
_HISTORY_ROWS = 25


class Panel(NamedTuple):
    """A watch on its site's page."""

    watch: Watch
    shown_state: ShownState
    since: float | None
    confirm: int
    durations: Sequence[tuple[float, int]]
    marks: Sequence[views.Mark] = ()
    rows: Sequence[timeline.Row] = ()
    folded: Sequence[timeline.Row] = ()
    more_rows: int = 0
    onsets: Mapping[str, Onset] = {}
    #: By key: the change, in an earlier row, that has the same cause.
    same_as: Mapping[str, Change] = {}
    not_tested: tuple[str, ...] = ()


def show(context: RequestContext, db: Database) -> Response:
    site = inputs.site(db, context.segment("name"))
    before = inputs.number(context, "cursor", inputs.LARGEST)
    every = watches.of_site(db, site.key)
    every.sort(key=lambda watch: (ShownState.of(watch, context.now).rank, watch.id))
    not_offered = {each.id: each.profile for each in every if common.never_offered(context, each)}
    history, older = _history(db, site, before, not_offered)
    latest = incidents.listing(db, only_open=False, site_key=site.key, limit=_RESOLVED_INCIDENTS)
    return page(
        context,
        "site.html",
        site=site,
        uptime=uptime.of(db, every, context.now),
        panels=[_panel(context, db, watch) for watch in every if watch.id not in not_offered],
        not_offered=not_offered.values(),
        incidents=[*incidents.open_at(db, site.key)[::-1], *(i for i in latest if i.resolution)],
        history=history,
        is_pruned=context.settings.keep is not None,
        older=older,
        paged=before != inputs.LARGEST,
        cards=review.of_changes,
        **common.controls(context, db, site),
    )


def timeline_of(db: Database, watch: Watch) -> timeline.Timeline | None:
    marks = views.marks(db, [watch.id], _TIMELINE_CHECKS)[watch.id]
    if not marks or watch.state is WatchState.ABSENT:
        return None
    known = lapses(db, watch.site.key, watch.profile, marks[0].id, marks[-1].id)
    return timeline.Timeline(marks, views.contents(db, marks), known)


def _panel(context: RequestContext, db: Database, watch: Watch) -> Panel:
    site, now = context.config.sites.get(watch.site.key), context.now
    since = state_since(db, site, watch, now) if site else None
    durations = views.durations(db, watch.id, _PLOTTED_CHECKS)
    panel = Panel(
        watch, ShownState.of(watch, now), since, common.confirm(context, watch), durations
    )
    if (line := timeline_of(db, watch)) is None:
        return panel
    every = line.rows(PROFILES[watch.profile], standings.load(db, watch.id), watch.state_at(now))
    rows, folded = timeline.fold([line.with_runs(row) for row in every[:_TIMELINE_ROWS]])
    troubled = [
        row.standing.key
        for row in every[:_TIMELINE_ROWS]
        if presentation.is_trouble(row.word) and (row.standing.problem or row.standing.loss)
    ]
    conclusive = observations.get(db, watch.status.conclusive.id or 0)
    return panel._replace(
        marks=line.marks,
        rows=rows,
        folded=folded,
        more_rows=len(every[_TIMELINE_ROWS:]),
        onsets=onsets(db, watch, troubled) if troubled else {},
        same_as=review.leads(row.standing.latest_loss for row in rows if row.standing.latest_loss),
        not_tested=conclusive[1].not_tested if conclusive else (),
    )


def _history(
    db: Database, site: SiteRef, before: int, left_out: Collection[int]
) -> tuple[list[Period | Accepted], int | None]:
    """A page of it, newest first, and the cursor of the next if there is one."""
    each = (
        zip(periods.firsts(db, id_, before=before), repeat(id_), strict=False)
        for id_ in observations.watch_ids(db, site.key, None)
        if id_ not in left_out
    )
    firsts = list(islice(heapq.merge(*each, key=lambda pair: -pair[0].id), _HISTORY_ROWS + 1))
    older = firsts[-2][0].id if firsts[_HISTORY_ROWS:] else None
    rows: list[Period | Accepted] = [
        *(periods.starting_with(db, id_, first) for first, id_ in firsts[:_HISTORY_ROWS]),
        *(a for a in acceptances.of_site(db, site.key) if (older or 0) <= a.after < before),
    ]
    rows.sort(key=lambda row: -(row.at if isinstance(row, Accepted) else row.first.observed_at))
    return rows, older
