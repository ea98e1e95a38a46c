"""The benchmarks run and print figures. At this size the figures mean nothing."""

import re
import subprocess
import sys

import pytest

from tests.support.programs import ROOT, need

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc")


@pytest.mark.parametrize(
    ("name", "scale", "rows"),
    [
        ("catch-up", 0.0001, [r"The second against the first +[\d.]+ times"]),
        ("fleet-all", 0.001, [r"Steady: CPU +[\d.]+%", r"Peak memory +\d+ MB"]),
        ("blackbox", 0.01, [r"HTTP, 150 sites.* times less", r"HTTPS, 150 sites.* times less"]),
        ("checks", 0.05, [r"content: CPU a check +[\d.]+ ms", r"30 tools: CPU a check +[\d.]+ ms"]),
        ("httpx", 0.01, [r"HTTP, our connection +[\d.]+ ms", r"HTTPS, stock httpx +[\d.]+ ms"]),
        ("hanging", 0.2, [r"beside 4 servers that hang +[\d.]+ s"]),
        ("status", 0.0001, [r"a watchlist: status --state drifted +[\d.]+ s"]),
        ("fleet", 0.0002, [r"Ready after a restart +[\d.]+ s", r"Peak memory +\d+ MB"]),
    ],
)
def test_a_benchmark_prints_its_rows(name, scale, rows):
    need("nginx")
    if name == "blackbox":
        need("prometheus-blackbox-exporter")
    command = [sys.executable, "-m", "benchmarks", "--scale", str(scale), name]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [row for row in rows if not re.search(row, done.stdout)] == []
