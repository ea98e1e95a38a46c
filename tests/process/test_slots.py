"""Which checks may start their programs, with real programs that sleep or spin."""

import asyncio
import math
import os
import sys

import pytest

from monitor import process
from monitor.process import slots
from tests.support.wire import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="work is read from /proc")

SLEEPS = "sleep 600"
SPINS = "while :; do :; done"
IN_A_THREAD = "import threading as t; t.Thread(target=exec, args=['while 1: pass']).start()"


class Checks:
    def __init__(self):
        self.tasks, self.started = [], []

    def add(self, script, count=1, slow=False):
        self.tasks += [asyncio.create_task(self._run(script, slow)) for _ in range(count)]

    async def _run(self, script, slow):
        async with slots.slot(slow=slow):
            self.started.append(script)
            await process.run(process.Program(("nice", "sh", "-c", script), os.environ), 600)

    async def stay_at(self, count):
        await eventually(lambda: len(self.started) >= count)
        await asyncio.sleep(0.7)
        assert len(self.started) == count


@pytest.fixture
async def checks(monkeypatch):
    monkeypatch.setattr(slots, "LONG_SECONDS", math.inf)
    yield (checks := Checks())
    for task in checks.tasks:
        task.cancel()
    await asyncio.wait(checks.tasks)


async def test_silent_programs_hold_no_slot_but_their_number_is_limited(checks, monkeypatch):
    monkeypatch.setattr(slots, "PROGRAMS_AT_ONCE", 10)
    checks.add(SLEEPS, 13)
    await checks.stay_at(10)
    checks.tasks[10].cancel()  # One that waits takes no place with it.
    checks.tasks[0].cancel()
    await checks.stay_at(11)


@pytest.mark.parametrize(
    "script",
    [SPINS, f"setsid sh -c '{SPINS}' & wait", f'{sys.executable} -S -c "{IN_A_THREAD}"'],
    ids=["itself", "a grandchild in another session", "a thread"],
)
async def test_a_program_that_works_holds_its_slot_until_it_ends(checks, monkeypatch, script):
    monkeypatch.setattr(slots, "SLOTS", 1)
    checks.add(script, 3)
    await checks.stay_at(1)
    checks.tasks[0].cancel()
    await checks.stay_at(2)


async def test_a_program_that_wakes_up_counts_again(checks, monkeypatch, tmp_path):
    monkeypatch.setattr(slots, "SLOTS", 1)
    os.mkfifo(alarm := tmp_path / "alarm")
    checks.add(f"read line < {alarm}; touch {tmp_path}/awake; {SPINS}")
    checks.add(SLEEPS)
    await checks.stay_at(2)
    await asyncio.to_thread(alarm.write_text, "\n")
    await eventually((tmp_path / "awake").exists)
    checks.add(SLEEPS)
    await checks.stay_at(2)


async def test_programs_that_work_for_long_let_others_pass_up_to_a_limit(checks, monkeypatch):
    for name, value in {"SLOTS": 1, "LONG_SECONDS": 0.1, "MOST_WORKING": 3}.items():
        monkeypatch.setattr(slots, name, value)
    checks.add(SPINS, 5)
    await checks.stay_at(3)


@pytest.mark.parametrize("long_seconds", [math.inf, 0.1])
async def test_programs_known_to_be_slow_leave_room_for_others(checks, monkeypatch, long_seconds):
    monkeypatch.setattr(slots, "LONG_SECONDS", long_seconds)
    monkeypatch.setattr(slots, "MOST_WORKING", 4)
    checks.add(SPINS, 6, slow=True)
    await checks.stay_at(2)
    checks.add(SLEEPS)
    await eventually(lambda: SLEEPS in checks.started)
