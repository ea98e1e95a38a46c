"""`demo`: watch a sample site break and recover, and an MCP server reword a tool."""

import math
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import click

from monitor.cli.exits import Exit
from monitor.cli.status import show_watches
from monitor.cli.terminal import bold, say, say_field, toned
from monitor.demo.stage import TOKEN, Stage, staged
from monitor.errors import OperatorError
from monitor.model.change import ChangeType
from monitor.model.watch import Watch
from monitor.store import watches
from monitor.store.database import read_only

_TIMEOUT_SECONDS = 60


@click.command()
@click.option("--stay", is_flag=True, help="Then keep its pages up, until Ctrl-C.")
def demo(stay: bool) -> None:
    """Run the real daemon against a sample shop and MCP server on this machine, and break them.

    It takes about 25 seconds, needs no network and leaves nothing behind.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Exit.OK))
    with staged() as stage:
        _wait(stage, lambda: bool(stage.url))
        shop = stage.shop
        say(bold("1. A shop promises agents that they can browse and check out."))
        _wait_for_checks(stage, 2)

        _heading("2. Its cart fails once.")
        shop.cart_failures = 1
        _wait(stage, lambda: not shop.cart_failures)
        _wait_for_checks(stage, 3)
        say(f"Alerts so far: {stage.receiver.events.qsize()}. A blip wakes nobody.")

        _heading("3. A deploy breaks the cart for good.")
        shop.cart_failures = math.inf
        _show_event(stage)
        _wait_for_checks(stage, 2)

        _heading("4. The shop deletes the promise that it broke, so PROBE's own verdict is a pass.")
        shop.offers_checkout = False
        _wait_for_checks(stage, 3)
        say(f"New alerts: {stage.receiver.events.qsize()}. Deleting a promise is no recovery.")

        _heading("5. The cart is mended, and the promise is back.")
        shop.cart_failures, shop.offers_checkout = 0, True
        _show_event(stage)
        _wait_for_checks(stage, 1)

        _heading("6. An MCP server rewords a tool's description, which agents obey.")
        _wait(stage, lambda: _watch(stage, "tickets").status.conclusive.id is not None)
        stage.tickets.poisoned = True
        id_ = _show_event(stage)
        if stay:
            _heading(f"Review it at {stage.url}/incidents/{id_}")
            say(f"To accept it there, sign in with the token `{TOKEN}`. Ctrl-C ends the demo.")
            sys.stdout.flush()
            with suppress(KeyboardInterrupt):
                stage.daemon.wait()
    say()
    say("To watch your own sites: ", bold("xenia-monitor init example.com && xenia-monitor"))


def _heading(title: str) -> None:
    say()
    say(bold(title))


def _watch(stage: Stage, name: str) -> Watch:
    with read_only(stage.database) as db:
        return next(watch for watch in watches.every(db) if watch.site.name == name)


def _wait_for_checks(stage: Stage, count: int) -> None:
    goal = _watch(stage, "shop").status.checks + count
    _wait(stage, lambda: _watch(stage, "shop").status.checks >= goal)
    show_watches([_watch(stage, "shop")], {}, stage.database, time.time())


def _show_event(stage: Stage) -> int:
    """Returns the id of its incident."""
    _wait(stage, lambda: not stage.receiver.events.empty())
    event = stage.receiver.events.get()
    incident = event["data"]
    word = incident["resolution"] or incident["severity"]
    say("The webhook gets ", bold(event["type"]), " ", toned(word))
    say(f"  {incident['summary']}")
    if not incident["resolution"]:
        cause = incident["changes"][-1]
        facts = {field: cause[field] for field in ("before", "after")}
        if cause["change"] == ChangeType.REDEFINED:
            facts = {"changed": cause["details"][0]["summary"]}
        for label, text in (facts | {key: cause[key] for key in ("reproduce", "fix")}).items():
            say_field(label, text)
    return int(incident["id"])


def _wait(stage: Stage, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not done():
        if stage.daemon.poll() is not None or time.monotonic() > deadline:
            raise OperatorError(f"the demo's daemon did not do its part; it logged:\n{stage.log}")
        time.sleep(0.1)
