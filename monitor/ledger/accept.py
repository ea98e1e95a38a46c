"""The operator takes confirmed losses into the baseline."""

from sqlite_utils import Database

from monitor.drift import baseline
from monitor.drift import watch as rules
from monitor.ledger import situations
from monitor.model.acceptance import Acceptance
from monitor.model.config import Config
from monitor.model.errors import OperatorError
from monitor.model.incident import Change, Incident, Kind
from monitor.model.site import Site
from monitor.store import incidents
from monitor.store.database import transaction


def accept(
    db: Database, config: Config, site: Site, now: float, incident_id: int | None = None
) -> Acceptance:
    """Accept all of a site's confirmed losses, or those of one incident."""
    accepted: dict[str, list[Change]] = {}
    required: dict[str, list[Change]] = {}
    touched: list[Incident] = []
    with transaction(db):
        chosen = None if incident_id is None else _acceptable(db, site, incident_id)
        for profile in site.profiles:
            situation = situations.load(db, site, profile)
            if situation is None or (chosen and chosen.profile != profile):
                continue
            keys = set()
            for each in baseline.under(site, situation.watch.profile, situation.standings):
                if each.loss and (chosen is None or each.key in chosen.outstanding):
                    into = required if each.required_by else accepted
                    into.setdefault(profile, []).append(each.loss.change)
                    keys.add(each.key)
            ruling = rules.accept(situation, keys, now)
            touched += situations.apply(db, config, situation, ruling, now)
    resolved = tuple(incident for incident in touched if incident.resolution)
    return Acceptance(accepted, required, resolved)


def _acceptable(db: Database, site: Site, incident_id: int) -> Incident:
    incident = incidents.get(db, incident_id)
    if incident is None or incident.site is None or incident.site.key != site.key:
        raise OperatorError(f"{site.name} has no incident {incident_id}; run `incidents` for ids")
    if incident.resolution:
        raise OperatorError(f"incident {incident_id} is already resolved, as {incident.resolution}")
    if incident.kind is not Kind.DRIFT:
        raise OperatorError(
            f"incident {incident_id} is of kind {incident.kind}, and only drift can be accepted;"
            " use `silence` to quiet it"
        )
    return incident
