"""`demo`: watch a sample site break and recover."""

import math
import signal
import sys
import time
from collections.abc import Callable
from contextlib import closing

import click

from monitor.cli.exits import Exit
from monitor.cli.status import show_watches
from monitor.cli.terminal import bold, dim, say, toned
from monitor.demo.stage import Stage, staged
from monitor.model.errors import OperatorError
from monitor.model.watch import Watch
from monitor.store import watches
from monitor.store.database import read_database

_PATIENCE_SECONDS = 60


@click.command()
def demo() -> None:
    """Run the real daemon against a sample shop on this machine, break it, and mend it.

    It takes about 20 seconds, needs no network and leaves nothing behind.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Exit.OK))
    with staged() as stage:
        shop = stage.shop
        say(bold("1. A shop promises agents that they can browse and check out."))
        _let_checks_pass(stage, 2)

        _scene("2. Its cart fails once.")
        shop.cart_failures = 1
        _wait(stage, lambda: not shop.cart_failures)
        _let_checks_pass(stage, 3)
        say(f"Alerts so far: {stage.receiver.events.qsize()}. A blip wakes nobody.")

        _scene("3. A deploy breaks the cart for good.")
        shop.cart_failures = math.inf
        _show_event(stage)
        _let_checks_pass(stage, 2)

        _scene("4. The shop deletes the promise that it broke, so PROBE's own verdict is a pass.")
        shop.offers_checkout = False
        _let_checks_pass(stage, 3)
        say(f"New alerts: {stage.receiver.events.qsize()}. Deleting a promise is no recovery.")

        _scene("5. The cart is mended, and the promise is back.")
        shop.cart_failures, shop.offers_checkout = 0, True
        _show_event(stage)
        _let_checks_pass(stage, 1)
    say()
    say("To watch your own sites: ", bold("xenia-monitor init example.com && xenia-monitor"))


def _scene(title: str) -> None:
    say()
    say(bold(title))


def _watches(stage: Stage) -> list[Watch]:
    with closing(read_database(stage.database)) as db:
        return list(watches.every(db))


def _let_checks_pass(stage: Stage, count: int) -> None:
    def checks() -> int:
        return sum(watch.status.checks for watch in _watches(stage))

    goal = checks() + count
    _wait(stage, lambda: checks() >= goal)
    show_watches(_watches(stage), {}, time.time())


def _show_event(stage: Stage) -> None:
    _wait(stage, lambda: not stage.receiver.events.empty())
    event = stage.receiver.events.get()
    incident = event["data"]
    say(
        "The webhook gets ",
        bold(event["type"]),
        " ",
        toned(incident["resolution"] or incident["severity"]),
    )
    say(f"  {incident['summary']}")
    if not incident["resolution"]:
        cause = incident["changes"][-1]
        for field in ("before", "after", "reproduce", "fix"):
            say(dim(f"    {field:<11}"), cause[field])


def _wait(stage: Stage, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not done():
        if stage.daemon.poll() is not None or time.monotonic() > deadline:
            raise OperatorError(f"the demo's daemon did not do its part; it logged:\n{stage.log}")
        time.sleep(0.1)
