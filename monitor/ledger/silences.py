"""Starting and ending silences."""

from sqlite_utils import Database

from monitor.alerts import quiet
from monitor.model.config import Config
from monitor.model.silence import Quiet, Silence
from monitor.model.site import Site, SiteRef
from monitor.store import announcements, silences
from monitor.store.database import transaction


def silence(db: Database, site: Site, seconds: float, why: str, now: float) -> Silence:
    """Where silences overlap, the site is quiet until the last of them ends."""
    with transaction(db):
        return silences.add(db, SiteRef.of(site), why, now, now + seconds)


def unsilence(db: Database, site_key: str, now: float, only: int | None = None) -> list[Silence]:
    """End a site's silences, or `only` the one of that id. `catch_up` sends what they held."""
    with transaction(db):
        ended = [each for each in silences.for_site(db, site_key, now) if only in (None, each.id)]
        for each in ended:
            silences.remove(db, each)
        announcements.reconsider(db, site_key)
        return ended


def quiet_until(db: Database, config: Config, site: SiteRef, now: float) -> Quiet | None:
    """The silence or maintenance window that holds a site's alerts back the longest."""
    return quiet.for_site(db, config, site, now)
