"""What an observation adds to the database when nothing has changed.

Bytes include the indexes, and are averaged over many observations.
"""

from benchmarks.bench import Bench
from benchmarks.daemon import Daemon
from benchmarks.sites import Kind

SITES = 200
OBSERVATIONS = 6_000
MOST_BYTES = {Kind.PLAIN: ("unchanged", 200), Kind.STAMPED: ("a time in each body", 500)}


def run(bench: Bench) -> None:
    """Bytes an observation, indexes included."""
    for kind, (name, limit) in MOST_BYTES.items():
        for profile in ("surface", "probe"):
            origins = bench.sites.origins(bench.count(SITES), kind=kind)
            with bench.daemon() as daemon:
                daemon.watch(origins, profiles=[profile], interval=0.1)
                daemon.start()
                each = _bytes_each(daemon, 3 * len(origins), bench.count(OBSERVATIONS))
                daemon.insist_on_passing()
            bench.report(f"{profile}, {name}", f"{each:.0f} bytes", f"{limit} bytes", each <= limit)


def _bytes_each(daemon: Daemon, warm_up: int, count: int) -> float:
    sizes = (
        "SELECT (SELECT max(id) FROM observations), page_count * page_size"
        " FROM pragma_page_count, pragma_page_size"
    )
    daemon.wait_for_stored(warm_up)
    [(first, before)] = daemon.query(sizes)
    daemon.wait_for_stored(first + count)
    [(last, after)] = daemon.query(sizes)
    return (after - before) / (last - first)
