"""Finding the programs that tests run."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
XENIA_MONITOR = str(Path(sys.executable).with_name("xenia-monitor"))


def need(program):
    """The path of a program, or skip the test and name what is missing."""
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(program, path=search) or pytest.skip(f"{program} is not installed")
