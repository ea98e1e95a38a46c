"""`recheck`: check a watched site now, and say whether its baseline holds."""

import logging
import time
from typing import NamedTuple

import click
import uvloop
from sqlite_utils import Database

from monitor import fixes
from monitor.cli.changes import show_changes, show_incident
from monitor.cli.exits import Exit
from monitor.cli.findings import not_offered, show_findings, show_verdict_line
from monitor.cli.options import config_option, full_option, json_option
from monitor.cli.session import mention_waiting_deliveries, writing
from monitor.cli.terminal import bold, dim, print_json_line, say
from monitor.config.lookup import find_site
from monitor.daemon.logs import log_to_stderr
from monitor.daemon.once import check_site
from monitor.drift.changes import in_order
from monitor.drift.verdict import verdict
from monitor.errors import OperatorError
from monitor.ledger.record import Recorded
from monitor.model.change import Change
from monitor.model.incident import Kind
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.model.watch import Watch
from monitor.profiles import PROFILES
from monitor.render.advice import Commands
from monitor.render.documents import observation_json
from monitor.store import standings, watches
from monitor.text.strings import clip


class _Report(NamedTuple):
    observation: Observation
    recorded: Recorded | None
    #: Confirmed or not.
    losses: tuple[Change, ...]


@click.command()
@click.argument("site")
@full_option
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
                f" {fixes.RELOAD}"
            )
        results = uvloop.run(check_site(config, found))
        now = {watch.profile: watch for watch in watches.of_site(db, found.key)}
        reports = [
            _Report(seen, recorded, _losses(db, now[seen.profile])) for seen, recorded in results
        ]
        if as_json:
            for seen, recorded, losses in reports:
                id_, lost = recorded and recorded.watch.observation_id, [c.key for c in losses]
                print_json_line(observation_json(found.url, seen) | {"id": id_, "lost": lost})
        else:
            _show(found, reports, now)
        mention_waiting_deliveries(config, db)
    statuses = {profile: watch.status for profile, watch in now.items()}
    any_lost = any(status.baseline.lost for status in statuses.values())
    return Exit.of(verdict(found, statuses, lost=any_lost))


def _losses(db: Database, watch: Watch) -> tuple[Change, ...]:
    found = (standing.latest_loss for standing in standings.load(db, watch.id))
    return in_order(PROFILES[watch.profile], filter(None, found))


def _show(site: Site, reports: list[_Report], now: dict[str, Watch]) -> None:
    """What is lost comes first."""
    absent = [name for name, watch in now.items() if site.never_offered(name, watch.state)]
    for seen, recorded, losses in sorted(reports, key=lambda report: not report.losses):
        if seen.profile in absent and not now[seen.profile].status.inconclusive:
            continue
        # The standard's own verdict can be a pass over a promise that was deleted.
        show_verdict_line(site.name, seen, "lost" if losses else "")
        keys = [change.key for change in losses]
        if losses:
            say(bold(f"  Lost from the baseline: {clip(', '.join(keys), 400)}"))
            show_changes(seen.profile, losses, Commands(site.name))
        show_findings(seen, keys)
        for incident in recorded.incidents if recorded else ():
            shown_above = incident.kind is Kind.DRIFT and not incident.resolution
            show_incident(incident, time.time(), brief=shown_above)
    if absent:
        say(dim(not_offered(absent)))
