"""CPU for a whole Surface check, beside blackbox_exporter sending the same ten requests.

The daemon checks, judges and stores, in windows that begin after each site's first check. The
exporter sends the same requests at the same pace, on a connection each, and checks only their
status. Its scraper's CPU is not counted. The two take turns, and the median ratio is reported.
An OpenSSL that is set to offer P-384 first costs the daemon about 1.2 ms a handshake, and the
exporter nothing.
"""

import http.client
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle, islice
from urllib.parse import urlencode

import click

from benchmarks.bench import Bench
from benchmarks.daemon import Window, cpu_seconds, wait
from benchmarks.sites import program
from monitor.profiles.surface import matrix, standard
from tests.support.daemon import free_port
from tests.support.sites import resource

SECONDS = 15
#: How many sites, and how many checks a second. The first is the pace of 100,000 hourly sites.
LOADS = {"28 a second": (500, 28.0), "150 sites every second": (150, 150.0)}
#: Each side is measured so often, in turn with the other, and the median ratio counts.
ROUNDS = 3
TIMES_LESS = {"http": 4, "https": 3.2}
_SCRAPERS = 16


def run(bench: Bench) -> None:
    """CPU a check, beside blackbox_exporter."""
    for scheme, wanted in TIMES_LESS.items():
        for name, (sites, pace) in LOADS.items():
            origins = bench.sites.origins(bench.count(sites), scheme)
            rounds = [
                (_ours(bench, origins, pace), _theirs(bench, origins, pace))
                for _ in range(bench.count(ROUNDS))
            ]
            rounds.sort(key=lambda pair: pair[1].ms_a_check / pair[0].ms_a_check)
            ours, theirs = rounds[len(rounds) // 2]
            ratio = theirs.ms_a_check / ours.ms_a_check
            bench.report(
                f"{scheme.upper()}, {name}: CPU a check",
                f"{ours.ms_a_check:.2f} ms against {theirs.ms_a_check:.2f}: {ratio:.1f} times less",
                f"{wanted} times less",
                ratio >= wanted,
            )


def _ours(bench: Bench, origins: list[str], pace: float) -> Window:
    """Checks after each site's first, which also stores its report and its baseline."""
    with bench.daemon() as daemon:
        interval = max(len(origins) / pace, 0.1)
        ca_file = str(bench.sites.ca_file)
        daemon.watch(origins, profiles=["surface"], interval=interval, ca_file=ca_file)
        daemon.start()
        wait(lambda: not daemon.states()["pending"], "the first checks", 120)
        time.sleep(bench.seconds(2))
        window = daemon.measure(partial(time.sleep, bench.seconds(SECONDS)))
        daemon.insist_on_passing()
        return window


def _theirs(bench: Bench, origins: list[str], pace: float) -> Window:
    with _exporter(bench) as (pid, port), ThreadPoolExecutor(_SCRAPERS) as scrapers:
        _probe_site(port, origins[0])
        started, cpu = time.monotonic(), cpu_seconds(pid)

        def scrape(turn: int, origin: str) -> None:
            time.sleep(max(0.0, started + turn / pace - time.monotonic()))
            _probe_site(port, origin)

        count = round(pace * bench.seconds(SECONDS))
        list(scrapers.map(scrape, range(count), islice(cycle(origins), count)))
        return Window(time.monotonic() - started, cpu_seconds(pid) - cpu, count)


def asks(origin: str) -> list[matrix.Request]:
    """The very requests that the daemon makes."""
    home = resource("home", "/") | {"href": "https://shop.example/"}
    listed = matrix.for_resource(origin, home)
    return [matrix.for_manifest(origin), *listed, matrix.for_wrong_route(origin)]


def _probe_site(port: int, origin: str) -> None:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for ask in asks(origin):
            connection.request("GET", f"/probe?{urlencode({'module': ask.id, 'target': ask.url})}")
            if b"\nprobe_success 1\n" not in connection.getresponse().read():
                raise click.ClickException(f"the probe of {ask.url} failed, so the run is void")


@contextmanager
def _exporter(bench: Bench) -> Iterator[tuple[int, int]]:
    """Its process id and port."""
    config, port = bench.folder / "blackbox.yml", free_port()
    config.write_text(json.dumps({"modules": {ask.id: _module(bench, ask) for ask in asks("")}}))
    options = [f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}"]
    command = [program("prometheus-blackbox-exporter"), *options, "--log.level=error"]
    with subprocess.Popen(command, env={}) as process:
        try:
            wait(partial(_listens, port), "blackbox_exporter to start", 30)
            yield process.pid, port
        finally:
            process.terminate()


def _module(bench: Bench, ask: matrix.Request) -> dict[str, object]:
    """Only the status is checked, which is the least that it can be asked to do."""
    problem = 406 if ask.resource else 404
    return {
        "prober": "http",
        "http": {
            "headers": {"Accept": ask.accept},
            "valid_status_codes": [problem if ask.wanted == standard.PROBLEM else 200],
            "preferred_ip_protocol": "ip4",
            "tls_config": {"ca_file": str(bench.sites.ca_file)},
        },
    }


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
