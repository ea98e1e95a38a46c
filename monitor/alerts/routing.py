"""Which `match` an incident fits. Pure."""

from collections.abc import Iterator

from monitor.model.config import Config
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident, Kind
from monitor.model.site import SiteRef
from monitor.model.webhook import Match
from monitor.text.patterns import first_match


class SiteIncident(Frozen, frozen=True):
    """An incident, as far as it concerns one site."""

    site: SiteRef
    profiles: tuple[str, ...]
    kinds: tuple[Kind, ...]
    severity: str
    #: The types of the changes that are still lost.
    changes: tuple[str, ...] = ()


def subjects(incident: Incident, config: Config) -> Iterator[SiteIncident]:
    """A `blind` incident stands for an `unavailable` one on each of its sites."""
    kinds = (Kind.BLIND, Kind.UNAVAILABLE) if incident.kind is Kind.BLIND else (incident.kind,)
    changes = tuple({each.change for each in incident.lost})
    for remembered in (incident.site,) if incident.site else incident.sites:
        site = config.sites.get(remembered.key)
        profiles: tuple[str, ...] = (incident.profile,) if incident.profile else ()
        if site and (Kind.UNAVAILABLE in kinds or not profiles):
            profiles += site.profiles
        yield SiteIncident(
            SiteRef.of(site) if site else remembered, profiles, kinds, incident.severity, changes
        )


def fits(match: Match, subject: SiteIncident) -> bool:
    return (
        _allows(match.kind, *subject.kinds)
        and _allows(match.severity, subject.severity)
        and _allows(match.change, *subject.changes)
        and _allows(match.profile, *subject.profiles)
        and fits_site(match, subject.site)
    )


def fits_site(match: Match, site: SiteRef) -> bool:
    names = (site.name, site.url) if site.url else (site.name,)
    if match.site and not any(first_match(match.site, name) is not None for name in names):
        return False
    return all(
        label in site.labels and first_match(patterns, site.labels[label]) is not None
        for label, patterns in match.labels.items()
    )


def fits_without_site(match: Match, incident: Incident) -> bool:
    """Whether a match takes an incident of the monitor's own, whichever sites it touches."""
    if not _allows(match.severity, incident.severity):
        return False
    if incident.kind is Kind.BLIND:
        return Kind.BLIND in match.kind
    return incident.kind is Kind.MONITOR and _allows(match.kind, Kind.MONITOR)


def _allows(wanted: tuple[str, ...], *values: str) -> bool:
    return not wanted or any(value in wanted for value in values)
