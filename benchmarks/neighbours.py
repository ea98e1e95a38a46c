"""Whether a site that is dear to judge holds up the others."""

import time
from functools import partial

from benchmarks.bench import Bench
from benchmarks.sites import Kind

SITES = 200
INTERVAL = 4
SECONDS = 30


def run(bench: Bench) -> None:
    """Schedule lag beside a site that serves hostile JSON."""
    hostile = bench.sites.origins(1, kind=Kind.HOSTILE)
    plain = bench.sites.origins(bench.count(SITES))
    with bench.daemon() as daemon:
        daemon.watch(plain, interval=bench.seconds(INTERVAL))
        daemon.start()
        daemon.wait_for_stored(2 * len(plain))
        daemon.watch(plain + hostile, interval=bench.seconds(INTERVAL))
        daemon.reload()
        before = daemon.lags()
        window = daemon.measure(partial(time.sleep, bench.seconds(SECONDS)))
        measure = f"{len(plain)} sites beside a hostile one"
        bench.report_lag(f"{measure}: lag", daemon.lags() - before)
        bench.report(f"{measure}: CPU", f"{window.share:.0%} of a core")
