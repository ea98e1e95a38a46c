"""Whether a silence or a maintenance window holds alerts back."""

from collections.abc import Callable

from sqlite_utils import Database

from monitor.alerts import maintenance, routing
from monitor.model.config import Config
from monitor.model.silence import Quiet
from monitor.model.site import SiteRef
from monitor.model.webhook import Match
from monitor.store import silences


def for_subject(
    db: Database, config: Config, subject: routing.SiteIncident, now: float
) -> Quiet | None:
    return _longest(db, config, subject.site, now, lambda match: routing.fits(match, subject))


def for_site(db: Database, config: Config, site: SiteRef, now: float) -> Quiet | None:
    """Also counts a window that holds back only some of the site's alerts."""
    watched = set(config.sites[site.key].profiles) if site.key in config.sites else set()

    def covers(match: Match) -> bool:
        profile_fits = not match.profile or not watched.isdisjoint(match.profile)
        return profile_fits and routing.fits_site(match, site)

    return _longest(db, config, site, now, covers)


def _longest(
    db: Database, config: Config, site: SiteRef, now: float, covers: Callable[[Match], bool]
) -> Quiet | None:
    holds = [Quiet(each.ends_at, each.why) for each in silences.for_site(db, site.key, now)]
    holds += [
        Quiet(until, f"maintenance {window.name}".strip())
        for window in config.maintenance
        if (until := maintenance.open_until(window, now)) and covers(window.match)
    ]
    return max(holds, key=lambda hold: hold.until, default=None)
