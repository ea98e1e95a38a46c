"""`init` and `validate`."""

import shlex
from pathlib import Path
from typing import Any

import click

from monitor.cli.options import DEFAULT_CONFIG, config_option, config_path, json_option
from monitor.cli.terminal import bold, dim, print_json, say
from monitor.config.site_url import parse_site_urls
from monitor.config.starter import FileTables, write_starter
from monitor.config.targets import tables
from monitor.model.config import Config
from monitor.model.frozen import Frozen
from monitor.model.site import Site
from monitor.product import NAME
from monitor.secrets.addresses import shown_url
from monitor.secrets.secret import Secret
from monitor.text.strings import counted

#: Tables in the config, which the model keeps as pairs.
_PAIRS = ("headers", "env", "sample")


@click.command()
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option(
    "--from",
    "file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also watch the servers in a file such as .mcp.json, or the sites in a list.",
)
@config_option
def init(urls: tuple[str, ...], file: Path | None) -> None:
    """Write a first config that watches these sites. An existing one is never overwritten.

    With no arguments, it watches the servers in the MCP clients' files of this folder.
    """
    path = config_path()
    sites, files = parse_site_urls(urls), FileTables(path)
    if file:
        files.add(file)
    elif not urls:
        files.find(Path())
    for note in files.notes:
        say(note)
    if not (urls or files.tables):
        raise click.UsageError(
            "No MCP client's file here lists a server. "
            "Name a site, as in `init shop.example`, or a file with --from."
        )
    write_starter(path, sites, files.tables)
    count = len({*(each.url for each in sites), *files.sites})
    option = "" if path == Path(DEFAULT_CONFIG) else f" --config {shlex.quote(str(path))}"
    say(f"Wrote {path}, with {counted(count, 'site')}.")
    say("Start watching with: ", bold(NAME + option))


@click.command()
@config_option
@json_option
def validate(as_json: bool) -> None:
    """Check the config, its watchlists and its secrets, and report every mistake.

    Sends no request and opens no database. With --json, prints the config as it was understood:
    defaults filled in, durations in seconds, secrets masked.
    """
    from monitor.config.load import check_secrets, load_with_notes

    path = config_path()
    config, notes = load_with_notes(path)
    check_secrets(config)
    if as_json:
        print_json(_resolved(config) | {"notes": notes})
        return
    say(f"{path} is valid: {_summary(config)}.")
    for note in notes:
        say(dim(note))
    if not config.webhooks:
        say(dim("With no [[webhook]], incidents are recorded but nobody is told."))


def _summary(config: Config) -> str:
    watches = sum(len(site.profiles) for site in config.sites.values())
    counts = [
        counted(len(config.sites), "site"),
        counted(watches, "watch", "watches"),
        counted(len(config.webhooks), "webhook"),
    ]
    if config.maintenance:
        counts.append(counted(len(config.maintenance), "maintenance window"))
    return ", ".join(counts)


def _resolved(config: Config) -> dict[str, Any]:
    return {
        "monitor": _plain(config.settings),
        "sites": [_site(site) for site in config.sites.values()],
        "webhooks": _plain(config.webhooks),
        "maintenance": _plain(config.maintenance),
    }


def _site(site: Site) -> dict[str, Any]:
    shown: dict[str, Any] = _plain(site)
    del shown["targets"], shown["secret_url"]
    if site.oauth:
        shown["oauth"]["token_url"] = shown_url(site.oauth.token_url)
    return shown | {
        name: _plain(site.targets[name].shown()) if name in site.targets else None
        for name, _ in tables()
    }


def _plain(value: Any) -> Any:
    """Unlike the stored form, this keeps the defaults."""
    match value:
        case Frozen():
            fields = {field: _plain(getattr(value, field)) for field in value.__struct_fields__}
            return fields | {field: dict(fields[field]) for field in _PAIRS if field in fields}
        case tuple():
            return [_plain(item) for item in value]
        case frozenset():
            return sorted(value)
        case Secret() | Path():
            return str(value)  # a secret prints masked
    return value
