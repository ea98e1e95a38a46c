"""Browser sessions that were signed out before their end, so that a copied cookie is refused."""

from sqlite_utils import Database


def revoke(db: Database, session: str, ends_at: float, now: float) -> None:
    db.execute("DELETE FROM revoked_sessions WHERE ends_at <= ?", [now])
    db.execute("INSERT OR IGNORE INTO revoked_sessions VALUES (?, ?)", [session, ends_at])


def is_revoked(db: Database, session: str) -> bool:
    return bool(db.execute("SELECT 1 FROM revoked_sessions WHERE id = ?", [session]).fetchone())
