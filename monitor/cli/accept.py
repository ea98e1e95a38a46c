"""`accept`: take confirmed losses into the baseline."""

import time

import click

from monitor.cli.changes import show_changes
from monitor.cli.exits import Exit
from monitor.cli.options import config_option, json_option
from monitor.cli.session import mention_waiting_deliveries, writing
from monitor.cli.terminal import bold, print_json, say
from monitor.config.lookup import find_site
from monitor.ledger import accept as ledger
from monitor.model.documents import change_json, incident_json
from monitor.model.text import clip, counted


@click.command()
@click.argument("site")
@click.option("--incident", type=int, metavar="ID", help="Accept only this incident's losses.")
@json_option
@config_option
def accept(site: str, incident: int | None, as_json: bool) -> int:
    """Take SITE's confirmed losses into its baseline, which resolves their incidents.

    A loss that `require` names cannot be accepted, and makes the exit code 1.
    """
    with writing() as (config, db):
        done = ledger.accept(db, config, find_site(config, site), time.time(), incident)
        if as_json:
            print_json(
                {
                    "accepted": [change_json(None, change) for change in done.accepted],
                    "required": [change_json(None, change) for change in done.required],
                    "resolved": [incident_json(each) for each in done.resolved],
                }
            )
        else:
            _show(site, done)
        mention_waiting_deliveries(config, db)
    if done.required:
        keys = clip(", ".join(change.key for change in done.required), 300)
        fix = "Restore it on the site, or take it out of `require` in the config."
        say(f"Not accepted, because it is required: {keys}. {fix}", err=True)
        return Exit.FAILING
    return Exit.OK


def _show(site: str, done: ledger.Acceptance) -> None:
    if done.accepted:
        say(bold(f"Accepted {counted(len(done.accepted), 'loss', 'losses')}"))
        show_changes("", done.accepted)
    elif not done.required:
        say(f"{site} has no confirmed loss to accept.")
    for incident in done.resolved:
        say(f"Incident {incident.id} is resolved as {incident.resolution}.")
