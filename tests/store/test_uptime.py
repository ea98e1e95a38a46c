"""Uptime, from checks that come a minute apart."""

import gzip
from contextlib import closing
from pathlib import Path

import pytest

from monitor.ledger.silences import silence
from monitor.model.uptime import Span, by_window
from monitor.store import pruning, uptime, watches
from monitor.store.database import open_database
from monitor.text.times import DAY, HOUR
from tests.support.story import ABSENT, DOWN, THROTTLED, UNSEEN, Story, assertion, claim, seen

GOOD, GONE = seen(claim("a"), claim("b")), seen(claim("b"))
REWORDED = seen(claim("a", says="New."), claim("b"))


def figures(story, window="24h", later=0):
    """Seconds up, and seconds judged."""
    every = watches.of_site(story.db, story.site.key)
    return pytest.approx(tuple(uptime.of(story.db, every, story.now + later)[window]), abs=0.01)


@pytest.mark.parametrize(
    ("checks", "keys", "expected"),
    [
        ([], {}, (0, 0)),
        ([GOOD, GOOD, DOWN, GOOD], {}, (120, 180)),
        ([GOOD, GONE, GONE, GOOD], {}, (60, 180)),
        ([GOOD, GONE, GONE, GOOD], {"ignore": ("claim:a",)}, (180, 180)),
        ([GOOD, REWORDED, REWORDED], {}, (120, 120)),
        ([GOOD, THROTTLED, UNSEEN, GOOD, DOWN, GOOD], {}, (120, 180)),
        ([ABSENT, DOWN, ABSENT], {}, (60, 120)),
    ],
)
def test_only_an_outage_or_a_critical_loss_is_downtime(checks, keys, expected):
    assert figures(Story(**keys).sees(*checks)) == expected


@pytest.mark.parametrize("bad", [DOWN, GONE])
@pytest.mark.parametrize("seconds", [150, HOUR])
def test_a_silence_hides_no_downtime(bad, seconds):
    told = Story().sees(GOOD, GOOD)
    silence(told.db, told.site, seconds, "deploy", told.now)
    assert figures(told.sees(bad, bad, bad, GOOD, GOOD)) == (180, 360)


def test_our_own_outage_is_not_the_sites():
    told = Story().sees(GOOD).sees(DOWN, DOWN, blind=True).sees(GOOD, GOOD)
    assert figures(told) == (120, 120)


@pytest.mark.parametrize("last", [GOOD, DOWN])
def test_a_stopped_daemon_judges_nothing_past_the_check_that_it_missed(last):
    told = Story().sees(GOOD, last)
    wait = told.watch.next_due - told.now
    expected = (60 + wait * (last is GOOD), 60 + wait)
    assert figures(told, later=DAY / 2) == expected
    told.now += DAY / 2
    assert figures(told.sees(last)) == expected


def test_each_window_has_its_own_figure_and_pruning_changes_none():
    told = Story().sees(GOOD, DOWN, DOWN, GOOD, THROTTLED)
    told.now += 8 * DAY
    told.sees(GOOD, times=11)
    pruning.prune(told.db, told.now, 0, 1000)
    assert [figures(told, each) for each in ("7d", "30d")] == [(600, 600), (720, 840)]
    assert told.db["spans"].count == 4


def test_a_clock_that_is_set_back_loses_nothing():
    told = Story().sees(GOOD, DOWN, GOOD, GOOD)
    told.now -= HOUR
    told.sees(GOOD, THROTTLED)
    assert figures(told, later=2 * HOUR) == (180, 240)


def test_a_site_is_down_while_any_watch_is_and_overlaps_count_once():
    spans = [Span(0, 100, True), Span(0, 20, True), Span(20, 50, False), Span(40, 60, False)]
    assert by_window(spans, 80)["24h"] == (40, 80)
    assert by_window(spans, DAY + 50)["24h"].share == 0.8


def test_a_profile_that_was_never_offered_does_not_count_beside_one_that_is():
    told = Story(profiles=("surface", "probe")).sees(ABSENT, DOWN)
    assert figures(told.sees(seen(assertion()), profile="probe", times=2)) == (60, 60)


def test_history_from_before_the_upgrade_gives_no_figure(tmp_path):
    sample = Path(__file__).with_name("formats") / "2.db.gz"
    (tmp_path / "old.db").write_bytes(gzip.decompress(sample.read_bytes()))
    with closing(open_database(tmp_path / "old.db")) as db:
        every = list(watches.every(db))
        assert uptime.of(db, every, every[0].observed_at + 1)["30d"].share is None
