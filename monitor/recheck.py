"""Run one watch, in the daemon, a worker or a command."""

import logging
import time
from collections.abc import Awaitable, Callable
from functools import cache
from pkgutil import resolve_name

from msgspec.structs import replace

from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.net import LocalFault, Network, Session
from monitor.profiles import PROFILES

log = logging.getLogger(__name__)

#: Takes the site, its session and the time. A checker has no history and no clock of its own.
Checker = Callable[[Site, Session, float], Awaitable[Observation]]


@cache
def checker(profile: str) -> Checker:
    """A profile's checker, imported at its first use to keep start-up short."""
    found: Checker = resolve_name(PROFILES[profile].check)
    return found


async def recheck(
    network: Network, site: Site, profile: str, clock: Callable[[], float] = time.time
) -> Observation:
    """Check a site under a profile. A fault of our own is an unseen observation, never raised."""
    try:
        async with network.session(site) as session:
            seen = await checker(profile)(site, session, clock())
            lifetimes = seen.lifetimes + session.certificates
            # An address stands for the site's own URL, which may be asked to test our network.
            address = session.address if site.url else None
            return replace(seen, address=address, lifetimes=lifetimes)
    except LocalFault as fault:
        log.warning("%s: could not check %s: %s", site.name, profile, fault)
        note = str(fault)
    except Exception as error:
        log.exception("%s: the %s checker failed", site.name, profile)
        # Only the type is stored: the message could hold a secret.
        note = f"The {profile} checker failed with {type(error).__name__}; the log has the details."
    return Observation.unseen(profile, clock(), note)
