"""CPU for one `content` check, and for one `mcp` check over HTTP, when nothing has changed.

The daemon checks, judges and stores twenty sites a second. The `content` sites are those of
`fleet-all`. One MCP server is the official SDK's, which speaks both protocols; the other speaks
only the legacy one, lists thirty tools, and closes each connection. With `--beside`, the two builds
take turns, and each one's median is reported.
"""

import time
from collections.abc import Iterable
from functools import partial
from statistics import median

from benchmarks.bench import Bench
from benchmarks.sites import Kind
from tests.mcp.scripted import FIRST, serving_script
from tests.mcp.sdk_server import serving_sdk
from tests.support.daemon import table
from tests.support.programs import XENIA_MONITOR

SITES = 20
SECONDS = 10
ROUNDS = 3


def run(bench: Bench) -> None:
    """CPU for a content check, and for an mcp check over HTTP."""
    origins = bench.sites.origins(bench.count(SITES), kind=Kind.CONTENT)
    sites = [table("[[site]]", url=origin, profiles=["content"]) for origin in origins]
    _report(bench, "content", sites)
    with serving_sdk() as origin:
        _report(bench, "mcp, the official SDK's server", _servers(bench, origin))
    listing = {"result": {"tools": [_tool(number) for number in range(30)]}}
    with serving_script({"pages": {"tools/list": {FIRST: listing}}}) as server:
        _report(bench, "mcp, a legacy server with 30 tools", _servers(bench, server.url))


def _report(bench: Bench, measure: str, sites: list[str]) -> None:
    programs = [XENIA_MONITOR, *([bench.beside] if bench.beside else [])]
    rounds = [[_ms(bench, each, sites) for each in programs] for _ in range(bench.count(ROUNDS))]
    figures = (f"{median(each):.1f} ms" for each in zip(*rounds, strict=True))
    bench.report(f"{measure}: CPU a check", " against ".join(figures))


def _ms(bench: Bench, program: str, sites: Iterable[str]) -> float:
    with bench.daemon(program) as daemon:
        daemon.configure(*sites, defaults={"interval": 1, "retry": 1, "profiles": None})
        daemon.start()
        daemon.wait_for_stored(2 * bench.count(SITES))
        window = daemon.measure(partial(time.sleep, 1 + bench.seconds(SECONDS)))
        daemon.insist_on_passing()
        return window.ms_a_check


def _servers(bench: Bench, origin: str) -> list[str]:
    names = (f"server-{number}" for number in range(bench.count(SITES)))
    return [table("[[site]]", name=name, mcp={"url": f"{origin}/mcp"}) for name in names]


def _tool(number: int) -> dict[str, object]:
    about = f"Finds the orders of warehouse {number}, newest first. " * 4
    arguments = {name: {"type": "string", "description": about[:60]} for name in "abcde"}
    schema = {"type": "object", "properties": arguments, "required": ["a"]}
    return {"name": f"find_{number}", "description": about, "inputSchema": schema}
