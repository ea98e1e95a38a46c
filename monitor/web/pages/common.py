"""What several pages gather."""

import math
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from sqlite_utils import Database

from monitor.ledger.silences import quiet_until
from monitor.ledger.since import onsets
from monitor.model.site import SiteRef
from monitor.model.standing import Standings
from monitor.model.watch import Watch
from monitor.store import silences
from monitor.web import inputs, review
from monitor.web.context import RequestContext

T = TypeVar("T")

CARDS_PER_PAGE = 50


class Paged(NamedTuple, Generic[T]):
    rows: Sequence[T]
    number: int
    last: int


def paged(context: RequestContext, rows: Sequence[T], size: int) -> Paged[T]:
    last = max(1, math.ceil(len(rows) / size))
    # A list that has shrunk since the link was made still shows something.
    number = min(inputs.number(context, "page", 1), last)
    return Paged(rows[(number - 1) * size : number * size], number, last)


def controls(context: RequestContext, db: Database, site: SiteRef | None) -> dict[str, Any]:
    """What the buttons of a site need."""
    return {
        "watched": site is not None and site.key in context.config.sites,
        "quiet": site and quiet_until(db, context.config, site, context.now),
        "silenced": bool(site and silences.for_site(db, site.key, context.now)),
    }


def confirm(context: RequestContext, watch: Watch) -> int:
    """Just after a reload, the database may still hold a site that the config does not."""
    site = context.config.sites.get(watch.site.key)
    return site.confirm if site else 1


def losses(
    context: RequestContext, db: Database, watch: Watch, standings: Standings
) -> dict[str, review.Item]:
    """By key, confirmed or not."""
    lost = {each.key: each for each in standings if each.loss or each.latest_loss}
    began = onsets(db, watch, lost) if lost else {}
    needed = confirm(context, watch)
    items = (review.of_standing(each, needed, began.get(key)) for key, each in lost.items())
    return {item.change.key: item for item in items if item}


def never_offered(context: RequestContext, watch: Watch) -> bool:
    site = context.config.sites.get(watch.site.key)
    return site is not None and site.never_offered(watch.profile, watch.state_at(context.now))
