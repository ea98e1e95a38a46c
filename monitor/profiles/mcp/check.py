"""One check of a watched server."""

import asyncio
import dataclasses
from typing import Any

from msgspec.structs import replace

from monitor.errors import OperatorError
from monitor.mcp import (
    TOOLS,
    Client,
    Entries,
    HttpServer,
    Listing,
    Problem,
    ServerError,
    read_listing,
)
from monitor.mcp.protocols import visit_each
from monitor.mcp.stdio import Stdio
from monitor.model.budget import BudgetExceededError
from monitor.model.observation import ManifestStatus, Observation, Obstacle, Verdict
from monitor.model.site import Site
from monitor.net import LocalFault, Session
from monitor.net.urls import parse_url
from monitor.process import offload
from monitor.profiles.mcp import PROFILE
from monitor.profiles.mcp.calls import Caller
from monitor.profiles.mcp.launch import server_of
from monitor.profiles.mcp.source import with_source
from monitor.profiles.mcp.target import McpTarget
from monitor.profiles.mcp.visit import Visit
from monitor.text.hosts import is_loopback
from monitor.text.patterns import matches

_OBSERVE = f"{__package__}.protocols:observe_visit"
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
    caller = Caller(target, session.budget, allow_writes=site.allow_writes)
    try:
        visit = await _visit(site, target, session, caller)
    except ServerError as error:
        return _without_listing(error, now)
    except (BudgetExceededError, LocalFault):
        raise
    except OperatorError as error:
        note = f"The MCP server cannot be listed: {error}."
        return Observation.unseen(PROFILE.name, now, note, Obstacle.SETUP)
    listings = {protocol: _without_errors(each) for protocol, each in visit.listings.items()}
    arguments = dataclasses.replace(visit, listings=listings), now, target.volatile, needs_resources
    held_to = target.clients, site.name if target.config else ""
    seen: Observation = await offload.call(_OBSERVE, *arguments, *held_to, budget=session.budget)
    shown = (replace(a, reproduce=target.reproduce(site, a.pattern)) for a in seen.absences)
    seen = replace(seen, absences=tuple(shown))
    for refusal in caller.refused.values():
        seen = _needing_sign_in(seen, refusal, *caller.refused)
    for listing in visit.listings.values():
        seen = _with_obstacle(seen, listing)
    return seen


async def _visit(site: Site, target: McpTarget, session: Session, caller: Caller) -> Visit:
    server = server_of(target, site.credentials.secret_values() if site.credentials else ())
    if isinstance(server, HttpServer):
        server = dataclasses.replace(server, site=site.name if target.config else None)
        # The URL is the operator's own. A proxy could not reach our loopback.
        session.trust_urls(use_proxy=not is_loopback(parse_url(server.url).origin.host))
    listings: dict[str, Listing] = {}
    stray_output = []

    async def read(client: Client) -> None:
        listing = await read_listing(client, next(iter(listings.values()), None))
        listings[client.protocol] = listing
        # Before the calls, so that the operator's adding one changes no other finding.
        if isinstance(transport := client.connection.transport, Stdio):
            stray_output.append(transport.has_stray_output)
        await caller.call_all(client, listing.tools)

    protocols = await visit_each(server, session, site.timeout, target.client_name, read)
    errors = [error for listing in listings.values() if (error := listing.outage())]
    if len(errors) == len(listings):
        raise errors[0]
    calls = [(call, caller.findings[call.id]) for call in target.call]
    return Visit(listings, protocols, calls, any(stray_output) if stray_output else None)


def _without_errors(listing: Listing) -> Listing:
    """An error cannot be sent to the child process. Its list says the same in words."""
    lists = {name: each for name, each in vars(listing).items() if isinstance(each, Entries)}
    plain: dict[str, Any] = {n: dataclasses.replace(each, error=None) for n, each in lists.items()}
    return dataclasses.replace(listing, **plain)


def _needing_sign_in(seen: Observation, error: ServerError, *keys: str) -> Observation:
    return replace(
        seen, observed=error.observed, fix=error.fix, obstacle=Obstacle.SIGN_IN, obstructed=keys
    )


def _with_obstacle(seen: Observation, listing: Listing) -> Observation:
    """A list that wants a sign-in, or tools that the server answers for and does not list."""
    judged = {each.key for each in seen.findings}
    for kind, entries in listing.by_kind().items():
        key, error = f"check:{kind.method}", entries.error
        if error and error.problem is Problem.SIGN_IN and key in judged:
            return _needing_sign_in(seen, error, key)
        if kind is TOOLS and not (entries.whole or error):
            observed, fix = (
                f"The MCP server's tools cannot be listed: {entries.what_came}",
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
