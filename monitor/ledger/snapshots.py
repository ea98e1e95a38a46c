"""Reading what the rules need to know of a watch, and writing what they decide."""

import logging

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.alerts.announce import announce
from monitor.drift.status import count_baseline
from monitor.drift.watch import WatchSnapshot, WatchUpdate
from monitor.model.config import Config
from monitor.model.history import Accepted
from monitor.model.incident import Incident
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.status import BaselineCounts, ConclusiveCheck
from monitor.model.watch import Watch
from monitor.render.summary import title
from monitor.store import acceptances, announcements, incidents, observations, standings, watches

log = logging.getLogger(__name__)


def load(db: Database, site: Site, profile: str) -> WatchSnapshot | None:
    """None if the database has no such watch in today's config."""
    of_site = {watch.profile: watch for watch in watches.of_site(db, site.key)}
    watch = of_site.pop(profile, None)
    if watch is None:
        return None
    current = tuple(incidents.open_at(db, site.key))
    unheard = announcements.unheard(db, (each.id for each in current))
    held = standings.load(db, watch.id)
    return WatchSnapshot(
        site, _reconciled(watch, held), held, tuple(of_site.values()), current, unheard
    )


def _reconciled(watch: Watch, held: Standings) -> Watch:
    """The status and the standings disagree only where one of them was damaged, and is gone."""
    status = watch.status
    if status.baseline.exists and not held:
        status = replace(status, baseline=BaselineCounts(), conclusive=ConclusiveCheck())
    elif held and not status.checks:
        status = replace(status, baseline=count_baseline(held))
    else:
        return watch
    return replace(watch, status=status)


def apply(
    db: Database,
    config: Config,
    snapshot: WatchSnapshot,
    update: WatchUpdate,
    now: float,
    *,
    by_operator: bool = False,
) -> list[Incident]:
    """Store an update and queue its alerts. Returns the incidents that it touched."""
    watches.save(db, update.watch)
    if update.standings != snapshot.standings:
        standings.save(db, update.watch.id, update.standings)
    if update.accepted:
        watch = update.watch
        after = watch.observation_id or 0
        accepted = Accepted(watch.profile, now, after, update.accepted, automatic=not by_operator)
        acceptances.add(db, watch.id, accepted)
    return [publish(db, config, incident, now) for incident in update.incidents]


def publish(db: Database, config: Config, incident: Incident, now: float) -> Incident:
    saved = incidents.save(db, incident)
    observations.keep(db, [saved.last_good, saved.first_bad, saved.opened_by, saved.resolved_by])
    announce(db, config, saved, now)
    if saved.resolution:
        log.info("incident %d resolved as %s: %s", saved.id, saved.resolution, title(saved))
    elif not incident.id:
        log.info("incident %d opened: %s", saved.id, title(saved))
    return saved
