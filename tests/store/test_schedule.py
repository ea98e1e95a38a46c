"""Who gets the free slots."""

from collections import Counter

import pytest

from monitor.model.site import SiteRef
from monitor.model.times import DAY
from monitor.store import schedule, sites
from monitor.store.database import read_database
from monitor.store.watches import Line
from tests.support.story import DOWN, Story, claim, seen

NOW = 1_000.0


@pytest.fixture
def waiting(tmp_path):
    """Fills the lines with so many overdue watches each."""
    db = read_database(tmp_path / "none.db")

    def fill(**counts):
        for name, count in counts.items():
            for key in (f"{name}-{number}" for number in range(count)):
                sites.save(db, SiteRef(key, key), b"")
                schedule.enter(db, key, "surface", "sites", NOW - 1)
                db.execute(
                    "UPDATE watches SET line = ? WHERE id = last_insert_rowid()",
                    [Line[name.upper()]],
                )
        return db

    yield fill
    db.close()


def taken(db, limit, running=()):
    due, _ = schedule.take(db, "sites", NOW, limit, running)
    assert len({each.watch_id for each in [*due, *running]}) == len(due) + len(running)
    return due


@pytest.mark.parametrize(
    ("counts", "slots", "expected"),
    [
        (
            {"retry": 5, "outage": 200, "regular": 200},
            100,
            {"RETRY": 5, "OUTAGE": 10, "REGULAR": 85},
        ),
        ({"outage": 200, "regular": 5}, 100, {"OUTAGE": 70, "REGULAR": 5}),
        ({"outage": 200}, 100, {"OUTAGE": 75}),
        ({"outage": 2, "regular": 2}, 1, {"OUTAGE": 1}),
        ({"retry": 200, "outage": 2, "regular": 2}, 100, {"RETRY": 100}),
    ],
)
def test_a_mass_outage_neither_starves_the_rest_nor_is_starved(waiting, counts, slots, expected):
    assert Counter(each.line.name for each in taken(waiting(**counts), slots)) == expected


def test_retries_of_outages_that_are_running_count_towards_their_share(waiting):
    running = taken(waiting(outage=200), 100)
    assert taken(waiting(), 25, running) == []
    assert {each.line for each in taken(waiting(regular=50), 25, running)} == {Line.REGULAR}


def test_a_retry_is_urgent_while_an_alert_hangs_on_it():
    story, up, lines = Story(), seen(claim()), []
    for observation in (up, DOWN, DOWN, up, up):
        story.sees(observation)
        [due], _ = schedule.take(story.db, "sites", story.now + DAY, 1, ())
        lines.append(due.line)
    assert lines == [Line.REGULAR, Line.RETRY, Line.OUTAGE, Line.RETRY, Line.REGULAR]
