"""Whether MCP servers on stdio that hang, or are slow to start, hold up the others."""

import time

from benchmarks.bench import Bench
from tests.support.daemon import webhook_table
from tests.support.receiver import Receiver
from tests.support.stdio_servers import hanging_tables, offer, server_table

HANGING = 20
INTERVAL = 10
SLOW_SERVERS = 12
START_SECONDS = 2


def beside_hanging(bench: Bench) -> None:
    """How soon a withdrawn tool is told while twenty other servers hang."""
    count, interval = bench.count(HANGING), bench.seconds(INTERVAL)
    with Receiver() as receiver, bench.daemon() as daemon:
        listing = daemon.folder / "listing.json"
        neighbour = server_table("neighbour", offer(listing, "ab"))
        tables = *hanging_tables(count), neighbour, webhook_table(receiver.url)
        daemon.configure(*tables, defaults={"interval": interval, "retry": interval / 10})
        daemon.start()
        # Just after a check is the worst moment for the tool to go.
        daemon.wait_for_stored(2)
        offer(listing, "a")
        lost = time.monotonic()
        receiver.wait_for()
        took = time.monotonic() - lost
    figure = f"{took:.1f} s, or {took / interval:.1f} intervals"
    measure = f"A loss is told, beside {count} servers that hang"
    bench.report(measure, figure, "2 intervals", took <= 2 * interval)


def slow_to_start(bench: Bench) -> None:
    """`verify` of twelve servers that sleep for 2 s at their start, against one."""
    count = bench.count(SLOW_SERVERS)
    one, many = _verify_seconds(bench, 1), _verify_seconds(bench, count)
    figure = f"{one:.1f} s, then {many:.1f} s: {many / one:.1f} times"
    bench.report(f"verify of 1 server, then of {count}", figure, "2 times", many <= 2 * one)


def _verify_seconds(bench: Bench, count: int) -> float:
    with bench.daemon() as daemon:
        command = offer(daemon.folder / "listing.json", "ab", start_seconds=START_SECONDS)
        daemon.configure(*(server_table(f"server-{number}", command) for number in range(count)))
        daemon.run("lock").check_returncode()
        return daemon.cost("verify", runs=1).seconds
