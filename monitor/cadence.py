"""When to look next. Pure."""

import math
import zlib

from monitor.model.lane import Lane, Reason, interval_class
from monitor.model.observation import CERTIFICATE, ManifestStatus, Observation
from monitor.model.site import PROGRAMS, Site
from monitor.model.status import WatchStatus
from monitor.model.watch import Pace
from monitor.profiles import PROFILES

#: A check is due by this much of a result's life, which leaves the rest for retries.
LIFE_SHARE = 0.75
LAST_SHARE = 0.95
#: How long after a date to look, so that the check is sure to see it past.
JUST_AFTER = 0.05
#: A site whose dates keep bringing checks forward gets this many at its word, then one a minute.
MOST_HURRIED = 3
HURRIED_WAIT = 60.0
#: After a check that took this long, a watch waits apart from those that are quick.
SLOW_SECONDS = 4.0
#: The same for a program. A healthy one often needs seconds to start.
SLOW_PROGRAM_SECONDS = 25.0


def period(site: Site, profile: str, status: WatchStatus) -> float:
    needed = LIFE_SHARE * site.expires_after
    rarely = _is_row_without_offer(site, status) or _was_never_offered(site, profile, status)
    # A warning of expiry lasts until every watch that gave it has seen the renewal.
    return needed if rarely and not status.expiring.changes else min(site.interval, needed)


def is_settled(site: Site, status: WatchStatus) -> bool:
    """Whether another look right now would tell nothing new."""
    confirmed = status.outage.confirmed or status.obstructed >= site.confirm
    return not status.waiting.any and (confirmed or not status.inconclusive)


def next_check(
    site: Site, status: WatchStatus, pace: Pace, observation: Observation, now: float
) -> tuple[float, Pace]:
    """When the watch is next due, given the status that `observation` led to."""
    every = period(site, observation.profile, status)
    began = observation.observed_at
    due, retries, retrying = _slot_after(began, every, site.key), 0, False

    given_up = status.outage.confirmed and _is_row_without_offer(site, status)
    if status.waiting.any or (status.inconclusive and not given_up):
        retries = 1 if status.waiting.is_new else pace.retries + 1
        wait = site.retry * 2.0 ** min(retries - 1, 64)
        if retrying := wait < every:
            due = min(now + wait, began + every)

    if observation.retry_after and not status.latest.obstacle:
        due = max(due, min(now + observation.retry_after, _latest(site, status, observation, now)))

    hurried = 0
    if (date := _next_date(site, observation)) < due:
        hurried = pace.hurried + 1
        due = date if hurried <= MOST_HURRIED else min(due, max(date, now + HURRIED_WAIT))
    limit = SLOW_PROGRAM_SECONDS if site.pool(observation.profile) == PROGRAMS else SLOW_SECONDS
    slow = not status.latest.answered or now - began >= limit
    lane = Lane(_reason(status, retrying=retrying), slow, interval_class(site.interval))
    return due, Pace(retries, lane, hurried)


def _reason(status: WatchStatus, *, retrying: bool) -> Reason:
    if not retrying:
        return Reason.REGULAR
    still_down = status.outage.confirmed and not status.outage.streak.count
    return Reason.OUTAGE if still_down else Reason.RETRY


def _latest(site: Site, status: WatchStatus, observation: Observation, now: float) -> float:
    """Until when a `Retry-After` may keep us away. It never puts off an alert."""
    if status.waiting.for_alert and status.latest.reading is not ManifestStatus.UNJUDGED:
        return -math.inf
    if not status.inconclusive:
        return observation.observed_at + LIFE_SHARE * site.expires_after
    if status.conclusive.at is not None:
        # One check when the result in hand would be renewed anyway, and a last one before it ends.
        for share in (LIFE_SHARE, LAST_SHARE):
            if now < (moment := status.conclusive.at + share * site.expires_after):
                return moment
    # A `stale` incident waits for `confirm` inconclusive checks.
    stale_waits = status.baseline.exists and status.inconclusive < site.confirm
    return -math.inf if stale_waits else now + site.expires_after


def _is_row_without_offer(site: Site, status: WatchStatus) -> bool:
    """A row of a watchlist that has answered without the profile: most likely it always will."""
    offers_nothing = status.conclusive.id is not None and not status.baseline.exists
    return site.from_watchlist and offers_nothing and not site.require


def _was_never_offered(site: Site, profile: str, status: WatchStatus) -> bool:
    """It came through `all`, the site answers without it, and nothing requires it."""
    return site.never_offered(profile, status.conclusive.state) and not any(
        map(PROFILES[profile].has_kind, site.require)
    )


def _slot_after(moment: float, every: float, key: str) -> float:
    """Each site has its own fixed phase, which spreads the load and survives restarts."""
    phase = every * zlib.crc32(key.encode()) / 2**32
    # The margin keeps a check that began on its slot from being given the same slot by rounding.
    slots = math.floor((moment - phase) / every + 1e-4) + 1
    return min(phase + slots * every, moment + every)


def _next_date(site: Site, observation: Observation) -> float:
    """When evidence or a certificate next comes near its end, or evidence runs out."""
    dates = [life.warn_at(site.warn_before) for life in observation.lifetimes]
    dates += [life.ends for life in observation.lifetimes if life.kind != CERTIFICATE]
    ahead = (date for date in dates if date >= observation.observed_at)
    return min(ahead, default=math.inf) + JUST_AFTER
