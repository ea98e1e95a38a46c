"""Changes of state that come with time, and not with a check."""

from sqlite_utils import Database

from monitor.alerts.announce import catch_up
from monitor.drift.watch import review
from monitor.ledger import snapshots
from monitor.model.config import Config
from monitor.store import watches
from monitor.store.database import transaction

#: So that one sweep never holds the database for long.
MOST_REVIEWS = 500


def sweep(db: Database, config: Config, now: float) -> None:
    """Open `stale` incidents, apply `accept_after`, and queue what silences and reminders owe."""
    with transaction(db):
        for watch in watches.to_review(db, now, MOST_REVIEWS):
            site = config.sites.get(watch.site.key)
            if site and (snapshot := snapshots.load(db, site, watch.profile)):
                snapshots.apply(db, config, snapshot, review(snapshot, now), now)
        catch_up(db, config, now)
