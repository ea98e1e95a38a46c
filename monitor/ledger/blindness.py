"""One incident in place of many, while the monitor itself can reach nothing."""

from msgspec.structs import replace
from sqlite_utils import Database

from monitor.drift.incidents import is_down, resolve
from monitor.drift.watch import WatchSnapshot
from monitor.ledger.snapshots import publish
from monitor.model.config import Config
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.store import incidents, schedule, watches
from monitor.store.database import transaction

_SUMMARY = "The monitor is blind: sites give no response, and neither does anything else it tries"
_DETAIL = (
    "Check the network, DNS and proxy of the machine that the monitor runs on."
    " Sites that are still down when it can see again will be told of then."
)


def begin(db: Database, config: Config, snapshot: WatchSnapshot, now: float) -> list[Incident]:
    """Open the incident where a site that is down would have opened its own."""
    watch = snapshot.watch
    down = is_down(snapshot.site, (watch, *snapshot.siblings))
    if not down or incidents.open_blind(db):
        return []
    incident = Incident(
        Kind.BLIND,
        Severity.CRITICAL,
        _SUMMARY,
        now,
        sites=(watch.site,),
        cause=watch.status.latest.cause,
        detail=_DETAIL,
        opened_by=watch.observation_id,
    )
    return [publish(db, config, _with_every_site_down(db, incident), now)]


def widen(db: Database, config: Config, now: float) -> int:
    """Add the sites that have gone down since. Returns how many are listed."""
    with transaction(db):
        incident = incidents.open_blind(db)
        if incident is None:
            return 0
        wider = _with_every_site_down(db, incident)
        if len(wider.sites) > len(incident.sites):
            publish(db, config, wider, now)
        return len(wider.sites)


def some_site_is_back(db: Database, incident: Incident) -> bool:
    """Whether a site that the incident lists has answered since."""
    no_longer_down = {site.key for site in incident.sites} - {
        w.site.key for w in watches.down_while_offline(db)
    }
    return any(
        watch.status.latest.answered for key in no_longer_down for watch in watches.of_site(db, key)
    )


def end(db: Database, config: Config, resolution: Resolution, now: float) -> None:
    """Our network is back, so check at once every site that was down."""
    with transaction(db):
        if incident := incidents.open_blind(db):
            publish(db, config, resolve(incident, resolution, None, now), now)
        schedule.hurry_down_while_offline(db, now)


def _with_every_site_down(db: Database, incident: Incident) -> Incident:
    sites = {site.key: site for site in incident.sites}
    sites |= {watch.site.key: watch.site for watch in watches.down_while_offline(db)}
    return replace(incident, sites=tuple(sites.values()))
