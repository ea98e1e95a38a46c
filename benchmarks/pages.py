"""`python -m benchmarks.pages`: each page's time on the real daemon, over a large history.

The ledger records each watch's first and latest results. What lies between is copied in SQL, round
by round, so that a watch's rows are as scattered as in a real file. The daemon goes on checking
its sites, which nginx serves on loopback, while the pages are timed.
"""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import click
from msgspec.structs import replace
from sqlite_utils import Database

from benchmarks.sites import serve
from monitor.checking.recheck import recheck
from monitor.config.load import load_config
from monitor.ledger.record import record
from monitor.ledger.reload import reload
from monitor.model.config import Config
from monitor.model.frozen import decode, encode
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.model.watch import CheckResult
from monitor.net import Network
from monitor.store.database import open_database, transaction
from monitor.text.times import HOUR
from tests.support.daemon import Monitor, site_table

TARGET_MS = 300
RUNS = 9
#: The first site alone holds this share of the history.
LONG_SHARE = 0.2
DRIFTING_SHARE = 0.05
_COPY = """INSERT INTO observations (watch_id, observed_at, verdict, reading, content_id, varying)
    SELECT watch_id, ?, verdict, reading, content_id, varying FROM observations WHERE id <= ?"""


@click.command()
@click.option("--sites", default=10_000, show_default=True, type=click.IntRange(20))
@click.option("--observations", default=1_000_000, show_default=True)
@click.option("--only", multiple=True, metavar="PATH", help="Time only this page, such as /.")
def main(sites: int, observations: int, only: tuple[str, ...]) -> None:
    """Time each page against 300 ms. Exits 1 if the median of any is slower. Needs nginx."""
    with (
        tempfile.TemporaryDirectory(prefix="xenia-pages-") as folder,
        serve(Path(folder, "nginx")) as served,
        Monitor(Path(folder)) as monitor,
    ):
        tables = (
            site_table(origin, f"site-{number}", labels={"team": f"team-{number % 20}"})
            for number, origin in enumerate(served.origins(sites))
        )
        monitor.configure(*tables, defaults={"interval": "1h", "retry": "30s"})
        click.echo("Building the history...", err=True)
        with closing(open_database(monitor.database)) as db, transaction(db):
            stored = _build(db, load_config(monitor.config), observations)
        monitor.start()
        click.echo(f"{sites:,} sites, {stored:,} observations, load {os.getloadavg()[0]:.1f}")
        click.echo(f"{'':<44}{'first':>8}{'median':>8}{'worst':>8}  ms")
        medians = [_time(monitor, path) for path in only or _paths(sites, stored)]
    met = max(medians) < TARGET_MS
    click.echo(f"{'met' if met else 'MISSED'}: each page in under {TARGET_MS} ms")
    raise SystemExit(0 if met else 1)


def _build(db: Database, config: Config, wanted: int) -> int:
    """Returns how many observations there are."""
    sites = list(config.sites.values())
    samples = asyncio.run(_observe(sites[0]))
    watches, long = len(sites) * len(samples), int(wanted * LONG_SHARE)
    rounds = max(0, (wanted - long) // watches - 2)
    now = time.time()
    began = now - (rounds + 2) * HOUR

    def check(some: Iterable[Site], at: float, lost: set[str]) -> None:
        for site in some:
            seen = (_like(sample, sites[0], site, site.key in lost) for sample in samples)
            record(
                db, config, [CheckResult(site, replace(one, observed_at=at)) for one in seen], at
            )

    reload(db, config, began)
    check(sites, began, set())
    for number in range(long // len(samples)):
        db.execute(_COPY, [began + number * HOUR / long, len(samples)])
    for number in range(rounds):
        db.execute(_COPY, [began + (number + 1) * HOUR, watches])
    drifting = sites[:: round(1 / DRIFTING_SHARE)]
    lost = {site.key for site in drifting}
    check(drifting, now - 60, lost)
    check(sites, now, lost)
    return db.execute("SELECT count(*) FROM observations").fetchone()[0]


async def _observe(site: Site) -> list[Observation]:
    return [await recheck(Network(), site, profile) for profile in site.profiles]


def _like(sample: Observation, source: Site, site: Site, withdraws: bool) -> Observation:
    seen = decode(encode(sample).replace(source.key, site.key), Observation)
    kept = tuple(each for each in seen.findings if not (withdraws and each.kind == "claim"))
    return replace(seen, findings=kept)


def _paths(sites: int, stored: int) -> list[str]:
    return [
        "/",
        f"/?page={sites // 50}",
        "/?q=site-77",
        "/?q=nothing+matches+this",
        "/?state=passing&profile=probe",
        "/?label=team%3Dteam-7",
        "/sites/site-7",
        "/sites/site-0",
        f"/sites/site-0?cursor={stored // 10}",
        "/incidents",
        "/incidents?all=true",
        "/incidents/1",
        "/observations/1",
        f"/observations/{stored}",
        "/badge/site-7/surface.svg",
        "/api/watches",
        "/api/watches?state=drifted",
        "/api/sites/site-0",
        "/api/sites/site-0/history",
        "/api/incidents",
        "/api/incidents/1",
        f"/api/observations/{stored}",
    ]


def _time(monitor: Monitor, path: str) -> float:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        monitor.get(path).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    median = statistics.median(times)
    click.echo(f"{path:<44}{times[0]:>8.0f}{median:>8.0f}{max(times):>8.0f}")
    return median


if __name__ == "__main__":
    main()
