"""`check`: check sites now, with no config or database."""

import ipaddress
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterable, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from monitor.cli.check_named import check_named, named_site_options
from monitor.cli.exits import Exit
from monitor.cli.findings import not_offered, show_findings, show_observation, show_verdict_line
from monitor.cli.options import config_option, json_option, named_config
from monitor.cli.terminal import Progress, bold, dim, print_json_line, say
from monitor.config.origin import is_plain_http, without_scheme
from monitor.config.site_url import SiteUrl, parse_site_urls
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.observation import ManifestStatus, Observation, Verdict
from monitor.model.site import WATCHLIST_PROFILES, Scope, Site
from monitor.profiles import ALL, PROFILES, expand, scope_problem
from monitor.render.documents import observation_json
from monitor.secrets.secret import Secret
from monitor.text.strings import counted

#: With four connections each, this stays under the usual limit of 1,024 open files.
_IN_FLIGHT = 128
#: How far the checks may run ahead of a slow site, whose turn to be printed has come.
_AHEAD = 2_000


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1)
@click.option(
    "--profile",
    "profiles",
    type=click.Choice(
        [*(name for name, each in PROFILES.items() if each.needs_url), ALL], case_sensitive=False
    ),
    multiple=True,
    help="Check only this profile, and fail a site that lacks it. Repeatable. `all` is the"
    " default, with shorter output.",
)
@click.option(
    "--from",
    "watchlist",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also check the sites in a list or CSV file, by default for Surface and PROBE.",
)
@click.option(
    "--allow-network",
    "networks",
    metavar="CIDR",
    multiple=True,
    help="A private network that names may resolve to. Repeatable.",
)
@click.option("--allow-writes", is_flag=True, help="Send PROBE's POST, PUT and other writes.")
@click.option("--ca-file", metavar="FILE", help="Also trust the authorities in this PEM file.")
@click.option("--proxy", metavar="URL", help="Connect through this HTTP proxy.")
@named_site_options
@json_option
@config_option
def check(
    urls: tuple[str, ...],
    profiles: tuple[str, ...],
    watchlist: Path | None,
    networks: tuple[str, ...],
    allow_writes: bool,
    ca_file: str | None,
    proxy: str | None,
    site_name: str | None,
    show: str | None,
    as_json: bool,
    **by_profile: str | None,
) -> Exit:
    """Check sites now, in parallel, with no config or database.

    Exits with 1 if any check fails, else with 3 if any is inconclusive. Without --profile, it
    checks whatever a site offers, and fails a site that offers nothing.
    """
    import uvloop

    from monitor.net.proxy import Proxy
    from monitor.net.tls import TlsContexts

    secret = Secret("literal", proxy) if proxy else None
    # Each raises on a mistake, which would otherwise show only as an unknown for every site.
    if secret:
        Proxy.read(secret)
    if ca_file:
        TlsContexts().context(ca_file)
    allowed = tuple(map(_network, networks))
    config = _named_config()
    given = {name: value for name, value in by_profile.items() if value is not None}
    if given or show or site_name is not None:
        if len(given) + (site_name is not None) != 1 or urls or watchlist or profiles:
            flags = " or ".join(f"--{name}" for name in (*by_profile, "site"))
            raise click.UsageError(f"Give one of {flags}, with no URL, --from or --profile.")
        keys = {"allow_networks": allowed, "allow_writes": allow_writes, "ca_file": ca_file}
        return Exit.of(check_named(config, site_name, given, show, as_json, proxy=secret, **keys))
    sites = [
        Site(
            without_scheme(url),
            url,
            secret_url=secret_url,
            profiles=chosen,
            optional=optional if profiles else chosen,
            allow_networks=allowed,
            allow_writes=allow_writes,
            ca_file=ca_file,
            proxy=secret,
        )
        for (url, secret_url), default in _default_profiles(urls, watchlist).items()
        for names in [tuple(dict.fromkeys(profiles)) or default]
        for chosen, optional in [expand(names, https=not is_plain_http(url), scope=Scope.of(url))]
    ]
    for site in sites:
        if problem := scope_problem(site.profiles, site.scope):
            raise OperatorError(f"{site.url}: {problem}")
    sites = [_with_tables(site, config) for site in sites]
    report = _report(sites, config, brief=ALL in profiles, as_json=as_json)
    return Exit.of(uvloop.run(report))


def _named_config() -> Config | None:
    if (path := named_config()) is None:
        return None
    from monitor.config.load import load_config

    return load_config(path)


def _with_tables(site: Site, config: Config | None) -> Site:
    """For a profile that needs its table, the site is checked as the config defines it."""
    needing = [PROFILES[name] for name in site.profiles if PROFILES[name].needs_table]
    if not needing:
        return site
    configured = config.sites.get(site.key, site) if config else site
    for profile in needing:
        if profile.table and profile.name not in configured.targets:
            raise OperatorError(
                f"{profile.name} needs {profile.table.header};"
                f" give --config a file in which {site.key} has one"
            )
    return replace(
        configured,
        profiles=site.profiles,
        optional=site.optional,
        allow_networks=site.allow_networks + configured.allow_networks,
        allow_writes=site.allow_writes or configured.allow_writes,
        ca_file=site.ca_file or configured.ca_file,
        proxy=site.proxy or configured.proxy,
    )


def _default_profiles(
    urls: Sequence[str], watchlist: Path | None
) -> dict[SiteUrl, tuple[str, ...]]:
    """In the order given."""
    if not urls and watchlist is None:
        raise click.UsageError("Name a site, as in `check shop.example`, or a list with --from.")
    found: dict[SiteUrl, tuple[str, ...]] = dict.fromkeys(parse_site_urls(urls), (ALL,))
    if watchlist is not None:
        from monitor.config.watchlist import read_origins

        for origin in read_origins(watchlist):
            found.setdefault(SiteUrl(origin), WATCHLIST_PROFILES)
    return found


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text.strip()))
    except ValueError as error:
        raise OperatorError(f"--allow-network: {error}; write it like 10.2.0.0/16") from None


async def _report(
    sites: Sequence[Site], config: Config | None, brief: bool, as_json: bool
) -> Verdict:
    progress = Progress("Checked", len(sites))
    verdicts: Counter[Verdict] = Counter()
    found_nothing = False
    async for site, observations in _observe(sites, config):
        progress.clear()
        absent = [seen for seen in observations if seen.reading is ManifestStatus.ABSENT]
        offered = [s for s in observations if s not in absent or s.profile not in site.optional]
        found_nothing = found_nothing or not offered
        if as_json:
            for observation in observations:
                print_json_line(observation_json(site.url, observation))
        else:
            _show(site, offered, brief)
        verdicts[Verdict.worst(seen.verdict for seen in offered) if offered else Verdict.FAIL] += 1
        progress.step()
    if not as_json:
        tally = ", ".join(f"{verdicts[each]:,} {each}" for each in Verdict if verdicts[each])
        say(f"{counted(len(sites), 'site')}: {tally}")
        if brief or found_nothing:
            say(dim("`--profile NAME` shows more of one profile, or why it is not offered."))
    return Verdict.worst(verdicts)


def _show(site: Site, shown: Sequence[Observation], brief: bool) -> None:
    causes = {seen.cause if seen.reading is ManifestStatus.DOWN else None for seen in shown}
    if (
        site.optional
        and len(shown) == len(site.profiles)
        and len(causes) == 1
        and None not in causes
    ):
        show_verdict_line(site.key, shown[0], label="every profile")
        show_findings(shown[0])
        say()
        return
    for observation in shown:
        show_observation(site.key, observation, brief=brief)
        say()
    if rest := [name for name in site.profiles if all(seen.profile != name for seen in shown)]:
        say(bold(site.key), "  ", dim(not_offered(rest)))
        say()


async def _observe(
    sites: Iterable[Site], config: Config | None
) -> AsyncIterator[tuple[Site, list[Observation]]]:
    """Each site's observations, in the order given."""
    import asyncio

    from monitor.checking.recheck import recheck
    from monitor.net import Network

    network, in_flight = Network(), asyncio.Semaphore(_IN_FLIGHT)
    if config:
        network.configure(config.settings.contact, config.settings.exclude)

    async def under(site: Site, profile: str) -> Observation:
        async with in_flight:
            return await recheck(network, site, profile)

    async def observe(site: Site) -> tuple[Site, list[Observation]]:
        return site, await asyncio.gather(*(under(site, profile) for profile in site.profiles))

    started: deque[asyncio.Task[tuple[Site, list[Observation]]]] = deque()
    for site in sites:
        started.append(asyncio.create_task(observe(site)))
        if len(started) >= _AHEAD:
            yield await started.popleft()
    while started:
        yield await started.popleft()
