"""Watching GitHub's OpenAPI description, of 12 MB, while it stays the same and when it changes."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.daemon import Daemon, wait
from benchmarks.openapi import RELEASES, download
from monitor.profiles.openapi.parsing import parse
from tests.support.daemon import site_table, table

RECHECKS = 40
SHARE_OF_PARSING = 0.25
MOST_BYTES = 500
NEIGHBOURS = 20
INTERVAL = 4


def run(bench: Bench) -> None:
    """Rechecking GitHub's description, and the lag when it changes. Needs npm."""
    old, new = (download(bench.folder, release) for release in RELEASES)
    body, url = new.read_bytes(), "http://api.example/openapi.json"
    parsing = _least_cpu(partial(parse, url, {url: body}, ()))
    figure = (
        f"{parsing * 1000:.0f} ms; json alone {_least_cpu(partial(json.loads, body)) * 1000:.0f} ms"
    )
    bench.report("CPU to parse it into operations", figure)
    _unchanged(bench, "Unchanged, with an ETag", new, parsing, has_etag=True)
    _unchanged(bench, "Unchanged, with none", new, parsing, has_etag=False)
    key = {"X-Api-Key": "a-key-that-is-masked"}
    _unchanged(bench, "Unchanged, with none, signed in", new, parsing, has_etag=False, headers=key)
    _changed(bench, old, new)


def _least_cpu(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(3))


def _api(bench: Bench, file: Path, interval: float, *, has_etag: bool, **more: object) -> str:
    origin, path = bench.sites.publish(file, has_etag=has_etag)
    keys = {"profiles": [], "interval": interval, "openapi": {"documents": [path]}}
    return site_table(origin, "api", **keys, **more)


def _unchanged(bench: Bench, measure: str, file: Path, parsing: float, **keys: Any) -> None:
    with bench.daemon() as daemon:
        daemon.configure(_api(bench, file, 0.2, **keys))
        daemon.start()
        daemon.wait_for_stored(3)
        size, first = _size(daemon), daemon.stored()
        window = daemon.measure(partial(daemon.wait_for_stored, first + bench.count(RECHECKS)))
        grown = (_size(daemon) - size) / (daemon.stored() - first)
        daemon.insist_on_passing()
    share = window.ms_a_check / 1000 / parsing
    figure = f"{window.ms_a_check:.0f} ms, {share:.0%} of parsing"
    bench.report(f"{measure}: CPU", figure, f"{SHARE_OF_PARSING:.0%}", share < SHARE_OF_PARSING)
    figure = f"{grown:.0f} bytes a check"
    bench.report(f"{measure}: stored", figure, f"{MOST_BYTES} bytes", grown < MOST_BYTES)


def _size(daemon: Daemon) -> int:
    """Bytes in use. So few checks may not add a whole page to the file."""
    return daemon.query("SELECT sum(pgsize - unused) FROM dbstat")[0][0]


def _changed(bench: Bench, old: Path, new: Path) -> None:
    interval = bench.seconds(INTERVAL)
    others = [table("[[site]]", url=each) for each in bench.sites.origins(bench.count(NEIGHBOURS))]
    with bench.daemon() as daemon:
        api = _api(bench, old, interval, has_etag=True)
        daemon.configure(*others, api, defaults={"interval": interval})
        daemon.start()
        wait(lambda: set(daemon.states()) == {"passing"}, "every first check", 600)
        time.sleep(interval)
        start = daemon.lags()
        quiet = daemon.measure(partial(time.sleep, 3 * interval))
        before = daemon.lags()
        bench.report_lag(f"{len(others)} sites beside one that is unchanged: lag", before - start)
        bench.sites.publish(new, has_etag=True)
        window = daemon.measure(lambda: wait(lambda: daemon.states()["drifted"], "the alert", 600))
        time.sleep(interval)
        bench.report_lag(
            f"{len(others)} sites beside one that changed: lag", daemon.lags() - before
        )
        bench.report("From the change to its incident", f"{window.seconds:.1f} s")
        extra = window.cpu - quiet.share * window.seconds
        bench.report("CPU that the change cost the daemon itself", f"{extra:.2f} s")
