"""`lock` and `verify`: a baseline in a file, for a gate that needs no daemon and no database."""

import asyncio
import shlex
from collections.abc import Sequence
from pathlib import Path

import click
import uvloop
from msgspec.structs import replace

from monitor.cli.exits import Exit
from monitor.cli.options import config_option, config_path, json_option
from monitor.cli.terminal import dim, say
from monitor.cli.verdicts import Section, form_of, markdown_option, show_verdict
from monitor.config.load import load_config
from monitor.config.lookup import find_site
from monitor.errors import OperatorError
from monitor.gate import lock_file
from monitor.gate.checks import Checks, Locked, Verified
from monitor.gate.lock_file import Lock, LockedSite
from monitor.model.change import Change
from monitor.model.config import Config
from monitor.model.observation import Verdict
from monitor.model.site import Site
from monitor.product import NAME
from monitor.text.strings import clip, counted

FILE_NAME = f"{NAME}.lock"

_sites_argument = click.argument("names", metavar="[SITE]...", nargs=-1)
_file_option = click.option(
    "--file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help=f"The lock file. Default: {FILE_NAME}, beside the config.",
)


@click.command()
@_sites_argument
@_file_option
@config_option
def lock(names: tuple[str, ...], file: Path | None) -> Exit:
    """Check every site now, or each SITE, and write what holds to the lock file.

    Exits with 3, and writes nothing, if the check of a site is inconclusive.
    """
    config, sites, path = _load(names, file)
    kept = _kept(path, names)
    found = uvloop.run(_lock_all(config, sites))
    unseen = [(site, profile, each) for (site, profile), each in found.items() if each.unknown]
    for name, profile, each in unseen:
        say(f"{NAME}: cannot lock {name} ({profile}): {each.unknown}", err=True)
    closed = [site for site in sites if _is_closed([found[site.name, p] for p in site.profiles])]
    for site in closed:
        fix = "check its headers, oauth or client_cert"
        say(f"{NAME}: cannot lock {site.name}: it refused to show anything; {fix}", err=True)
    if unseen or closed:
        say(f"{NAME}: {path} was not written.", err=True)
        return Exit.UNKNOWN
    configured = {site.name for site in config.sites.values()}
    locked = {name: site for name, site in kept.items() if name in configured} | {
        site.name: LockedSite(site.url, {p: found[site.name, p].baseline for p in site.profiles})
        for site in sites
    }
    changed = _write(path, lock_file.write(locked))
    for site in sites:
        _show_locked(site, [found[site.name, profile] for profile in site.profiles])
    say(f"Wrote {path}. Commit it." if changed else f"{path} is up to date.")
    return Exit.OK


@click.command()
@_sites_argument
@_file_option
@json_option
@markdown_option
@config_option
def verify(names: tuple[str, ...], file: Path | None, as_json: bool, as_markdown: bool) -> Exit:
    """Check every site now, or each SITE, against the lock file.

    Exits with 1 if the daemon would alert, with 3 if a check is inconclusive, and with 2 if the
    file is missing or its sites are not the config's. It runs the programs that the config names.
    """
    form = form_of(as_json, as_markdown)
    config, sites, path = _load(names, file)
    locked = _read(path)
    wanted = {site.name: (site.url, set(site.profiles)) for site in sites}
    if problem := lock_file.mismatch(locked, wanted, whole=not names):
        raise OperatorError(f"{path} does not fit the config: {problem}; run `{NAME} lock`")
    results = uvloop.run(_verify_all(config, sites, locked))
    sections = [
        Section(
            profile,
            [_advised(change, site) for change in changes],
            site.name,
            result.unknown.get(profile, ""),
        )
        for site, result in zip(sites, results, strict=True)
        for profile, changes in result.changes.items()
    ]
    verdict = Verdict.worst(result.verdict for result in results)
    show_verdict(verdict, sections, form)
    if verdict is Verdict.FAIL and form != "json":
        say()
        say(f"If this is meant, run `{NAME} lock` and commit the lock file.")
    return Exit.of(verdict)


def _load(names: Sequence[str], file: Path | None) -> tuple[Config, list[Site], Path]:
    config = load_config(config_path())
    named = {site.key: site for site in (find_site(config, name) for name in names)}
    return (
        config,
        list((named or config.sites).values()),
        file or config_path().with_name(FILE_NAME),
    )


def _read(path: Path) -> Lock:
    try:
        return lock_file.read(path.read_bytes())
    except FileNotFoundError:
        raise OperatorError(f"{path} does not exist; write it with `{NAME} lock`") from None
    except OSError as error:
        raise OperatorError(f"{path} cannot be read ({error.strerror}); check its path") from None
    except OperatorError as error:
        raise type(error)(f"{path} {error}") from None


def _kept(path: Path, names: Sequence[str]) -> Lock:
    """What stays of the file. With no names nothing does, so a damaged one is no obstacle."""
    try:
        locked = _read(path) if path.exists() else {}
    except OperatorError as error:
        if names or isinstance(error, lock_file.NewerFormatError):
            raise
        return {}
    return locked if names else {}


def _write(path: Path, data: bytes) -> bool:
    """Whole or not at all. False if the file already says the same."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        if target.is_file() and target.read_bytes() == data:
            return False
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        fix = "name another file with --file"
        raise OperatorError(f"{path} cannot be written ({error.strerror}); {fix}") from None
    return True


async def _lock_all(config: Config, sites: Sequence[Site]) -> dict[tuple[str, str], Locked]:
    checks = Checks(config.settings)
    watches = {
        (site.name, each): checks.lock(site, each) for site in sites for each in site.profiles
    }
    return dict(zip(watches, await asyncio.gather(*watches.values()), strict=True))


async def _verify_all(config: Config, sites: Sequence[Site], locked: Lock) -> list[Verified]:
    checks = Checks(config.settings)
    return await asyncio.gather(*(checks.verify(s, locked[s.name].baselines) for s in sites))


def _is_closed(watches: Sequence[Locked]) -> bool:
    has_result = any(each.baseline.standings or each.unknown for each in watches)
    return not has_result and any(each.denied for each in watches)


def _show_locked(site: Site, watches: Sequence[Locked]) -> None:
    count = sum(len(each.baseline.standings) for each in watches)
    say(
        f"{site.name}: {counted(count, 'finding')} locked"
        if count
        else f"{site.name} offers nothing to lock."
    )
    if left_out := [key for each in watches for key in each.left_out]:
        say(dim(f"  Failing, so not locked in full: {clip(', '.join(left_out), 300)}"))
    if denied := [key for each in watches for key in each.denied]:
        say(dim(f"  Refused by the site, so not locked: {clip(', '.join(denied), 300)}"))


def _advised(change: Change, site: Site) -> Change:
    """The daemon's advice names commands that need its database."""
    name = shlex.quote(site.name)
    return replace(
        change,
        fix=change.fix.replace(f"{NAME} accept {name}", f"{NAME} lock {name}"),
        reproduce=change.reproduce.replace(f"{NAME} recheck {name}", f"{NAME} verify {name}"),
    )
