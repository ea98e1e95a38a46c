"""`incidents`: what is open, or all that ever was."""

import time

import click

from monitor.cli.changes import show_incident
from monitor.cli.options import config_option, full_option, json_option
from monitor.cli.session import reading, site_with_history
from monitor.cli.terminal import print_json, say
from monitor.render.documents import incident_json
from monitor.store.incidents import listing


@click.command()
@click.argument("site", required=False)
@click.option("--all", "resolved_too", is_flag=True, help="Include resolved incidents.")
@full_option
@json_option
@config_option
def incidents(site: str | None, resolved_too: bool, as_json: bool) -> None:
    """List open incidents, or one SITE's, oldest first."""
    with reading() as (config, db):
        key = site_with_history(config, db, site).key if site else None
        found = list(listing(db, only_open=not resolved_too, site_key=key))[::-1]
    if as_json:
        print_json([incident_json(incident, config.settings.public_url) for incident in found])
        return
    if not found:
        say("No incidents." if resolved_too else "No open incidents.")
    for number, incident in enumerate(found):
        if number:
            say()
        show_incident(incident, time.time())
