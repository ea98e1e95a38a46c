"""Times at which nobody is to be told."""

from monitor.model.frozen import Frozen
from monitor.model.webhook import Match


class Maintenance(Frozen, frozen=True):
    """A recurring window."""

    #: Five fields, as crontab reads them.
    cron: str
    duration: float
    #: An IANA name.
    timezone: str = "UTC"
    match: Match = Match()
    name: str = ""
