"""100,000 sites at the built-in interval and concurrency.

CPU is measured in windows of three minutes after the first catch-up, with `/metrics` scraped every
minute. The daemon is restarted first, so its caches are empty. Under Surface and PROBE, a tenth of
the sites hang in a second window. `retry` is an hour, the pace of such sites once they have backed
off. Under `all`, a site has a `robots.txt` with a signal, a home page of 30 kB and an `llms.txt` of
five links.
"""

import time
from functools import partial

import click

from benchmarks.bench import Bench
from benchmarks.daemon import MB, Daemon, cpu_seconds, peak_bytes
from benchmarks.sites import Kind
from monitor.text.times import DAY, HOUR

SITES = 100_000
WINDOW = 180
SCRAPE_SECONDS = 60


def over_http(bench: Bench) -> None:
    """100,000 sites, hourly: CPU, memory, restart and lag. About 15 minutes."""
    _steady(bench, "http")


def over_https(bench: Bench) -> None:
    """The same over HTTPS. Some 40 minutes."""
    _steady(bench, "https")


def all_profiles(bench: Bench) -> None:
    """100,000 sites with a robots.txt and an llms.txt, under "all". About 20 minutes."""
    _under_all(bench, Kind.CONTENT)


def all_offered(bench: Bench) -> None:
    """The same with sites that offer Surface and PROBE too. About 25 minutes."""
    _under_all(bench, Kind.PLAIN)


def _under_all(bench: Bench, kind: Kind) -> None:
    with bench.daemon() as daemon:
        origins = bench.sites.origins(bench.count(SITES), kind=kind)
        # What a site does not offer is looked for at a pace that follows `expires_after`.
        pace = {"interval": HOUR * bench.scale, "expires_after": DAY * bench.scale}
        # As at full scale, the fleet is too large for a series of each site.
        settings = {"metrics_sites": bench.count(10_000)}
        daemon.watch(origins, settings, profiles=["all"], **pace)
        bench.report(f"First start, {len(origins):,} sites", f"{_start(daemon):.1f} s")
        _catch_up(bench, daemon, daemon.states().total())
        peak = _restart(bench, daemon)
        _window(bench, daemon, "Steady")
        states = daemon.states()
        bench.report("Watches", ", ".join(f"{count:,} {state}" for state, count in states.items()))
        if states.keys() != {"passing", "absent"} or states["passing"] % len(origins):
            raise click.ClickException("some checks did not pass, so the run is void")
        peak = max(peak, peak_bytes(daemon.process.pid))
        bench.report("Peak memory", f"{peak / MB:.0f} MB", "300 MB", peak < 300 * MB)


def _catch_up(bench: Bench, daemon: Daemon, watches: int) -> None:
    first = daemon.measure(partial(daemon.wait_until_caught_up, watches))
    figure = f"{first.seconds:.0f} s, {first.checks:,} checks, {first.ms_a_check:.2f} ms each"
    bench.report("First catch-up", figure)


def _restart(bench: Bench, daemon: Daemon) -> int:
    """Returns the peak memory of the process that it stops."""
    peak = peak_bytes(daemon.process.pid)
    daemon.stop()
    ready, cpu = _start(daemon), cpu_seconds(daemon.process.pid)
    figure = f"{ready:.1f} s, of which CPU {cpu:.1f}"
    bench.report("Ready after a restart", figure, "10 s", ready <= 10)
    daemon.wait_until_caught_up(daemon.states().total())
    return peak


def _steady(bench: Bench, scheme: str) -> None:
    with bench.daemon() as daemon:
        # A site that has been down for an hour has backed off to `interval`. This skips that hour.
        count = configure(bench, daemon, scheme, retry=HOUR)
        bench.report(f"First start, {count:,} sites", f"{_start(daemon):.1f} s")
        _catch_up(bench, daemon, 2 * count)
        peak = _restart(bench, daemon)
        _window(bench, daemon, "All answer")
        daemon.insist_on_passing()
        bench.sites.hang()
        _window(bench, daemon, "A tenth hang")

        peak = max(peak, peak_bytes(daemon.process.pid))
        bench.report("Peak memory", f"{peak / MB:.0f} MB", "300 MB", peak < 300 * MB)
        bench.report("Database", f"{daemon.database.stat().st_size / MB:,.0f} MB")


def configure(bench: Bench, daemon: Daemon, scheme: str, **defaults: object) -> int:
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
