"""Opening the config and the database for a command."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from monitor.cli.options import config_path
from monitor.cli.terminal import dim, say
from monitor.config.load import load_config
from monitor.config.lookup import find_site, site_urls
from monitor.config.settings import likely_database
from monitor.config.sources import are_unchanged
from monitor.errors import OperatorError
from monitor.ledger.reload import reload
from monitor.model.config import Config
from monitor.model.observation import Observation
from monitor.model.site import SiteRef
from monitor.model.watch import HistoryEntry
from monitor.store import config_sources, observations, outbox, sites
from monitor.store.database import StoreError, explained, needs_migration, open_database, read_only
from monitor.store.lock import daemon_is_running, finish_restore
from monitor.text.strings import counted, printable


@contextmanager
def reading() -> Iterator[tuple[Config, Database]]:
    """For a command that changes nothing, not even by creating the database."""
    config = load_config(config_path())
    with read_only(_database_of(config)) as db:
        yield config, db


def database_if_config_unchanged() -> Path | None:
    """The database, if it holds just the config's watches. The config then need not be read."""
    config = config_path()
    path = likely_database(config)
    with suppress(StoreError), explained(path):
        finish_restore(path)
        if not needs_migration(path):
            with read_only(path) as db:
                return path if are_unchanged(config_sources.load(db), config) else None
    return None


@contextmanager
def writing() -> Iterator[tuple[Config, Database]]:
    """For a command that changes state. Each ledger function is its own transaction."""
    config = load_config(config_path())
    path = _database_of(config)
    with explained(path), closing(open_database(path)) as db:
        # A running daemon takes a new config only when it is told to reload.
        if not daemon_is_running(path):
            reload(db, config, time.time())
        yield config, db


def _database_of(config: Config) -> Path:
    path = config.settings.database
    finish_restore(path)
    if daemon_is_running(path) and needs_migration(path):
        raise OperatorError(
            f"an older release of the daemon is running on {path}, and could not go on once this"
            " one has upgraded the database; restart the daemon first"
        )
    return path


def mention_waiting_deliveries(config: Config, db: Database) -> None:
    waiting = sum(outbox.pending_counts(db).values())
    if waiting and not daemon_is_running(config.settings.database):
        count = counted(waiting, "delivery", "deliveries")
        say(dim(f"No daemon is running: {count} will be sent when it starts."), err=True)


def find_observation(db: Database, id_: int) -> tuple[HistoryEntry, Observation]:
    if found := observations.get(db, id_):
        return found
    raise OperatorError(f"there is no observation {id_}; run `history SITE` for ids")


def site_with_history(config: Config, db: Database, text: str) -> SiteRef:
    """A site by name or URL, also one that has left the config."""
    stored = (sites.find(db, each) for each in (printable(text), *site_urls(text)))
    former = next(filter(None, stored), None)
    try:
        site = find_site(config, text)
    except OperatorError:
        if former is None:
            raise
        return former
    # To the config, a site with a path that has left it is only a page of its origin.
    if former and former.key.startswith(f"{site.key}/") and text != site.name:
        return former
    return SiteRef.of(site)
