"""Sites that cost too much, beside a neighbour whose loss must still be told. On a real daemon."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from monitor.model.budget import LIMITS
from tests.faults.kit import BROKEN_CART, heard, query, wait_to_hear, watch
from tests.mcp.scripted import FIRST, address
from tests.support.daemon import Monitor, site_table, table, wait_until, webhook_table
from tests.support.sites import affordance, assertion, probe_routes, route, serve
from tests.support.wire import Wire, answer

ONE_BYTE_CHUNKS = (
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    + b"1\r\nx\r\n" * 4_000_000
    + b"0\r\n\r\n"
)


def start(monitor, shop, receiver, *tables):
    neighbour = site_table(shop.origin, profiles=["probe"])
    monitor.configure(neighbour, *tables, webhook_table(receiver.url))
    monitor.start()
    wait_until(lambda: all(each["observation"] for each in monitor.watches()), "baselines", 120)


def opened(receiver, kind, site):
    found = (each["data"] for each in receiver.events("incident.opened"))
    return [each for each in found if each["kind"] == kind and each["summary"].startswith(site)]


def wait_for(receiver, kind, site):
    return wait_until(lambda: opened(receiver, kind, site), f"{kind} at {site}", 120)[0]


def offering(prefix, count):
    offers = [{"id": f"{prefix}{n}", "requires": ["a"]} for n in range(count)]
    return probe_routes([assertion("a")], offers)


async def test_one_byte_chunks_cost_only_their_own_check(monitor, shop, receiver):
    manifest = probe_routes([assertion(f"a{n}") for n in range(20)], [])[0]["json"]
    answers = {"assertion": answer(b"ok")}

    async def script(request, *_):
        if "probe.json" in request:
            return answer(json.dumps(manifest).replace("{origin}", wire.url).encode())
        return answers["assertion"]

    def story():
        start(monitor, shop, receiver, site_table(wire.url, "flood", profiles=["probe"]))
        answers["assertion"], shop.routes = ONE_BYTE_CHUNKS, BROKEN_CART
        wait_for(receiver, "drift", "shop")
        assert "over 500,000 chunks" in json.dumps(wait_for(receiver, "stale", "flood"))
        answers["assertion"] = answer(b"ok")
        wait_to_hear(receiver, "stale resolved")

    async with Wire(script) as wire:
        await asyncio.to_thread(story)
    assert opened(receiver, "drift", "flood") == []


def test_a_swamp_of_affordances_is_told_and_the_loss_behind_it_is_kept(monitor, shop, receiver):
    with serve(probe_routes()) as swamp:
        start(monitor, shop, receiver, site_table(swamp.origin, "swamp", profiles=["probe"]))
        swamp.routes = offering("x", 25_000)
        assert "over 10,000 findings" in json.dumps(wait_for(receiver, "stale", "swamp"))
        swamp.routes = probe_routes([assertion("cart")], [affordance("other", "cart")])
        assert "checkout withdrawn" in wait_for(receiver, "drift", "swamp")["summary"]
    [(stored,)] = query(monitor.database, "SELECT sum(length(body)) FROM standings")
    assert stored < 10_000


def test_renaming_thousands_of_affordances_does_not_grow_without_end(monitor, shop, receiver):
    with serve(offering("first", LIMITS.findings - 10)) as swamp:
        start(monitor, shop, receiver, site_table(swamp.origin, "swamp", profiles=["probe"]))
        swamp.routes = offering("second", LIMITS.findings - 10)
        wait_until(lambda: heard(receiver), "an alert", 120)
        swamp.routes = offering("third", LIMITS.findings - 10)
        assert "over its budget" in json.dumps(wait_for(receiver, "stale", "swamp"))
        shop.routes = BROKEN_CART
        wait_for(receiver, "drift", "shop")


def cyclic_tools(count, leaf):
    names = [f"d{n}" for n in range(7)]
    links = {name: {"$ref": f"#/$defs/{name}"} for name in names}
    defs = {name: {"properties": links | {name + "x": {"type": leaf}}} for name in names}
    schema = {"type": "object", "properties": links, "$defs": defs}
    listed = [{"name": f"t{n}", "description": "A.", "inputSchema": schema} for n in range(count)]
    return {"tools/list": {FIRST: {"result": {"tools": listed}}}}


def mcp_site(profile, url):
    keys = {"url": url} if profile == "mcp" else {"mcp": url}
    return table("[[site]]", name="tools") + table(f"[site.{profile}]", **keys)


@pytest.mark.parametrize("profile", ["mcp", "ax"])
def test_tools_whose_definitions_all_refer_to_each_other_are_judged(
    monitor, shop, receiver, profile
):
    pages = cyclic_tools(200, "string")
    with address("streamable-http", {"pages": pages}) as url:
        start(monitor, shop, receiver, mcp_site(profile, url))
        pages |= cyclic_tools(200, "integer")
        assert "weakened" in wait_for(receiver, "drift", "tools")["summary"]


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_stop_ends_work_that_would_never_end(monitor, how):
    listed = [{"name": "a" * 60 + "!", "inputSchema": {"type": "object"}}]
    pages = {"tools/list": {FIRST: {"result": {"tools": listed}}}}
    with address("streamable-http", {"pages": pages}) as url:
        monitor.configure(mcp_site("mcp", url) + 'volatile = ["(a+)+b"]\n')
        monitor.start()
        [child] = wait_until(lambda: children_of(monitor.process.pid), "a child process")
        time.sleep(2)
        assert is_running(child)
        assert monitor.stop(how) in (0, -signal.SIGKILL)
    wait_until(lambda: not is_running(child), "the child to end", 20)


STUCK = """
import pathlib, re, sys
from monitor.daemon import integrity
from monitor.cli import main

def for_ever(*_):
    pathlib.Path(sys.argv[-1]).with_name("stuck").touch()
    while True:
        pass

async def on_the_loop(_):
    await integrity.asyncio.sleep(1)
    for_ever()

async def in_a_pattern(_):
    await integrity.asyncio.sleep(1)
    pathlib.Path(sys.argv[-1]).with_name("stuck").touch()
    re.search("(a+)+b", "a" * 60)

async def on_the_writer(writer):
    await writer.run(for_ever)

integrity.scrub_regularly = %s
main()
"""


@pytest.mark.parametrize("where", ["on_the_loop", "in_a_pattern", "on_the_writer"])
def test_sigterm_ends_a_daemon_that_is_stuck(tmp_path, shop, where):
    with Monitor(tmp_path) as monitor:
        monitor.configure(site_table(shop.origin, profiles=["probe"]))
        with (tmp_path / "daemon.log").open("ab") as log:
            command = [sys.executable, "-c", STUCK % where, "--config", monitor.config]
            monitor.process = subprocess.Popen(command, stderr=log, env=monitor.env)
        wait_until((tmp_path / "stuck").exists, "the daemon to get stuck")
        assert monitor.stop() == 0


def test_a_500_is_told_although_every_check_is_paused(monitor, shop, receiver):
    watch(monitor, shop, receiver, {"confirm": 1})
    shop.routes = [route("/cart", status=500, delay=0.3), *shop.routes]
    pid, deadline = monitor.process.pid, time.monotonic() + 90

    def cart_requests():
        return sum(each.path == "/cart" for each in shop.requests)

    asked = cart_requests()
    while not opened(receiver, "drift", "shop"):
        assert time.monotonic() < deadline
        if cart_requests() > asked:
            asked = cart_requests()
            os.kill(pid, signal.SIGSTOP)
            time.sleep(2.3)
            os.kill(pid, signal.SIGCONT)
        time.sleep(0.01)
