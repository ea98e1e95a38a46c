"""Work in a child process: it is limited, can be ended, and holds up no other."""

import asyncio
import os
import re
import time
from functools import partial

import pytest

from monitor.model.budget import MIB, BudgetExceededError, CheckBudget, Limits
from monitor.process import offload
from monitor.schemas.load.reading import UnreadableError, read

ENDLESS = partial(re.match, "(a+)+b", "a" * 60)


async def test_a_child_takes_further_calls_and_hands_back_errors():
    first = await offload.run(os.getpid, CheckBudget())
    with pytest.raises(UnreadableError, match="it is empty"):
        await offload.run(partial(read, b""), CheckBudget())
    assert await offload.call("os:getpid") == first != os.getpid()


async def test_the_calls_of_a_check_share_its_cpu_time():
    budget = CheckBudget(Limits(cpu_seconds=0.5))
    with pytest.raises(offload.TooCostlyError):
        await offload.run(ENDLESS, budget, cpu_seconds=0.3)
    assert not budget.exceeded
    with pytest.raises(BudgetExceededError):
        await offload.run(ENDLESS, budget, cpu_seconds=0.3)
    with pytest.raises(BudgetExceededError, match="CPU time"):
        await offload.run(os.getpid, budget)


@pytest.mark.parametrize(
    ("size", "words"), [(4096 * MIB, "2,048 MiB of memory"), (2 * MIB, "a result of over 1 MiB")]
)
async def test_memory_and_results_are_limited(size, words):
    with pytest.raises(BudgetExceededError, match=words):
        await offload.run(partial(bytes, size), CheckBudget(Limits(result_bytes=MIB)))


async def test_many_small_pieces_of_work_move_to_a_child():
    budget = CheckBudget(Limits(in_place_seconds=0.001))
    assert await offload.run_if(False, os.getpid, CheckBudget()) == os.getpid()
    await offload.run_if(False, partial(sum, range(1_000_000)), budget)
    assert await offload.run_if(False, os.getpid, budget) != os.getpid()


async def test_a_bug_is_logged_without_its_message(caplog):
    with pytest.raises(offload.OffloadError, match="the log has the details"):
        await offload.run(partial(int, "hunter2"), CheckBudget())
    assert "ValueError" in caplog.text
    assert "hunter2" not in caplog.text


async def test_a_child_that_dies_is_replaced():
    with pytest.raises(offload.OffloadError, match="crashed or was killed"):
        await offload.run(partial(os._exit, 1), CheckBudget())
    assert await offload.call("operator:add", 1, 2) == 3


async def test_a_quick_call_passes_slow_ones_however_many_one_check_makes():
    greedy, sleep = CheckBudget(), partial(time.sleep, 500)
    budgets = [greedy] * 2 * offload.MOST_CHILDREN + [CheckBudget(), CheckBudget()]
    slow = [asyncio.create_task(offload.run(sleep, each)) for each in budgets]
    await asyncio.sleep(0)
    assert await asyncio.wait_for(offload.call("operator:add", 1, 2), 60) == 3
    for task in slow:
        task.cancel()
    await asyncio.gather(*slow, return_exceptions=True)
