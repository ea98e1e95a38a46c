"""A monitor that is paused again and again, as on a machine that is swapping."""

import asyncio
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from monitor.checking import checker, clock, paused_checks
from monitor.checking.health import Health
from monitor.daemon import dispatcher
from monitor.model.observation import Cause, ManifestStatus
from monitor.net import Network
from tests.support.story import DOWN, Story, assertion, claim, seen
from tests.support.wire import eventually

GOOD = seen(claim())
SILENT = replace(DOWN, cause=Cause.TIMEOUT)
BAD = seen(assertion(outcome="fail"))


@pytest.mark.parametrize(
    ("script", "recorded"),
    [
        ([(SILENT, True), (GOOD, False)], ManifestStatus.WHOLE),
        ([(GOOD, True)], ManifestStatus.WHOLE),
        ([(SILENT, True)] * 3, ManifestStatus.UNSEEN),
        ([(DOWN, True)], ManifestStatus.DOWN),
        ([(BAD, True), (BAD, True), (SILENT, True)], ManifestStatus.WHOLE),
    ],
    ids=[
        "checked again",
        "a pass needs no second look",
        "never blamed, and never without end",
        "a refusal is no timeout",
        "an answer stands",
    ],
)
async def test_only_a_check_that_we_attended_can_count_against_a_site(script, recorded):
    story, turns, results = Story(), list(script), []

    async def check(_, profile):
        observation, paused = turns.pop(0)
        time.sleep(paused * (clock.PAUSE_SECONDS + 0.1))
        return replace(observation, profile=profile)

    async def record(result):
        results.append(result.observation.reading)

    executor, recorder = SimpleNamespace(check=check), SimpleNamespace(record=record)
    subject = checker.Checker(lambda: story.config, Network(), story.db, executor, recorder, Mock())
    await subject.check_and_record(story.site, "surface")
    assert (results, turns) == ([recorded], [])


def test_of_paused_tries_only_a_failure_that_never_passed_stands():
    tries = [seen(assertion("a", "fail"), assertion("b", each)) for each in ("pass", "fail")]
    outcomes = {each.id: each.outcome for each in paused_checks.combine(tries).findings}
    assert outcomes == {"manifest": "pass", "a": "fail", "b": "unknown"}


def dispatching(story, check, health):
    parts = SimpleNamespace(checker=SimpleNamespace(check_and_record=check), network=Network())
    recorder = SimpleNamespace(is_behind=False)
    return dispatcher.Dispatcher(lambda: story.config, story.db, parts, recorder, health, Mock())


async def test_a_long_pause_is_no_stall_and_a_check_that_never_ends_is_one(monkeypatch):
    monkeypatch.setattr(dispatcher, "STALL_SECONDS", 3.0)
    story, health, started = Story(), Health(), asyncio.Event()
    story.db.execute("UPDATE watches SET next_due = 0")

    async def never_ends(*_):
        started.set()
        await asyncio.Event().wait()

    subject = dispatching(story, never_ends, health)
    running = asyncio.create_task(subject.run())
    await started.wait()
    time.sleep(3.5)
    subject.wake()
    await asyncio.sleep(0.5)
    assert health.problems() == []
    await eventually(health.problems)
    running.cancel()


async def test_checks_that_wait_because_of_a_known_problem_are_no_second_problem(monkeypatch):
    monkeypatch.setattr(dispatcher, "STALL_SECONDS", 2.5)
    story, health = Story(), Health()
    story.db.execute("UPDATE watches SET next_due = 0")
    health.report("workers", "no worker")
    subject = dispatching(story, lambda *_: asyncio.Event().wait(), health)
    running = asyncio.create_task(subject.run())
    await asyncio.sleep(4)
    assert health.problems() == ["no worker"]
    running.cancel()
