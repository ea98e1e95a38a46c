"""Times at which nobody is to be told."""

from monitor.model.frozen import Frozen
from monitor.model.site import SiteRef
from monitor.model.webhook import Match


class Silence(Frozen, frozen=True):
    """One site's alerts, held back once."""

    id: int
    site: SiteRef
    why: str
    starts_at: float
    ends_at: float


class Maintenance(Frozen, frozen=True):
    """A recurring window."""

    #: Five fields, as crontab reads them.
    cron: str
    duration: float
    #: An IANA name.
    timezone: str = "UTC"
    match: Match = Match()
    name: str = ""


class Quiet(Frozen, frozen=True):
    """Why a site's alerts are held back now, by a silence or by maintenance."""

    until: float
    why: str
