"""Workers and brokers that die, hang and come back."""

import signal

import pytest

from tests.support.daemon import site_table, wait_until
from tests.support.sites import probe_routes, route

HANGING = [route("/cart", json={}, delay=60), *probe_routes()]


def wait_for_mid_check(site):
    wait_until(lambda: any(each.path == "/cart" for each in site.requests), "the check to begin")
    site.routes = probe_routes()


def told(receiver):
    return [(event["type"], event["data"]["kind"]) for event in receiver.events()]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_the_job_of_a_worker_that_ends_in_mid_check_goes_to_another(
    configure, monitor, start_worker, site, receiver, broker, how
):
    site.routes = HANGING
    configure(site_table(site.origin), interval="1h")
    first = start_worker()
    monitor.start()
    wait_for_mid_check(site)
    first.process.send_signal(how)
    start_worker()
    assert first.process.wait(30) == (0 if how == signal.SIGTERM else -how)

    monitor.wait_for_state("passing")
    assert [each["verdict"] for each in monitor.json("history", "shop")] == ["pass"]
    assert broker.client.xinfo_stream("xenia:jobs:default")["entries-added"] == 1
    assert not receiver.events()


def test_the_late_result_of_a_worker_that_was_frozen_is_dropped(
    configure, monitor, start_worker, site
):
    site.routes = [route("/cart", status=500, delay=3), *probe_routes()]
    configure(site_table(site.origin), interval="1h")
    frozen = start_worker()
    monitor.start()
    wait_for_mid_check(site)
    frozen.process.send_signal(signal.SIGSTOP)
    start_worker()
    monitor.wait_for_state("passing")

    frozen.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "dropped 1 result that came twice" in monitor.log, "the late result")
    assert [each["verdict"] for each in monitor.json("history", "shop")] == ["pass"]


def test_with_no_workers_the_monitor_is_unhealthy_once_and_blames_no_site(
    configure, monitor, start_worker, site, receiver, broker
):
    configure(site_table(site.origin))
    monitor.start()
    assert monitor.get("/healthz").status_code == 200
    receiver.wait_for(1)
    health = monitor.get("/healthz")
    assert health.status_code == 503
    assert "no worker serves the queue default" in health.text
    assert monitor.json("history", "shop") == []
    assert not site.requests
    assert not broker.jobs()

    start_worker()
    monitor.wait_for_state("passing")
    receiver.wait_for(2)
    assert told(receiver) == [("incident.opened", "monitor"), ("incident.resolved", "monitor")]


@pytest.mark.parametrize("how", ["dead", "hung"])
def test_with_no_broker_the_monitor_is_unhealthy_once_and_then_carries_on(
    configure, monitor, start_worker, site, receiver, broker, how
):
    configure(site_table(site.origin))
    start_worker()
    if how == "dead":
        broker.kill()
        monitor.start()
    else:
        monitor.start()
        monitor.wait_for_state("passing")
        broker.process.send_signal(signal.SIGSTOP)
    (opened,) = receiver.wait_for(1, timeout=60)
    words = "the broker cannot be reached" if how == "dead" else "the broker does not answer"
    assert words in opened["data"]["summary"]
    assert words in monitor.get("/healthz").text
    assert str(broker.port) not in monitor.log

    broker.kill()
    broker.start()
    monitor.wait_for_checks()
    receiver.wait_for(2)
    assert told(receiver) == [("incident.opened", "monitor"), ("incident.resolved", "monitor")]
    history = monitor.json("history", "shop", "--limit", 0)
    assert {each["verdict"] for each in history} == {"pass"}


def test_a_job_lost_in_a_restart_of_the_broker_is_sent_again(
    configure, monitor, start_worker, site, broker
):
    site.routes = HANGING
    configure(site_table(site.origin), interval="1h")
    first = start_worker()
    monitor.start()
    wait_for_mid_check(site)
    first.kill()
    broker.kill()
    broker.start()
    start_worker()
    monitor.wait_for_state("passing")
    assert len(monitor.json("history", "shop")) == 1


def test_a_wrong_password_is_named_and_not_shown(configure, monitor, site, broker):
    configure(site_table(site.origin))
    monitor.config.write_text(monitor.config.read_text().replace(broker.password, "not-this-one"))
    done = monitor.run("--once")
    assert done.returncode == 3
    assert "the broker refuses the user or password" in done.stderr
    assert "not-this-one" not in done.stderr


def test_a_broker_that_dies_while_a_queue_has_no_worker_is_told_and_each_resolves_once(
    configure, monitor, start_worker, site, receiver, broker
):
    configure(site_table(site.origin))
    monitor.start()
    receiver.wait_for(1)
    broker.kill()
    receiver.wait_for(2)
    broker.start()
    receiver.wait_for(3)
    start_worker()
    events = receiver.wait_for(4)
    assert [(each["type"], "the broker" in each["data"]["summary"]) for each in events] == [
        ("incident.opened", False),
        ("incident.opened", True),
        ("incident.resolved", True),
        ("incident.resolved", False),
    ]


def test_a_restart_neither_repeats_nor_forgets_an_incident_of_the_monitors_own(
    configure, monitor, start_worker, site, receiver
):
    configure(site_table(site.origin))
    monitor.start()
    receiver.wait_for(1)
    monitor.stop()
    monitor.start()
    wait_until(lambda: monitor.get("/healthz").status_code == 503, "the problem to be found again")
    monitor.stop(signal.SIGKILL)
    start_worker()
    monitor.start()
    opened, resolved = receiver.wait_for(2)
    assert (resolved["type"], len(receiver.requests)) == ("incident.resolved", 2)
    assert resolved["data"]["opened_at"] == opened["data"]["opened_at"]


def test_a_broker_that_will_not_hand_over_results_is_bad_health(configure, monitor, site, broker):
    broker.client.execute_command("ACL", "SETUSER", "default", "-blmpop")
    configure(site_table(site.origin))
    done = monitor.run("--once")
    assert (done.returncode, "the broker refuses a command" in done.stderr) == (3, True)
