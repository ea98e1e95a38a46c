"""`status`: the state of every watch."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import replace
from sqlite_utils import Database

from monitor.cli.options import config_option, json_option
from monitor.cli.session import database_if_config_unchanged, reading
from monitor.cli.terminal import Cell, dim, print_json, say, table, toned
from monitor.config.lookup import find_site
from monitor.model.config import Config
from monitor.model.incident import Incident
from monitor.model.shown_state import ShownState
from monitor.model.site import Site, SiteRef
from monitor.model.status import WatchState
from monitor.model.watch import Watch
from monitor.profiles import declared_notes
from monitor.render.documents import uptime_json, watch_json
from monitor.render.states import StateFacts, incident_of, one_line
from monitor.store import fleet, incidents, uptime, watches
from monitor.store.database import read_only
from monitor.store.fleet import Alike
from monitor.store.lock import daemon_is_running
from monitor.text.strings import clip, counted
from monitor.text.times import relative

#: With fewer watches than this, the table itself shows the reasons at a glance.
_WORTH_COUNTING = 4


@click.command()
@click.argument("site", required=False)
@click.option(
    "--state",
    "states",
    type=click.Choice([state.value for state in WatchState]),
    metavar="STATE",
    multiple=True,
    help=f"Only watches in this state; may be repeated. One of: {', '.join(WatchState)}.",
)
@click.option("--summary", is_flag=True, help="Only count watches, and open incidents.")
@json_option
@config_option
def status(site: str | None, states: tuple[str, ...], summary: bool, as_json: bool) -> None:
    """Show the state of every watch, or of one SITE's."""
    # Only the config knows a site by its other spellings, and which profiles only `all` added.
    shows_absent = not (summary or as_json) and (not states or WatchState.ABSENT in states)
    path = None if site or shows_absent else database_if_config_unchanged()
    now, wanted = time.time(), states or tuple(WatchState)
    found = _from_database(path, wanted, now, summary) if path else _from_config(site, wanted, now)
    if as_json and site and not summary:
        with read_only(found.database) as db:
            print_json(
                [watch_json(w, now) | uptime_json(uptime.of(db, [w], now)) for w in found.watches]
            )
        return
    if as_json:
        rows = _counts(found.alike) if summary else [watch_json(w, now) for w in found.watches]
        print_json(rows)
        return
    if summary:
        _show_counts(found.alike)
        say()
        say(f"{counted(found.open_incidents, 'open incident')}.")
    else:
        show_watches(found.watches, found.sites, found.database, now)
    if not daemon_is_running(found.database):
        say(dim(f"No daemon is running on {found.database}."), err=True)


class _Found(NamedTuple):
    database: Path
    open_incidents: int
    watches: Sequence[Watch] = ()
    alike: Iterable[Alike] = ()
    sites: Mapping[str, Site] = {}


def _from_database(path: Path, states: Sequence[str], now: float, summary: bool) -> _Found:
    with read_only(path) as db:
        count = fleet.open_incident_count(db, None)
        if summary:
            return _Found(path, count, alike=fleet.alike(db, states, now))
        return _Found(path, count, fleet.in_states(db, states, now))


def _from_config(site: str | None, states: Sequence[str], now: float) -> _Found:
    with reading() as (config, db):
        only = find_site(config, site) if site else None
        found = [w for w in configured_watches(config, db, only) if w.state_at(now) in states]
        count = fleet.open_incident_count(db, only.key if only else None)
    # In the order that they were added, which is how the API pages them.
    found.sort(key=lambda watch: (not watch.id, watch.id))
    return _Found(config.settings.database, count, found, _singly(found, now), config.sites)


def show_watches(
    found: Sequence[Watch], sites: Mapping[str, Site], database: Path, now: float
) -> None:
    if not found:
        say("No watch fits.")
        return
    any_drifted = any(watch.state is WatchState.DRIFTED for watch in found)
    open_now = _open_incidents(database) if any_drifted else {}
    ordered = sorted(found, key=lambda watch: watch.state_at(now).rank)
    header = ("site", "profile", "state", "checked", "expires", "next", "note")
    rows: list[list[Cell]] = []
    not_offered: dict[str, list[Watch]] = {}
    for watch in ordered:
        site = sites.get(watch.site.key)
        if site and site.never_offered(watch.profile, watch.state_at(now)):
            not_offered.setdefault(site.key, []).append(watch)
        else:
            rows.append(_row(watch, now, open_now.get(watch.site.key, ())))
    for first, *rest in not_offered.values():
        names = ", ".join(watch.profile for watch in (first, *rest))
        rows.append(_row(replace(first, profile="-", observed=f"Not offered: {names}"), now))
    table(header, rows)
    absent = {watch.id for each in not_offered.values() for watch in each}
    offered = [watch for watch in found if watch.id not in absent]
    if len(offered) >= _WORTH_COUNTING:
        say()
        _show_counts(_singly(offered, now))
    for note in declared_notes(watch.profile for watch in found if watch.status.baseline.exists):
        say(dim(note))


def configured_watches(config: Config, db: Database, only: Site | None) -> Iterator[Watch]:
    """The config's watches, whether or not a daemon has taken them up yet."""
    known = watches.of_site(db, only.key) if only else watches.every(db)
    stored = {(watch.site.key, watch.profile): watch for watch in known}
    for site in [only] if only else config.sites.values():
        ref = SiteRef.of(site)
        for profile in site.profiles:
            watch = stored.get((site.key, profile))
            yield replace(watch, site=ref) if watch else Watch(ref, profile)


def _open_incidents(database: Path) -> dict[str, list[Incident]]:
    """By the key of their site."""
    found: dict[str, list[Incident]] = {}
    with read_only(database) as db:
        for incident in incidents.listing(db, only_open=True):
            if incident.site:
                found.setdefault(incident.site.key, []).append(incident)
    return found


def _row(watch: Watch, now: float, open_at_site: Sequence[Incident] = ()) -> list[Cell]:
    times = (watch.observed_at, watch.expires_at, watch.next_due)
    facts = StateFacts(watch, ShownState.of(watch, now), incident_of(watch, open_at_site))
    return [
        watch.site.name,
        watch.profile,
        toned(watch.state_at(now)),
        *("-" if moment is None else relative(moment, now) for moment in times),
        clip(one_line(facts), 120),
    ]


def _singly(found: Sequence[Watch], now: float) -> Iterator[Alike]:
    return (Alike(w.state_at(now), w.profile, w.status.latest.cause, w.observed, 1) for w in found)


def _reason(alike: Alike) -> str:
    """Why watches are in their state, in words that other sites share."""
    if alike.cause:
        return alike.cause
    return clip(re.sub(r"https?://[^\s,;]+", "another URL", alike.observed.rstrip(".")), 70)


def _counts(groups: Iterable[Alike]) -> list[dict[str, str | int]]:
    counts: Counter[tuple[WatchState, str, str]] = Counter()
    for alike in groups:
        counts[alike.state, alike.profile, _reason(alike)] += alike.watches
    ordered = sorted(counts.most_common(), key=lambda item: item[0][0].rank)
    return [
        {"state": state, "profile": profile, "reason": reason, "watches": count}
        for (state, profile, reason), count in ordered
    ]


def _show_counts(groups: Iterable[Alike]) -> None:
    rows: list[list[Cell]] = [
        [f"{row['watches']:>7,}", toned(str(row["state"])), str(row["profile"]), str(row["reason"])]
        for row in _counts(groups)
    ]
    table(("watches", "state", "profile", "reason"), rows)
