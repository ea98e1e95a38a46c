"""The operator takes confirmed losses into the baseline."""

from collections.abc import Collection

from sqlite_utils import Database

from monitor.drift import acceptance
from monitor.drift import watch as rules
from monitor.errors import OperatorError
from monitor.ledger import snapshots
from monitor.model.acceptance import Acceptance, Decided
from monitor.model.change import reference
from monitor.model.config import Config
from monitor.model.incident import Incident, Kind
from monitor.model.site import Site
from monitor.store import incidents
from monitor.store.database import transaction


def accept(
    db: Database,
    config: Config,
    site: Site,
    now: float,
    incident_id: int | None = None,
    shown: Collection[str] | None = None,
    only: Collection[str] | None = None,
) -> Acceptance:
    """Accept a site's confirmed losses: all, those of one incident, or those that were `shown`.

    With `only`, findings that it does not name by key or by `reference` are left out of it.
    """
    decisions: list[Decided] = []
    touched: list[Incident] = []
    names = set(only or ())
    with transaction(db):
        chosen = None if incident_id is None else _acceptable(db, site, incident_id)
        for profile in site.profiles:
            snapshot = snapshots.load(db, site, profile)
            if snapshot is None or (chosen and chosen.profile != profile):
                continue
            decided = list(acceptance.decide(snapshot, chosen, shown))
            if only is not None:
                decided = [each for each in decided if names & _names_of(each)]
            keys = {each.change.key for each in decided if not each.decision.is_refusal}
            update = rules.accept(snapshot, keys, now)
            touched += snapshots.apply(db, config, snapshot, update, now, by_operator=True)
            decisions += decided
    not_lost = names.difference(*map(_names_of, decisions)) if shown is None else ()
    resolved = tuple(each for each in touched if each.resolution)
    return Acceptance(tuple(decisions), resolved, tuple(sorted(not_lost)))


def _names_of(decided: Decided) -> set[str]:
    return {decided.change.key, reference(decided.change.key)}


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
