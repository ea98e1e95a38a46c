"""What each check is called, what was accepted, and since when a finding has not held."""

import gzip
from contextlib import closing
from pathlib import Path

import pytest

from monitor.ledger.accept import accept
from monitor.ledger.since import onsets, state_since
from monitor.model.observation import ManifestStatus
from monitor.store import acceptances, observations, periods, pruning, sites
from monitor.store.database import open_database
from monitor.store.migrations import format_1_history
from tests.support.story import ABSENT, BROKEN, DOWN, START, THROTTLED, Story, claim, seen

BOTH, ONE = seen(claim("a"), claim("b")), seen(claim("b"))
FAILS = seen(claim("a", "fail"), claim("b"))


def healths(db, key="https://shop.example", profile=None):
    return " ".join(reversed([each.health for each in observations.history(db, key, profile)]))


def onset(story, key="claim:a"):
    began, held = onsets(story.db, story.watch, [key])[key]
    return held and held.id, began.id


@pytest.mark.parametrize(
    ("checks", "keys", "expected"),
    [
        ([BOTH, ONE, DOWN, THROTTLED, BOTH], {}, "held lost down unknown held"),
        ([BOTH, seen(claim("a", says="New."), claim("b"))], {}, "held changed"),
        ([BOTH, ONE], {"ignore": ("claim:a",)}, "held ignored"),
        ([FAILS, BOTH], {}, "failing held"),
        ([ABSENT, BOTH, BOTH, ABSENT], {}, "absent held held lost"),
        ([seen(claim("a", "unknown"))], {}, "held"),
    ],
)
def test_a_check_is_held_only_if_the_baseline_was(checks, keys, expected):
    assert healths(Story(**keys).sees(*checks).db) == expected


def test_accepting_is_recorded_and_repaints_no_check():
    story = Story().sees(BOTH).confirms(ONE)
    story.accepts()
    [accepted] = acceptances.of_site(story.db, story.site.key)
    assert (accepted.at, accepted.after, accepted.automatic) == (story.now, 3, False)
    assert [change.key for change in accepted.changes] == ["claim:a"]
    assert healths(story.sees(ONE).db) == "held lost lost held"


def test_what_accept_after_takes_is_recorded_as_automatic():
    story = Story(accept_after=10).sees(BOTH).confirms(ONE).waits(11)
    assert [each.automatic for each in acceptances.of_site(story.db, story.site.key)] == [True]


def test_one_loss_is_accepted_alone_and_the_others_are_not_refused():
    story = Story().sees(BOTH).confirms(seen())
    done = accept(story.db, story.config, story.site, story.now, 1, only={"claim:b"})
    assert [(each.change.key, each.decision) for each in done.losses] == [("claim:b", "accepted")]
    assert story.incidents[0].outstanding == ("claim:a",)


def test_unchanged_checks_are_one_period_however_many():
    story = Story().sees(BOTH, times=2_200).sees(ONE)
    found = [periods.starting_with(story.db, 1, each) for each in periods.firsts(story.db, 1)]
    assert [(p.first.id, p.last.id, p.checks) for p in found] == [(2201, 2201, 1), (1, 2200, 2200)]
    assert state_since(story.db, story.site, story.watch, story.now) == story.now
    assert state_since(story.db, story.site, story.sees(BOTH, BOTH).watch, 0) == START + 2202 * 60


def test_a_failure_keeps_its_beginning_through_outages_new_symptoms_and_pruning():
    story = Story().sees(BOTH, BOTH, DOWN, BROKEN, FAILS, FAILS, DOWN, ONE).sees(ONE, times=60)
    pruning.prune(story.db, story.now, 0, 1000)
    assert onset(story) == (2, 5)


def test_a_loss_after_an_acceptance_begins_anew():
    story = Story().sees(BOTH).confirms(seen(claim("a", says="Two.")))
    story.accepts(1)
    story.sees(seen(claim("a", says="Three.")))
    assert onset(story) == (3, 4)


def test_a_renamed_site_is_found_by_its_former_names():
    story = Story()
    for name in ("store", "shop", "market"):
        story.configure(name=name)
    assert {sites.find_renamed(story.db, name).name for name in ("shop", "store")} == {"market"}


def test_history_without_periods_is_judged_as_it_would_have_been():
    story = Story().sees(ABSENT, DOWN).sees(BOTH, times=3).sees(ONE, BOTH).confirms(ONE).sees(DOWN)
    story.accepts()
    story.sees(ONE, ONE, ONE, seen(claim("b", says="New.")), THROTTLED)
    recorded = healths(story.db)
    story.db.executescript("DELETE FROM periods; DELETE FROM acceptances")

    format_1_history.rebuild(story.db)

    assert healths(story.db) == recorded
    assert [each.after for each in acceptances.of_site(story.db, story.site.key)] == [10]


def test_no_check_of_format_1_that_saw_a_loss_is_called_held(tmp_path):
    sample = Path(__file__).with_name("formats") / "1.db.gz"
    (tmp_path / "old.db").write_bytes(gzip.decompress(sample.read_bytes()))
    with closing(open_database(tmp_path / "old.db")) as db:
        history = list(observations.history(db, sites.find(db, "shop").key))
    assert {entry.health for entry in history} >= {"held", "lost"}
    for entry in history:
        if {"withdrawn", "regressed"} & {change.change for change in entry.changes}:
            assert entry.health == "lost"
        assert (entry.health == "down") == (entry.reading is ManifestStatus.DOWN)
