"""When to look next. Pure."""

import math
import zlib

from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.model.watch import Pace, Tally

#: A check is due by this much of a result's life, which leaves the rest for retries.
LIFE_SHARE = 0.75
#: How long after a date to look, so that the check is sure to see it past.
JUST_AFTER = 0.05
#: A site whose dates keep bringing checks forward gets this many at its word, then one a minute.
MOST_HURRIED = 3
HURRIED_WAIT = 60.0


def period(site: Site, tally: Tally) -> float:
    needed = LIFE_SHARE * site.expires_after
    return needed if _is_bystander(site, tally) else min(site.interval, needed)


def is_settled(tally: Tally) -> bool:
    """Whether another look right now would tell nothing new."""
    return not tally.unsettled and (tally.down or not tally.doubts)


def next_check(
    site: Site, tally: Tally, pace: Pace, observation: Observation, now: float
) -> tuple[float, Pace]:
    """When the watch is next due, given the tally that `observation` led to."""
    every = period(site, tally)
    began = observation.observed_at
    due, retries, retrying = _slot_after(began, every, site.key), 0, False

    if tally.unsettled or (tally.doubts and not (tally.down and _is_bystander(site, tally))):
        retries = 1 if tally.news else pace.retries + 1
        wait = site.retry * 2.0 ** min(retries - 1, 64)
        if retrying := wait < every:
            due = min(now + wait, began + every)

    hurried = 0
    if (date := _next_date(site, observation)) < due:
        hurried = pace.hurried + 1
        due = date if hurried <= MOST_HURRIED else min(due, max(date, now + HURRIED_WAIT))

    if observation.retry_after:
        # A site may keep us away only as long as a result lasts, and not past one that we hold.
        most = now + site.expires_after if tally.doubts else began + LIFE_SHARE * site.expires_after
        due = max(due, min(now + observation.retry_after, most))
    return due, Pace(retries, retrying, hurried)


def _is_bystander(site: Site, tally: Tally) -> bool:
    """A row of a watchlist that never offered the profile: most likely it never will."""
    return site.from_watchlist and not tally.has_baseline and not site.require


def _slot_after(moment: float, every: float, key: str) -> float:
    """Each site has its own fixed phase, which spreads the load and survives restarts."""
    phase = every * zlib.crc32(key.encode()) / 2**32
    # The margin keeps a check that began on its slot from being given the same slot by rounding.
    slots = math.floor((moment - phase) / every + 1e-4) + 1
    return min(phase + slots * every, moment + every)


def _next_date(site: Site, observation: Observation) -> float:
    """When evidence or a certificate next comes near its end, or evidence runs out."""
    dates = [life.warn_at(site.warn_before) for life in observation.lifetimes]
    dates += [life.ends for life in observation.lifetimes if life.kind == "claim"]
    ahead = (date for date in dates if date >= observation.observed_at)
    return min(ahead, default=math.inf) + JUST_AFTER
