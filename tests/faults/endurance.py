"""Many checks of troublesome sites, with the daemon's memory and open files sampled throughout."""

import os
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from monitor.store.database import read_database
from tests.faults.scripts import SCRIPTS
from tests.faults.world import Restless, staged, tls_trusted_by
from tests.support import sites
from tests.support.daemon import Monitor, webhook_table
from tests.support.receiver import Receiver
from tests.support.sites import affordance, assertion, claim, route

COPIES = 4
#: Over the 70,000 checks that are compared, a leak of 60 bytes a check is more than this.
MOST_GROWTH_MB = 4
MOST_MORE_FILES = 20
STALL_SECONDS = 60


def _by_turns(profile):
    script = SCRIPTS[profile]
    turns = [each for fault in script.faults() for each in (script.healthy(0), fault.routes)]
    return lambda n: turns[n // 15 % len(turns)]


def _new_claims(n):
    return sites.surface_routes([claim("steady", statement=f"Take {n}."), claim(f"claim-{n}")])


def _new_assertions(n):
    steady = assertion("cart", f"/cart/{n}", [{"status": 200}])
    return sites.probe_routes([steady, assertion(f"a-{n}")], [affordance(f"f-{n}", f"a-{n}")])


def _broken(fault):
    return lambda n: [route(None, text=f"body {n}", fault=fault)] if n else sites.probe_routes()


BEHAVIOURS = (
    ("surface", lambda _: SCRIPTS["surface"].healthy(0)),
    ("probe", lambda _: SCRIPTS["probe"].healthy(0)),
    *((profile, _by_turns(profile)) for profile in SCRIPTS),
    ("surface", _new_claims),
    ("probe", _new_assertions),
    ("probe", _broken("hang-up")),
    ("probe", _broken("truncate")),
    ("probe", _broken("not-http")),
    ("probe", _broken("drip")),
)


class Sample(NamedTuple):
    checks: int
    megabytes: float
    files: int


def endure(folder, checks, on_sample=lambda sample: None):
    """Returns a sample for each second."""
    schemes = [None, tls_trusted_by(folder / "ca.pem")] * (COPIES // 2)
    cast = [Restless(routes, profile, tls) for profile, routes in BEHAVIOURS for tls in schemes]
    samples = [Sample(0, 0, 0)]
    with staged(cast), Receiver() as receiver, Monitor(folder) as monitor:
        monitor.configure(
            *(each.table(f"site-{n}") for n, each in enumerate(cast)),
            webhook_table(receiver.url),
            defaults={"interval": 0.1, "retry": 0.1},
            keep=30,
            ca_file="ca.pem",
        )
        monitor.start()
        while samples[-1].checks < checks:
            time.sleep(1)
            receiver.requests.clear()
            receiver.answer(500)
            monitor.get("/metrics").raise_for_status()
            samples.append(_sample(monitor))
            on_sample(samples[-1])
            earlier = samples[-STALL_SECONDS:][0]
            assert len(samples) < STALL_SECONDS or samples[-1].checks > earlier.checks, "stalled"
        assert monitor.stop() == 0
        assert "Traceback" not in monitor.log
    return samples[1:]


def typical(samples, start, end):
    """The median between two shares of the run."""
    last = samples[-1].checks
    first, *later = (each for each in samples if each.checks >= start * last)
    chosen = [first, *(each for each in later if each.checks <= end * last)]
    return Sample(*map(median, zip(*chosen, strict=True)))


def leaks(samples):
    """The first fifth is left out: caches fill during it."""
    early, late = typical(samples, 0.2, 0.3), typical(samples, 0.9, 1)
    if late.megabytes - early.megabytes > MOST_GROWTH_MB:
        yield f"memory grew from {early.megabytes:.1f} MB to {late.megabytes:.1f} MB"
    if late.files - early.files > MOST_MORE_FILES:
        yield f"open files grew from {early.files:.0f} to {late.files:.0f}"


def _sample(monitor):
    with closing(read_database(monitor.database)) as db:
        (checks,) = db.execute("SELECT coalesce(max(id), 0) FROM observations").fetchone()
    process = Path("/proc", str(monitor.process.pid))
    pages = int((process / "statm").read_text().split()[1])
    files = len(list((process / "fd").iterdir()))
    return Sample(checks, pages * os.sysconf("SC_PAGE_SIZE") / 1e6, files)
