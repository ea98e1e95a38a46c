"""`recheck`: check a watched site now, and say whether its baseline holds."""

import logging
import time
from collections.abc import Sequence

import click
import uvloop
from sqlite_utils import Database

from monitor.cli.changes import show_changes, show_incident
from monitor.cli.exits import Exit
from monitor.cli.findings import show_observation
from monitor.cli.options import config_option, json_option
from monitor.cli.session import mention_waiting_deliveries, writing
from monitor.cli.terminal import bold, print_json_line, say
from monitor.config.lookup import find_site
from monitor.daemon.logs import log_to_stderr
from monitor.daemon.once import check_site
from monitor.drift.scope import has_kind
from monitor.model.errors import OperatorError
from monitor.model.incident import Change
from monitor.model.site import Site
from monitor.model.text import clip
from monitor.model.watch import Watch
from monitor.render.documents import observation_json
from monitor.store import observations, standings, watches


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
            lost = [s.key for s in standings.load(db, watch.id) if s.falls_short]
            if as_json:
                extra = {"id": recorded and recorded.watch.observation_id, "lost": lost}
                print_json_line(observation_json(found.url, observation) | extra)
                continue
            show_observation(found.name, observation)
            if lost:
                say(bold(f"  Lost from the baseline: {clip(', '.join(lost), 400)}"))
                show_changes(watch.profile, [each for each in _news(db, watch) if each.key in lost])
            for incident in recorded.incidents if recorded else ():
                show_incident(incident, time.time())
        mention_waiting_deliveries(config, db)
    return _exit_code(found, list(now.values()))


def _news(db: Database, watch: Watch) -> tuple[Change, ...]:
    return next(observations.history(db, watch.site.key, watch.profile)).changes


def _exit_code(site: Site, checked: Sequence[Watch]) -> int:
    if any(watch.tally.losses for watch in checked):
        return Exit.FAILING
    # Doubt about a profile of which nothing is expected is beside the point, unless that is all.
    expected = [
        watch
        for watch in checked
        if watch.tally.has_baseline or any(has_kind(watch.profile, each) for each in site.require)
    ]
    return Exit.UNKNOWN if any(watch.tally.doubts for watch in expected or checked) else Exit.OK
