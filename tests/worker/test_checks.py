"""A real daemon, real workers and a real broker, on a good day."""

import os
import signal

from tests.support.daemon import site_table, table, wait_until
from tests.support.sites import assertion, probe_routes, route, serve


def own_assertion(path, **request):
    request = {"path": path, **request}
    return table("[[site.assertion]]", id="mine", request=request, expect=[{"status": 200}])


def test_drift_that_a_worker_sees_is_told_and_nothing_stays_in_the_broker(
    configure, monitor, start_worker, site, receiver, broker
):
    configure(site_table(site.origin))
    worker = start_worker()
    monitor.start()
    monitor.wait_for_state("passing")
    site.routes = [route("/cart", status=500), *probe_routes()]
    (opened,) = receiver.wait_for(1, "incident.opened")
    assert opened["data"]["kind"] == "drift"
    site.routes = probe_routes()
    receiver.wait_for(1, "incident.resolved")

    assert monitor.stop() == 0
    wait_until(lambda: not broker.jobs(), "the stream to be empty")
    worker.process.terminate()
    assert worker.process.wait(30) == 0
    assert -1 not in [broker.client.ttl(key) for key in broker.client.scan_iter()]


def test_a_worker_checks_a_site_under_a_path_that_holds_a_key(
    configure, monitor, start_worker, site
):
    path = "/s/9f8a7d6c5b4a3f2e1d0c"
    site.routes = [route(f"{path}/private", json={})]
    configure(site_table(site.origin + path, profiles=["custom"]), own_assertion("/private"))
    start_worker()
    monitor.start()
    monitor.wait_for_state("passing")


def test_a_secret_is_read_by_the_worker_and_never_crosses_the_broker(
    configure, monitor, start_worker, site, broker
):
    site.routes = [route("/private", when={"x-key": "open-sesame"}, json={})]
    mine = own_assertion("/private", headers={"X-Key": {"env": "XENIA_TEST_KEY"}})
    configure(site_table(site.origin, profiles=["custom"]), mine)
    start_worker(env={"XENIA_TEST_KEY": "open-sesame"})
    with broker.client.monitor() as traffic:
        monitor.start()
        monitor.wait_for_state("passing")
        crossed = ""
        while "RPUSH" not in crossed:
            crossed += traffic.next_command()["command"]
    assert "XADD" in crossed
    assert "open-sesame" not in crossed


def test_a_worker_signs_in_with_secrets_that_the_daemon_lacks(
    configure, monitor, start_worker, site
):
    signed = {"authorization": "Bearer the-t0ken", "x-key": "open-sesame"}
    site.routes = [route("/private", when=signed, json={})]
    with serve([route("/token", method="POST", json={"access_token": "the-t0ken"})]) as issuer:
        secret = {"env": "XENIA_TEST_KEY"}
        oauth = {"token_url": f"{issuer.origin}/token", "client_id": "me", "client_secret": secret}
        keys = {"profiles": [], "oauth": oauth, "headers": {"X-Key": secret}}
        configure(site_table(site.origin, **keys), own_assertion("/private"))
        start_worker(env={"XENIA_TEST_KEY": "open-sesame"})
        monitor.start()
        monitor.wait_for_state("passing")
        monitor.wait_for_checks(2)
    assert len(issuer.requests) == 1


def test_a_sites_queue_picks_its_workers_and_the_one_without_any_is_named(
    configure, monitor, start_worker, site, receiver
):
    with serve(probe_routes()) as far:
        configure(site_table(site.origin), site_table(far.origin, "far", queue="eu"))
        start_worker()
        monitor.start()
        (opened,) = receiver.wait_for(1, "incident.opened")
        assert "no worker serves the queue eu;" in opened["data"]["summary"]
        monitor.wait_for_state("passing", "pending")
        assert not far.requests

        start_worker("--queue", "us", "--queue", "eu")
        monitor.wait_for_state("passing")


def test_a_mistyped_queue_is_mended_by_a_reload(configure, monitor, start_worker, site):
    configure(site_table(site.origin, queue="typo"))
    start_worker()
    monitor.start()
    wait_until(lambda: monitor.get("/healthz").status_code == 503)
    configure(site_table(site.origin))
    monitor.reload()
    monitor.wait_for_state("passing")
    wait_until(lambda: monitor.get("/healthz").status_code == 200)
    assert {each["verdict"] for each in monitor.json("history", "shop")} == {"pass"}


def test_a_worker_that_differs_says_so_and_catches_up_by_itself(
    configure, monitor, start_worker, site, receiver, tmp_path
):
    own = tmp_path / "worker.toml"
    configure(site_table(site.origin, allow_writes=False))
    own.write_text(monitor.config.read_text())
    worker = start_worker(config=own)
    configure(site_table(site.origin, allow_writes=True))
    monitor.start()
    (watch,) = wait_until(lambda: [row for row in monitor.watches() if row["verdict"]])
    assert watch["verdict"] == "unknown"
    shown = monitor.run("show", watch["observation"], "--json").stdout
    assert "does not define this watch as the daemon does" in shown
    assert not site.requests

    own.write_text("[[site")
    worker.wait_for("reload refused, nothing changed")
    own.write_text(monitor.config.read_text())
    monitor.wait_for_state("passing")
    assert not receiver.events()


def test_sighup_reloads_a_worker(configure, start_worker, site):
    configure(site_table(site.origin))
    worker = start_worker()
    configure(site_table(site.origin), site_table("http://127.0.0.1:9", "other"))
    os.kill(worker.process.pid, signal.SIGHUP)
    worker.wait_for("reloaded: serving 2 sites of default")


def test_a_worker_guards_each_hop_by_its_own_config(
    configure, monitor, start_worker, site, tmp_path
):
    with serve([route("/cart", json={})]) as other:
        away = {"path": "/cart", "status": 302}
        away["headers"] = [["Location", f"http://localhost:{other.port}/cart"]]
        site.routes = [away, *probe_routes()]
        configure(site_table(site.origin))
        own = tmp_path / "worker.toml"
        own.write_text(
            monitor.config.read_text().replace("[monitor]", '[monitor]\nexclude = "localhost"')
        )
        start_worker(config=own)
        done = monitor.run("recheck", "shop")
        assert "exclude" in done.stdout
        assert not other.requests


def test_a_sites_text_survives_the_broker(configure, monitor, start_worker, site):
    text = "lone \ud800, \x00 and \x1b[31m"
    site.routes = probe_routes([assertion("cart") | {"describe": text}])
    configure(site_table(site.origin))
    start_worker()
    report = monitor.json("recheck", "shop")["report"]
    assert ascii(text).strip("'") in ascii(report)


def test_busy_workers_are_no_alarm_and_a_slow_check_is_not_run_twice(
    configure, monitor, start_worker, site, receiver
):
    site.routes = [route("/cart", json={}, delay=9), *probe_routes()]
    with serve([route("/cart", json={}, delay=4), *probe_routes()]) as second:
        configure(
            site_table(site.origin),
            site_table(second.origin, "second"),
            site_table(f"http://localhost:{second.port}", "third"),
            interval="1h",
        )
        start_worker("--concurrency", "1")
        start_worker("--concurrency", "1")
        monitor.start()
        wait_until(lambda: all(row["verdict"] for row in monitor.watches()), "every check")
    assert [request.path for request in site.requests].count("/cart") == 1
    assert "unhealthy" not in monitor.log
    assert not receiver.events()


def test_a_sign_in_that_is_refused_on_a_worker_is_told(
    configure, monitor, start_worker, site, receiver
):
    site.routes = [route(None, status=401)]
    mine = own_assertion("/private", headers={"X-Key": {"env": "XENIA_TEST_KEY"}})
    configure(site_table(site.origin, profiles=["custom"]), mine)
    start_worker(env={"XENIA_TEST_KEY": "open-sesame"})
    monitor.start()
    (opened,) = receiver.wait_for(1, "incident.opened")
    assert opened["data"]["kind"] == "stale"
    assert "status 401" in opened["data"]["summary"]
