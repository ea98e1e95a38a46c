"""Which lane a watch waits in, and who is first in each."""

import pytest

from monitor.model.lane import Lane, Reason, interval_class
from monitor.model.site import Site, SiteRef
from monitor.store import schedule, sites
from monitor.text.times import DAY, HOUR
from tests.support.story import DOWN, Story, claim, seen

UP = seen(claim())


def lane_of(story):
    [due] = schedule.first_in_each_lane(story.db, "sites", story.now + DAY, 1, ())
    return due.lane


@pytest.fixture
def db():
    """Ten hourly watches, h0 to h9, and ten on five seconds, due at 0 to 9."""
    db = Story(present=False).db
    for prefix, interval in (("h", HOUR), ("s", 5)):
        for number in reversed(range(10)):
            site = Site(f"{prefix}{number}", interval=interval)
            sites.save(db, SiteRef.of(site), b"")
            schedule.enter(db, site, "surface", number)
    return db


def first(db, until, limit, running=()):
    found = schedule.first_in_each_lane(db, "sites", until, limit, running)
    return {each.site_key.removeprefix("name:"): each.watch_id for each in found}


def test_each_lane_gives_its_longest_overdue_that_are_not_running(db):
    running = first(db, 9, 2)
    assert running.keys() == {"h0", "h1", "s0", "s1"}
    assert first(db, 9, 1, running.values()).keys() == {"h2", "s2"}
    assert first(db, 1, 5, running.values()) == {}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sites SET key = CAST(x'ff22' AS TEXT) WHERE id = 10",
        "UPDATE sites SET key = x'ff00' WHERE id = 10",
        "UPDATE watches SET line = 'x' WHERE id = 10",
        "UPDATE watches SET line = 7 WHERE id = 10",
    ],
)
def test_a_damaged_row_hides_no_other(db, damage):
    db.execute(damage)
    assert first(db, 9, 20).keys() >= {"h1", "h9", "s0", "s9"}


def test_the_lane_follows_what_the_last_check_found():
    story = Story()
    lanes = [lane_of(story), *(lane_of(story.sees(each)) for each in (UP, DOWN, DOWN, UP, UP))]
    assert [lane[:2] for lane in lanes] == [
        (Reason.NEW, False),
        (Reason.REGULAR, False),
        (Reason.RETRY, True),
        (Reason.OUTAGE, True),
        (Reason.RETRY, False),
        (Reason.REGULAR, False),
    ]


@pytest.mark.parametrize(("last", "slow"), [(UP, False), (DOWN, True)])
def test_a_reload_remembers_who_was_slow(last, slow):
    story = Story().sees(last)
    story.configure(interval=5)
    assert lane_of(story) == Lane(Reason.CHANGED, slow, interval_class(5))
