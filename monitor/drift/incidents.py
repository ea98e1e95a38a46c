"""Which outage, staleness and expiry incidents must be open.

Each function yields those that open, change or resolve.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from monitor.drift import staleness
from monitor.model.change import Change
from monitor.model.incident import Incident, Kind, Resolution, Severity, Symptom
from monitor.model.site import Site
from monitor.model.watch import Watch
from monitor.render import advice, states


def is_down(site: Site, watches: Sequence[Watch]) -> bool:
    """Whether something that held is down, or else all of a site that the operator wrote out."""
    lost = any(watch.status.outage.confirmed and watch.status.baseline.exists for watch in watches)
    return lost or _all_down(site, watches)


def for_outage(
    site: Site, watch: Watch, watches: Sequence[Watch], current: Incident | None, now: float
) -> Iterator[Incident]:
    """A site has one such incident, however many of its watches are down."""
    flapping = any(each.status.outage.streak.flapping for each in watches)
    if current:
        is_over = not is_down(site, watches)
        if is_over and any(map(_is_up, watches)):
            yield resolve(current, Resolution.RECOVERED, watch, now)
        elif is_over and site.from_watchlist:
            yield resolve(current, Resolution.REMOVED, watch, now)
        elif flapping and not current.flapping:
            yield replace(current, flapping=True)
    elif _opens_outage(site, watch, watches):
        yield replace(
            _about_check(site, watch, Kind.UNAVAILABLE, states.outage_title(watch), now),
            cause=watch.status.latest.cause,
            flapping=flapping,
            last_good=watch.status.outage.streak.before,
            first_bad=watch.status.outage.streak.began,
        )


def for_staleness(
    site: Site, watch: Watch, siblings: Sequence[Watch], at_site: Sequence[Incident], now: float
) -> Iterator[Incident]:
    own = (each for each in at_site if each.kind is Kind.STALE and each.profile == watch.profile)
    if current := next(own, None):
        if not (watch.status.inconclusive or watch.status.obstruction.flapping):
            yield resolve(current, Resolution.RECOVERED, watch, now)
    elif staleness.is_due(site, watch, siblings, at_site, now):
        yield replace(
            _about_check(site, watch, Kind.STALE, states.stale_title(watch), now),
            flapping=watch.status.obstruction.flapping,
            last_good=watch.status.conclusive.id,
            first_bad=watch.observation_id,
        )


def _about_check(site: Site, watch: Watch, kind: Kind, title: str, now: float) -> Incident:
    line = advice.watch_line(site, watch.profile)
    return Incident(
        kind,
        Severity.CRITICAL if kind is Kind.UNAVAILABLE else Severity.WARNING,
        f"{site.name}: {title}",
        now,
        site=watch.site,
        profile=watch.profile,
        detail=f"{watch.note}\n{line}".lstrip(),
        opened_by=watch.observation_id,
        symptom=Symptom(watch.observed, watch.status.latest.fix, line),
    )


def for_expiry(
    watch: Watch,
    watches: Sequence[Watch],
    current: Sequence[Incident],
    ended: Mapping[str, Resolution],
    now: float,
) -> Iterator[Incident]:
    """Taken over the whole site, since all its watches see one certificate."""
    near = {change.key for each in watches for change in each.status.expiring.changes}
    for incident in current:
        if not near.issuperset(incident.outstanding):
            yield keep_only(incident, near, ended, watch, now)
    told = {key for incident in current for key in incident.outstanding}
    if new := tuple(change for change in watch.status.expiring.changes if change.key not in told):
        yield about_changes(watch, Kind.EXPIRING, new, now)


def keep_only(
    incident: Incident,
    keys: Collection[str],
    ended: Mapping[str, Resolution],
    watch: Watch,
    now: float,
) -> Incident:
    """End an incident's other changes, each as `ended` says, and resolve it if none is left."""
    left = tuple(key for key in incident.outstanding if key in keys)
    over = (key for key in incident.outstanding if key not in keys)
    endings = incident.ended | {key: ended.get(key, Resolution.REMOVED) for key in over}
    incident = replace(incident, outstanding=left, ended=endings)
    if left:
        return incident
    # `recovered` must never stand for something that is still gone.
    ways = (way for way in (Resolution.ACCEPTED, Resolution.RECOVERED) if way in endings.values())
    return resolve(incident, next(ways, Resolution.REMOVED), watch, now)


def resolve(
    incident: Incident, resolution: Resolution, watch: Watch | None, now: float
) -> Incident:
    seen = watch.observation_id if watch and resolution is Resolution.RECOVERED else None
    return replace(
        incident,
        outstanding=(),
        ended=incident.ended | dict.fromkeys(incident.outstanding, resolution),
        resolved_at=now,
        resolution=resolution,
        resolved_by=seen,
    )


def _opens_outage(site: Site, watch: Watch, watches: Sequence[Watch]) -> bool:
    status = watch.status
    outage = status.outage
    # An outage that flaps may never be seen twice in a row.
    needed = 1 if outage.streak.flapping else site.confirm
    witnessed = outage.confirmed and outage.witnessed >= needed
    return witnessed and (status.baseline.exists or _all_down(site, watches))


def _is_up(watch: Watch) -> bool:
    return not watch.status.outage.confirmed and watch.status.latest.answered


def _all_down(site: Site, watches: Sequence[Watch]) -> bool:
    return not site.from_watchlist and all(watch.status.outage.confirmed for watch in watches)


def about_changes(watch: Watch, kind: Kind, changes: tuple[Change, ...], now: float) -> Incident:
    return Incident(
        kind,
        Severity.of(changes),
        "",
        now,
        site=watch.site,
        profile=watch.profile,
        changes=changes,
        outstanding=tuple(change.key for change in changes),
        opened_by=watch.observation_id,
    )
