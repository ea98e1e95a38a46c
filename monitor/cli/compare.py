"""`compare`: what a new version of a document takes from those who rely on the old one."""

import asyncio
from collections.abc import Sequence
from typing import Any

import click
from msgspec.structs import replace

from monitor.cli.exits import Exit
from monitor.cli.verdicts import Gate, gate_options
from monitor.drift import scope
from monitor.errors import OperatorError
from monitor.gate.memory import between, unread_parts
from monitor.gate.review import Section
from monitor.gate.sides import Side, read_side
from monitor.model.change import TOLERABLE
from monitor.model.clients import CLIENTS, DEFAULT_CLIENTS
from monitor.model.site import Site
from monitor.profiles import PROFILES


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--only", multiple=True, metavar="PATTERN", help="Judge only these findings.")
@click.option("--ignore", multiple=True, metavar="PATTERN", help="Leave out these findings.")
@click.option(
    "--tolerate", multiple=True, metavar="TYPE[=PATTERN]", help="Pass changes such as `risky`."
)
@click.option(
    "--client",
    "clients",
    multiple=True,
    type=click.Choice(CLIENTS, case_sensitive=False),
    help="A client that must accept the MCP tools. Repeatable. Default: all but gemini.",
)
@gate_options
def compare(
    old: str,
    new: str,
    only: tuple[str, ...],
    ignore: tuple[str, ...],
    tolerate: tuple[str, ...],
    clients: tuple[str, ...],
    **options: Any,
) -> Exit:
    """Show what breaks from OLD to NEW: two OpenAPI documents, MCP listings or A2A cards.

    Each is a file, a URL, or REVISION:PATH in git. A PATTERN looks like 'operation:GET /v1/*'.
    Exits with 1 if the daemon would alert, with 2 if a document is unreadable, and with 3 if the
    comparison is incomplete. Needs no config.
    """
    gate = Gate.of(**options)
    site = Site("", only=only, ignore=ignore, tolerate=_tolerated(tolerate))
    section, side = asyncio.run(_compare(site, old, new, clients))
    return Exit.of(gate.report([section], doubted=bool(section.unknown), files=side.files))


def _tolerated(given: Sequence[str]) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for each in given:
        type_, is_limited, pattern = each.partition("=")
        if type_ not in TOLERABLE:
            raise click.UsageError(f"--tolerate takes {', '.join(TOLERABLE)}, and not {type_!r}.")
        found[type_] = (*found.get(type_, ()), pattern if is_limited else "*")
    return found


async def _compare(site: Site, old: str, new: str, clients: Sequence[str]) -> tuple[Section, Side]:
    before, after = (await read_side(old))._replace(files=None), await read_side(new)
    profile = after.seen.profile
    if before.seen.profile != profile:
        first, second = (PROFILES[each.seen.profile].title for each in (before, after))
        kinds = f"{before.name} is for {first}, and {after.name} for {second}"
        raise OperatorError(f"{kinds}; give two documents of one kind")
    _check_patterns(site, profile, [f.key for each in (before, after) for f in each.seen.findings])
    if PROFILES[profile].has_kind("client:*"):
        others = (f"client:{name}" for name in CLIENTS if name not in (clients or DEFAULT_CLIENTS))
        site = replace(site, ignore=(*site.ignore, *others))
    elif clients:
        raise OperatorError("--client is for MCP listings, and these are none; leave it out")
    ledger = await between(site, before.seen, after.seen)
    judged = ledger.latest[profile]
    unknown = judged.note if judged.state.status.inconclusive else ""
    unread = {
        part.id: replace(part, observed=f"{part.observed} (from {side.name})")
        for side in (before, after)
        for part in unread_parts(site, side.seen)
    }
    return Section(profile, ledger.changes(profile), None, unknown, list(unread.values())), after


def _check_patterns(site: Site, name: str, keys: Sequence[str]) -> None:
    profile = PROFILES[name]
    for pattern in (
        *site.only,
        *site.ignore,
        *(p for each in site.tolerate.values() for p in each),
    ):
        if pattern != "*" and not (pattern.partition(":")[2] and profile.has_kind(pattern)):
            kinds = ", ".join(kind.name for kind in profile.kinds)
            raise OperatorError(f"{pattern!r} is not KIND:ID; for {profile.title}, KIND is {kinds}")
    if unmatched := scope.unmatched(site.only, keys):
        raise OperatorError(
            f"neither document has anything that matches --only {', '.join(unmatched)}, so that"
            " would judge nothing; correct the pattern"
        )
