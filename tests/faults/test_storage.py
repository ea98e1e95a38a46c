"""A full disk, and a database that another program has locked."""

import resource
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from tests.faults.kills import damage_to
from tests.faults.kit import BROKEN_CART, WHOLE, heard, query, wait_for_health, wait_to_hear, watch
from tests.support.daemon import site_table, wait_until
from tests.support.programs import XENIA_MONITOR


@contextmanager
def full_disk(monitor):
    """The kernel refuses the daemon every write to a file, its log included."""
    pid, limit = monitor.process.pid, resource.RLIMIT_FSIZE
    before = resource.prlimit(pid, limit)
    resource.prlimit(pid, limit, (0, before[1]))
    yield
    if monitor.process.poll() is None:
        resource.prlimit(pid, limit, before)


@contextmanager
def locked(monitor):
    with closing(sqlite3.connect(monitor.database, timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


either_fault = pytest.mark.parametrize("fault", [full_disk, locked])


@either_fault
def test_the_daemon_tells_once_and_then_carries_on_with_nothing_lost(
    monitor, shop, receiver, fault
):
    watch(monitor, shop, receiver, {"expires_after": 1})
    with fault(monitor):
        history = query(monitor.database, "SELECT * FROM observations")
        shop.routes = BROKEN_CART
        wait_for_health(monitor, 503)
        wait_to_hear(receiver, "monitor opened")
        monitor.wait_for_state("stale")
        assert monitor.get("/metrics").status_code == 200
        assert str(monitor.database) in receiver.events()[0]["data"]["summary"]
    wait_for_health(monitor, 200)
    wait_to_hear(receiver, "drift opened")
    shop.routes = WHOLE
    wait_to_hear(receiver, "monitor resolved", "drift resolved")

    assert len(receiver.requests) == 4, heard(receiver)
    assert monitor.stop() == 0
    ids = query(monitor.database, "SELECT id FROM observations")
    assert {row[:1] for row in history} < set(ids)
    assert damage_to(monitor.database) == []


@either_fault
def test_sigterm_ends_it_cleanly_meanwhile(monitor, shop, receiver, fault):
    # With a buffer, Python tries again at exit to write the log lines that did not fit.
    monitor.env.pop("PYTHONUNBUFFERED", None)
    watch(monitor, shop, receiver)
    with fault(monitor):
        wait_for_health(monitor, 503)
        assert monitor.stop() == 0
    assert damage_to(monitor.database) == []


@either_fault
def test_its_incident_is_resolved_by_the_next_daemon(monitor, shop, receiver, fault):
    watch(monitor, shop, receiver)
    with fault(monitor):
        wait_to_hear(receiver, "monitor opened")
        monitor.stop()
    monitor.start()
    wait_to_hear(receiver, "monitor resolved")
    opened, resolved = (each["data"] for each in receiver.events())
    assert resolved["opened_at"] == opened["opened_at"]
    wait_until(lambda: not list(monitor.folder.glob("*.incident-*")), "its file to be removed")


def test_an_alert_that_a_full_disk_holds_up_is_bad_health_even_with_no_check_due(
    monitor, shop, receiver
):
    watch(monitor, shop, receiver, {"interval": "12h", "confirm": 1})
    receiver.status = lambda request: 200 if request.json["data"]["kind"] == "monitor" else 500
    shop.routes = BROKEN_CART
    assert monitor.run("recheck", "shop").returncode == 1
    wait_until(lambda: receiver.requests, "a first attempt")
    with full_disk(monitor):
        wait_to_hear(receiver, "monitor opened")
        for _ in range(25):
            assert monitor.get("/healthz").status_code == 503
            time.sleep(0.1)
        receiver.mend()
    wait_to_hear(receiver, "drift opened")
    wait_for_health(monitor, 200)


def test_the_heartbeat_stops_while_the_disk_is_full(monitor, shop, receiver):
    def beats():
        return sum(request.path == "/beat" for request in shop.requests)

    watch(monitor, shop, receiver, heartbeat=f"{shop.origin}/beat", heartbeat_interval=0.2)
    with full_disk(monitor):
        wait_to_hear(receiver, "monitor opened")
        before = beats()
        time.sleep(1.5)
        assert beats() <= before + 1
    wait_until(lambda: beats() > before + 1, "the heartbeat")


def test_a_start_on_a_full_disk_says_so_in_one_line(monitor, shop):
    monitor.configure(site_table(shop.origin))
    command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "-", XENIA_MONITOR, "--config", monitor.config]
    done = subprocess.run(command, capture_output=True, text=True, env=monitor.env, timeout=60)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "full" in line
    monitor.start()
    wait_for_health(monitor, 200)
