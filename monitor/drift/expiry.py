"""Warning ahead: evidence and certificates near their end."""

from msgspec.structs import replace

from monitor.drift import changes, scope
from monitor.drift.context import CheckContext
from monitor.model.change import Change, ChangeType
from monitor.model.observation import CERTIFICATE, ManifestStatus, Observation
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.status import Expiring


def advance(expiring: Expiring, standings: Standings, check: CheckContext) -> Expiring:
    """Confirm what is near its end, or no longer is."""
    warned = {change.key: change for change in expiring.changes}
    near = _near_their_end(warned, standings, check)
    if near.keys() == warned.keys():
        return Expiring(expiring.changes) if check.observation.reading.judged else expiring
    if expiring.streak + 1 < check.site.confirm:
        return replace(expiring, streak=expiring.streak + 1)
    return Expiring(tuple(near.values()))


def matters(site: Site, standings: Standings, key: str) -> bool:
    """Whether the end of this certificate or evidence would itself be told."""
    if key.startswith(f"{CERTIFICATE}:"):
        return not site.from_watchlist or any(standing.baseline for standing in standings)
    return any(s.key == key and s.baseline and scope.alerts(site, s) for s in standings)


def _near_their_end(
    warned: dict[str, Change], standings: Standings, check: CheckContext
) -> dict[str, Change]:
    site, observation = check.site, check.observation
    lifetimes = {f"{life.kind}:{life.id}": life for life in observation.lifetimes}
    troubled = {
        standing.key
        for standing in standings
        if standing.problem and standing.problem.gravity >= ChangeType.EXPIRED.gravity
    }
    # What has run out, or is out of sight, has not been renewed.
    near = {
        key: change
        for key, change in warned.items()
        if key not in lifetimes
        and (key in troubled or not _is_gone(change, standings, observation))
    }
    now = observation.observed_at
    for key, life in lifetimes.items():
        if now < life.warn_at(site.warn_before):
            continue
        if key in warned:
            near[key] = warned[key]
        elif now < life.ends and key not in troubled and matters(site, standings, key):
            near[key] = changes.expiring(life, check)
    return near


def _is_gone(warned: Change, standings: Standings, observation: Observation) -> bool:
    """Whether a check that did not see this certificate or evidence shows that it is not in use."""
    if warned.kind != CERTIFICATE:
        return observation.reading is ManifestStatus.WHOLE
    hosts = {life.id for life in observation.lifetimes if life.kind == CERTIFICATE}
    if warned.id.partition(" ")[0] in hosts:  # Its host has another chain now.
        return True
    # Its host was not asked, and no failure kept the check from getting that far.
    return bool(hosts) and observation.reading.judged and not any(s.latest_loss for s in standings)
