"""Sites, as the config last described them. A row stays when its site leaves the config."""

from collections.abc import Iterator

from sqlite_utils import Database

from monitor.model.frozen import encode
from monitor.model.site import SiteRef
from monitor.store import damage

#: For any query that joins `sites`; read back by `from_row`.
COLUMNS = "sites.key, sites.name, sites.url, sites.labels"


def from_row(key: str, name: str, url: str | None, labels: str) -> SiteRef:
    return SiteRef(key, name, url, damage.or_default(labels, dict[str, str], {}))


def configured(db: Database) -> Iterator[tuple[SiteRef, bytes]]:
    """Each site that was in the config, with the digest of how it is checked."""
    query = f"SELECT definition, {COLUMNS} FROM sites WHERE definition IS NOT NULL"
    return ((from_row(*site), definition) for definition, *site in db.execute(query))


def find(db: Database, name_or_key: str) -> SiteRef | None:
    """A site of today's config before one that has left it."""
    row = db.execute(
        f"SELECT {COLUMNS} FROM sites WHERE name = ?1 OR key = ?1"
        " ORDER BY definition IS NULL, id DESC LIMIT 1",
        [name_or_key],
    ).fetchone()
    return from_row(*row) if row else None


def find_renamed(db: Database, name: str) -> SiteRef | None:
    """The site that last gave up this name. A trigger on `sites` records that."""
    query = f"SELECT {COLUMNS} FROM former_names JOIN sites ON id = site_id"
    row = db.execute(f"{query} WHERE former_names.name = ?", [name]).fetchone()
    return from_row(*row) if row else None


def save(db: Database, site: SiteRef, definition: bytes | None) -> None:
    db.conn.execute(
        "INSERT INTO sites (key, name, url, labels, definition) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (key) DO UPDATE"
        " SET name = excluded.name, labels = excluded.labels, definition = excluded.definition",
        [site.key, site.name, site.url, encode(site.labels), definition],
    )
