"""`worker` given what it cannot use, and `--once` and `recheck` with a broker."""

import subprocess
import sys

import pytest

from tests.support.daemon import site_table, table, webhook_table
from tests.support.sites import probe_routes, route, serve

SHOP = site_table("http://127.0.0.1:9")


def run_after(monitor, statement, *arguments):
    code = f"import atexit, sys; {statement}; from monitor.cli import main; main()"
    command = [sys.executable, "-c", code, "--config", monitor.config, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=monitor.env, timeout=120)


def test_once_and_recheck_go_through_the_workers(configure, monitor, start_worker, site, broker):
    configure(site_table(site.origin))
    monitor.config.write_text(monitor.config.read_text().replace("redis://", "valkey://"))
    start_worker()
    assert monitor.run("--once").returncode == 0
    site.routes = [route("/cart", status=500), *probe_routes()]
    assert monitor.run("recheck", "shop").returncode == 1
    assert broker.client.xinfo_stream("xenia:jobs:default")["entries-added"] >= 2


def test_recheck_with_no_workers_could_not_tell(configure, monitor, site):
    configure(site_table(site.origin, profiles=["surface", "probe"]))
    done = monitor.run("recheck", "shop")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "")
    assert "no worker serves the queue default" in line
    assert not site.requests
    assert monitor.json("history", "shop") == []


def test_once_checks_the_queues_that_have_workers_and_could_not_tell_of_the_rest(
    configure, monitor, start_worker, site
):
    with serve(probe_routes()) as far:
        configure(site_table(site.origin), site_table(far.origin, "far", queue="eu"))
        start_worker()
        done = monitor.run("--once")
    assert done.returncode == 3
    assert "no worker serves the queue eu" in done.stderr
    states = {row["site"]: row["state"] for row in monitor.watches()}
    assert states == {"shop": "passing", "far": "pending"}


def test_programs_are_checked_by_the_daemon_and_need_no_workers(configure, monitor, tmp_path):
    marker = tmp_path / "ran"
    configure(table("[[site]]", name="tool", profiles=["ax"], ax={"mcp": f"touch {marker}"}))
    assert "no worker" not in monitor.run("recheck", "tool").stderr
    assert marker.exists()


def test_a_worker_needs_only_the_secrets_of_its_own_sites(configure, monitor, start_worker):
    unset = {"env": "XENIA_TEST_UNSET"}
    far = site_table("http://127.0.0.2:9", "far", queue="eu", proxy=unset)
    configure(SHOP, far, webhook_table(unset, "pager"))
    assert "serving 1 site of default" in start_worker().log
    done = monitor.run("worker", "--queue", "eu")
    assert done.returncode == 2
    assert 'site "far": proxy: the environment variable XENIA_TEST_UNSET' in done.stderr


@pytest.mark.parametrize(
    ("url", "arguments", "words"),
    [
        (None, ["worker"], "a worker needs a broker"),
        ("redis://127.0.0.1:9", ["worker", "--queue", "a b"], '--queue "a b" is not a queue'),
        ("redis://127.0.0.1:9", ["worker", "--concurrency", "0"], "--concurrency"),
        ("amqp://:hush@127.0.0.1:9", ["worker"], "is not a broker's URL"),
        ("redis://:hush@127.0.0.1:9?hush=1", ["worker"], "an option that is not valid"),
        ("redis://:hush@127.0.0.1:9?db=hush", [], "an option that is not valid"),
    ],
)
def test_a_mistake_is_one_line_without_the_url(monitor, url, arguments, words):
    monitor.configure(SHOP, **({"broker": url} if url else {}))
    done = monitor.run(*arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert words in line
    assert "hush" not in line


@pytest.mark.parametrize("arguments", [["worker"], [], ["validate"], ["recheck", "shop"]])
def test_without_the_extra_one_line_says_how_to_get_it(configure, monitor, arguments):
    configure(SHOP)
    done = run_after(monitor, "sys.modules['taskiq'] = None", *arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert f"{sys.executable} -m pip install 'xenia-monitor[worker]'" in line


def test_without_a_broker_nothing_of_this_is_imported(monitor, site):
    monitor.configure(site_table(site.origin, profiles=["probe"]))
    show = "import monitor.daemon.service; atexit.register(lambda: print(*sys.modules))"
    done = run_after(monitor, show, "--once")
    modules = set(done.stdout.split())
    assert done.returncode == 0
    assert "monitor.checking.executor" in modules
    assert not modules & {"monitor.worker", "monitor.checking.remote", "taskiq", "redis"}
