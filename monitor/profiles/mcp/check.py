"""One check of a watched server."""

import asyncio
import dataclasses

from msgspec.structs import replace

from monitor.errors import OperatorError
from monitor.mcp import TOOLS, HttpServer, Listing, Problem, ServerError, list_server
from monitor.model.budget import BudgetExceededError
from monitor.model.observation import ManifestStatus, Observation, Obstacle, Verdict
from monitor.model.site import Site
from monitor.net import LocalFault, Session
from monitor.net.urls import parse_url
from monitor.process import offload
from monitor.profiles.mcp import PROFILE
from monitor.profiles.mcp.launch import server_of
from monitor.profiles.mcp.source import with_source
from monitor.profiles.mcp.target import McpTarget
from monitor.text.hosts import is_loopback
from monitor.text.patterns import matches

_OBSERVE = f"{__package__}.findings:observe"
_READINGS = {
    Problem.DOWN: ManifestStatus.DOWN,
    Problem.NOT_MCP: ManifestStatus.DOWN,
    Problem.SIGN_IN: ManifestStatus.UNJUDGED,
    Problem.RATE_LIMITED: ManifestStatus.UNJUDGED,
    Problem.MISSING_PROGRAM: ManifestStatus.UNSEEN,
}


async def check(site: Site, session: Session, now: float) -> Observation:
    seen = await _observe(site, session, now)
    return await asyncio.to_thread(with_source, seen, site) if site.source else seen


async def _observe(site: Site, session: Session, now: float) -> Observation:
    target = site.target(McpTarget)
    needs_resources = any(matches(each.partition(":")[0], "resource") for each in site.require)
    try:
        listing = await _list(site, target, session)
    except ServerError as error:
        return _without_listing(error, now)
    except (BudgetExceededError, LocalFault):
        raise
    except OperatorError as error:
        note = f"The MCP server cannot be listed: {error}."
        return Observation.unseen(PROFILE.name, now, note, Obstacle.SETUP)
    # An error cannot be sent to the child process. Its list says the same in words.
    lists = (dataclasses.replace(each, error=None) for each in listing.by_kind().values())
    arguments = Listing(listing.server, *lists), now, target.volatile, needs_resources
    held_to = target.clients, site.name if target.config else ""
    seen: Observation = await offload.call(_OBSERVE, *arguments, *held_to, budget=session.budget)
    return _with_obstacle(seen, listing)


async def _list(site: Site, target: McpTarget, session: Session) -> Listing:
    server = server_of(target, site.credentials.secret_values() if site.credentials else ())
    if isinstance(server, HttpServer):
        server = dataclasses.replace(server, site=site.name if target.config else None)
        # The URL is the operator's own. A proxy could not reach our loopback.
        session.trust_urls(use_proxy=not is_loopback(parse_url(server.url).origin.host))
    listing = await list_server(server, session, site.timeout)
    if listing.tools.error and not listing.tools.items:
        raise listing.tools.error
    return listing


def _with_obstacle(seen: Observation, listing: Listing) -> Observation:
    """A list that wants a sign-in, or tools that the server answers for and does not list."""
    judged = {each.key for each in seen.findings}
    for kind, entries in listing.by_kind().items():
        key, error = f"check:{kind.method}", entries.error
        if error and error.problem is Problem.SIGN_IN and key in judged:
            return replace(
                seen,
                observed=error.observed,
                fix=error.fix,
                obstacle=Obstacle.SIGN_IN,
                obstructed=(key,),
            )
        if kind is TOOLS and not (entries.whole or error):
            came = ": ".join(filter(None, (entries.problem, entries.output)))
            observed, fix = (
                f"The MCP server's tools cannot be listed: {came}",
                "See the server's log.",
            )
            return replace(
                seen, observed=observed, fix=fix, obstacle=Obstacle.LISTING, obstructed=(key,)
            )
    return seen


def _without_listing(error: ServerError, now: float) -> Observation:
    reading = _READINGS[error.problem]
    seen = Observation.unseen(
        PROFILE.name, now, error.observed, error.problem.obstacle, fix=error.fix
    )
    seen = replace(seen, reading=reading, retry_after=error.retry_after(now))
    return (
        replace(seen, verdict=Verdict.FAIL, cause=error.cause)
        if reading is ManifestStatus.DOWN
        else seen
    )
