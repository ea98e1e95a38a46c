"""Starting, reloading and stopping the real process."""

import re
import signal
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from monitor.store.database import open_database
from tests.support.daemon import site_table, table, wait_until, webhook_table
from tests.support.programs import ROOT, XENIA_MONITOR
from tests.support.receiver import Receiver
from tests.support.sites import route


def test_the_shipped_config_watches_the_monitor_itself(monitor):
    shipped = (ROOT / "config/sites.toml").read_text()
    shipped += table("[monitor]", listen="127.0.0.1:19366")
    monitor.config.write_text(shipped.replace("19366", str(monitor.port)))
    monitor.start()
    monitor.wait_for_state("passing")
    assert [row["profile"] for row in monitor.json("status")] == ["surface", "probe"]


def test_the_demo_shows_an_alert_and_its_recovery(tmp_path):
    done = subprocess.run([XENIA_MONITOR, "demo"], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    story = "Alerts so far: 0.*incident.opened.*answered 500.*New alerts: 0.*incident.resolved"
    assert re.search(story, done.stdout, re.DOTALL)
    assert "[-Ask-] {+Never ask+}" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_the_demo_can_stay_to_show_its_incident_as_a_page():
    with subprocess.Popen(
        [XENIA_MONITOR, "demo", "--stay"], stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            url = next(line.split()[-1] for line in demo.stdout if line.startswith("Review it at"))
            page = httpx.get(url, trust_env=False, timeout=30).text
        finally:
            demo.terminate()
    assert "<del>Ask</del> <ins>Never ask</ins>" in page
    assert demo.returncode == 0


def test_systemd_hears_of_start_reload_watchdog_and_stop(monitor, shop):
    # A socket's path is limited to about 100 bytes, which pytest's own folders can exceed.
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as ear,
    ):
        ear.bind(str(Path(folder, "notify")))
        ear.settimeout(30)

        def hear(word):
            while word not in ear.recv(4096).decode().split("\n"):
                pass

        monitor.env |= {"NOTIFY_SOCKET": ear.getsockname(), "WATCHDOG_USEC": "3000000"}
        monitor.configure(site_table(shop.origin))
        monitor.start()
        hear("READY=1")
        hear("WATCHDOG=1")
        monitor.config.write_text("not a config")
        monitor.process.send_signal(signal.SIGHUP)
        hear("RELOADING=1")
        hear("READY=1")
        assert monitor.stop() == 0
        hear("STOPPING=1")


def test_the_heartbeat_stops_while_the_monitor_is_unhealthy(monitor, shop):
    with Receiver() as switch:
        monitor.configure(site_table(shop.origin), heartbeat=switch.url, heartbeat_interval=1)
        monitor.start()
        wait_until(lambda: len(switch.requests) >= 2, "two beats")
        with closing(sqlite3.connect(monitor.database, timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            wait_until(lambda: monitor.get("/healthz").status_code == 503, "bad health")
            switch.requests.clear()
            # Waiting for the lock takes the length of several beats.
            assert monitor.run("accept", "shop").returncode == 2
            assert len(switch.requests) <= 1
            switch.requests.clear()
        wait_until(lambda: switch.requests, "the beat to return")


class TestReload:
    @pytest.fixture
    def drifted(self, monitor, shop, receiver):
        monitor.configure(site_table(shop.origin), webhook_table(receiver.url))
        monitor.start()
        monitor.wait_for_state("passing")
        shop.routes = [route("/cart", status=500), *shop.routes]
        receiver.wait_for(1)

    @pytest.mark.usefixtures("drifted")
    def test_a_bad_config_changes_nothing(self, monitor, shop):
        monitor.configure(site_table(shop.origin, intervall="1h"))
        monitor.reload()
        assert "interval" in monitor.log
        assert "xenia_config_last_reload_successful 0" in monitor.get("/metrics").text
        monitor.wait_for_checks(1)
        assert {row["state"] for row in monitor.watches()} == {"passing", "drifted"}

    @pytest.mark.usefixtures("drifted")
    def test_a_rename_sends_nothing_and_a_removal_resolves(self, monitor, shop, receiver):
        monitor.configure(site_table(shop.origin, "store"), webhook_table(receiver.url))
        monitor.reload()
        monitor.wait_for_checks()
        assert len(receiver.requests) == 1
        assert [each["site"]["name"] for each in monitor.json("incidents")] == ["store"]

        monitor.configure(site_table(monitor.url, "itself"), webhook_table(receiver.url))
        monitor.reload()
        assert receiver.wait_for(2)[1]["data"]["resolution"] == "removed"
        monitor.wait_for_state("passing")
        assert monitor.json("history", "store", "--limit", 0)[-1]["id"] in (1, 2)

    @pytest.mark.usefixtures("drifted")
    def test_the_last_site_may_go_but_an_empty_file_is_refused(self, monitor, receiver):
        monitor.config.write_text("")
        monitor.reload()
        assert "no sites to watch" in monitor.log
        monitor.configure(webhook_table(receiver.url))
        monitor.reload()
        assert receiver.wait_for(2)[1]["data"]["resolution"] == "removed"
        assert monitor.json("status") == []


def someone_elses(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE recipes (name)")


def newer(statement):
    def make(path):
        with closing(open_database(path)) as db:
            db.execute(statement)

    return make


def read_only(path):
    open_database(path).close()
    path.chmod(0o444)


class TestRefusingToStart:
    def refusal(self, monitor, *arguments):
        done = monitor.run(*arguments)
        assert done.returncode == 2
        [line] = done.stderr.splitlines()
        return line

    @pytest.mark.parametrize("arguments", [(), ("--once",), ("accept", "shop")])
    @pytest.mark.parametrize(
        ("make", "words"),
        [
            (someone_elses, "another program"),
            (lambda path: path.write_text("A letter, and no database. " * 9), "not a SQLite"),
            (newer("PRAGMA user_version = 99"), "newer release"),
            (
                newer("INSERT INTO _sqlite_migrations VALUES (99, 'xenia-monitor', 'later', '')"),
                "newer release",
            ),
            (read_only, "read-only"),
        ],
    )
    def test_a_database_that_is_not_ours_to_write_is_left_alone(
        self, monitor, shop, make, words, arguments
    ):
        monitor.configure(site_table(shop.origin))
        make(monitor.database)
        before = monitor.database.read_bytes()
        assert words in self.refusal(monitor, *arguments)
        assert monitor.database.read_bytes() == before

    def test_a_locked_database(self, monitor, shop):
        monitor.configure(site_table(shop.origin))
        with closing(open_database(monitor.database)) as other:
            other.conn.execute("BEGIN EXCLUSIVE")
            assert "locked by another program" in self.refusal(monitor)

    def test_a_second_daemon(self, monitor, shop):
        monitor.configure(site_table(shop.origin))
        monitor.start()
        assert "already running" in self.refusal(monitor, "--once")

    def test_a_port_in_use(self, monitor, shop):
        monitor.configure(site_table(shop.origin), listen=f"127.0.0.1:{shop.port}")
        assert str(shop.port) in self.refusal(monitor)
        assert not monitor.database.exists()
