"""The `compare` command: on large documents, on split ones, and on small ones.

It needs `git`, and `npm` to download `@octokit/openapi`. CPU time and memory are those of all
the command's processes together, with Python's start.
"""

import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench

RELEASES = ("20.0.0", "22.0.0")
WITHDRAWN = 34
TIMES_PARSING = 10
MOST_MEGABYTES = 250
SMALL_SECONDS = 0.5
FILES = 3_000


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    changes: Counter[str]


def run(bench: Bench) -> None:
    """`compare` on GitHub's description, on 3,000 files and on two small ones. Needs npm."""
    _large(bench)
    _split(bench)


def _large(bench: Bench) -> None:
    files = [download(bench.folder, release) for release in RELEASES]
    parsing = min(_parse(files) for _ in range(bench.count(5)))
    cpu, megabytes, changes = _best(bench, bench.folder, *map(str, files))
    figure = f"{changes['withdrawn']} withdrawn, {changes['weakened']} weakened"
    bench.report("Operations", figure, f"{WITHDRAWN} withdrawn", changes["withdrawn"] == WITHDRAWN)
    figure = f"{cpu:.2f} s, {cpu / parsing:.1f} times the {parsing:.2f} s of json"
    met = cpu <= TIMES_PARSING * parsing
    bench.report("CPU to read and compare", figure, f"{TIMES_PARSING} times", met)
    met = megabytes <= MOST_MEGABYTES
    bench.report("Peak memory", f"{megabytes:.0f} MB", f"{MOST_MEGABYTES} MB", met)


def _split(bench: Bench) -> None:
    sizes = bench.count(FILES // 4), bench.count(FILES)
    folders = [_repository(bench.folder / f"split-{size}", size) for size in sizes]
    for source, sides in (
        ("files", ("old/api.json", "new/api.json")),
        ("git", ("HEAD:old/api.json", "HEAD:new/api.json")),
    ):
        few, many = (_best(bench, folder, *sides) for folder in folders)
        figure = f"{few.cpu_seconds:.2f} s, and {many.cpu_seconds:.2f} s"
        met = many.cpu_seconds <= 4.4 * few.cpu_seconds and many.changes == {"weakened": 1}
        measure = f"CPU for {sizes[0]:,} and {sizes[1]:,} linked files, from {source}"
        bench.report(measure, figure, "in proportion", met)
    small = _repository(bench.folder / "small", 2, split=False)
    cpu = _best(bench, small, "old/api.json", "new/api.json").cpu_seconds
    bench.report("CPU for two small files", f"{cpu:.2f} s", "0.5 s", cpu <= SMALL_SECONDS)


def download(folder: Path, release: str) -> Path:
    command = ["npm", "pack", "--silent", f"@octokit/openapi@{release}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    file = folder / f"{release}.json"
    with tarfile.open(folder / done.stdout.strip()) as archive:
        file.write_bytes(archive.extractfile("package/generated/api.github.com.json").read())
    return file


def _repository(folder: Path, files: int, split: bool = True) -> Path:
    """Each path and each schema has a file. In `new`, the first schema has a break."""
    for side in ("old", "new"):
        (folder / side).mkdir(parents=True)

        def linked(name: str, value: object, side: str = side) -> object:
            (folder / side / name).write_text(json.dumps(value))
            return {"$ref": name} if split else value

        paths = {}
        for n in range(max(1, files // 2)):
            type_ = "integer" if (side, n) == ("new", 0) else "string"
            schema = {"type": "object", "required": ["id"], "properties": {"id": {"type": type_}}}
            content = {"application/json": {"schema": linked(f"schema{n}.json", schema)}}
            get = {"responses": {"200": {"content": content}}}
            paths[f"/things{n}"] = linked(f"path{n}.json", {"get": get})
        linked("api.json", {"openapi": "3.1.0", "paths": paths})
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Add"]):
        subprocess.run(["git", *who, *step], cwd=folder, check=True, capture_output=True)
    return folder


def _parse(files: list[Path]) -> float:
    started = time.process_time()
    for file in files:
        json.loads(file.read_bytes())
    return time.process_time() - started


def _best(bench: Bench, folder: Path, *sides: str) -> Cost:
    return min((_compare(folder, sides) for _ in range(bench.count(3))), key=lambda c: c[0])


def _compare(folder: Path, sides: tuple[str, ...]) -> Cost:
    command = [Path(sys.executable).with_name("xenia-monitor"), "compare", *sides, "--json"]
    # As after an install, which compiles the code.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    before, most = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, cwd=folder, stdout=output, env=environment) as process:
            while process.poll() is None:
                most = max(most, _resident_bytes(process.pid))
                time.sleep(0.01)
        output.seek(0)
        changes = Counter(each["change"] for each in json.load(output)["changes"])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(sum(after[:2]) - sum(before[:2]), most / 10**6, changes)


def _resident_bytes(pid: int) -> int:
    """With its descendants'."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * resource.getpagesize() + sum(_resident_bytes(int(each)) for each in children)
    return 0
