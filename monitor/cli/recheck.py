"""`recheck`: check a watched site now, and say whether its baseline holds."""

import logging
import time

import click
import uvloop

from monitor.cli.changes import show_changes, show_incident
from monitor.cli.exits import Exit
from monitor.cli.findings import show_observation
from monitor.cli.options import config_option, json_option
from monitor.cli.session import mention_waiting_deliveries, writing
from monitor.cli.terminal import bold, print_json_line, say
from monitor.config.lookup import find_site
from monitor.daemon.logs import log_to_stderr
from monitor.daemon.once import check_site
from monitor.drift import gate, wording
from monitor.model.errors import OperatorError
from monitor.model.text import clip
from monitor.profiles import PROFILES
from monitor.render.documents import observation_json
from monitor.store import standings, watches


@click.command()
@click.argument("site")
@json_option
@config_option
def recheck(site: str, as_json: bool) -> int:
    """Check SITE now, and record it like any other check.

    Exits with 1 if anything in its baseline is lost, confirmed or not, and with 3 if the
    check is inconclusive. So it can gate a deploy.
    """
    log_to_stderr(logging.WARNING)
    with writing() as (config, db):
        found = find_site(config, site)
        if not {watch.profile for watch in watches.of_site(db, found.key)} >= set(found.profiles):
            raise OperatorError(
                f"the running daemon does not watch {found.name} as the config now has it;"
                " run `systemctl reload xenia-monitor`, or send it SIGHUP"
            )
        results = uvloop.run(check_site(config, found))
        now = {watch.profile: watch for watch in watches.of_site(db, found.key)}
        for observation, recorded in results:
            watch = now[observation.profile]
            losses = [each.shortfall for each in standings.load(db, watch.id) if each.shortfall]
            lost = [change.key for change in losses]
            if as_json:
                extra = {"id": recorded and recorded.watch.observation_id, "lost": lost}
                print_json_line(observation_json(found.url, observation) | extra)
                continue
            show_observation(found.name, observation)
            if lost:
                say(bold(f"  Lost from the baseline: {clip(', '.join(lost), 400)}"))
                show_changes(watch.profile, wording.in_order(PROFILES[watch.profile], losses))
            for incident in recorded.incidents if recorded else ():
                show_incident(incident, time.time())
        mention_waiting_deliveries(config, db)
    checked = list(now.values())
    any_lost = any(watch.status.baseline.lost for watch in checked)
    return Exit.of(gate.verdict(found, checked, lost=any_lost))
