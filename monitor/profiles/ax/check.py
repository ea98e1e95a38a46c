"""One check of a watched site."""

import asyncio
from functools import partial

from msgspec.structs import replace

from monitor.errors import OperatorError
from monitor.model.budget import BudgetExceededError
from monitor.model.observation import Cause, ManifestStatus, Observation, Obstacle, Verdict
from monitor.model.site import Site
from monitor.net import LocalFault, Session
from monitor.process import offload
from monitor.profiles.ax.errors import OutputLimitError
from monitor.profiles.ax.findings import PROFILE, observe
from monitor.profiles.ax.run import run_checks
from monitor.profiles.ax.target import AxTarget
from monitor.text.times import MINUTE, duration

#: Each call has its limit, but a target decides how many calls there are.
_LONGEST_CHECK = 15 * MINUTE


async def check(site: Site, session: Session, now: float) -> Observation:
    # Every URL here comes from the config, and a mock is on loopback.
    session.trust_urls(use_proxy=False)
    try:
        async with asyncio.timeout(_LONGEST_CHECK):
            result = await run_checks(site.target(AxTarget), session, repeats=True)
    except (BudgetExceededError, LocalFault):
        raise
    except OperatorError as error:
        return Observation.unseen(PROFILE, now, str(error), Obstacle.SETUP)
    except OutputLimitError as error:
        return _given_up(now, Cause.STATUS, f"The check was given up: {error}.")
    except TimeoutError:
        return _given_up(now, Cause.TIMEOUT, f"The check took over {duration(_LONGEST_CHECK)}.")
    return await offload.run(partial(observe, result, site.name, now), session.budget)


def _given_up(now: float, cause: Cause, note: str) -> Observation:
    seen = Observation.unseen(PROFILE, now, note)
    return replace(seen, verdict=Verdict.FAIL, reading=ManifestStatus.DOWN, cause=cause)
