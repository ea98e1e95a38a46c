"""`status` on 100,000 sites, and the two ways to ask it for less.

Two sites are checked, and their results are copied to the rest: half pass, half offer nothing, and
100 have drifted. It runs once with `[[site]]` tables and once with a watchlist.
"""

import sqlite3
from contextlib import closing

from benchmarks.bench import Bench
from benchmarks.daemon import Daemon
from benchmarks.sites import Kind
from tests.support.daemon import table

SITES = 100_000
#: One site in so many has drifted.
DRIFTED = 1000
_SHORT = (("--summary",), ("--summary", "--json"), ("--state", "drifted"))
_RESULT = "state, expires_at, observed_at, verdict, address, note, status, health, gauges"


def run(bench: Bench) -> None:
    """`status` against `--summary` and `--state drifted`, on 100,000 sites. About 3 minutes."""
    for name in ("[[site]] tables", "a watchlist"):
        with bench.daemon() as daemon:
            _fill(bench, daemon, as_watchlist=name == "a watchlist")
            plain = daemon.cost("status")
            bench.report(f"{name}: status", f"{plain.seconds:.2f} s; CPU {plain.cpu:.2f} s")
            for flags in _SHORT:
                cost = daemon.cost("status", *flags)
                share = cost.seconds / plain.seconds
                figure = f"{cost.seconds:.2f} s, {share:.1%}; CPU {cost.cpu:.2f} s"
                bench.report(f"{name}: status {' '.join(flags)}", figure, "10%", share <= 0.1)


def _fill(bench: Bench, daemon: Daemon, *, as_watchlist: bool) -> None:
    """Check one site that passes and one that offers nothing, and copy their results to all."""
    half = bench.count(SITES // 2)
    kinds = (bench.sites.origins(half, kind=kind) for kind in (Kind.PLAIN, Kind.CONTENT))
    origins = [origin for pair in zip(*kinds, strict=True) for origin in pair]
    daemon.watch(origins[:2])
    daemon.run("--once")
    if as_watchlist:
        (daemon.folder / "domains.txt").write_text("\n".join(origins))
        daemon.configure(table("[[watchlist]]", file="domains.txt"), defaults={"interval": "1h"})
    else:
        daemon.watch(origins)
    # With no daemon running, a command that writes enters the config's sites.
    daemon.run("recheck", origins[0]).check_returncode()
    with closing(sqlite3.connect(daemon.database)) as db, db:
        db.execute(
            f"UPDATE watches AS copy SET ({_RESULT}) ="
            f" (SELECT {_RESULT} FROM watches WHERE id = (copy.id - 1) % 4 + 1) WHERE id > 4"
        )
        db.execute("UPDATE watches SET state = 'drifted' WHERE id % ? = 1", [2 * DRIFTED])
    bench.report("Watches", ", ".join(f"{n:,} {state}" for state, n in daemon.states().items()))
