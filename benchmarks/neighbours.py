"""Whether sites that are dear to judge hold up the others."""

import time
from functools import partial

from benchmarks.bench import Bench
from benchmarks.sites import Kind

SITES = 200
HOSTILE = 3
INTERVAL = 4
SECONDS = 30


def run(bench: Bench) -> None:
    """Schedule lag beside sites that serve hostile JSON."""
    hostile = bench.sites.origins(bench.count(HOSTILE), kind=Kind.HOSTILE)
    plain = bench.sites.origins(bench.count(SITES))
    with bench.daemon() as daemon:
        daemon.watch(plain, interval=bench.seconds(INTERVAL))
        daemon.start()
        daemon.wait_for_stored(2 * len(plain))
        daemon.watch(plain + hostile, interval=bench.seconds(INTERVAL))
        daemon.reload()
        before = daemon.lags()
        window = daemon.measure(partial(time.sleep, bench.seconds(SECONDS)))
        measure = f"{len(plain)} sites beside {len(hostile)} hostile ones"
        bench.report_lag(f"{measure}: lag", daemon.lags() - before)
        bench.report(f"{measure}: CPU", f"{window.share:.0%} of a core")
