"""`accept`: take confirmed losses into the baseline."""

import shlex
import time
from itertools import groupby

import click

from monitor.cli.changes import show_changes
from monitor.cli.exits import Exit
from monitor.cli.options import config_option, full_option, json_option
from monitor.cli.session import mention_waiting_deliveries, writing
from monitor.cli.terminal import bold, print_json, say
from monitor.config.lookup import find_site
from monitor.ledger import accept as ledger
from monitor.model.acceptance import Acceptance
from monitor.product import NAME
from monitor.render.documents import acceptance_json
from monitor.text.strings import counted


@click.command()
@click.argument("site")
@click.option("--incident", type=int, metavar="ID", help="Accept only this incident's losses.")
@click.option(
    "--finding",
    "keys",
    metavar="KIND:ID",
    multiple=True,
    help="Accept only this finding's loss. Repeatable.",
)
@full_option
@json_option
@config_option
def accept(site: str, incident: int | None, keys: tuple[str, ...], as_json: bool) -> int:
    """Accept SITE's confirmed losses as its new baseline, which resolves their incidents.

    Exits with 1 if a loss cannot be accepted: `require` names it, it is not confirmed yet, or
    it has changed again or been mended since the incident showed it.
    """
    with writing() as (config, db):
        found = find_site(config, site)
        done = ledger.accept(db, config, found, time.time(), incident, only=keys or None)
        if as_json:
            print_json(acceptance_json(done, config.settings.public_url))
        else:
            _show(site, done)
        mention_waiting_deliveries(config, db)
    refusals = list(done.refusals())
    for line in filter(None, (done.warning, *refusals)):
        say(line, err=True)
    return Exit.FAILING if refusals else Exit.OK


def _show(site: str, done: Acceptance) -> None:
    if done.accepted:
        say(bold(f"Accepted {counted(len(done.accepted), 'loss', 'losses')}"))
        for profile, losses in groupby(done.accepted, key=lambda each: each.profile):
            see = shlex.join([NAME, "history", site, "--full"])
            changes = [each.change for each in losses]
            show_changes(profile, changes, see=f"That was accepted too: see `{see}`.")
    elif not (done.losses or done.not_lost):
        say(f"{site} has no confirmed loss to accept.")
    for incident in done.resolved:
        say(f"Incident {incident.id} is resolved as {incident.resolution}.")
