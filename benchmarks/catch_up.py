"""A first start of 100,000 sites at default settings, with none hanging and with a tenth.

It times how long it takes until every watch has had a check. Lag is how late a healthy site's
later checks began. The run is void if any check of a healthy site fails.
"""

import time
from collections.abc import Iterator
from itertools import groupby, pairwise
from math import inf

import click

from benchmarks import fleet
from benchmarks.bench import Bench
from benchmarks.daemon import MB, Daemon, peak_bytes, wait
from benchmarks.sites import Kind
from monitor import cadence
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.model.status import WatchStatus
from monitor.model.watch import Pace
from monitor.text.times import HOUR

_CHECKS = """SELECT watch_id, url, profile, observations.observed_at, observations.verdict
    FROM observations JOIN watches ON watches.id = watch_id JOIN sites ON sites.id = site_id
    ORDER BY watch_id, observations.id"""


def run(bench: Bench) -> None:
    """The first catch-up, with none hanging and then with a tenth. About 20 minutes."""
    plain = _first_start(bench, "None hanging")
    bench.sites.hang()
    ratio = _first_start(bench, "A tenth hanging") / plain
    bench.report("The second against the first", f"{ratio:.2f} times", "2 times", ratio <= 2)


def _first_start(bench: Bench, name: str) -> float:
    """Seconds until every watch has had a check."""
    with bench.daemon() as daemon:
        count = fleet.configure(bench, daemon, "http")
        daemon.start()
        window = daemon.measure(lambda: _wait_for_first_checks(daemon, 2 * count))
        ended = time.time()
        figure = f"{window.seconds:.0f} s; {window.checks:,} checks, {window.cpu:.0f} s of CPU"
        bench.report(f"{name}: {count:,} sites", figure)
        bench.report(f"{name}: peak memory", f"{peak_bytes(daemon.process.pid) / MB:.0f} MB")
        # What was in flight at the end has to be stored, or it would seem never to have started.
        time.sleep(2)
        daemon.stop()
        lags = sorted(_healthy_lags(bench, daemon, ended))
    if lags:
        share = sum(lag < 1 for lag in lags) / len(lags)
        figure = (
            f"{share:.2%} of {len(lags):,} under 1 s; 99% under {lags[len(lags) * 99 // 100]:.2f} s"
        )
        bench.report(f"{name}: lag of healthy sites", figure, "99% under 1 s", share >= 0.99)
    return window.seconds


def _wait_for_first_checks(daemon: Daemon, watches: int) -> None:
    daemon.wait_for_stored(watches, 2 * HOUR)
    unchecked = "SELECT 1 FROM watches WHERE observed_at IS NULL LIMIT 1"
    wait(lambda: not daemon.query(unchecked), "the first checks", 2 * HOUR, 1)


def _healthy_lags(bench: Bench, daemon: Daemon, ended: float) -> Iterator[float]:
    """How late each later check began that came due in time. `/metrics` counts first ones too."""
    fragile = set(bench.sites.origins(bench.count(fleet.SITES // 10), kind=Kind.FRAGILE))
    for (_, url, profile), rows in groupby(daemon.query(_CHECKS), lambda row: row[:3]):
        if url in fragile:
            continue
        times, verdicts = zip(*(row[3:] for row in rows), strict=True)
        if set(verdicts) != {"pass"}:
            raise click.ClickException(f"{url} answers, and yet a check of it did not pass")
        site = Site(url, url, interval=HOUR * bench.scale)
        for before, began in pairwise((*times, inf)):
            seen = Observation.unseen(profile, before, "")
            due, _ = cadence.next_check(site, WatchStatus(), Pace(), seen, before)
            if due <= ended:
                yield began - due
