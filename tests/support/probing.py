"""Running the PROBE engine against scripted sites."""

from monitor.model.site import Site
from monitor.net import Network
from monitor.profiles.custom.target import CustomTarget
from monitor.profiles.probe.published import check
from monitor.profiles.probe.run import LIMITS
from tests.support import sites

NOW = 1000.0


async def observe(served, checker=check, limits=LIMITS, network=None, **keys):
    """Check a running site. `keys` are more keys of its config."""
    own = {key: keys.pop(key) for key in ("assertions", "affordances") if key in keys}
    site = Site("shop", served.origin, targets={"custom": CustomTarget(**own)}, **keys)
    async with (network or Network()).session(site) as session:
        return await checker(site, session, NOW, limits)


async def observe_routes(routes, **options):
    async with sites.Site(routes) as served:
        return await observe(served, **options)


def outcomes(observation):
    return {finding.key: finding.outcome for finding in observation.findings}


def finding(observation, key):
    return next(each for each in observation.findings if each.key == key)


def words(observation):
    """Each assertion's verdict in the standard's report."""
    return {each["id"]: each["verdict"] for each in observation.report.document()["results"]}
