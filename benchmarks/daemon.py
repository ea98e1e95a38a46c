"""The installed program as a process to be measured."""

import math
import os
import sqlite3
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import click
from prometheus_client.parser import text_string_to_metric_families

from monitor.text.times import HOUR
from tests.support.daemon import Monitor, table
from tests.support.programs import XENIA_MONITOR

MB = 1_000_000


def cpu_seconds(pid: int) -> float:
    """User and system time, of all the process's threads and children, ended or running."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):  # It ended meanwhile.
            seconds += sum(cpu_seconds(int(child)) for child in children.read_text().split())
    return seconds


def peak_bytes(pid: int) -> int:
    """The most resident memory that the process has had."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def wait(done: Callable[[], object], what: str, seconds: float, pause: float = 0.2) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise click.ClickException(f"gave up after {seconds:.0f} s of waiting for {what}")
        time.sleep(pause)


@dataclass(frozen=True)
class Window:
    """What the daemon did in a stretch of time."""

    seconds: float
    cpu: float
    checks: int

    @property
    def ms_a_check(self) -> float:
        return 1000 * self.cpu / self.checks if self.checks else math.nan

    @property
    def share(self) -> float:
        """Of one core."""
        return self.cpu / self.seconds


@dataclass(frozen=True)
class Cost:
    """Of one command."""

    seconds: float
    cpu: float


class Daemon(Monitor):
    def __init__(self, folder: Path, bytecode: Path, program: str = XENIA_MONITOR) -> None:
        # An installed package has its bytecode, whatever this shell's settings are.
        cache = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bytecode)}
        super().__init__(folder, cache, (program,))

    @property
    def log(self) -> str:
        """Only its end, which is printed when a run fails: a fleet's log is very long."""
        return super().log[-2_000:]

    def watch(
        self, origins: Iterable[str], settings: dict | None = None, **defaults: object
    ) -> None:
        """Write a config with a `[[site]]` for each origin, and the built-in pace by default."""
        tables = (table("[[site]]", url=origin) for origin in origins)
        defaults = {"interval": "1h", "retry": "30s"} | defaults
        self.configure(*tables, defaults=defaults, **settings or {})

    def query(self, sql: str, *arguments: object) -> list[tuple]:
        # Not through the store, which would migrate another build's database.
        with closing(sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)) as db:
            return db.execute(sql, arguments).fetchall()

    def stored(self) -> int:
        """How many observations there have been."""
        return self.query("SELECT coalesce(max(id), 0) FROM observations")[0][0]

    def wait_for_stored(self, count: int, seconds: float = 600) -> None:
        wait(lambda: self.stored() >= count, f"{count:,} observations", seconds)

    def wait_until_caught_up(self, watches: int) -> None:
        """Until each has been checked, and so has whatever came due in the meantime."""
        self.wait_for_stored(watches, 2 * HOUR)
        late = "SELECT 1 FROM watches WHERE pool = 'sites' AND next_due < ? LIMIT 1"
        # A daemon that cannot keep up never ends its backlog. The figures on lag then show that.
        for _ in range(6):
            begun = time.time() - 1
            wait(lambda at=begun: not self.query(late, at), "the backlog to end", HOUR, 1)

    def states(self) -> Counter[str]:
        return Counter(dict(self.query("SELECT state, count(*) FROM watches GROUP BY state")))

    def insist_on_passing(self) -> None:
        """A check that ends early is cheap, so figures count only if every check was whole."""
        if failed := self.query("SELECT count(*) FROM observations WHERE verdict != 'pass'")[0][0]:
            raise click.ClickException(f"{failed:,} checks did not pass, so the run is void")

    def measure(self, meanwhile: Callable[[], object]) -> Window:
        pid = self.process.pid
        started, cpu, stored = time.monotonic(), cpu_seconds(pid), self.stored()
        meanwhile()
        return Window(time.monotonic() - started, cpu_seconds(pid) - cpu, self.stored() - stored)

    def lags(self) -> Counter[float]:
        """How many checks have started within so many seconds of being due, by `/metrics`."""
        lines = self.get("/metrics").text.split("\n")
        ours = (line for line in lines if line.startswith("xenia_schedule_lag_seconds_bucket"))
        counts: Counter[float] = Counter()
        for family in text_string_to_metric_families("\n".join(ours)):
            for sample in family.samples:
                counts[float(sample.labels["le"])] += int(sample.value)
        return counts

    def cost(self, *arguments: str, runs: int = 3) -> Cost:
        """The median run of a command, after one that writes the bytecode."""
        costs = [self._cost_once(arguments) for _ in range(runs + 1)][1:]
        return sorted(costs, key=lambda cost: cost.seconds)[runs // 2]

    def _cost_once(self, arguments: tuple[str, ...]) -> Cost:
        started = time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen(
            [XENIA_MONITOR, *arguments], cwd=self.folder, env=self.env, **quiet
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise click.ClickException(f"`{' '.join(arguments)}` exited with {child.returncode}")
        return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime)
