"""Opening the config and the database for a command."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from monitor.cli.options import config_path
from monitor.cli.terminal import dim, say
from monitor.config.load import load_config
from monitor.config.lookup import find_site
from monitor.config.origin import parse_origin
from monitor.ledger.reload import reload
from monitor.model.config import Config
from monitor.model.errors import OperatorError
from monitor.model.site import SiteRef
from monitor.model.text import counted, printable
from monitor.store import outbox, sites
from monitor.store.database import explained, needs_migration, open_database, read_database
from monitor.store.lock import daemon_is_running


@contextmanager
def reading() -> Iterator[tuple[Config, Database]]:
    """For a command that changes nothing, not even by creating the database."""
    config = load_config(config_path())
    path = _database_of(config)
    with explained(path), closing(read_database(path)) as db:
        yield config, db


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


def site_with_history(config: Config, db: Database, text: str) -> SiteRef:
    """A site by name or URL, also one that has left the config."""
    try:
        return SiteRef.of(find_site(config, text))
    except OperatorError:
        former = sites.find(db, printable(text))
        with suppress(OperatorError):
            former = former or sites.find(db, parse_origin(text))
        if former is None:
            raise
        return former
