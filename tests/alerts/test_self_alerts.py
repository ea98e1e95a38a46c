"""Alerts about the monitor itself."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from monitor.alerts.rate_limits import Sender
from monitor.alerts.self_alerts import SelfAlerts, cause_of
from monitor.checking import health as health_module
from monitor.checking.health import Health
from monitor.model.webhook import Match
from monitor.net import Network
from tests.alerts.kit import hook, literal, until

FULL, LOCKED = "the disk is full", "the database is locked"


@asynccontextmanager
async def running(harness, health=None):
    alerts = SelfAlerts(
        Sender(Network(), harness.now), lambda: harness.config, lambda *_: None, harness.now
    )
    async with asyncio.TaskGroup() as group:
        parts = [alerts.run(), *([health.alert(alerts)] if health else [])]
        tasks = [group.create_task(part) for part in parts]
        yield alerts
        for task in tasks:
            task.cancel()


def heard(receiver):
    return [(e["type"][9:], e["data"]["summary"].partition(": ")[2]) for e in receiver.events()]


def files(harness):
    return list(harness.config.settings.database.parent.glob("*.incident-*"))


async def test_they_are_matched_retried_and_ordered_without_the_store(harness, receiver):
    receiver.answer(500)
    harness.configure(
        hook(url=receiver.url, match=Match(site=("shop",))),
        hook("drift", receiver.url, match=Match(kind=("drift",))),
        hook("warnings", receiver.url, match=Match(severity=("warning",))),
    )
    async with running(harness) as alerts:
        alerts.open(FULL)
        alerts.open(FULL)
        alerts.resolve(cause_of(FULL))
        await until(lambda: not files(harness))
    first, second, _ = receiver.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert heard(receiver) == [("opened", FULL), ("resolved", FULL)]
    assert harness.deliveries() == []


async def test_each_cause_is_told_once_and_resolved_once(harness, receiver, monkeypatch):
    monkeypatch.setattr(health_module, "RESOLVE_AFTER_SECONDS", 0.2)
    harness.configure(hook(url=receiver.url))
    health = Health()
    reports = [("recorder", LOCKED), ("writer", LOCKED), ("writer", FULL)]
    async with running(harness, health):
        for part, problem in reports:
            health.report(part, problem)
        await until(lambda: len(receiver.requests) == 2)
        health.report("recorder", None)
        await until(lambda: len(receiver.requests) == 3)
        health.report("writer", None)
        await until(lambda: not files(harness))
    assert sorted(heard(receiver)[:2]) == [("opened", LOCKED), ("opened", FULL)]
    assert heard(receiver)[2:] == [("resolved", LOCKED), ("resolved", FULL)]


async def test_an_opening_that_a_restart_cut_off_is_sent_with_the_same_id(harness, receiver):
    receiver.fail()
    harness.configure(hook(url=receiver.url))
    async with running(harness) as alerts:
        alerts.open(FULL)
        await until(lambda: receiver.requests)
    receiver.mend()
    async with running(harness):
        await until(receiver.events)
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.requests}) == 1


@pytest.mark.parametrize("content", [None, b"", b'{"dedup_key": "a'], ids=["whole", "empty", "cut"])
async def test_the_next_process_resolves_the_same_pagerduty_alert(harness, receiver, content):
    harness.configure(hook(url=receiver.url, format="pagerduty", routing_key=literal("key")))
    async with running(harness) as alerts:
        alerts.open(FULL)
        await until(lambda: receiver.requests and b'"told"' in files(harness)[0].read_bytes())
    if content is not None:
        files(harness)[0].write_bytes(content)
    async with running(harness) as alerts:
        alerts.open(FULL)
        alerts.resolve(cause_of(FULL))
        await until(lambda: not files(harness))
    trigger, resolve = (request.json for request in receiver.requests)
    assert (resolve["event_action"], resolve["dedup_key"]) == ("resolve", trigger["dedup_key"])
