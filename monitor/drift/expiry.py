"""Warning ahead: evidence and certificates near their end."""

from itertools import pairwise

from msgspec.structs import replace

from monitor.drift import changes, scope
from monitor.drift.context import CheckContext
from monitor.model.change import Change, ChangeType
from monitor.model.observation import CERTIFICATE, ManifestStatus, Observation
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.status import Expiring

#: A certificate that only some backends serve is gone once so many checks have missed it, and so
#: many times as long as one backend has lately answered in a row.
FEWEST_MISSES = 20
RUNS_MISSED = 4
#: For so many checks, a certificate that came back shows that the backends differ.
MEMORY = 200


def advance(expiring: Expiring, standings: Standings, check: CheckContext) -> Expiring:
    """Confirm what is near its end, or no longer is."""
    warned = {change.key: change for change in expiring.changes}
    known = warned | {change.key: change for change in expiring.pending}
    near = _near_their_end(known, standings, check)
    missed = {k: each for k, each in known.items() if each.kind == CERTIFICATE and k not in near}
    expiring = _note_backends(expiring, check, brief=bool(missed.keys() - warned.keys()))
    judged = check.observation.reading.judged
    if missed or judged:
        expiring = replace(expiring, misses=expiring.misses + 1 if missed else 0)
    if expiring.misses < _misses_needed(expiring.returns):
        near |= missed
    if near.keys() == warned.keys():
        return replace(expiring, streak=0, pending=()) if judged else expiring
    if expiring.streak + 1 < check.site.confirm:
        new = (each for k, each in near.items() if each.kind == CERTIFICATE and k not in warned)
        return replace(expiring, streak=expiring.streak + 1, pending=tuple(new))
    return replace(expiring, changes=tuple(near.values()), streak=0, pending=())


def _note_backends(expiring: Expiring, check: CheckContext, *, brief: bool) -> Expiring:
    """A renewal never goes back to an earlier certificate. Backends that differ do."""
    ends, came_back = expiring.ends, False
    if dates := [life.ends for life in check.observation.lifetimes if life.kind == CERTIFICATE]:
        soonest = min(dates)
        came_back = soonest in ends[:-1]
        ends = (*(each for each in ends if each != soonest), soonest)[-3:]
    returns = tuple(number for number in expiring.returns if number > check.number - MEMORY)
    if came_back or brief:
        returns = (*returns, check.number)[-16:]
    return replace(expiring, ends=ends, returns=returns)


def _misses_needed(returns: tuple[int, ...]) -> int:
    if not returns:
        return 0
    longest_run = max((later - earlier for earlier, later in pairwise(returns)), default=0)
    return max(FEWEST_MISSES, RUNS_MISSED * longest_run)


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
