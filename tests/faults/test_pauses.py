"""A monitor that is paused again and again, as on a machine that is swapping."""

import time

import pytest
from msgspec.structs import replace

from monitor.daemon import inspector
from monitor.model.observation import Reading
from monitor.net import Network
from tests.support.story import DOWN, Story, claim, seen

GOOD = seen(claim())


@pytest.mark.parametrize(
    ("script", "recorded"),
    [
        ([(DOWN, True), (GOOD, False)], Reading.WHOLE),
        ([(GOOD, True)], Reading.WHOLE),
        ([(DOWN, True)] * 3, Reading.UNSEEN),
    ],
    ids=["checked again", "a pass needs no second look", "never blamed, and never without end"],
)
async def test_only_a_check_that_we_attended_can_count_against_a_site(script, recorded):
    story, turns, results = Story(), list(script), []

    async def check(_, profile):
        observation, paused = turns.pop(0)
        time.sleep(paused * (inspector.PAUSE_SECONDS + 0.1))
        return replace(observation, profile=profile)

    async def record(result):
        results.append(result.observation.reading)

    subject = inspector.Inspector(lambda: story.config, Network(), story.db, check, record)
    await subject.inspect(story.site, "surface")
    assert (results, turns) == ([recorded], [])
