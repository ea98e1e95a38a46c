"""Each side against messages that the test writes itself."""

import json
import socket
import threading
import time
from contextlib import suppress
from uuid import uuid4

import pytest
from msgspec.structs import replace

from monitor.checking.remote.broker import (
    CLIENT_SECONDS,
    answers_key,
    client_key,
    jobs_key,
    workers_key,
)
from monitor.checking.remote.messages import Answer, Job, digest_of, read_answer
from monitor.config.load import load_config
from monitor.model.frozen import encode
from monitor.model.observation import ManifestStatus, Observation
from monitor.model.report import Report
from monitor.model.site import Site
from monitor.profiles.custom.target import Assertion, CustomTarget
from monitor.secrets.secret import Secret
from monitor.text.times import DAY, rfc3339
from tests.support.daemon import site_table, table, wait_until
from tests.support.sites import claim, surface_routes

MALFORMED = [b"", b"\xff\x00", b"[" * 100_000, b"{}", b'{"id": 7}', b"null"]


@pytest.fixture
def ask(monitor, broker):
    """Send a job as a daemon would whose clock says `now`, and return what it saw."""

    def ask(name, profile, now=None, **changes):
        site = next(s for s in load_config(monitor.config).sites.values() if s.name == name)
        now, client = now or time.time(), uuid4().hex
        job = replace(Job(uuid4().hex, client, site.key, profile, digest_of(site), now), **changes)
        broker.client.set(client_key(client), now, ex=CLIENT_SECONDS)
        broker.client.xadd(jobs_key("default"), {"data": encode(job)})
        data = wait_until(lambda: broker.client.lindex(answers_key(client), 0), "the answer")
        assert broker.client.ttl(answers_key(client)) > 0
        return read_answer(data).observation

    return ask


def test_a_worker_drops_what_is_no_job_and_goes_on(configure, start_worker, site, broker, ask):
    configure(site_table(site.origin))
    worker = start_worker("--concurrency", "1")
    for fields in [{"other": "field"}, *({"data": data} for data in MALFORMED)]:
        broker.client.xadd(jobs_key("default"), fields)
    assert ask("shop", "probe").reading is ManifestStatus.WHOLE
    assert worker.log.count("dropped a message that is not a job") == len(MALFORMED) + 1
    wait_until(lambda: broker.client.xlen(jobs_key("default")) == 0, "the stream to be empty")


def test_a_job_gets_nothing_that_the_workers_config_does_not_give_it(
    configure, start_worker, site, ask, tmp_path
):
    marker = tmp_path / "ran"
    configure(
        site_table(site.origin, "far", queue="eu"),
        site_table(f"http://localhost:{site.port}"),
        table("[[site]]", name="tool", profiles=["ax"], ax={"mcp": f"touch {marker}"}),
    )
    start_worker()
    answers = [
        ask("tool", "ax"),
        ask("far", "probe"),
        ask("shop", "surface"),
        ask("shop", "probe", digest="another"),
        ask("shop", "probe", site_key=f"http://127.0.0.2:{site.port}"),
    ]
    assert {each.reading for each in answers} == {ManifestStatus.UNSEEN}
    assert not site.requests
    assert not marker.exists()


def test_a_job_whose_daemon_has_gone_is_not_run(configure, monitor, start_worker, site, broker):
    configure(site_table(site.origin))
    worker = start_worker()
    (shop,) = load_config(monitor.config).sites.values()
    job = Job(uuid4().hex, uuid4().hex, shop.key, "probe", digest_of(shop), time.time())
    broker.client.xadd(jobs_key("default"), {"data": encode(job)})
    worker.wait_for("dropped a job that nothing waits for")
    assert not site.requests
    assert not broker.client.exists(answers_key(job.client))


def test_a_worker_judges_evidence_by_the_daemons_clock(configure, start_worker, site, ask):
    site.routes = surface_routes([claim("fresh", expires_at=time.time() + DAY)])
    configure(site_table(site.origin, profiles=["surface"]))
    start_worker()
    for offset, expired in ((-2 * DAY, False), (2 * DAY, True)):
        now = time.time() + offset
        seen = ask("shop", "surface", now)
        assert now <= seen.observed_at <= now + CLIENT_SECONDS
        assert [each.expired for each in seen.findings if each.kind == "claim"] == [expired]


def test_a_worker_with_a_wrong_clock_blames_no_site_for_tls(configure, start_worker, site, ask):
    configure(site_table(f"https://127.0.0.1:{site.port}"))
    site.stop()
    with socket.create_server(("127.0.0.1", site.port)) as listener:
        threading.Thread(target=_answer_without_tls, args=(listener,), daemon=True).start()
        start_worker()
        assert ask("shop", "probe").cause == "tls"
        seen = ask("shop", "probe", time.time() + DAY)
    assert seen.reading is ManifestStatus.UNSEEN
    assert "its clock is" in seen.note


def _answer_without_tls(listener):
    with suppress(OSError):
        while True:
            with listener.accept()[0] as connection:
                connection.recv(65536)
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@pytest.mark.parametrize("offset", [-DAY, DAY])
def test_the_daemon_records_one_result_for_a_job_at_a_time_of_its_own(
    configure, monitor, site, broker, offset
):
    configure(site_table(site.origin), interval="1h", retry="1h")
    broker.client.set(workers_key("default"), 1)
    began = time.time()
    monitor.start()
    (job,) = wait_until(broker.jobs, "a job")
    assert job.keys() == {"id", "client", "site_key", "profile", "digest", "asked_at"}
    seen = Observation.unseen("probe", time.time() + offset, "the right one")
    wrong = [replace(seen, profile="surface"), replace(seen, report=Report("[3]\nNaN"))]
    answers = [*(Answer(job["id"], each) for each in (*wrong, seen, seen)), Answer("0" * 32, seen)]
    broker.client.rpush(answers_key(job["client"]), *MALFORMED, *map(encode, answers))

    wait_until(lambda: "dropped 2 results that came twice" in monitor.log, "the last answer")
    assert monitor.log.count("not a check's result") == len(MALFORMED) + len(wrong)
    (entry,) = wait_until(lambda: monitor.json("history", "shop"))
    assert rfc3339(began) <= entry["observed_at"] <= rfc3339(time.time())
    assert "the right one" in json.dumps(monitor.json("show", entry["id"]))


def test_a_job_that_workers_keep_dropping_ends_as_unknown(configure, monitor, site, broker):
    configure(site_table(site.origin), interval="1h", retry="1h")
    broker.client.set(workers_key("default"), 1)
    monitor.start()

    def drop_jobs():
        broker.client.xtrim(jobs_key("default"), 0, approximate=False)
        return monitor.watches()[0]["verdict"]

    assert wait_until(drop_jobs, "the daemon to give up", timeout=90) == "unknown"
    assert "got no answer that could be read" in monitor.log


def test_a_digest_holds_what_a_check_sees_and_no_path_or_secret():
    def defined(key="a", path="/", **changes):
        mine = Assertion("mine", path, ({"status": 200},), headers=(("K", Secret("literal", key)),))
        targets = {"custom": CustomTarget((mine,))}
        site = Site("shop", "https://shop.example", ca_file="/a.pem", targets=targets)
        return digest_of(replace(site, **changes))

    assert defined() == defined("b", ca_file="/b.pem", name="other", interval=5, labels={"a": "b"})
    others = [
        defined(path="/other"),
        defined(ca_file=None),
        defined(allow_writes=True),
        defined(allow_networks=("10.0.0.0/8",)),
        defined(proxy=Secret("env", "PROXY")),
    ]
    assert len({defined(), *others}) == len(others) + 1
