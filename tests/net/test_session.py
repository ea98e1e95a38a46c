import asyncio
import contextlib
import errno
import socket
import subprocess
import sys
import threading
import time

import pytest

from monitor.model.observation import Cause
from monitor.model.site import Site
from monitor.net import LocalFault, Network, host_limit
from monitor.net.concurrency import adaptive_map
from monitor.net.host_limit import CHECKS_PER_ADDRESS
from tests.support.wire import Internet, Wire, answer, eventually, fetch

V4, V6 = "93.184.216.34", "2606:4700::1"


def session_for(wire, network=None):
    return (network or Network()).session(Site("site", wire.url))


def get(session, url, **options):
    return session.fetch(url, **{"timeout": 30, "limit": 100, **options})


async def test_a_checks_requests_share_one_connection_which_ends_with_it():
    async with Wire() as wire:
        async with session_for(wire) as session:
            for _ in range(10):
                assert (await get(session, wire.url)).body == b"ok"
        await eventually(lambda: wire.open_connections == 0)
    assert (wire.connections, session.address) == (1, "127.0.0.1")


async def test_quick_work_runs_in_order_and_one_at_a_time():
    events = []

    async def work(item):
        events.append(item)
        await asyncio.sleep(0)
        events.append(item)
        return -item

    assert await adaptive_map(work, range(3), slow=60, width=4) == [0, -1, -2]
    assert events == [0, 0, 1, 1, 2, 2]


async def test_a_slow_site_gets_four_connections_and_no_more():
    async def when_four_wait(request, reader, writer):
        await eventually(lambda: wire.connections >= 4)
        return answer(request.split()[1].encode())

    async with Wire(when_four_wait) as wire, session_for(wire) as session:

        async def nested(group):
            return await session.map(lambda n: get(session, f"{wire.url}/{group}{n}"), "ab")

        groups = await session.map(nested, range(6))
    bodies = [exchange.body.decode() for group in groups for exchange in group]
    assert bodies == [f"/{group}{n}" for group in range(6) for n in "ab"]
    assert wire.connections == 4


async def test_an_error_in_one_lane_is_raised_and_leaves_no_task():
    async def work(item):
        await asyncio.sleep(0.05 if item == 0 else 600)
        raise LocalFault("ours")

    before = asyncio.all_tasks()
    with pytest.raises(LocalFault):
        await adaptive_map(work, range(9), slow=0, width=4)
    assert asyncio.all_tasks() == before


async def test_waiting_for_a_connection_is_not_charged_to_a_request():
    async def hang_unless_last(request, reader, writer):
        return answer(b"ok") if "/last" in request else await reader.read()

    async with Wire(hang_unless_last) as wire, session_for(wire) as session:
        hanging = [get(session, wire.url, timeout=1.5) for _ in range(4)]
        *_, last = await asyncio.gather(*hanging, get(session, f"{wire.url}/last", timeout=1))
    assert last.body == b"ok"


async def test_an_answer_that_came_while_we_were_stalled_counts():
    async def answer_then_stall(request, reader, writer):
        writer.write(answer(b"ok"))
        time.sleep(1)
        await reader.read()

    async with Wire(answer_then_stall) as wire:
        assert (await fetch(wire.url, timeout=0.5)).body == b"ok"


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_kept_connection_that_the_server_drops_costs_nothing(method):
    async def once(request, reader, writer):
        writer.write(answer(b"ok"))
        await reader.read(1)

    async with Wire(once) as wire, session_for(wire) as session:
        exchanges = [await get(session, wire.url, method=method) for _ in range(3)]
    assert [exchange.body for exchange in exchanges] == [b"ok"] * 3
    assert len(wire.requests) == 3


async def test_checks_of_a_silent_server_take_turns_and_make_room_for_other_ports():
    network = Network()
    async with Wire() as busy, Wire() as other, contextlib.AsyncExitStack() as stack:
        for _ in range(CHECKS_PER_ADDRESS):
            await stack.enter_async_context(session_for(busy, network))
        given_up, waiting = (asyncio.create_task(fetch(busy.url, network=network)) for _ in "ab")
        assert (await fetch(other.url, network=network)).status == 200
        assert busy.requests == []
        given_up.cancel()
        await stack.aclose()
        assert (await waiting).status == 200


async def test_the_ports_of_one_address_share_its_turns():
    network = Network()
    async with Wire() as busy, Wire() as other, contextlib.AsyncExitStack() as stack:
        sessions = [session_for(busy, network) for _ in range(CHECKS_PER_ADDRESS)]
        for session in sessions:
            await stack.enter_async_context(session)
        waiting = asyncio.create_task(fetch(other.url, network=network))
        await asyncio.gather(*(get(session, busy.url) for session in sessions))
        await asyncio.sleep(0.05)
        assert other.requests == []
        await stack.aclose()
        assert (await waiting).status == 200


async def test_large_downloads_crowd_the_network_until_their_checks_end(monkeypatch):
    monkeypatch.setattr(host_limit, "_MOST_LARGE", 1)
    network, size = Network(), host_limit.LARGE_BYTES * 2 // 3
    async with Wire(answer(b"x" * size)) as wire, session_for(wire, network) as session:
        crowded = []
        for _ in range(2):
            await get(session, wire.url, limit=size)
            crowded.append(network.is_crowded)
    assert [*crowded, network.is_crowded] == [False, True, False]


async def test_unanswered_look_ups_crowd_the_network_before_any_is_refused():
    answers = asyncio.Event()

    async def resolver(_):
        await answers.wait()
        return []

    network = Network(resolver=resolver)
    async with network.trusted() as session:
        names = (f"http://slow{n}.example" for n in range(600))
        await asyncio.gather(*(get(session, url, timeout=0.01) for url in names))
    assert network.is_crowded
    answers.set()
    await eventually(lambda: not network.is_crowded)


async def test_slow_names_hold_up_no_other(monkeypatch):
    release = threading.Event()

    def look_up(host, *args, **options):
        if host != b"quick.example":
            release.wait(60)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 0))]

    async with Wire() as wire, Network().trusted() as session:
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        names = [f"http://slow{n}.example:{wire.port}" for n in range(100)]
        slow = await asyncio.gather(*(get(session, url, timeout=0.1) for url in names))
        quick = await get(session, f"http://quick.example:{wire.port}")
        release.set()
    assert {exchange.failure.cause for exchange in slow} == {Cause.DNS}
    assert quick.status == 200


async def test_a_name_is_looked_up_once_for_neighbouring_checks_and_an_address_never():
    internet = Internet({"shop.example": [V4]})
    network = internet.network()
    async with Wire() as wire:
        url = f"http://shop.example:{wire.port}"
        await asyncio.gather(fetch(url, network=network), fetch(url, network=network))
        await fetch(url, network=network)
        await fetch(wire.url, network=network)
    assert (internet.asked, len(wire.requests)) == (["shop.example"], 4)


async def test_a_failed_look_up_is_not_remembered():
    internet = Internet()
    network = internet.network()
    async with Wire() as wire:
        url = f"http://shop.example:{wire.port}"
        assert (await fetch(url, network=network)).failure.cause is Cause.DNS
        internet.names["shop.example"] = [V4]
        assert (await fetch(url, network=network)).status == 200


@pytest.mark.parametrize("silent", [True, False])
async def test_a_dead_ipv6_address_falls_back_to_ipv4(silent):
    internet = Internet({"shop.example": [V6, "2606:4700::2", V4]})

    async def dial(protocol, address, port):
        if ":" in address:
            await asyncio.sleep(600 if silent else 0)
            raise OSError(errno.EADDRNOTAVAIL, "no IPv6 here")
        await internet.dial(protocol, address, port)

    async with Wire() as wire:
        site = Site("shop", f"http://shop.example:{wire.port}")
        async with internet.network(dialer=dial).session(site) as session:
            exchange = await get(session, site.url)
    assert (exchange.status, session.address) == (200, V4)


async def test_an_address_that_never_answers_times_out():
    network = Internet().network(dialer=lambda *_: asyncio.sleep(600))
    failure = (await fetch("http://127.0.0.1:1", network=network, timeout=0.05)).failure
    assert (failure.cause, failure.detail) == (Cause.TIMEOUT, "the connection timed out")


OUT_OF_FILES = """
import asyncio, os, resource, sys, uvloop
from monitor.net import LocalFault, Network

async def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    try:
        while True:
            os.open(os.devnull, os.O_RDONLY)
    except OSError:
        pass
    try:
        print(await Network().trusted().fetch(sys.argv[2], timeout=30, limit=9))
    except LocalFault as fault:
        print(fault)

globals()[sys.argv[1]].run(main())
"""


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_running_out_of_files_is_our_fault(loop):
    command = [sys.executable, "-c", OUT_OF_FILES, loop, "http://127.0.0.1:1/"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "out of file descriptors" in done.stdout
