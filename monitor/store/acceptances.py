"""What was taken into each baseline, and when."""

from collections.abc import Iterator

from sqlite_utils import Database

from monitor.model.change import Change
from monitor.model.frozen import encode
from monitor.model.history import Accepted
from monitor.store import damage
from monitor.store.observations import LARGEST_ID


def add(db: Database, watch_id: int, accepted: Accepted) -> None:
    db.execute(
        "INSERT INTO acceptances (watch_id, accepted_at, observation_id, changes, automatic)"
        " VALUES (?, ?, ?, ?, ?)",
        [watch_id, accepted.at, accepted.after, encode(accepted.changes), accepted.automatic],
    )


def of_site(
    db: Database, site_key: str, profile: str | None = None, before: int = LARGEST_ID
) -> Iterator[Accepted]:
    """A site's acceptances below the id `before`, newest first."""
    rows = db.execute(
        "SELECT profile, accepted_at, acceptances.observation_id, changes, automatic,"
        " acceptances.id FROM acceptances JOIN watches ON watches.id = watch_id"
        " JOIN sites ON sites.id = site_id"
        " WHERE key = ? AND profile = coalesce(?, profile) AND acceptances.id < ?"
        " ORDER BY acceptances.id DESC",
        [site_key, profile, before],
    )
    for name, at, after, changes, automatic, id_ in rows:
        taken = damage.or_default(changes, tuple[Change, ...], ())
        yield Accepted(name, at, after, taken, bool(automatic), id_)
