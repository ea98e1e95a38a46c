"""`status`: the state of every watch."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import click
from msgspec.structs import replace
from sqlite_utils import Database

from monitor.cli.options import config_option, json_option
from monitor.cli.session import reading
from monitor.cli.terminal import Cell, dim, print_json, say, table, toned
from monitor.config.lookup import find_site
from monitor.model.config import Config
from monitor.model.site import Site, SiteRef
from monitor.model.status import State
from monitor.model.text import clip, counted, first_sentence
from monitor.model.times import relative
from monitor.model.watch import Watch
from monitor.profiles import declared_notes
from monitor.render.documents import watch_json
from monitor.store import watches
from monitor.store.lock import daemon_is_running

#: With fewer watches than this, the table itself shows the reasons at a glance.
_WORTH_COUNTING = 4


@click.command()
@click.argument("site", required=False)
@click.option(
    "--state",
    "states",
    type=click.Choice([state.value for state in State]),
    metavar="STATE",
    multiple=True,
    help=f"Only watches in this state; may be repeated. One of: {', '.join(State)}.",
)
@click.option("--summary", is_flag=True, help="Only count the watches by state and reason.")
@json_option
@config_option
def status(site: str | None, states: tuple[str, ...], summary: bool, as_json: bool) -> None:
    """Show the state of every watch, or of one SITE's."""
    with reading() as (config, db):
        now = time.time()
        configured = _configured(config, db, find_site(config, site) if site else None)
        found = [watch for watch in configured if not states or watch.state_at(now) in states]
    # In the order that they were added, which is how the API pages them.
    found.sort(key=lambda watch: (not watch.id, watch.id))
    if as_json:
        print_json(_counts(found, now) if summary else [watch_json(watch, now) for watch in found])
        return
    if summary:
        _show_counts(found, now)
    else:
        show_watches(found, config.sites, now)
    if not daemon_is_running(config.settings.database):
        say(dim(f"No daemon is running on {config.settings.database}."), err=True)


def show_watches(found: Sequence[Watch], sites: Mapping[str, Site], now: float) -> None:
    if not found:
        say("No watch fits.")
        return
    ordered = sorted(found, key=lambda watch: watch.state_at(now).rank)
    header = ("site", "profile", "state", "checked", "expires", "next", "note")
    rows: list[list[Cell]] = []
    not_offered: dict[str, list[Watch]] = {}
    for watch in ordered:
        site = sites.get(watch.site.key)
        if site and site.never_offered(watch.profile, watch.state_at(now)):
            not_offered.setdefault(site.key, []).append(watch)
        else:
            rows.append(_row(watch, now))
    for first, *rest in not_offered.values():
        names = ", ".join(watch.profile for watch in (first, *rest))
        rows.append(_row(replace(first, profile="-", note=f"Not offered: {names}"), now))
    table(header, rows)
    absent = {watch.id for each in not_offered.values() for watch in each}
    offered = [watch for watch in found if watch.id not in absent]
    if len(offered) >= _WORTH_COUNTING:
        say()
        _show_counts(offered, now)
    for note in declared_notes(watch.profile for watch in found if watch.status.baseline.exists):
        say(dim(note))


def _configured(config: Config, db: Database, only: Site | None) -> Iterator[Watch]:
    """The config's watches, whether or not a daemon has taken them up yet."""
    known = watches.of_site(db, only.key) if only else watches.every(db)
    stored = {(watch.site.key, watch.profile): watch for watch in known}
    for site in [only] if only else config.sites.values():
        for profile in site.profiles:
            watch = stored.get((site.key, profile))
            yield (
                replace(watch, site=SiteRef.of(site)) if watch else Watch(SiteRef.of(site), profile)
            )


def _row(watch: Watch, now: float) -> list[Cell]:
    times = (watch.observed_at, watch.expires_at, watch.next_due)
    return [
        watch.site.name,
        watch.profile,
        toned(watch.state_at(now)),
        *("-" if moment is None else relative(moment, now) for moment in times),
        _note(watch),
    ]


def _note(watch: Watch) -> str:
    status = watch.status
    if status.baseline.unconfirmed:
        return f"{counted(status.baseline.unconfirmed, 'loss', 'losses')} not yet confirmed"
    if status.baseline.lost and not watch.note:
        return f"{counted(status.baseline.lost, 'finding')} lost; see `why`"
    return clip(first_sentence(watch.note), 90)


def _reason(watch: Watch) -> str:
    """Why a watch is in its state, in words that other sites share."""
    if watch.status.latest.cause:
        return watch.status.latest.cause
    return clip(re.sub(r"https?://[^\s,;]+", "another URL", first_sentence(watch.note)), 70)


def _counts(found: Sequence[Watch], now: float) -> list[dict[str, str | int]]:
    counts = Counter((watch.state_at(now), watch.profile, _reason(watch)) for watch in found)
    ordered = sorted(counts.most_common(), key=lambda item: item[0][0].rank)
    return [
        {"state": state, "profile": profile, "reason": reason, "watches": count}
        for (state, profile, reason), count in ordered
    ]


def _show_counts(found: Sequence[Watch], now: float) -> None:
    rows: list[list[Cell]] = [
        [f"{row['watches']:>7,}", toned(str(row["state"])), str(row["profile"]), str(row["reason"])]
        for row in _counts(found, now)
    ]
    table(("watches", "state", "profile", "reason"), rows)
