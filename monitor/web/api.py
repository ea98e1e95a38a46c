"""The JSON API's reads. `openapi.py` describes them."""

import json
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from sqlite_utils import Database
from starlette.responses import Response

from monitor.ledger.silences import quiet_until
from monitor.model.history import Accepted
from monitor.model.incident import Incident
from monitor.model.site import SiteRef
from monitor.model.watch import HistoryEntry, Watch
from monitor.profiles import PROFILES
from monitor.render import documents
from monitor.render.documents import Document, delivery_json
from monitor.store import acceptances, fleet, incidents, observations, outbox, uptime, watches
from monitor.web import inputs
from monitor.web.context import RequestContext
from monitor.web.links import Links
from monitor.web.negotiation import JSON
from monitor.web.problems import ProblemError
from monitor.web.responses import as_json

Row = TypeVar("Row", Watch, HistoryEntry, Incident, Accepted)


def watch_list(context: RequestContext, db: Database) -> Response:
    limit, cursor = _limit(context), inputs.number(context, "cursor", 0)
    wanted = inputs.watch_filter(context, db)
    found = fleet.watches_after(db, wanted, context.now, cursor, limit + 1)
    return _paged(context, found, limit, lambda watch: documents.watch_json(watch, context.now))


def _with_uptime(db: Database, watch: Watch, now: float) -> Document:
    return documents.watch_json(watch, now) | documents.uptime_json(uptime.of(db, [watch], now))


def site(context: RequestContext, db: Database) -> Response:
    return as_json(site_document(context, db, inputs.site(db, context.segment("name"))))


def site_document(context: RequestContext, db: Database, site: SiteRef) -> Document:
    quiet = quiet_until(db, context.config, site, context.now)
    every = watches.of_site(db, site.key)
    return documents.site_json(site) | {
        **documents.uptime_json(uptime.of(db, every, context.now)),
        "watches": [_with_uptime(db, watch, context.now) for watch in every],
        "incidents": [_incident_json(context, each) for each in incidents.open_at(db, site.key)],
        "quiet": documents.quiet_json(quiet),
    }


def history(context: RequestContext, db: Database) -> Response:
    key, limit = inputs.site(db, context.segment("name")).key, _limit(context)
    profile = inputs.choice(context, "profile", PROFILES)
    before = inputs.number(context, "cursor", inputs.LARGEST)
    found = observations.history(db, key, profile, limit + 1, before)
    return _paged(context, found, limit, documents.entry_json)


def acceptance_list(context: RequestContext, db: Database) -> Response:
    key, limit = inputs.site(db, context.segment("name")).key, _limit(context)
    profile = inputs.choice(context, "profile", PROFILES)
    found = acceptances.of_site(db, key, profile, inputs.number(context, "cursor", inputs.LARGEST))
    return _paged(context, islice(found, limit + 1), limit, documents.accepted_json)


def incident_list(context: RequestContext, db: Database) -> Response:
    wanted, limit = inputs.watch_filter(context, db), _limit(context)
    before = inputs.number(context, "cursor", inputs.LARGEST)
    only_open = not inputs.flag(context, "all")
    found = fleet.incidents_before(db, wanted, context.now, before, limit + 1, only_open=only_open)
    return _paged(context, found, limit, lambda each: _incident_json(context, each))


def incident(context: RequestContext, db: Database) -> Response:
    found = inputs.incident(context, db)
    more = {
        "outstanding": found.outstanding,
        "shown": [change.token for change in found.lost],
        "last_good": found.last_good,
        "first_bad": found.first_bad,
        "opened_by": found.opened_by,
        "resolved_by": found.resolved_by,
        "deliveries": [delivery_json(each) for each in outbox.for_incident(db, found.id)],
    }
    return as_json(_incident_json(context, found) | more)


def observation(context: RequestContext, db: Database) -> Response:
    return as_json(documents.stored_observation_json(*inputs.observation(context, db)))


def report(context: RequestContext, db: Database) -> Response:
    entry, seen = inputs.observation(context, db)
    disposition = f'attachment; filename="{entry.profile}-report-{entry.id}.json"'
    document = seen.report.document()
    if not PROFILES[entry.profile].version:  # No standard gives it a report that stands alone.
        document |= documents.stored_observation_json(entry, seen)
        del document["report"]
    text = json.dumps(document, indent=2) + "\n"
    return Response(text, headers={"Content-Disposition": disposition}, media_type=JSON)


def _limit(context: RequestContext) -> int:
    # Ignoring these would give a client that counts pages the first one for ever.
    for name, first in (("page", "1"), ("offset", "0")):
        if context.request.query_params.get(name, first) != first:
            detail = f'Lists take no {name}. Follow the `Link` header with rel="next".'
            raise ProblemError("bad_request", detail)
    return inputs.number(context, "limit", inputs.DEFAULT_LIMIT, inputs.LARGEST_LIMIT)


def _paged(
    context: RequestContext, found: Iterable[Row], limit: int, document: Callable[[Row], Document]
) -> Response:
    """`found` has one row more than `limit` when there is another page."""
    rows, headers = list(found), {}
    if len(rows) > limit:
        links = Links(context)
        following = links.changed(cursor=rows[limit - 1].id).removeprefix(links.root)
        headers["Link"] = f'<{context.address.base}{following}>; rel="next"'
    return as_json([document(row) for row in rows[:limit]], headers=headers)


def _incident_json(context: RequestContext, incident: Incident) -> Document:
    return documents.incident_json(incident, context.settings.public_url)
