"""Comparing two releases of GitHub's OpenAPI description, of 12 MB each.

It needs `npm`, to download `@octokit/openapi`. Python's start is not counted.
"""

import json
import multiprocessing
import re
import subprocess
import tarfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from monitor.gate.documents import Source, observe
from monitor.model.change import ChangeType
from monitor.model.site import Site
from tests.support.judging import losses

RELEASES = ("20.0.0", "22.0.0")
WITHDRAWN = 34
TIMES_PARSING = 10
MOST_MEGABYTES = 250


def run(bench: Bench) -> None:
    """Two releases of GitHub's description, against parsing them. Needs npm."""
    files = [download(bench.folder, release) for release in RELEASES]
    runs = range(bench.count(5))
    parsing = min(_in_new_process(_parse, files) for _ in runs)
    cpu, megabytes, withdrawn, weakened = min(_in_new_process(_compare, files) for _ in runs)
    figure = f"{withdrawn} withdrawn, {weakened} weakened"
    bench.report("Operations", figure, f"{WITHDRAWN} withdrawn", withdrawn == WITHDRAWN)
    figure = f"{cpu:.2f} s, {cpu / parsing:.1f} times the {parsing:.2f} s of json"
    met = cpu <= TIMES_PARSING * parsing
    bench.report("CPU to read and compare", figure, f"{TIMES_PARSING} times", met)
    met = megabytes <= MOST_MEGABYTES
    bench.report("Peak memory", f"{megabytes:.0f} MB", f"{MOST_MEGABYTES} MB", met)


def download(folder: Path, release: str) -> Path:
    command = ["npm", "pack", "--silent", f"@octokit/openapi@{release}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    file = folder / f"{release}.json"
    with tarfile.open(folder / done.stdout.strip()) as archive:
        file.write_bytes(archive.extractfile("package/generated/api.github.com.json").read())
    return file


def _in_new_process(measure: Callable[[list[Path]], Any], files: list[Path]) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, (files,))


def _parse(files: list[Path]) -> float:
    started = time.process_time()
    for file in files:
        json.loads(file.read_bytes())
    return time.process_time() - started


def _compare(files: list[Path]) -> tuple[float, float, int, int]:
    """What `xenia-monitor compare` does, here in one process."""
    started = time.process_time()
    old, new = (observe(Source(file.name, file.read_bytes())) for file in files)
    changes = losses(Site(""), old, new).values()
    cpu = time.process_time() - started
    kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    counts = Counter(each.change for each in changes)
    return cpu, kilobytes / 1024, counts[ChangeType.WITHDRAWN], counts[ChangeType.WEAKENED]
