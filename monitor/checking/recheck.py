"""Run one watch, in the daemon, a worker or a command."""

import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from functools import cache, partial
from pkgutil import resolve_name

from msgspec.structs import replace

from monitor.checking.redaction import redacted
from monitor.config.sign_ins import stored_sign_in
from monitor.model.budget import BudgetExceededError
from monitor.model.credentials import Credentials
from monitor.model.lane import Lane
from monitor.model.observation import Observation, Obstacle
from monitor.model.site import PROGRAMS, Site, Target
from monitor.net import LocalFault, Network, Session
from monitor.net.host_limit import TICKET, Ticket
from monitor.process import offload, slots
from monitor.profiles import PROFILES
from monitor.render.reproduce import needs_access, with_access
from monitor.secrets.detection import keys_in_path, secrets_in
from monitor.secrets.masking import Mask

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
    """Check a site under a profile. A fault of ours, or too high a cost, is never raised."""
    if site.pool(profile) != PROGRAMS:
        return await run_profile(network, site, profile, clock)
    ticket = TICKET.get() or Ticket(Lane())
    ticket.waits_for = PROGRAMS
    async with slots.slot(slow=ticket.lane.slow):
        ticket.waits_for = None
        return await run_profile(network, site, profile, clock)


async def run_profile(
    network: Network, site: Site, profile: str, clock: Callable[[], float]
) -> Observation:
    credentials = site.credentials if PROFILES[profile].signs_in else None
    target = site.targets.get(profile)
    session = None
    obstacle: Obstacle | None
    try:
        url = target.credentials_url() if target else None
        session = network.session(site, credentials, url, stored_sign_in(site, profile))
        async with session:
            seen = await checker(profile)(site, session, clock())
        session.budget.require_left()
        session.budget.admit(seen)
        if secrets := _secrets(site, credentials, target, session):
            redact = partial(redacted, seen, Mask(secrets))
            seen = await offload.run_if(_is_large(seen), redact, session.budget)
        # An address stands for the site's own URL, which may be asked to test our network.
        address = session.address if site.url else None
        seen = replace(seen, address=address, lifetimes=seen.lifetimes + session.certificates)
        return _with_access(seen, site)
    except BudgetExceededError as error:
        return Observation.given_up(profile, clock(), str(error))
    except offload.OffloadError as error:
        note, obstacle = f"The check {error}.", Obstacle.BUG
    except LocalFault as fault:
        note, obstacle = str(fault), fault.obstacle
        log.warning("%s: could not check %s: %s", site.name, profile, note)
    except Exception as error:
        possible = target.possible_secrets() if target else []
        mask = Mask(_secrets(site, credentials, target, session), possible)
        note = _failure_note(error, site, profile, mask)
        obstacle = Obstacle.BUG
    return Observation.unseen(profile, clock(), note, obstacle)


def _failure_note(error: Exception, site: Site, profile: str, mask: Mask) -> str:
    details = mask.error("".join(traceback.format_exception(error)).rstrip())
    log.error("%s: the %s checker failed\n%s", site.name, profile, details)
    # Only the type is stored: the message could hold a secret.
    return f"The {profile} checker failed with {type(error).__name__}; the log has the details."


def _is_large(seen: Observation) -> bool:
    return bool(seen.documents) or offload.is_large(len(seen.report.shape), len(seen.findings))


def _with_access(seen: Observation, site: Site) -> Observation:
    signs_in = PROFILES[seen.profile].signs_in
    if not needs_access(site, signs_in):
        return seen
    completed = cache(lambda line: with_access(line, site, signs_in))  # Many findings share a line.
    return replace(
        seen,
        findings=tuple(
            replace(f, reproduce=completed(f.reproduce)) if f.reproduce else f
            for f in seen.findings
        ),
        absences=tuple(replace(a, reproduce=completed(a.reproduce)) for a in seen.absences),
    )


def _secrets(
    site: Site, credentials: Credentials | None, target: Target | None, session: Session | None
) -> list[str]:
    found = target.secret_values() if target else []
    if site.secret_url:
        found += keys_in_path(site.request_url.removeprefix(site.origin))
    if session:
        found += credentials.secret_values() if credentials else ()
        found += (part for header in session.sent_credentials for part in secrets_in(*header))
    return found
