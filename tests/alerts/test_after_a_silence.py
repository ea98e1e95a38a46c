"""What a silence held back is told as it is when the silence ends."""

import pytest
from msgspec.structs import replace

from monitor.ledger.silences import silence
from monitor.store import outbox
from tests.alerts.kit import hook
from tests.mcp.judging import STRING, observed, record, tool
from tests.support.story import DOWN, Story

HOUR = 3600


def listing(*required, description="Reads."):
    schema = record(*required, a=STRING, b=STRING)
    return observed([tool(description=description, inputSchema=schema)])


@pytest.fixture
def story():
    story = Story(name="notes", url=None, profiles=("mcp",)).sees(listing())
    story.config = replace(story.config, webhooks=(hook(),))
    silence(story.db, story.site, HOUR, "deploy", story.now)
    return story


def sent(story):
    return [
        (each.event.type.split(".")[1], each.event.incident)
        for each in outbox.recent(story.db, 0)[::-1]
    ]


@pytest.mark.parametrize("left", ["a", "b"])
def test_the_title_names_what_is_left(story, left):
    story.confirms(listing("a", "b")).confirms(listing(left)).waits(HOUR)
    [(_, incident)] = sent(story)
    assert f"(argument {left}:" in incident.summary


def test_a_text_that_changed_twice_is_one_alert_from_the_first_to_the_last(story):
    story.confirms(listing(description="Two.")).confirms(listing(description="Three.")).waits(HOUR)
    [(_, incident)] = sent(story)
    assert [(d.before, d.after) for d in incident.changes[0].details] == [("Reads.", "Three.")]
    story.accepts()
    assert [each.resolution for each in story.incidents] == ["removed", "accepted"]


@pytest.mark.parametrize("bad", [listing("a"), DOWN], ids=["drift", "outage"])
def test_a_loss_that_the_latest_check_saw_mended_waits_for_the_next(story, bad):
    story.confirms(bad)
    story.now += HOUR - 60
    assert sent(story.sees(listing()).waits(1)) == []
    assert sent(story.sees(listing()).waits(HOUR)) == []


def test_it_is_told_if_the_next_check_sees_it_again(story):
    story.confirms(listing("a"))
    story.now += HOUR - 60
    story.sees(listing()).waits(1).sees(listing("a")).waits(1)
    assert [what for what, _ in sent(story)] == ["opened"]


def test_the_severity_is_that_of_what_is_left_from_opening_to_resolution(story):
    reworded = {"description": "Two."}
    story.confirms(listing("a", **reworded)).confirms(listing(**reworded)).waits(HOUR)
    story.confirms(listing())
    assert [(what, each.severity) for what, each in sent(story)] == [
        ("opened", "warning"),
        ("resolved", "warning"),
    ]
