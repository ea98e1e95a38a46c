"""Silences. One that has ended is deleted."""

from sqlite_utils import Database

from monitor.model.frozen import encode
from monitor.model.silence import Silence
from monitor.model.site import SiteRef
from monitor.store.damage import or_default


def add(db: Database, site: SiteRef, why: str, starts_at: float, ends_at: float) -> Silence:
    query = """INSERT INTO silences (site_key, site, why, starts_at, ends_at)
        VALUES (?, ?, ?, ?, ?)"""
    values = [site.key, encode(site), encode(why), starts_at, ends_at]
    return Silence(db.execute(query, values).lastrowid or 0, site, why, starts_at, ends_at)


def active(db: Database, now: float) -> list[Silence]:
    """The first to end comes first."""
    return _select(db, "ends_at > ?", now)


def for_site(db: Database, site_key: str, now: float) -> list[Silence]:
    return _select(db, "site_key = ? AND ends_at > ?", site_key, now)


def remove(db: Database, silence: Silence) -> None:
    db.execute("DELETE FROM silences WHERE id = ?", [silence.id])


def remove_ended(db: Database, now: float) -> None:
    db.execute("DELETE FROM silences WHERE ends_at <= ?", [now])


def _select(db: Database, where: str, *values: object) -> list[Silence]:
    query = f"SELECT id, site_key, site, why, starts_at, ends_at FROM silences WHERE {where}"
    return [
        Silence(id_, or_default(site, SiteRef, SiteRef(key, key)), or_default(why, str, ""), *times)
        for id_, key, site, why, *times in db.execute(f"{query} ORDER BY ends_at", values)
    ]
