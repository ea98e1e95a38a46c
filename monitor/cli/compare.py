"""`compare`: what a new version of a document takes from those who rely on the old one."""

import asyncio
import re
from pathlib import Path

import click

from monitor.cli.exits import Exit
from monitor.cli.options import json_option
from monitor.cli.verdicts import Section, form_of, markdown_option, show_verdict
from monitor.errors import OperatorError
from monitor.gate.documents import Source
from monitor.gate.memory import between
from monitor.model.budget import BudgetExceededError
from monitor.model.change import LOSSES
from monitor.model.observation import Observation, Verdict
from monitor.model.site import Site
from monitor.process import offload
from monitor.profiles import PROFILES

MAX_BYTES = 64_000_000
_FETCH_SECONDS = 60
_REDIRECTS = 5
_URL = re.compile(r"https?://", re.IGNORECASE)


@click.command()
@click.argument("old")
@click.argument("new")
@json_option
@markdown_option
def compare(old: str, new: str, as_json: bool, as_markdown: bool) -> Exit:
    """Show what breaks from OLD to NEW: two OpenAPI documents, MCP listings or A2A cards.

    Each is a file or a URL. Exits with 1 if the daemon would alert, with 2 if a document
    cannot be read, and with 3 if a part could not be compared. Needs no config.
    """
    form = form_of(as_json, as_markdown)
    section = asyncio.run(_compare(old, new))
    verdict = Verdict.UNKNOWN if section.unknown else Verdict.PASS
    if any(each.change in LOSSES for each in section.changes):
        verdict = Verdict.FAIL
    show_verdict(verdict, [section], form)
    return Exit.of(verdict)


async def _compare(old: str, new: str) -> Section:
    sources = [await _fetch(each) if _URL.match(each) else _read(each) for each in (old, new)]
    before, after = [await _observe(each) for each in sources]
    if before.profile != after.profile:
        first, second = (PROFILES[each.profile].title for each in (before, after))
        kinds = f"{sources[0].name} is for {first}, and {sources[1].name} for {second}"
        raise OperatorError(f"{kinds}; give two documents of one kind")
    ledger = await between(Site(""), before, after)
    judged = ledger.latest[after.profile]
    unknown = judged.note if judged.state.status.inconclusive else ""
    return Section(after.profile, ledger.changes(after.profile), unknown=unknown)


async def _observe(source: Source) -> Observation:
    try:
        seen: Observation = await offload.call("monitor.gate.documents:observe", source)
    except (offload.OffloadError, BudgetExceededError) as error:
        raise OperatorError(f"reading {source.name} {error}") from None
    return seen


def _read(path: str) -> Source:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        fix = "give the path of a file, or an http(s) URL"
        raise OperatorError(f"{path} cannot be read ({error.strerror}); {fix}") from None
    if len(data) > MAX_BYTES:
        raise OperatorError(f"{path} is larger than {MAX_BYTES // 10**6} MB, the limit for a file")
    return Source(path, data)


async def _fetch(url: str) -> Source:
    from monitor.net import LocalFault, Network

    # A password or a query may be a secret.
    name = re.sub(r"(?<=://)[^/]*@", "", url.partition("?")[0])
    try:
        async with Network().trusted() as session:
            exchange = await session.fetch(
                url, timeout=_FETCH_SECONDS, limit=MAX_BYTES, redirects=_REDIRECTS
            )
    except LocalFault as fault:
        raise OperatorError(f"{name} cannot be fetched: {fault}") from None
    if exchange.failure:
        raise OperatorError(f"{name} cannot be fetched: {exchange.failure.detail}")
    if exchange.status != 200:
        fix = "check the URL, or download the document and give its path"
        raise OperatorError(f"{name} answered {exchange.status}; {fix}")
    return Source(name, exchange.body)
