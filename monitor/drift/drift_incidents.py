"""Which `drift` incidents must be open: what is lost now, against what has been told."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from monitor.drift import incidents, losses, revisions, scope
from monitor.drift.changes import in_order
from monitor.model.change import Change, Detail
from monitor.model.incident import Incident, Kind, Resolution
from monitor.model.site import Site
from monitor.model.standing import Loss, Standing, Standings
from monitor.model.watch import Watch
from monitor.profiles import PROFILES

_Told = tuple[Detail, ...]


class _Untold(NamedTuple):
    standing: Standing
    loss: Loss
    new: _Told


def reconcile(
    site: Site,
    watch: Watch,
    standings: Standings,
    current: Sequence[Incident],
    ended: Mapping[str, Resolution],
    restated: Mapping[str, _Told],
    unheard: Collection[int],
    now: float,
) -> Iterator[Incident]:
    """Yields the incidents that change or resolve, and one for all that nobody was told of.

    `unheard` has the ids of those that a silence has kept from everybody so far.
    """
    stored = current
    if restated:
        keys = {each.key for each in standings}
        current = [revisions.with_new_keys(each, keys, restated) for each in stored]
    # For each incident, by key: what it goes on standing for, the changes that it shows anew, and
    # those that it hands on.
    stands_for: dict[int, dict[str, _Told]] = {incident.id: {} for incident in current}
    shows: dict[int, dict[str, Change]] = {incident.id: {} for incident in current}
    handed_on: dict[int, dict[str, Resolution]] = {incident.id: {} for incident in current}
    holders: dict[str, list[Incident]] = {}
    for incident in current:
        for key in set(incident.outstanding) - ended.keys():
            holders.setdefault(key, []).append(incident)

    untold: list[_Untold] = []
    lost = {s.key: s for s in standings if s.loss and scope.alerts(site, s)}
    for key, standing in lost.items():
        assert standing.loss
        earlier = {i.id: _told(i, key, restated.get(key, ())) for i in holders.get(key, ())}
        shares, new = _share_out(standing, standing.loss.change, earlier)
        # One alert goes from the baseline to the latest loss, and none tells of those between.
        for id_ in [each for each in shares if new and each in unheard]:
            new, handed_on[id_][key] = new + shares.pop(id_), Resolution.REMOVED
        for id_, told in shares.items():
            stands_for[id_][key] = told
        if new or not shares:
            untold.append(_Untold(standing, standing.loss, new))
        else:
            shows[_closest(shares, standing.loss.change)][key] = standing.loss.change

    # A finding that is still lost in another way has recovered from what was told here.
    endings = dict.fromkeys(lost, Resolution.RECOVERED) | dict(ended)
    for incident, as_stored in zip(current, stored, strict=True):
        told_here = stands_for[incident.id]
        ends = ChainMap(handed_on[incident.id], endings)
        updated = replace(
            incidents.keep_only(incident, told_here, ends, watch, now),
            changes=tuple(shows[incident.id].get(each.key, each) for each in incident.changes),
            told=incident.told | told_here,
            flapping=incident.flapping or any(lost[key].streak.flapping for key in told_here),
        )
        if untold and _is_more_of_the_same(updated, untold, lost):
            updated, untold = _joined(updated, untold), []
        if updated != as_stored:
            yield updated
    if untold:
        yield _open(watch, untold, now)


def _told(incident: Incident, key: str, restated: _Told) -> _Told:
    """It also stands for a loss as a new revision describes it, as far as that is no graver."""
    told = incident.told.get(key, ())
    gravest = max((each.type.gravity for each in told), default=0)
    return (*told, *(each.bare() for each in restated if each.type.gravity <= gravest))


def _share_out(
    standing: Standing, change: Change, told: Mapping[int, _Told]
) -> tuple[dict[int, _Told], _Told]:
    """What each open incident stands for of a finding's losses, and what none stands for."""
    lost = change.losses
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


def _is_more_of_the_same(
    incident: Incident, untold: Sequence[_Untold], lost: Mapping[str, Standing]
) -> bool:
    """A server that names a tool anew in each listing would otherwise open an incident a check."""
    found = [*(lost[key] for key in incident.outstanding), *(each.standing for each in untold)]
    return bool(incident.outstanding) and all(
        each.baseline is None and each.latest_loss is None and each.streak.flapping
        for each in found
    )


def _joined(incident: Incident, untold: Sequence[_Untold]) -> Incident:
    """Less the changes that have ended, so that it does not grow for ever."""
    added = {each.standing.key: each.new for each in untold}
    return replace(
        incident,
        changes=(*incident.lost, *(each.loss.change for each in untold)),
        outstanding=(*incident.outstanding, *added),
        told={key: incident.told[key] for key in incident.outstanding} | added,
        ended={},
    )


def _open(watch: Watch, untold: Sequence[_Untold], now: float) -> Incident:
    changes = in_order(PROFILES[watch.profile], (each.loss.change for each in untold))
    streaks = [each.standing.streak for each in untold]
    return replace(
        incidents.about_changes(watch, Kind.DRIFT, changes, now),
        told={each.standing.key: each.new for each in untold},
        of_manifest=all(each.loss.of_manifest for each in untold),
        flapping=any(streak.flapping for streak in streaks),
        last_good=streaks[0].before,
        first_bad=streaks[0].began,
    )
