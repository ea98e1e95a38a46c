"""One finding: what it promises now, what it has lost, and each change that it has had."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from sqlite_utils import Database
from starlette.responses import Response

from monitor.ledger.since import onsets, position
from monitor.model.change import Change, reference
from monitor.model.history import Accepted
from monitor.model.site import SiteRef
from monitor.model.terms import Rule, Term
from monitor.model.watch import HistoryEntry
from monitor.profiles import PROFILES
from monitor.store import acceptances, incidents, observations, periods, standings, watches
from monitor.web import inputs, presentation, review
from monitor.web.context import RequestContext
from monitor.web.pages import common
from monitor.web.pages.site import timeline_of
from monitor.web.problems import ProblemError, quoted
from monitor.web.responses import page

_EVENTS = 25


class Promise(NamedTuple):
    name: str
    text: str
    is_schema: bool = False


def show(context: RequestContext, db: Database) -> Response:
    site, profile = inputs.site(db, context.segment("name")), context.segment("profile")
    given = context.segment("finding")
    wanted = reference(given) if ":" in given else given
    events = _events(db, site, profile, wanted)
    watch = watches.find(db, site.key, profile)
    row = loss = onset = None
    if watch and (line := timeline_of(db, watch)):
        current = standings.load(db, watch.id)
        rows = line.rows(PROFILES[profile], current, watch.state_at(context.now))
        row = next((line.with_runs(r) for r in rows if reference(r.standing.key) == wanted), None)
    if watch and row and (row.standing.problem or row.standing.loss):
        onset = onsets(db, watch, [row.standing.key]).get(row.standing.key)
        loss = review.of_standing(row.standing, common.confirm(context, watch), onset)
    subject = row.standing if row else events[0][1] if events else None
    if subject is None:
        detail = f"{quoted(site.name)} has no such finding now, and none in its history."
        raise ProblemError("finding_not_found", detail, see="/api/watches")
    still_open = incidents.open_at(db, site.key)[::-1]
    return page(
        context,
        "finding.html",
        site=site,
        profile=profile,
        watch=watch,
        subject=subject,
        row=row,
        onset=onset,
        loss=loss and review.Card([loss]),
        promises=list(_promises(row.standing.terms)) if row else [],
        incidents=[i for i in still_open if i.profile == profile and subject.key in i.outstanding],
        events=common.paged(context, events, _EVENTS),
        cards=review.of_changes,
        **common.controls(context, db, site),
    )


def _events(
    db: Database, site: SiteRef, profile: str, wanted: str
) -> list[tuple[HistoryEntry | Accepted, Change]]:
    """Newest first."""
    ids = observations.watch_ids(db, site.key, profile)
    sources: Iterator[HistoryEntry | Accepted] = chain(
        *(periods.firsts(db, id_) for id_ in ids), acceptances.of_site(db, site.key, profile)
    )
    refer = cache(reference)
    found = ((s, change) for s in sources for change in s.changes if refer(change.key) == wanted)
    return sorted(found, key=lambda event: position(event[0]), reverse=True)


def _promises(terms: Sequence[Term]) -> Iterator[Promise]:
    """Texts first. A schema that is part of a larger document is left to that document."""
    for term in sorted(terms, key=lambda each: (bool(each.schema), each.rule is not Rule.WORDING)):
        if term.schema is None:
            is_number = term.rule in (Rule.FLOOR, Rule.CAP, Rule.ACCESS)
            values = term.values or ((f"{abs(term.number):g}",) if is_number else ())
            if any(values) or term.rule not in presentation.TEXT_RULES:
                yield Promise(term.name, "\n".join(values))
        elif not term.schema.document:
            text = json.dumps(json.loads(term.schema.source), indent=2, ensure_ascii=False)
            yield Promise(term.name, text, is_schema=True)
