"""`check` on a site that is known by its name, and not by an origin."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click
from msgspec.structs import replace

from monitor.cli.findings import not_offered, show_in_full, show_observation
from monitor.cli.options import config_path
from monitor.cli.terminal import dim, print_json_line, say
from monitor.config.targets import argument_module, tables
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.observation import ManifestStatus, Observation, Verdict
from monitor.model.site import Site
from monitor.profiles import PROFILES
from monitor.render.documents import observation_json
from monitor.text.patterns import first_match, matches

F = TypeVar("F", bound=Callable[..., Any])


def named_site_options(command: F) -> F:
    """The command gets `site_name`, `show`, and an argument for each profile that has a flag."""
    options = [
        click.option(
            f"--{name}",
            metavar=table.argument,
            help=f"Show what this {PROFILES[name].title} server offers, in place of a URL.",
        )
        for name, table in tables()
        if table.argument
    ]
    flags = " or ".join([*(f"--{name}" for name, table in tables() if table.argument), "--site"])
    options += (
        click.option("--site", "site_name", metavar="NAME", help="Check this site of the config."),
        click.option(
            "--show",
            metavar="KIND:ID",
            help=f"With {flags}: print these findings in full. `*` stands for any text.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def check_named(
    config: Config | None,
    site_name: str | None,
    given: dict[str, str],
    show: str | None,
    as_json: bool,
    **keys: Any,
) -> Verdict:
    """`given` has the value of one profile's flag, unless there is a `site_name`."""
    import uvloop

    from monitor.checking.recheck import recheck
    from monitor.net import Network

    network = Network()
    if site_name is None:
        [(profile, argument)] = given.items()
        site = _site_of(profile, argument)
    else:
        from monitor.config.load import load_config
        from monitor.config.lookup import find_site

        config = config or load_config(config_path())
        site = find_site(config, site_name)
    if config:
        network.configure(config.settings.contact, config.settings.exclude)
    site = replace(site, **{key: value for key, value in keys.items() if value})

    async def observe() -> list[Observation]:
        return [await recheck(network, site, profile) for profile in site.profiles]

    return _report(site, uvloop.run(observe()), show, as_json)


def _site_of(profile: str, argument: str) -> Site:
    try:
        name, target = argument_module(profile).read_argument(argument)
    except OperatorError as error:
        raise OperatorError(f"--{profile}: {error}") from None
    return Site(name, profiles=(profile,), targets={profile: target})


def _report(
    site: Site, all_seen: Sequence[Observation], show: str | None, as_json: bool
) -> Verdict:
    offered = [seen for seen in all_seen if not _is_absent(site, seen)]
    verdicts = [seen.verdict for seen in offered] or [Verdict.FAIL]
    if show:
        all_seen = [_only(seen, show) for seen in offered or all_seen]
    never = [s.profile for s in all_seen if _is_absent(site, s) and s.profile in site.optional]
    for seen in all_seen:
        if as_json:
            print_json_line(observation_json(site.url, seen))
        elif show and seen.reading is ManifestStatus.WHOLE:
            if seen.findings or not any(each.findings for each in all_seen):
                show_in_full(site.name, seen)
        elif seen.profile not in never:
            show_observation(site.name, seen)
    if never and not as_json:
        say(dim(not_offered(never)))
    if show and not any(seen.findings or _may_hide(seen, show) for seen in all_seen):
        say(f"{show} is not listed.", err=as_json)
        return Verdict.FAIL
    return Verdict.worst(verdicts)


def _is_absent(site: Site, seen: Observation) -> bool:
    return seen.reading is ManifestStatus.ABSENT or (
        seen.is_denied and seen.profile in site.optional
    )


def _only(seen: Observation, pattern: str) -> Observation:
    return replace(seen, findings=tuple(f for f in seen.findings if matches(pattern, f.key)))


def _may_hide(seen: Observation, pattern: str) -> bool:
    return seen.reading is not ManifestStatus.WHOLE or bool(first_match(seen.unread, pattern))
