"""The files of the config that the sites and watches were last brought in line with."""

from sqlite_utils import Database

from monitor.model.config import Sources
from monitor.model.frozen import encode
from monitor.store import damage


def load(db: Database) -> Sources:
    row = db.execute("SELECT CAST(body AS BLOB) FROM config_sources").fetchone()
    return damage.or_default(row[0], Sources, Sources()) if row else Sources()


def save(db: Database, sources: Sources) -> None:
    if load(db) != sources:
        db.execute("REPLACE INTO config_sources VALUES (1, ?)", [encode(sources)])
