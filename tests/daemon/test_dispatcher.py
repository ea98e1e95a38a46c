"""Sites that answer do not wait behind sites that hang.

Here a site that hangs never times out, so whatever waits behind it is never checked.
"""

import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from monitor.checking.health import Health
from monitor.daemon import admission, dispatcher, limits
from monitor.ledger.record import record
from monitor.ledger.reload import reload
from monitor.model.config import Config, Settings
from monitor.model.site import Site
from monitor.model.watch import CheckResult
from monitor.net.host_limit import CHECKS_PER_ADDRESS
from monitor.profiles.mcp.target import McpTarget
from monitor.store.database import read_database
from tests.support.story import claim, seen
from tests.support.wire import Internet, eventually

SHARED = "93.184.216.34"
#: Puts a site's watch in the pool of programs.
PROGRAM = {"targets": {"surface": McpTarget(command=("unused",))}}


class Fleet:
    """The real dispatcher, ledger and limits on hosts. Its checks send nothing."""

    def __init__(self, concurrency=None):
        self.db = read_database(Path("/nonexistent/xenia-monitor.db"))
        self.config = Config(Path("sites.toml"), Settings(Path("unused"), concurrency=concurrency))
        self.internet = Internet()
        self.network = self.internet.network()
        self.hanging, self.checked = set(), Counter()
        self.in_flight = self.most_in_flight = 0
        self.is_behind = False
        self.health, self.recovered = Health(), asyncio.Event()

    def add(self, name, count=1, address=None, hangs=False, **keys):
        sites = dict(self.config.sites)
        for number in range(count):
            host = f"{name}{number}.example"
            self.internet.names[host] = [address or f"93.1.{len(sites) // 250}.{len(sites) % 250}"]
            site = Site(name, f"http://{host}", profiles=("surface",), **keys)
            sites[site.key] = site
        self.hanging |= {name} if hangs else set()
        self.reload(sites)

    def reload(self, sites):
        self.config = replace(self.config, sites=sites)
        reload(self.db, self.config, time.time())

    async def run(self, work):
        work(self.db)

    def passes(self, site):
        observation = replace(seen(claim()), profile="surface", observed_at=time.time())
        record(self.db, self.config, [CheckResult(site, observation)], time.time())

    async def check_and_record(self, site, _):
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            async with self.network.session(site):
                self.checked[site.name] += 1
                if site.name in self.hanging:
                    await self.recovered.wait()
            self.passes(site)
        finally:
            self.in_flight -= 1

    @asynccontextmanager
    async def running(self):
        parts = SimpleNamespace(checker=self, writer=self, network=self.network)
        subject = dispatcher.Dispatcher(
            lambda: self.config, self.db, parts, self, self.health, Mock()
        )
        task = asyncio.create_task(subject.run())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def checks(self, name, more):
        wanted = self.checked[name] + more
        await eventually(lambda: self.checked[name] >= wanted)


@pytest.fixture(autouse=True)
def _ample_limits(monkeypatch):
    monkeypatch.setattr(limits, "most_checks", lambda: 5000)
    # A loaded machine is rightly taken for overload, which lasts while these checks hang.
    monkeypatch.setattr(dispatcher, "LONGEST_ROUND", 1.0)


async def test_a_first_start_reaches_the_sites_listed_after_those_that_hang():
    fleet = Fleet()
    fleet.add("dead", 1000, hangs=True)
    fleet.add("well", 50)
    async with fleet.running():
        await fleet.checks("well", 50)


@pytest.mark.parametrize("concurrency", [None, 100, 4])
async def test_a_short_interval_is_kept_when_a_reload_makes_all_due_and_they_hang(concurrency):
    fleet = Fleet(concurrency)
    fleet.add("dead", 2000)
    fleet.add("well", interval=0.1)
    for site in fleet.config.sites.values():
        fleet.passes(site)
    fleet.hanging.add("dead")
    fleet.reload({key: replace(site, confirm=3) for key, site in fleet.config.sites.items()})
    async with fleet.running():
        await fleet.checks("dead", concurrency * 3 // 4 if concurrency else 2000)
        await fleet.checks("well", 5)
    assert fleet.most_in_flight <= (concurrency or 2001)


async def test_sites_that_queue_at_one_silent_address_do_not_fill_their_lane():
    fleet = Fleet(concurrency=100)
    fleet.add("dead", 500, SHARED, hangs=True)
    fleet.add("well", 20)
    async with fleet.running():
        await fleet.checks("well", 20)
    assert fleet.checked["dead"] <= CHECKS_PER_ADDRESS
    assert fleet.most_in_flight <= 100


async def test_a_short_interval_is_kept_at_an_address_where_the_others_hang():
    fleet = Fleet()
    fleet.add("dead", 200, SHARED, hangs=True)
    fleet.add("well", 1, SHARED, interval=0.1)
    async with fleet.running():
        await eventually(lambda: fleet.in_flight >= 200)
        await fleet.checks("well", 5)


async def test_a_backlog_waits_while_we_are_overloaded():
    fleet = Fleet()
    fleet.add("dead", 300, hangs=True)
    fleet.add("well", interval=0.1)
    fleet.is_behind = True
    async with fleet.running():
        await fleet.checks("well", 10)
        assert fleet.checked["dead"] == admission.WHILE_OVERLOADED
        fleet.is_behind = False
        await eventually(lambda: fleet.checked["dead"] == 300)


async def test_a_late_event_loop_is_overload(monkeypatch):
    monkeypatch.setattr(dispatcher, "LONGEST_ROUND", 0.005)

    async def hog():
        while True:
            time.sleep(0.01)
            await asyncio.sleep(0)

    fleet = Fleet()
    fleet.add("dead", 300, hangs=True)
    fleet.add("well", interval=0.1)
    hogging = asyncio.create_task(hog())
    async with fleet.running():
        await fleet.checks("well", 10)
    hogging.cancel()
    assert fleet.checked["dead"] == admission.WHILE_OVERLOADED


async def test_a_program_is_checked_while_more_hang_than_may_be_waited_for():
    fleet = Fleet()
    fleet.add("well", interval=0.1, **PROGRAM)
    fleet.passes(*fleet.config.sites.values())
    fleet.add("dead", 200, hangs=True, **PROGRAM)
    async with fleet.running():
        await fleet.checks("dead", 45)
        await fleet.checks("well", 5)
    assert fleet.most_in_flight <= 64


async def test_programs_that_do_not_get_their_turn_are_a_problem_until_they_do(monkeypatch):
    monkeypatch.setattr(dispatcher, "LATE_SECONDS", 0.5)
    fleet = Fleet()
    fleet.add("dead", 70, hangs=True, interval=1, **PROGRAM)
    async with fleet.running():
        await eventually(fleet.health.problems)
        assert "wait longer than their interval" in fleet.health.problems()[0]
        fleet.recovered.set()
        await eventually(lambda: not fleet.health.problems())


@pytest.mark.parametrize(
    ("keys", "took", "slow"), [({}, 8, True), (PROGRAM, 8, False), (PROGRAM, 60, True)]
)
def test_a_program_that_takes_seconds_does_not_queue_with_those_that_hang(keys, took, slow):
    fleet = Fleet()
    fleet.add("well", **keys)
    [site] = fleet.config.sites.values()
    observation = replace(seen(claim()), profile="surface", observed_at=time.time())
    result = CheckResult(site, observation)
    [recorded] = record(fleet.db, fleet.config, [result], observation.observed_at + took)
    assert recorded.watch.pace.lane.slow is slow
