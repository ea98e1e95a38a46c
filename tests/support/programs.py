"""Finding the programs that tests run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
XENIA_MONITOR = str(Path(sys.executable).with_name("xenia-monitor"))


def need(program):
    """The path of a program, or skip the test and name what is missing."""
    folders = [Path(sys.executable).parent, ROOT / ".ci/programs/bin", os.environ["PATH"]]
    search = os.pathsep.join(map(str, [*folders, "/usr/sbin"]))
    return shutil.which(program, path=search) or pytest.skip(f"{program} is not installed")


def pasted(line, env):
    """What a shell line prints in another folder."""
    path = f"{Path(XENIA_MONITOR).parent}:{env['PATH']}"
    options = {"capture_output": True, "text": True, "timeout": 120, "check": False}
    return subprocess.run(["/bin/sh", "-c", line], cwd="/", env=env | {"PATH": path}, **options)
