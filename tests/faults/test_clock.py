"""The wall clock jumps, or the process stands still."""

import signal
import time
from pathlib import Path

import pytest

from monitor.text.times import DAY
from tests.faults.kit import BROKEN_CART, DRIFT, WHOLE, heard, query, wait_to_hear, watch
from tests.faults.world import Stagehand, staged
from tests.support.daemon import site_table, wait_until, webhook_table
from tests.support.sites import PROBE_MANIFEST

#: Longer than PROBE waits for any answer.
FREEZE_SECONDS = 11


@pytest.fixture
def set_clock(monitor):
    """Gives the daemon a wall clock of its own, which this sets so many seconds off."""
    file, draft = monitor.folder / "clock", monitor.folder / "clock.new"
    folders = [str(Path(__file__).with_name("shifted_clock")), monitor.env.get("PYTHONPATH")]
    monitor.env |= {"CLOCK_FILE": str(file), "PYTHONPATH": ":".join(filter(None, folders))}

    def set_clock(offset):
        draft.write_text(str(offset))
        draft.replace(file)

    set_clock(0)
    return set_clock


def count(shop, path):
    return sum(request.path == path for request in shop.requests)


def wait_for_more(shop, path, more=1):
    wanted = count(shop, path) + more
    wait_until(lambda: count(shop, path) >= wanted, f"requests for {path}")


def slow(path, seconds):
    return [each | {"delay": seconds} if each["path"] == path else each for each in WHOLE]


@pytest.mark.parametrize("restart", [False, True], ids=["running", "across a restart"])
@pytest.mark.parametrize("jump", [DAY, -DAY], ids=["forward", "back"])
def test_after_a_jump_of_a_day_everything_goes_on_and_nothing_more_is_told(
    monitor, shop, receiver, set_clock, jump, restart
):
    beat = {"heartbeat": f"{shop.origin}/beat", "heartbeat_interval": 0.5}
    watch(monitor, shop, receiver, webhook={"remind": 1}, **beat)
    receiver.fail()
    shop.routes = BROKEN_CART
    wait_until(lambda: len(receiver.requests) >= 2, "a delivery in its backoff")

    if restart:
        monitor.stop(signal.SIGKILL)
    set_clock(jump)
    if restart:
        monitor.start()
    receiver.mend()

    # Only the sweep sends reminders.
    wait_to_hear(receiver, "drift opened", "drift reminder")
    started, beats, checks = time.monotonic(), count(shop, "/beat"), count(shop, PROBE_MANIFEST)
    wait_for_more(shop, "/beat", 3)
    shop.routes = WHOLE
    wait_to_hear(receiver, "drift resolved")

    [(observed_at,)] = query(monitor.database, "SELECT observed_at FROM watches")
    assert observed_at == pytest.approx(time.time() + jump, abs=600)
    assert [event for event in heard(receiver) if event != "drift reminder"] == DRIFT
    # What the jump skipped is not made up for.
    seconds = time.monotonic() - started
    assert count(shop, "/beat") - beats < 5 + 2 * seconds
    assert count(shop, PROBE_MANIFEST) - checks < 5 + 10 * seconds
    assert heard(receiver).count("drift reminder") < 10 + seconds
    assert monitor.get("/healthz").status_code == 200


def test_hourly_sites_are_each_checked_once_after_a_jump_and_none_is_told_of(
    monitor, receiver, set_clock
):
    fleet = [Stagehand(WHOLE) for _ in range(20)]

    def all_were_checked_about(moment):
        rows = query(monitor.database, "SELECT coalesce(observed_at, 0) FROM watches")
        return all(abs(at - moment) < 600 for (at,) in rows)

    with staged(fleet):
        tables = [site_table(each.site.origin, f"site-{n}") for n, each in enumerate(fleet)]
        defaults = {"interval": "1h", "confirm": 1, "profiles": ["probe"]}
        monitor.configure(*tables, webhook_table(receiver.url), defaults=defaults)
        monitor.start()
        offsets = (0, DAY, 0, -DAY)
        for offset in offsets:
            set_clock(offset)
            wait_until(lambda offset=offset: all_were_checked_about(time.time() + offset))
        monitor.stop()
    # A site's own slot in the hour may come meanwhile.
    [(checks,)] = query(monitor.database, "SELECT count(*) FROM observations")
    assert checks < len(fleet) * (len(offsets) + 1)
    assert query(monitor.database, "SELECT * FROM incidents") == receiver.requests == []


def test_a_check_in_flight_as_the_clock_is_set_back_does_not_put_the_next_off(
    monitor, shop, receiver, set_clock
):
    watch(monitor, shop, receiver)
    shop.routes = slow("/cart", 4)
    wait_for_more(shop, "/cart")
    set_clock(-DAY)
    shop.routes = BROKEN_CART
    wait_to_hear(receiver, "drift opened")


def test_a_clock_that_starts_decades_behind_is_caught_up_with_at_once(
    monitor, shop, receiver, set_clock
):
    set_clock(-40 * 365 * DAY)
    watch(monitor, shop, receiver)
    set_clock(0)
    shop.routes = BROKEN_CART
    wait_to_hear(receiver, "drift opened")
    monitor.wait_for_checks(6)
    assert monitor.stop() == 0


@pytest.mark.parametrize("path", [PROBE_MANIFEST, "/cart"])
def test_a_timeout_that_ran_out_while_we_were_frozen_is_not_the_sites(
    monitor, shop, receiver, path
):
    watch(monitor, shop, receiver, {"confirm": 1, "expires_after": 5})
    # No answer waits for us when we wake, as when a whole machine was suspended.
    shop.routes = slow(path, 600)
    wait_for_more(shop, path)
    monitor.process.send_signal(signal.SIGSTOP)
    shop.routes = WHOLE
    time.sleep(FREEZE_SECONDS)
    monitor.process.send_signal(signal.SIGCONT)

    monitor.wait_for_checks()
    assert query(monitor.database, "SELECT DISTINCT verdict FROM observations") == [("pass",)]
    shop.routes = BROKEN_CART
    wait_to_hear(receiver, "drift opened")
    assert heard(receiver) == ["drift opened"]
