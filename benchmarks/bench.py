"""What a benchmark is given, and how it reports."""

from collections import Counter
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import mkdtemp

import click

from benchmarks.daemon import Daemon
from benchmarks.sites import Sites
from tests.support.programs import XENIA_MONITOR


@dataclass(frozen=True)
class Bench:
    folder: Path
    sites: Sites
    #: Multiplies every count and duration. Targets are stated for 1.
    scale: float = 1.0
    #: The `xenia-monitor` of another build, for the benchmarks that compare two.
    beside: str | None = None

    def count(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def seconds(self, full: float) -> float:
        return max(1.0, full * self.scale)

    def daemon(self, program: str = XENIA_MONITOR) -> Daemon:
        """With a folder and a database of its own."""
        return Daemon(Path(mkdtemp(dir=self.folder)), self.folder / "bytecode", program)

    def report(self, measure: str, figure: str, target: str = "", met: bool = True) -> None:
        judged = f"{'met' if met else 'MISSED'}: {target}" if target and self.scale == 1 else ""
        click.echo(f"  {measure:<58} {figure:<46} {judged}".rstrip())

    def report_lag(self, measure: str, lags: Counter[float]) -> None:
        """`lags` is the difference of two readings of `Daemon.lags`."""
        total = lags[inf]
        share = lags[1.0] / total if total else 0.0
        bound = min((le for le, count in lags.items() if count >= 0.99 * total), default=inf)
        figure = f"{share:.2%} of {total:,} under 1 s; 99% under {bound:g} s"
        self.report(measure, figure, "99% under 1 s", share >= 0.99)
