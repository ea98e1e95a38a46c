"""The tables behind alerts: who is to be told, who was told, the outbox, and silences."""

from sqlite_utils import Database

_STATEMENTS = (
    # A row for each open incident.
    """CREATE TABLE announcements (
        incident_id INTEGER PRIMARY KEY,
        site_key TEXT NOT NULL,   -- empty for an incident that has no site
        dedup_key TEXT NOT NULL,
        untold TEXT NOT NULL,     -- JSON: the webhooks that may yet hear it open
        held_at REAL,
        held_until REAL
    )""",
    "CREATE INDEX announcements_held_at ON announcements (held_at) WHERE held_at IS NOT NULL",
    "CREATE INDEX announcements_held ON announcements (held_until) WHERE held_until IS NOT NULL",
    # A row for each open incident and each webhook that it was queued for.
    """CREATE TABLE told (
        incident_id INTEGER NOT NULL,
        webhook TEXT NOT NULL,
        heard TEXT NOT NULL,      -- JSON: how the incident looked then
        told_at REAL NOT NULL,    -- what the next repeat is counted from
        PRIMARY KEY (incident_id, webhook)
    ) WITHOUT ROWID""",
    "CREATE INDEX told_when ON told (webhook, told_at)",
    """CREATE TABLE deliveries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        message_id TEXT NOT NULL,
        webhook TEXT NOT NULL,
        site_key TEXT NOT NULL,
        incident_id INTEGER,
        type TEXT NOT NULL,
        state TEXT NOT NULL,
        queued_at REAL NOT NULL,
        next_attempt_at REAL,     -- set only on the first in line for its webhook and site
        attempts INTEGER NOT NULL DEFAULT 0,
        finished_at REAL,
        reason TEXT NOT NULL DEFAULT '',
        digest_id INTEGER,
        event TEXT NOT NULL       -- JSON; last, since it is the one long column
    )""",
    """CREATE INDEX deliveries_line ON deliveries (webhook, site_key, id)
        WHERE state = 'pending'""",
    """CREATE INDEX deliveries_due ON deliveries (webhook, next_attempt_at)
        WHERE next_attempt_at IS NOT NULL""",
    """CREATE INDEX deliveries_sent ON deliveries (webhook, finished_at)
        WHERE state = 'delivered' AND digest_id IS NULL""",
    "CREATE INDEX deliveries_state ON deliveries (state, queued_at)",
    "CREATE INDEX deliveries_incident ON deliveries (incident_id, webhook)",
    "CREATE INDEX deliveries_digest ON deliveries (digest_id) WHERE digest_id IS NOT NULL",
    """CREATE TABLE silences (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        site_key TEXT NOT NULL,
        site TEXT NOT NULL,       -- JSON
        why TEXT NOT NULL,        -- JSON
        starts_at REAL NOT NULL,
        ends_at REAL NOT NULL
    )""",
    "CREATE INDEX silences_site ON silences (site_key, ends_at)",
    "CREATE INDEX silences_end ON silences (ends_at)",
)


def create(db: Database) -> None:
    # One by one, since `executescript` would commit the migration's transaction.
    for statement in _STATEMENTS:
        db.execute(statement)
