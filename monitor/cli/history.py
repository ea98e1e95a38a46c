"""`history` and `show`: what was observed."""

import click

from monitor.cli.changes import show_changes
from monitor.cli.findings import show_observation
from monitor.cli.options import config_option, full_option, json_option, limit_option
from monitor.cli.session import find_observation, reading, site_with_history
from monitor.cli.terminal import bold, dim, print_json, say, toned
from monitor.model.observation import ManifestStatus, Verdict
from monitor.model.status import CheckHealth
from monitor.model.watch import HistoryEntry
from monitor.profiles import PROFILES
from monitor.render.documents import entry_json, stored_observation_json
from monitor.store import observations
from monitor.text.times import to_second

_READINGS = {
    ManifestStatus.BROKEN: "the manifest is not valid",
    ManifestStatus.ABSENT: "no manifest",
    ManifestStatus.UNJUDGED: "the manifest could not be judged",
    ManifestStatus.DOWN: "down",
    ManifestStatus.UNSEEN: "could not be checked",
}


@click.command()
@click.argument("site")
@click.option("--profile", type=click.Choice(list(PROFILES)), help="Only this profile.")
@limit_option(default=50)
@full_option
@json_option
@config_option
def history(site: str, profile: str | None, limit: int, as_json: bool) -> None:
    """List SITE's observations, newest first, with what changed."""
    with reading() as (config, db):
        found = site_with_history(config, db, site)
        most = min(limit, observations.LARGEST_ID) or None
        entries = list(observations.history(db, found.key, profile, most))
    if as_json:
        print_json([entry_json(entry) for entry in entries])
        return
    if not entries:
        say(f"{found.name} has not been checked{f' under {profile}' if profile else ''} yet.")
    for entry in entries:
        _show_entry(entry, len(str(entries[0].id)))


@click.command()
@click.argument("observation_id", metavar="ID", type=int)
@full_option
@json_option
@config_option
def show(observation_id: int, as_json: bool) -> None:
    """Show one observation. With --json it holds the standard's report, exactly as it was."""
    with reading() as (_, db):
        entry, observation = find_observation(db, observation_id)
    if as_json:
        print_json(stored_observation_json(entry, observation))
        return
    show_observation(entry.site.name, observation)
    if entry.changes:
        say(bold("What changed"))
        show_changes(entry.profile, entry.changes)


def _show_entry(entry: HistoryEntry, width: int) -> None:
    # A site that withdraws a promise still passes its standard.
    had_losses = entry.health in (CheckHealth.LOST, CheckHealth.CHANGED)
    say(
        bold(f"{entry.id:>{width}}"),
        f"  {to_second(entry.observed_at)}  {entry.profile:<8}",
        toned(entry.health if had_losses and entry.verdict is Verdict.PASS else entry.verdict),
        dim(f"  {_READINGS.get(entry.reading, '')}".rstrip()),
    )
    show_changes(entry.profile, entry.changes)
