"""Which incidents must be open. Each function yields those that open, change or resolve."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from monitor.drift import scope, wording
from monitor.model.incident import Change, Incident, Kind, Resolution, Severity
from monitor.model.observation import Reading
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.watch import State, Watch
from monitor.render.summary import summary


def for_drift(
    site: Site,
    watch: Watch,
    standings: Standings,
    current: Sequence[Incident],
    just_lost: frozenset[str],
    ended: Mapping[str, Resolution],
    now: float,
) -> Iterator[Incident]:
    """One cause, one incident: it holds the losses that one observation confirmed."""
    lost = {s.key: (s, s.loss.change) for s in standings if s.loss and scope.alerts(site, s)}
    latest = {key: incident.id for incident in current for key in incident.outstanding}
    for incident in current:
        left = tuple(key for key in incident.outstanding if key in lost and key not in ended)
        if not left:
            yield resolve(incident, _resolution(incident, ended), watch, now)
            continue
        own = {key for key in left if latest[key] == incident.id and key not in just_lost}
        updated = replace(
            incident,
            outstanding=left,
            changes=tuple(lost[c.key][1] if c.key in own else c for c in incident.changes),
            flapping=incident.flapping or any(lost[key][0].streak.flapping for key in left),
        )
        if updated != incident:
            yield updated

    if new := [lost[key] for key in lost if key in just_lost or key not in latest]:
        changes = wording.in_order(change for _, change in new)
        of_manifest = all(standing.loss and standing.loss.of_manifest for standing, _ in new)
        grave = any(change.change.grave for change in changes)
        yield replace(
            _about(site, watch, Kind.DRIFT, changes, now),
            summary=summary(site.name, watch.profile, changes, of_manifest=of_manifest),
            severity=Severity.CRITICAL if grave else Severity.WARNING,
            flapping=any(standing.streak.flapping for standing, _ in new),
            last_good=new[0][0].streak.before,
            first_bad=new[0][0].streak.began,
        )


def is_down(site: Site, watches: Sequence[Watch]) -> bool:
    """Whether something that held is down, or else all of a site that the operator wrote out."""
    lost = any(watch.tally.down and watch.tally.has_baseline for watch in watches)
    return lost or _all_down(site, watches)


def for_outage(
    site: Site, watch: Watch, watches: Sequence[Watch], current: Incident | None, now: float
) -> Iterator[Incident]:
    """A site has one such incident, however many of its watches are down."""
    flapping = any(each.tally.outage.flapping for each in watches)
    ending = current and not is_down(site, watches)
    if current and ending and any(map(_is_up, watches)):
        yield resolve(current, Resolution.RECOVERED, watch, now)
    elif current and ending and site.from_watchlist:
        yield resolve(current, Resolution.REMOVED, watch, now)
    elif current and flapping and not current.flapping:
        yield replace(current, flapping=True)
    elif not current and _to_blame(site, watch, watches):
        yield Incident(
            Kind.UNAVAILABLE,
            Severity.CRITICAL,
            wording.unavailable(site, watch),
            now,
            site=watch.site,
            profile=watch.profile,
            cause=watch.tally.cause,
            detail=f"{watch.note}\n{wording.reproduce(site, watch.profile)}",
            flapping=flapping,
            last_good=watch.tally.outage.before,
            first_bad=watch.tally.outage.began,
            opened_by=watch.observation_id,
        )


def stale_at(site: Site, watch: Watch) -> float | None:
    """When a `stale` incident opens, unless a check tells more before then."""
    tally = watch.tally
    # Endpoints that hang use up a run's time, and leave others unjudged: one cause, told as drift.
    told = watch.state is State.DRIFTED and tally.reading is Reading.WHOLE and tally.failing
    explained = told or tally.down or tally.reading is Reading.DOWN
    doubted = tally.has_baseline and tally.doubts >= site.confirm
    return watch.expires_at if doubted and not explained else None


def for_staleness(
    site: Site, watch: Watch, current: Incident | None, now: float
) -> Iterator[Incident]:
    due = stale_at(site, watch)
    if current and not watch.tally.doubts:
        yield resolve(current, Resolution.RECOVERED, watch, now)
    elif not current and due is not None and due <= now:
        yield Incident(
            Kind.STALE,
            Severity.WARNING,
            wording.stale(site, watch),
            now,
            site=watch.site,
            profile=watch.profile,
            detail=f"{watch.note}\n{wording.reproduce(site, watch.profile)}".lstrip(),
            last_good=watch.tally.conclusive_id,
            first_bad=watch.observation_id,
            opened_by=watch.observation_id,
        )


def for_expiry(
    site: Site,
    watch: Watch,
    watches: Sequence[Watch],
    current: Sequence[Incident],
    ended: Mapping[str, Resolution],
    now: float,
) -> Iterator[Incident]:
    """Taken over the whole site, since all its watches see one certificate."""
    near = {change.key for each in watches for change in each.tally.expiring}
    for incident in current:
        left = tuple(key for key in incident.outstanding if key in near)
        if not left:
            yield resolve(incident, _resolution(incident, ended), watch, now)
        elif left != incident.outstanding:
            yield replace(incident, outstanding=left)
    told = {key for incident in current for key in incident.outstanding}
    if new := tuple(change for change in watch.tally.expiring if change.key not in told):
        yield _about(site, watch, Kind.EXPIRING, new, now)


def resolve(
    incident: Incident, resolution: Resolution, watch: Watch | None, now: float
) -> Incident:
    seen = watch.observation_id if watch and resolution is Resolution.RECOVERED else None
    return replace(
        incident, outstanding=(), resolved_at=now, resolution=resolution, resolved_by=seen
    )


def _to_blame(site: Site, watch: Watch, watches: Sequence[Watch]) -> bool:
    tally = watch.tally
    witnessed = tally.down and tally.blamed >= site.confirm
    return witnessed and (tally.has_baseline or _all_down(site, watches))


def _is_up(watch: Watch) -> bool:
    return not watch.tally.down and watch.tally.answered


def _all_down(site: Site, watches: Sequence[Watch]) -> bool:
    return not site.from_watchlist and all(watch.tally.down for watch in watches)


def _about(
    site: Site, watch: Watch, kind: Kind, changes: tuple[Change, ...], now: float
) -> Incident:
    return Incident(
        kind,
        Severity.WARNING,
        summary(site.name, watch.profile, changes),
        now,
        site=watch.site,
        profile=watch.profile,
        changes=changes,
        outstanding=tuple(change.key for change in changes),
        opened_by=watch.observation_id,
    )


def _resolution(incident: Incident, ended: Mapping[str, Resolution]) -> Resolution:
    ways = {ended.get(key) for key in incident.outstanding}
    return next(
        (way for way in (Resolution.ACCEPTED, Resolution.RECOVERED) if way in ways),
        Resolution.REMOVED,
    )
