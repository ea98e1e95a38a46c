"""The database's format. A released migration is never edited: add the next one below."""

import json

from sqlite_utils import Database
from sqlite_utils.migrations import Migrations

from monitor.model.frozen import encode
from monitor.store import damage
from monitor.store.migrations import alert_tables, format_1, format_1_history, format_2

#: "XENM", in the file's header.
APPLICATION_ID = 0x58454E4D

migrations = Migrations("xenia-monitor")

_FIRST_TABLES = (
    """CREATE TABLE sites (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        url TEXT,
        labels TEXT NOT NULL,
        -- A digest of how it is checked, or NULL once it has left the config.
        definition BLOB
    )""",
    "CREATE INDEX sites_by_name ON sites (name)",
    """CREATE TABLE watches (
        id INTEGER PRIMARY KEY,
        site_id INTEGER NOT NULL REFERENCES sites,
        profile TEXT NOT NULL,
        -- Which of the dispatcher's pools runs it, or NULL once it has left the config.
        pool TEXT,
        -- See `model.lane.Lane`.
        line INTEGER NOT NULL DEFAULT 0,
        retries INTEGER NOT NULL DEFAULT 0,
        hurried INTEGER NOT NULL DEFAULT 0,
        next_due REAL,
        review_at REAL,
        state TEXT NOT NULL DEFAULT 'pending',
        expires_at REAL,
        observation_id INTEGER,
        observed_at REAL,
        verdict TEXT,
        address TEXT,
        excused INTEGER NOT NULL DEFAULT 0,
        note TEXT NOT NULL DEFAULT '""',
        tally TEXT NOT NULL DEFAULT '{}',
        -- [kind, id, ok] of the findings that /metrics shows.
        gauges TEXT NOT NULL DEFAULT '[]',
        UNIQUE (site_id, profile)
    )""",
    "CREATE INDEX watches_due ON watches (pool, line, next_due) WHERE pool IS NOT NULL",
    "CREATE INDEX watches_to_review ON watches (review_at) WHERE review_at IS NOT NULL",
    "CREATE INDEX watches_excused ON watches (site_id) WHERE excused",
    """CREATE TABLE standings (
        watch_id INTEGER PRIMARY KEY REFERENCES watches,
        body BLOB NOT NULL
    )""",
    """CREATE TABLE contents (
        id INTEGER PRIMARY KEY,
        watch_id INTEGER NOT NULL REFERENCES watches,
        digest BLOB NOT NULL,
        -- The varying values of the first observation that had this content.
        first_values TEXT NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (watch_id, digest)
    )""",
    """CREATE TABLE observations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        watch_id INTEGER NOT NULL REFERENCES watches,
        observed_at REAL NOT NULL,
        verdict TEXT NOT NULL,
        reading TEXT NOT NULL,
        content_id INTEGER NOT NULL REFERENCES contents,
        varying BLOB NOT NULL,
        changes TEXT,
        -- It changed something or belongs to an incident, so it is never pruned.
        kept INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX observations_by_watch ON observations (watch_id)",
    """CREATE TABLE incidents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        site_id INTEGER REFERENCES sites,
        kind TEXT NOT NULL,
        opened_at REAL NOT NULL,
        resolved_at REAL,
        body TEXT NOT NULL
    )""",
    "CREATE INDEX incidents_by_site ON incidents (site_id)",
    "CREATE INDEX incidents_open ON incidents (site_id, kind) WHERE resolved_at IS NULL",
)


@migrations(name="first_tables")
def _first_tables(db: Database) -> None:
    for statement in _FIRST_TABLES:
        db.execute(statement)
    alert_tables.create(db)


_DOCUMENTS_AND_STATUS = (
    "CREATE TABLE documents (digest TEXT PRIMARY KEY, body BLOB NOT NULL)",
    """CREATE TABLE document_uses (
        watch_id INTEGER NOT NULL REFERENCES watches,
        -- 0 where the watch's standings refer to it.
        content_id INTEGER NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (watch_id, content_id, digest)
    ) WITHOUT ROWID""",
    "ALTER TABLE standings ADD COLUMN format INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE watches RENAME COLUMN tally TO status",
    "ALTER TABLE watches ADD COLUMN health TEXT",
    """CREATE TABLE periods (
        watch_id INTEGER NOT NULL REFERENCES watches,
        -- The observation that began it. It lasts until the watch's next period.
        first_id INTEGER NOT NULL,
        health TEXT NOT NULL,
        PRIMARY KEY (watch_id, first_id)
    ) WITHOUT ROWID""",
    """CREATE TABLE acceptances (
        id INTEGER PRIMARY KEY,
        watch_id INTEGER NOT NULL REFERENCES watches,
        accepted_at REAL NOT NULL,
        -- The watch's latest observation at the time.
        observation_id INTEGER NOT NULL,
        changes TEXT NOT NULL,
        automatic INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX acceptances_by_watch ON acceptances (watch_id)",
    "CREATE TABLE former_names (name TEXT PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES sites)",
    """CREATE TRIGGER site_renamed AFTER UPDATE OF name ON sites WHEN old.name != new.name BEGIN
        INSERT INTO former_names VALUES (old.name, old.id)
        ON CONFLICT (name) DO UPDATE SET site_id = excluded.site_id;
    END""",
    "CREATE TABLE config_sources (id INTEGER PRIMARY KEY, body TEXT NOT NULL)",
    "CREATE TABLE revoked_sessions (id TEXT PRIMARY KEY, ends_at REAL NOT NULL)",
    """CREATE TABLE damage (
        id INTEGER PRIMARY KEY,
        found_at REAL NOT NULL,
        problem TEXT NOT NULL,
        remedy TEXT NOT NULL,
        reported INTEGER NOT NULL DEFAULT 0,
        -- The value that could not be read.
        original BLOB
    )""",
    "CREATE INDEX damage_unreported ON damage (id) WHERE NOT reported",
    "CREATE TABLE identity AS SELECT lower(hex(randomblob(16))) AS id",
)


@migrations(name="documents_and_status")
def _documents_and_status(db: Database) -> None:
    for statement in _DOCUMENTS_AND_STATUS:
        db.execute(statement)
    db.conn.create_function("new_status", 1, _new_status)
    db.execute("UPDATE watches SET status = new_status(CAST(status AS BLOB))")
    format_1_history.rebuild(db)


def _new_status(old: bytes) -> str:
    try:
        return encode(format_1.status(json.loads(old)))
    except (*damage.UNREADABLE, AttributeError):
        return "null"  # Valid JSON and no status, so the first to read it reports it.


_SPANS = """CREATE TABLE spans (
    watch_id INTEGER NOT NULL REFERENCES watches,
    -- The observation that began it, which may since have been pruned.
    first_id INTEGER NOT NULL,
    starts_at REAL NOT NULL,
    ends_at REAL NOT NULL,
    up INTEGER NOT NULL,
    PRIMARY KEY (watch_id, first_id)
) WITHOUT ROWID"""


@migrations(name="changes_as_facts")
def _changes_as_facts(db: Database) -> None:
    format_2.convert(db)
    # Its column `format` goes. `DROP COLUMN` would need a newer SQLite.
    db.execute(
        "CREATE TABLE new_standings"
        " (watch_id INTEGER PRIMARY KEY REFERENCES watches, body BLOB NOT NULL)"
    )
    db.execute("INSERT INTO new_standings SELECT watch_id, body FROM standings")
    db.execute("DROP TABLE standings")
    db.execute("ALTER TABLE new_standings RENAME TO standings")
    # Uptime starts here: older history does not say when the daemon was stopped.
    db.execute(_SPANS)
    db.execute("ALTER TABLE observations ADD COLUMN milliseconds INTEGER")


#: Every migration that this release knows. The file's `user_version` counts those applied.
KNOWN = ("first_tables", "documents_and_status", "changes_as_facts")
