"""Checking again at once, for the commands that must confirm what they see before they exit."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from monitor.model.observation import Observation
from monitor.model.site import Site

#: Someone is waiting for the answer, so `retry` counts only up to this.
LONGEST_PAUSE = 2.0

#: Checks a site under a profile, and says whether another check now would tell nothing new.
Check = Callable[[Site, str], Awaitable[tuple[Observation, bool]]]


async def until_settled(site: Site, profiles: Sequence[str], check: Check) -> None:
    """In rounds, since one profile's `require` pattern may wait for what another finds."""
    for attempt in range(2 * site.confirm + 1):
        if attempt:
            await asyncio.sleep(min(site.retry, LONGEST_PAUSE))
        results = await asyncio.gather(*(check(site, profile) for profile in profiles))
        profiles = [seen.profile for seen, done in results if not (done or _must_wait(seen))]
        if not profiles:
            return


def _must_wait(seen: Observation) -> bool:
    return (seen.retry_after or 0) > LONGEST_PAUSE and not (seen.cause or seen.obstacle)
