"""Which `drift` incidents must be open: what is lost now, against what has been told."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from monitor.drift import format_1, incidents, losses, scope, wording
from monitor.model.change import Change, ChangeType, Detail
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.profile import Profile
from monitor.model.site import Site
from monitor.model.standing import Loss, Standing, Standings
from monitor.model.watch import Watch
from monitor.profiles import PROFILES
from monitor.render.summary import summary

_Told = tuple[Detail, ...]


def reconcile(
    site: Site,
    watch: Watch,
    standings: Standings,
    current: Sequence[Incident],
    ended: Mapping[str, Resolution],
    now: float,
) -> Iterator[Incident]:
    """Yields the incidents that change or resolve, and one for all that nobody was told of."""
    # For each incident, by key: what it goes on standing for, and the changes that it shows anew.
    stands_for: dict[int, dict[str, _Told]] = {incident.id: {} for incident in current}
    shows: dict[int, dict[str, Change]] = {incident.id: {} for incident in current}
    holders: dict[str, list[Incident]] = {}
    for incident in current:
        for key in set(incident.outstanding) - ended.keys():
            holders.setdefault(key, []).append(incident)
    untold: list[tuple[Standing, Loss, _Told]] = []
    lost = {s.key: s for s in standings if s.loss and scope.alerts(site, s)}
    for key, standing in lost.items():
        assert standing.loss
        shares, new = _share_out(standing, standing.loss.change, holders.get(key, ()))
        for id_, told in shares.items():
            stands_for[id_][key] = told
        if new or not shares:
            untold.append((standing, standing.loss, new))
        else:
            shows[_closest(shares, standing.loss.change)][key] = standing.loss.change

    # A finding that is still lost in another way has recovered from what was told here.
    endings = dict.fromkeys(lost, Resolution.RECOVERED) | dict(ended)
    for incident in current:
        told_here = stands_for[incident.id]
        updated = replace(
            incidents.keep_only(incident, told_here, endings, watch, now),
            changes=tuple(shows[incident.id].get(each.key, each) for each in incident.changes),
            told={key: told for key, told in told_here.items() if told},
            flapping=incident.flapping or any(lost[key].streak.flapping for key in told_here),
        )
        if updated != incident:
            yield updated
    if untold:
        yield _open(site, watch, untold, now)


def _share_out(
    standing: Standing, change: Change, holders: Sequence[Incident]
) -> tuple[dict[int, _Told], _Told]:
    """What each open incident stands for of a finding's losses, and what none stands for."""
    lost = change.losses
    told = {i.id: i.told.get(change.key) or format_1.told_by(i, change) for i in holders}
    if not lost:  # It is from format 1, and has not been seen since.
        return told, ()
    if standing.streak.flapping:
        shares = dict(told)
    else:
        lasts = losses.lasting_in(lost)
        shares = {id_: tuple(filter(lasts, told[id_])) for id_ in told}
    is_shared = losses.covered_by([each for share in shares.values() for each in share])
    new = [each for each in lost if not is_shared(each)]
    for id_ in sorted(told, reverse=True):
        # Its own loss is over, but a lesser symptom of it is left.
        was_told = losses.covered_by(told[id_])
        shares[id_] += tuple(each.bare() for each in new if was_told(each))
        new = [each for each in new if not was_told(each)]
    return {id_: share for id_, share in shares.items() if share}, tuple(d.bare() for d in new)


def _closest(shares: Mapping[int, _Told], change: Change) -> int:
    """The incident that shows a loss as it now is: the newest of those that told of just that."""
    ids = {each.id for each in change.losses}
    return max(shares, key=lambda id_: (any(each.id in ids for each in shares[id_]), id_))


def _open(
    site: Site, watch: Watch, untold: Sequence[tuple[Standing, Loss, _Told]], now: float
) -> Incident:
    profile = PROFILES[watch.profile]
    standings = [standing for standing, _, _ in untold]
    changes = wording.in_order(profile, (loss.change for _, loss, _ in untold))
    told = {standing.key: new for standing, _, new in untold if new}
    of_manifest = all(loss.of_manifest for _, loss, _ in untold)
    critical = any(_is_critical(profile, standing, loss.change) for standing, loss, _ in untold)
    return replace(
        incidents.about_changes(site, watch, Kind.DRIFT, changes, now),
        summary=summary(site.name, watch.profile, changes, of_manifest=of_manifest, new=told),
        severity=Severity.CRITICAL if critical else Severity.WARNING,
        told=told,
        of_manifest=of_manifest,
        flapping=any(standing.streak.flapping for standing in standings),
        last_good=standings[0].streak.before,
        first_bad=standings[0].streak.began,
    )


def _is_critical(profile: Profile, standing: Standing, change: Change) -> bool:
    announced = standing.baseline and standing.baseline.deprecated and not standing.required_by
    if announced and change.change is ChangeType.WITHDRAWN:
        return False
    return change.change in profile.kind(change.kind).critical
