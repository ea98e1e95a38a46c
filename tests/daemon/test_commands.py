"""Commands with no daemon running."""

import json
import os
import pty
import subprocess
import time

import pytest

from tests.support import sites
from tests.support.daemon import free_port, site_table, wait_until, webhook_table
from tests.support.programs import XENIA_MONITOR
from tests.support.receiver import Receiver
from tests.support.sites import route, surface_routes


@pytest.fixture
def checked(monitor, shop, receiver):
    monitor.configure(site_table(shop.origin), webhook_table(receiver.url))
    assert monitor.run("--once").returncode == 0
    return monitor


def test_status_before_any_check_is_pending_and_creates_nothing(monitor, shop):
    monitor.configure(site_table(shop.origin))
    assert [(row["state"], row["verdict"]) for row in monitor.json("status")] == [
        ("pending", None)
    ] * 2
    assert monitor.json("incidents") == monitor.json("history", "shop") == []
    assert not monitor.database.exists()


def test_once_confirms_delivers_and_exits_by_state(checked, shop, receiver):
    healthy, shop.routes = shop.routes, [route("/cart", status=500), *shop.routes]
    done = checked.run("--once")
    assert (done.returncode, "drifted" in done.stdout, len(receiver.events())) == (1, True, 1)
    shop.routes = healthy
    assert (checked.run("--once").returncode, len(receiver.events())) == (0, 2)
    history = checked.json("history", "shop", "--profile", "probe")
    assert [entry["verdict"] for entry in history] == ["pass", "pass", "fail", "fail", "pass"]
    assert {change["change"] for change in history[1]["changes"]} == {"recovered"}


def test_once_gives_up_on_what_it_cannot_tell(monitor, shop):
    shop.routes = [route(None, status=429)]
    monitor.configure(site_table(shop.origin, profiles=["probe"]))
    assert monitor.run("--once").returncode == 3
    assert len(monitor.json("history", "shop")) == 5


def test_recheck_fails_on_a_loss_that_the_standard_passes(checked, shop):
    assert checked.run("recheck", "shop").returncode == 0
    shop.routes = surface_routes([]) + shop.routes
    done = checked.run("recheck", "shop", "--json")
    surface = json.loads(done.stdout.splitlines()[0])
    assert (done.returncode, surface["verdict"], surface["lost"]) == (
        1,
        "pass",
        ["claim:no-tracking"],
    )


def test_recheck_cannot_tell_when_the_site_is_down(checked, shop):
    shop.stop()
    assert checked.run("recheck", "shop").returncode == 3


def test_show_gives_back_the_report_exactly(checked):
    for line in checked.run("recheck", "shop", "--json").stdout.splitlines():
        seen = json.loads(line)
        shown = checked.json("show", seen["id"])
        assert (shown["report"], shown["findings"]) == (seen["report"], seen["findings"])


def test_a_result_expires_with_no_daemon(monitor, shop):
    monitor.configure(site_table(shop.origin, expires_after=1))
    monitor.run("--once")
    wait_until(lambda: {row["state"] for row in monitor.json("status")} == {"stale"})
    assert monitor.json("incidents") == []


def test_the_config_is_found_after_the_command_in_the_environment_or_in_the_folder(checked):
    def states(*arguments, cwd=None, **env):
        command = [XENIA_MONITOR, "status", "--json", *arguments]
        done = subprocess.run(command, capture_output=True, cwd=cwd, env=checked.env | env)
        return {row["state"] for row in json.loads(done.stdout)}

    assert states("--config", checked.config) == {"passing"}
    assert states(XENIA_MONITOR_CONFIG=str(checked.config)) == {"passing"}
    assert states(cwd=checked.folder) == {"passing"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("history", "shoq"), "shop"),
        (("show", 99), "no observation 99"),
        (("show", 10**30), "no observation"),
        (("accept", "shop", "--incident", 10**30), "no incident"),
        (("statsu",), '"status"'),
        (("status", "--jsno"), "--json"),
        (("--once", "status"), "takes no command"),
    ],
)
def test_bad_usage_is_one_line_that_teaches(checked, arguments, words):
    done = checked.run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert words in done.stderr


@pytest.mark.parametrize(("command", "code"), [("history", 0), ("recheck", 3)])
def test_a_reader_that_has_seen_enough_is_no_error_and_no_pass(checked, command, code):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [XENIA_MONITOR, "--config", checked.config, command, "shop"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, env=checked.env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


def test_check_requests_nothing_that_a_named_config_excludes(monitor, shop):
    monitor.configure(site_table(monitor.url), exclude=["localhost"])
    done = monitor.run("check", f"http://localhost:{shop.port}")
    assert ("exclude" in done.stdout, shop.requests) == (True, [])


def test_a_webhook_and_the_sites_each_go_through_their_own_proxy(monitor, shop, receiver):
    with Receiver(404) as proxy:
        alerts = webhook_table(
            f"http://127.0.0.1:{free_port()}",
            format="alertmanager",
            proxy=f"http://127.0.0.1:{receiver.port}",
        )
        monitor.configure(site_table(shop.origin), alerts, proxy=f"http://127.0.0.1:{proxy.port}")
        monitor.run("--once")
    assert monitor.run("test-webhook", "ops").returncode == 0
    assert (shop.requests, proxy.requests[0].path.startswith(shop.origin)) == ([], True)
    assert receiver.requests[0].path.endswith("/api/v2/alerts")


def test_colour_and_progress_are_for_terminals_only(checked):
    ours, theirs = pty.openpty()
    command = [XENIA_MONITOR, "--config", checked.config, "--once"]
    env = checked.env | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(command, stdout=theirs, stderr=theirs, env=env, check=True)
    time.sleep(0.2)  # The kernel hands a terminal's output over in the background.
    on_terminal = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "checked 1 of 2" in on_terminal
    assert "\x1b[32mpassing" in on_terminal
    piped = checked.run("--once")
    assert "\x1b" not in piped.stdout + piped.stderr


def test_recheck_leads_with_what_is_lost_and_counts_what_passes(monitor):
    def offering(count):
        return sites.probe_routes(
            affordances=[sites.affordance(f"a{n}", "cart") for n in range(count)]
        )

    with sites.serve(offering(300)) as site:
        monitor.configure(site_table(site.origin, profiles=["probe"]))
        monitor.run("recheck", "shop")
        site.routes = offering(299)
        lines = monitor.run("recheck", "shop").stdout.splitlines()
    assert "lost" in lines[0]
    assert "affordance:a299" in lines[1]
    assert len(lines) < 15
    assert any("299 affordances" in line for line in lines)
