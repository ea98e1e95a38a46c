"""`silence`, `silences` and `unsilence`."""

import time

import click

from monitor.alerts import maintenance
from monitor.cli import session
from monitor.cli.options import config_option, json_option
from monitor.cli.terminal import bold, print_json, say, table
from monitor.config.duration import parse_duration
from monitor.config.lookup import find_site
from monitor.errors import OperatorError
from monitor.ledger import silences as ledger
from monitor.model.silence import Maintenance
from monitor.model.webhook import Match
from monitor.render.documents import Document, silence_json
from monitor.store import silences as store
from monitor.text.strings import counted
from monitor.text.times import duration, rfc3339_or_none, to_second, when


@click.command()
@click.argument("site")
@click.option(
    "--for",
    "length",
    metavar="DURATION",
    default="1h",
    show_default=True,
    help="How long, such as 30m or 2h.",
)
@click.option("--why", metavar="TEXT", default="", help="The reason, for whoever looks next.")
@config_option
@json_option
def silence(site: str, length: str, why: str, as_json: bool) -> None:
    """Hold back a site's alerts for a while.

    Checks and history go on, and so do the resolutions of what was already told. When the
    silence ends, webhooks are told what is still lost.
    """
    try:
        seconds = parse_duration(length)
    except OperatorError as error:
        raise OperatorError(f"--for: {error}") from None
    with session.writing() as (config, db):
        made = ledger.silence(db, find_site(config, site), seconds, why, time.time())
    if as_json:
        print_json(silence_json(made))
    else:
        until = to_second(made.ends_at)
        say("Silenced ", bold(made.site.name), f" for {duration(seconds)}, until {until}.")


@click.command()
@click.option("--maintenance", "windows", is_flag=True, help="List only the maintenance windows.")
@config_option
@json_option
def silences(windows: bool, as_json: bool) -> None:
    """List the silences in force, and when each maintenance window opens or ends.

    With --json, a window is listed only while it is open, unless --maintenance is given.
    """
    now = time.time()
    with session.reading() as (config, db):
        active = [] if windows else store.active(db, now)
    shown = [each for each in config.maintenance if windows or maintenance.open_until(each, now)]
    if as_json:
        print_json([*map(silence_json, active), *(_window_json(each, now) for each in shown)])
        return
    if active:
        rows = ([str(s.id), s.site.name, when(s.ends_at, now), s.why] for s in active)
        table(["id", "site", "ends", "why"], rows)
    elif not windows:
        say("No site is silenced.")
    if config.maintenance:
        if not windows:
            say()
        header = ["maintenance", "cron", "lasts", "window", "match"]
        table(header, (_window_row(each, now) for each in config.maintenance))
    elif windows:
        say("The config has no [[maintenance]].")


@click.command()
@click.argument("site")
@config_option
@json_option
def unsilence(site: str, as_json: bool) -> None:
    """End a site's silences, and tell webhooks what is still lost.

    SITE may also be the id of one silence, from `silences`.
    """
    now = time.time()
    with session.writing() as (config, db):
        try:
            found, only = session.site_with_history(config, db, site), None
        except OperatorError:
            by_id = next((each for each in store.active(db, now) if str(each.id) == site), None)
            if by_id is None and site.isdecimal():
                raise OperatorError(
                    f"no silence {site} is in force; run `silences` for ids"
                ) from None
            if by_id is None:
                raise
            found, only = by_id.site, by_id.id
        ended = ledger.unsilence(db, found.key, now, only)
        still = ledger.quiet_until(db, config, found, now)
    if as_json:
        print_json([silence_json(each) for each in ended])
        return
    if ended:
        say(f"Ended {counted(len(ended), 'silence')} of ", bold(found.name), ".")
    else:
        say(bold(found.name), " had no silence.")
    if still:
        reason = f": {still.why}" if still.why else "."
        say(f"It stays quiet until {to_second(still.until)}{reason}")


def _window_json(window: Maintenance, now: float) -> Document:
    starts, ends = maintenance.window(window, now) or (None, None)
    return {
        "kind": "maintenance",
        "id": None,
        "site": None,
        "url": None,
        "why": window.name,
        "starts_at": rfc3339_or_none(starts),
        "ends_at": rfc3339_or_none(ends),
        "cron": window.cron,
        "timezone": window.timezone,
        "match": _conditions(window.match),
    }


def _window_row(window: Maintenance, now: float) -> list[str]:
    state = "never opens"
    if span := maintenance.window(window, now):
        starts, ends = span
        state = f"open, ends {when(ends, now)}" if starts <= now else f"opens {when(starts, now)}"
    conditions = _conditions(window.match).items()
    match = " ".join(f"{field}={','.join(values)}" for field, values in conditions)
    cron = f"{window.cron} ({window.timezone})"
    return [window.name or "-", cron, duration(window.duration), state, match or "every site"]


def _conditions(match: Match) -> dict[str, tuple[str, ...]]:
    fields = {name: getattr(match, name) for name in match.__struct_fields__ if name != "labels"}
    labels = {f"labels.{name}": patterns for name, patterns in match.labels.items()}
    return {name: values for name, values in fields.items() if values} | labels
