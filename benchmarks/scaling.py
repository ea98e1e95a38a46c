"""Ten times the sites, and ten times the history."""

import sqlite3
import time
from contextlib import closing
from functools import partial
from statistics import median

from benchmarks.bench import Bench
from benchmarks.daemon import MB, Daemon, peak_bytes

SITES = 10_000
HISTORY_SITES = 100
#: For each watch: a year of hourly checks, and a tenth of that.
HISTORY = 8_760
SCRAPES = 7
#: Two runs of the same command differ by this much.
NOISE = 1.25


def with_sites(bench: Bench) -> None:
    """1,000 sites against 10,000: time, memory, /metrics and config loading."""
    count = bench.count(SITES // 10)
    _compare(bench, _costs_of_sites(bench, count), _costs_of_sites(bench, 10 * count), 10)


def with_history(bench: Bench) -> None:
    """Five weeks of history against a year: status, history and a check."""
    with bench.daemon() as daemon:
        origins = bench.sites.origins(bench.count(HISTORY_SITES))
        daemon.watch(origins, interval=0.1)
        daemon.cost("--once", runs=1)
        short, long = (
            _costs_of_history(bench, daemon, origins, bench.count(each))
            for each in (HISTORY // 10, HISTORY)
        )
    _compare(bench, short, long, NOISE)


def _compare(bench: Bench, less: dict[str, float], more: dict[str, float], most: float) -> None:
    for name in less:
        ratio = more[name] / less[name]
        figure = f"{less[name]:.3g}, then {more[name]:.3g}: {ratio:.1f} times"
        bench.report(name, figure, f"{most:g} times", ratio <= most)


def _costs_of_sites(bench: Bench, count: int) -> dict[str, float]:
    with bench.daemon() as daemon:
        # As many checks a second as 100,000 sites have, so that a scrape has checks to stall.
        daemon.watch(bench.sites.origins(count), interval=max(count / 28, 1))
        costs = {"validate, CPU s": daemon.cost("validate").cpu}
        daemon.start()
        first = daemon.measure(partial(daemon.wait_until_caught_up, 2 * count))
        costs["Checking every watch once, CPU s"] = first.ms_a_check / 1000 * 2 * count
        costs["/metrics, s"] = _scrape(bench, daemon, count)
        costs["The daemon's peak memory, MB"] = peak_bytes(daemon.process.pid) / MB
        daemon.stop()
        daemon.insist_on_passing()
        return costs | {"status, CPU s": daemon.cost("status").cpu}


def _scrape(bench: Bench, daemon: Daemon, count: int) -> float:
    before, times = daemon.lags(), []
    for _ in range(SCRAPES):
        started = time.monotonic()
        size = len(daemon.get("/metrics").content)
        times.append(time.monotonic() - started)
        time.sleep(0.5 * bench.scale)
    figure = f"{median(times):.2f} s, at most {max(times):.2f}; {size / MB:.1f} MB"
    bench.report(f"/metrics at {count:,} sites", figure, "1 s", max(times) < 1)
    bench.report_lag("Lag during those scrapes", daemon.lags() - before)
    return median(times)


def _costs_of_history(
    bench: Bench, daemon: Daemon, origins: list[str], each: int
) -> dict[str, float]:
    _lengthen(daemon, each)
    bench.report("Observations stored", f"{daemon.stored():,}")
    costs = {
        "status, CPU s": daemon.cost("status", runs=5).cpu,
        "history, CPU s": daemon.cost("history", origins[0], runs=5).cpu,
    }
    daemon.start()
    daemon.wait_for_stored(daemon.stored() + 6 * len(origins))
    window = daemon.measure(partial(time.sleep, bench.seconds(10)))
    costs["A check, CPU ms"] = window.ms_a_check
    costs["The daemon's peak memory, MB"] = peak_bytes(daemon.process.pid) / MB
    daemon.stop()
    daemon.insist_on_passing()
    return costs


def _lengthen(daemon: Daemon, each: int) -> None:
    """Copy each watch's latest observation, in turns, until a watch has about so many."""
    columns = "watch_id, observed_at, verdict, reading, content_id, varying"
    with closing(sqlite3.connect(daemon.database)) as db, db:
        [(watches,)] = db.execute("SELECT count(*) FROM watches")
        for _ in range(each - daemon.stored() // watches):
            db.execute(
                f"INSERT INTO observations ({columns}) SELECT {columns} FROM observations"
                " WHERE id IN (SELECT observation_id FROM watches)"
            )
