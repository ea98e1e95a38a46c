import asyncio
import os
import sys
from pathlib import Path

import pytest

from monitor.errors import OperatorError
from monitor.process import OUTPUT_LIMIT, Program, run
from tests.support.processes import sprawl, started, survivors

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us orphans")


def python(script, **more):
    return Program((sys.executable, "-S", "-c", script), {}, **more)


async def test_a_child_has_pipes_and_a_process_group_of_its_own():
    script = """
import os, stat, sys
print(sys.stdin.read(), os.getpgrp() == os.getpid(), len(os.listdir("/dev/fd")))
print(all(stat.S_ISFIFO(os.fstat(n).st_mode) for n in range(3)), file=sys.stderr)
sys.exit(7)
"""
    ended = await run(python(script, stdin=b"hello"), 60)
    assert (ended.code, ended.stdout, ended.stderr) == (7, b"hello True 4\n", b"True\n")


async def test_a_program_is_found_by_the_childs_own_path(tmp_path):
    (tmp_path / "tool").symlink_to(sys.executable)
    assert (await run(Program(("tool", "-V"), {"PATH": str(tmp_path)}), 60)).code == 0


async def test_a_closed_stdout_kills_a_program_that_does_not_expect_it():
    assert (await run(Program(("echo", "a"), {}, closed_stdout=True), 60)).ending == "signal 13"


@pytest.mark.parametrize("argv", [("/no/such/program",), (sys.executable, "a\0b"), ("a", "\ud800")])
async def test_what_cannot_start_says_so(argv):
    ended = await run(Program(argv, {}), 60)
    assert ended.code is None
    assert ended.ending.startswith("it could not be started (")


async def test_a_missing_folder_is_the_operators_to_mend(tmp_path):
    with pytest.raises(OperatorError, match="check the folder"):
        await run(python("", directory=str(tmp_path / "gone")), 60)


@pytest.mark.parametrize("stream", [1, 2])
async def test_a_flood_is_cut_off(stream):
    ended = await run(python(f"import os\nwhile True: os.write({stream}, b'x' * 9999)"), 60)
    assert (ended.code, ended.ending) == (None, "more than 4 MiB of output")
    assert len(ended.stdout + ended.stderr) < OUTPUT_LIMIT


async def test_no_descriptor_is_left_open():
    await run(python(""), 60)
    before = len(list(Path("/dev/fd").iterdir()))
    await run(python("import time; time.sleep(60)"), 0.05)
    await run(Program(("/no/such/program",), {}), 60)
    assert len(list(Path("/dev/fd").iterdir())) <= before


@linux_only
async def test_what_a_program_leaves_running_is_killed_when_it_ends(tmp_path):
    assert (await run(Program(sprawl(tmp_path, "exit"), {}), 60)).code == 0
    assert len(started(tmp_path)) == 3
    assert survivors(tmp_path) == []


@linux_only
async def test_a_hang_is_killed_with_all_it_started(tmp_path):
    ended = await run(Program(sprawl(tmp_path, "hang"), {}), 1.5)
    assert (ended.code, ended.timed_out) == (None, True)
    assert survivors(tmp_path) == []


@linux_only
async def test_a_cancel_returns_only_once_all_are_gone(tmp_path):
    task = asyncio.create_task(run(Program(sprawl(tmp_path, "hang"), dict(os.environ)), 60))
    while len(started(tmp_path)) < 4:
        await asyncio.sleep(0.02)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert survivors(tmp_path) == []
