"""Run one watch, in the daemon, a worker or a command."""

import logging
import time
from collections.abc import Callable

from msgspec.structs import replace

from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.net import LocalFault, Network
from monitor.profiles import checker

log = logging.getLogger(__name__)


async def recheck(
    network: Network, site: Site, profile: str, clock: Callable[[], float] = time.time
) -> Observation:
    """Check a site under a profile. A fault of our own is an unseen observation, never raised."""
    try:
        async with network.session(site) as session:
            seen = await checker(profile)(site, session, clock())
            lifetimes = seen.lifetimes + session.certificates
            return replace(seen, address=session.address, lifetimes=lifetimes)
    except LocalFault as fault:
        log.warning("%s: could not check %s: %s", site.name, profile, fault)
        note = str(fault)
    except Exception as error:
        log.exception("%s: the %s checker failed", site.name, profile)
        # Only the type is stored: the message could hold a secret.
        note = f"The {profile} checker failed with {type(error).__name__}; the log has the details."
    return Observation.unseen(profile, clock(), note)
