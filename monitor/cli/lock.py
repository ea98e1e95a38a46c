"""`lock` and `verify`: a baseline in a file, for a gate that needs no daemon and no database."""

import asyncio
import fcntl
import os
import zlib
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
import uvloop

from monitor.checking.recheck import recheck
from monitor.cli.exits import Exit
from monitor.cli.options import config_option, config_path
from monitor.cli.terminal import Progress, say
from monitor.cli.verdicts import Gate, gate_options
from monitor.config.load import load_config
from monitor.config.lookup import find_site
from monitor.drift import scope
from monitor.errors import OperatorError
from monitor.gate import lock_file, locking, verifying
from monitor.gate.lock_file import Lock, LockedSite
from monitor.gate.locking import Locked
from monitor.gate.verifying import Check, Verified
from monitor.model.config import Config
from monitor.model.frozen import encode
from monitor.model.observation import Observation
from monitor.model.site import Scope, Site
from monitor.net import Network
from monitor.product import NAME
from monitor.profiles import PROFILES
from monitor.secrets.masking import MASK
from monitor.text.strings import clip, counted

FILE_NAME = f"{NAME}.lock"
_UNSTEADY = "Differs between two looks, so `verify` may fail until it is steady or `volatile`"

T = TypeVar("T")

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

    Writes nothing, and exits with 3, if the check of a site is inconclusive; and with 2 if a
    pattern of `only` matches nothing.
    """
    config, sites, path = _load(names, file)
    watches = uvloop.run(_lock_all(config, sites, _earlier(path, names)))
    found = dict(zip((site.name for site in sites), watches, strict=True))
    if problems := [each for site in sites for each in _unlockable(site, found[site.name])]:
        for line in (*problems, f"{path} was not written."):
            say(f"{NAME}: {line}", err=True)
        return Exit.UNKNOWN
    entries = {site.name: _entry(site, found[site.name]) for site in sites}
    configured = {site.name for site in config.sites.values()}
    with _exclusive(path):
        kept = {name: each for name, each in _earlier(path, names).items() if name in configured}
        changed = _write(path, lock_file.write(kept | entries))
    for site in sites:
        _show_locked(site, found[site.name], entries[site.name])
    for note in config.left_out:
        say(note)
    say(f"Wrote {path}. Commit it." if changed else f"{path} is up to date.")
    return Exit.OK


@click.command()
@_sites_argument
@_file_option
@gate_options
@config_option
def verify(names: tuple[str, ...], file: Path | None, **options: Any) -> Exit:
    """Check every site now, or each SITE, against the lock file.

    Exits with 1 if the daemon would alert, with 3 if a check is inconclusive, and with 2 if the
    file is missing or its sites are not the config's. It runs the programs that the config names.
    """
    gate = Gate.of(**options)
    config, sites, path = _load(names, file)
    locked = _read(path)
    if problem := lock_file.mismatch(locked, sites, whole=not names):
        raise OperatorError(f"{path} does not fit the config: {problem}; run `{NAME} lock`")
    results = uvloop.run(_verify_all(config, sites, locked))
    notes = list(config.left_out)
    if older := [site.name for site in sites if lock_file.is_outdated(locked[site.name], site)]:
        which = clip(", ".join(older), 300)
        notes.append(f"This release reads more of {which}: `{NAME} lock` would pin more.")
    sections = [section for result in results for section in result.sections]
    advice = f"If this is meant, run `{NAME} lock` and commit the lock file."
    doubted = any(each.doubted for each in results)
    return Exit.of(gate.report(sections, notes, doubted=doubted, advice=advice))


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


def _earlier(path: Path, names: Sequence[str]) -> Lock:
    """With no names nothing must stay of the file, so a damaged one is no obstacle."""
    try:
        return _read(path) if path.exists() else {}
    except OperatorError as error:
        if names or isinstance(error, lock_file.NewerFormatError):
            raise
        return {}


@contextmanager
def _exclusive(path: Path) -> Iterator[None]:
    """Another `lock` waits, and then starts from what this one wrote."""
    try:
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            # The file itself is replaced, so a lock on it would not last.
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
    except OSError as error:
        fix = "name another file with --file"
        raise OperatorError(f"{path} cannot be written ({error.strerror}); {fix}") from None


def _write(path: Path, data: bytes) -> bool:
    """Whole or not at all. False if the file already says the same."""
    target = path.resolve()
    if target.is_file() and target.read_bytes() == data:
        return False
    partial = target.with_name(f".{target.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return True


async def _lock_all(config: Config, sites: Sequence[Site], earlier: Lock) -> list[list[Locked]]:
    check = _checker(config)

    async def lock_site(site: Site) -> list[Locked]:
        entry = earlier.get(site.name)
        before = entry.baselines if entry and entry.url == site.url else {}
        return await asyncio.gather(
            *(locking.lock(site, each, check, before.get(each)) for each in site.profiles)
        )

    return await _with_progress([lock_site(site) for site in sites])


async def _verify_all(config: Config, sites: Sequence[Site], locked: Lock) -> list[Verified]:
    check = _checker(config)
    return await _with_progress(
        [verifying.verify(s, locked[s.name].baselines, check) for s in sites]
    )


async def _with_progress(work: Sequence[Awaitable[T]]) -> list[T]:
    progress = Progress("Checked", len(work))

    async def counted_when_done(each: Awaitable[T]) -> T:
        result = await each
        progress.step()
        return result

    try:
        return await asyncio.gather(*map(counted_when_done, work))
    finally:
        progress.clear()


def _checker(config: Config) -> Check:
    """Always on this machine, even with a `broker`."""
    network = Network(config.settings.contact, config.settings.exclude)
    slots = asyncio.Semaphore(config.settings.fixed_concurrency)

    async def check(site: Site, profile: str) -> Observation:
        async with slots:
            return await recheck(network, site, profile)

    return check


def _unlockable(site: Site, watches: Sequence[Locked]) -> Iterator[str]:
    for profile, each in zip(site.profiles, watches, strict=True):
        if each.unknown:
            yield f"cannot lock {site.name} ({profile}): {each.unknown}"
    has_result = any(each.baseline.standings or each.unknown for each in watches)
    if not has_result and any(each.denied for each in watches):
        fix = "check its headers, oauth or client_cert"
        yield f"cannot lock {site.name}: it refused to show anything; {fix}"
    elif not has_result and site.scope is not Scope.ORIGIN:
        yield f"cannot lock {site.name}: nothing that we can read is there; check its url"


def _entry(site: Site, watches: Sequence[Locked]) -> LockedSite:
    if unmatched := scope.unmatched(site.only, [key for each in watches for key in each.seen]):
        raise OperatorError(
            f"{site.name} offers nothing that matches {', '.join(unmatched)} in `only`, so that"
            f" would watch nothing; correct the pattern (`{NAME} check` lists the findings)"
        )
    return LockedSite(
        site.url, {p: w.baseline for p, w in zip(site.profiles, watches, strict=True)}
    )


def _show_locked(site: Site, watches: Sequence[Locked], entry: LockedSite) -> None:
    count = sum(len(each.baseline.standings) for each in watches)
    say(
        f"{site.name}: {counted(count, 'finding')} locked"
        if count
        else f"{site.name} offers nothing to lock."
    )
    standings = (s for each in watches for s in each.baseline.standings)
    masked = [each.key for each in standings if MASK in encode(each)]
    for what, keys in (
        ("Failing, so not locked in full", [k for each in watches for k in each.failing]),
        ("Skipped, so not locked", [k for each in watches for k in each.skipped]),
        ("Refused by the site, so not locked", [k for each in watches for k in each.denied]),
        ("Not read, so not locked", [k for each in watches for k in each.baseline.unread]),
        (f"A secret was masked as {MASK} in", masked or _masked_documents(entry)),
        (_UNSTEADY, [k for each in watches for k in each.unsteady]),
    ):
        if keys:
            say(f"  {what}: {clip(', '.join(keys), 300)}")
    for line in (line for each in watches for line in each.warnings):
        say(f"  {line}")


def _masked_documents(entry: LockedSite) -> list[str]:
    return [
        f"its {PROFILES[profile].title} document"
        for profile, baseline in entry.baselines.items()
        if any(MASK.encode() in zlib.decompress(each) for each in baseline.documents.values())
    ]
