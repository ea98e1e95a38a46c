"""Warning ahead: evidence and certificates near their end."""

from msgspec.structs import replace

from monitor.drift import scope, wording
from monitor.drift.streak import Turn
from monitor.model.incident import Change
from monitor.model.observation import Observation, Reading
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.watch import Tally


def count(
    site: Site, tally: Tally, standings: Standings, observation: Observation, turn: Turn
) -> Tally:
    """Confirm what is near its end, or no longer is."""
    warned = {change.key: change for change in tally.expiring}
    near = _near_their_end(site, tally, standings, observation, turn)
    if near.keys() == warned.keys():
        return replace(tally, expiring_streak=0) if observation.reading.judged else tally
    if tally.expiring_streak + 1 < site.confirm:
        return replace(tally, expiring_streak=tally.expiring_streak + 1)
    return replace(tally, expiring=tuple(near.values()), expiring_streak=0)


def _near_their_end(
    site: Site, tally: Tally, standings: Standings, observation: Observation, turn: Turn
) -> dict[str, Change]:
    now = turn.at
    warned = {change.key: change for change in tally.expiring}
    lifetimes = {f"{life.kind}:{life.id}": life for life in observation.lifetimes}
    short = {standing.key for standing in standings if standing.short}
    # What has run out, or is out of sight, has not been renewed.
    near = {
        key: change
        for key, change in warned.items()
        if key not in lifetimes
        and (
            observation.reading is not Reading.WHOLE or change.kind == "certificate" or key in short
        )
    }
    for key, life in lifetimes.items():
        if now < life.warn_at(site.warn_before):
            continue
        if key in warned:
            near[key] = warned[key]
        elif now < life.ends and key not in short and matters(site, tally, standings, key):
            near[key] = wording.expiring(site, life, turn)
    return near


def matters(site: Site, tally: Tally, standings: Standings, key: str) -> bool:
    """Whether the end of this certificate or evidence would itself be told."""
    if key.startswith("certificate:"):
        return tally.has_baseline or not site.from_watchlist
    return any(s.key == key and s.held is not None and scope.alerts(site, s) for s in standings)
