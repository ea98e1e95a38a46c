"""100,000 sites under both default profiles, at the built-in interval and concurrency."""

import time
from functools import partial

from benchmarks.bench import Bench
from benchmarks.daemon import MB, Daemon, cpu_seconds, peak_bytes
from benchmarks.sites import Kind
from monitor.model.times import HOUR

SITES = 100_000
WINDOW = 180
SCRAPE_SECONDS = 60


def over_http(bench: Bench) -> None:
    """100,000 sites, hourly: CPU, memory, restart and lag. About 15 minutes."""
    _steady(bench, "http")


def over_https(bench: Bench) -> None:
    """The same over HTTPS. Some 40 minutes."""
    _steady(bench, "https")


def catch_up(bench: Bench) -> None:
    """The first minutes of a first start with a tenth hanging. About 5 minutes."""
    bench.sites.hang()
    with bench.daemon() as daemon:
        count = _configure(bench, daemon, "http")
        daemon.start()
        # Retries compete with first checks only once `retry` has passed a few times.
        time.sleep(bench.seconds(WINDOW / 2))
        before = _checked(daemon)
        window = daemon.measure(partial(time.sleep, bench.seconds(WINDOW)))
        pace = (_checked(daemon) - before) / window.seconds
        figure = f"{pace:.0f} a second, with {window.share:.0%} of a core"
        bench.report(f"First checks among {count:,} sites", figure)
        bench.report("All of them at that pace, projected", f"{2 * count / pace / 60:.0f} minutes")


def _steady(bench: Bench, scheme: str) -> None:
    with bench.daemon() as daemon:
        # A site that has been down for an hour has backed off to `interval`. This skips that hour.
        count = _configure(bench, daemon, scheme, retry=HOUR)
        bench.report(f"First start, {count:,} sites", f"{_start(daemon):.1f} s")
        first = daemon.measure(partial(daemon.wait_until_caught_up, 2 * count))
        figure = f"{first.seconds:.0f} s, {first.checks:,} checks, {first.ms_a_check:.2f} ms each"
        bench.report("First catch-up", figure)
        peak = peak_bytes(daemon.process.pid)

        daemon.stop()
        ready, cpu = _start(daemon), cpu_seconds(daemon.process.pid)
        figure = f"{ready:.1f} s, of which CPU {cpu:.1f}"
        bench.report("Ready after a restart", figure, "10 s", ready <= 10)
        daemon.wait_until_caught_up(2 * count)
        _window(bench, daemon, "All answer")
        daemon.insist_on_passing()
        bench.sites.hang()
        _window(bench, daemon, "A tenth hang")

        peak = max(peak, peak_bytes(daemon.process.pid))
        bench.report("Peak memory", f"{peak / MB:.0f} MB", "300 MB", peak < 300 * MB)
        bench.report("Database", f"{daemon.database.stat().st_size / MB:,.0f} MB")


def _configure(bench: Bench, daemon: Daemon, scheme: str, **defaults: object) -> int:
    """Every tenth site is fragile. A smaller scale keeps the checks a second as they are."""
    fragile = bench.sites.origins(bench.count(SITES // 10), scheme, Kind.FRAGILE)
    plain = iter(bench.sites.origins(9 * len(fragile), scheme))
    origins = [each for one in fragile for each in (one, *(next(plain) for _ in range(9)))]
    ca_file = str(bench.sites.ca_file)
    daemon.watch(origins, interval=HOUR * bench.scale, ca_file=ca_file, **defaults)
    return len(origins)


def _start(daemon: Daemon) -> float:
    """Seconds until `/healthz` answers."""
    started = time.monotonic()
    daemon.start()
    return time.monotonic() - started


def _window(bench: Bench, daemon: Daemon, name: str) -> None:
    """Prometheus is part of the steady state, so its scrapes are paid for too."""

    def scrape() -> None:
        for _ in range(WINDOW // SCRAPE_SECONDS):
            daemon.get("/metrics")
            time.sleep(bench.seconds(SCRAPE_SECONDS))

    before = daemon.lags()
    window = daemon.measure(scrape)
    figure = f"{window.share:.1%} of a core; {window.checks:,} checks in {window.seconds:.0f} s"
    bench.report(f"{name}: CPU", figure, "25%", window.share < 0.25)
    bench.report_lag(f"{name}: lag", daemon.lags() - before)


def _checked(daemon: Daemon) -> int:
    return daemon.query("SELECT count(observed_at) FROM watches")[0][0]
