"""What must hold for any run of observations."""

from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from monitor import cadence
from monitor.model.observation import Lifetime
from monitor.model.site import Site
from monitor.model.status import BaselineCounts, Waiting, WatchStatus
from monitor.model.watch import Pace
from monitor.text.times import DAY, HOUR
from tests.support.story import (
    ABSENT,
    BROKEN,
    DOWN,
    START,
    THROTTLED,
    UNSEEN,
    Story,
    claim,
    seen,
)

GOOD, BAD = seen(claim()), seen(claim(outcome="fail"))
LOSSES = [BAD, seen(), seen(claim(state="asserted")), seen(claim(expired=True)), BROKEN, ABSENT]
UNKNOWNS = [THROTTLED, UNSEEN]
confirms = st.integers(1, 4)
some = settings(max_examples=60)


@some
@given(confirms, st.lists(st.sampled_from([GOOD, BAD, *UNKNOWNS]), max_size=40))
def test_opened_and_resolved_alternate(confirm, run):
    story = Story(confirm=confirm).sees(GOOD, *run)
    for earlier, later in zip(story.incidents, story.incidents[1:], strict=False):
        assert earlier.opened_at < earlier.resolved_at < later.opened_at


@some
@given(confirms, st.lists(st.sampled_from([GOOD, BAD, *UNKNOWNS]), max_size=40))
def test_the_last_run_long_enough_decides_whether_an_incident_is_open(confirm, run):
    story = Story(confirm=confirm).sees(GOOD, *run)
    known = [observation is BAD for observation in run if observation not in UNKNOWNS]
    runs = [bad for bad, group in groupby(known) if len(list(group)) >= confirm]
    still_open = [incident for incident in story.incidents if not incident.resolution]
    if runs[-1:] == [True]:
        assert len(still_open) == 1
    else:
        assert all(incident.flapping for incident in still_open)


@some
@given(confirms, st.lists(st.lists(st.sampled_from([*LOSSES, DOWN]), max_size=3), max_size=12))
def test_rare_blips_shorter_than_confirm_are_silent(confirm, blips):
    story = Story(confirm=confirm).sees(GOOD)
    for blip in blips:
        story.sees(*blip[: confirm - 1], *[GOOD] * 2 * confirm)
    assert story.told == []


@some
@given(
    confirms,
    st.sampled_from([(), ("claim:a",), ("claim:*",)]),
    st.lists(st.sampled_from([GOOD, DOWN, *LOSSES, *UNKNOWNS, "accept", "wait"]), max_size=30),
)
def test_whatever_happened_a_site_that_holds_again_ends_with_nothing_open(confirm, require, run):
    story = Story(confirm=confirm, require=require)
    for step in run:
        if step == "accept":
            story.accepts()
        elif step == "wait":
            story.waits(DAY)
        else:
            story.sees(step)
    story.sees(GOOD, times=10)
    assert all(incident.resolution for incident in story.incidents)
    assert (story.state, story.watch.status.waiting.any) == ("passing", False)


sites = st.builds(
    Site,
    name=st.text(max_size=5).filter(str.isprintable),
    interval=st.floats(0.1, 7 * DAY),
    retry=st.floats(0.1, 2 * DAY),
    expires_after=st.floats(1, DAY),
    from_watchlist=st.booleans(),
)
paces = st.builds(Pace, retries=st.integers(0, 5000), hurried=st.integers(0, 9))
moments = st.floats(START, START + 400 * DAY)


@given(
    sites,
    st.builds(
        WatchStatus,
        baseline=st.builds(BaselineCounts, st.booleans()),
        waiting=st.builds(Waiting, st.booleans(), st.booleans(), st.booleans()),
    ),
    paces,
    moments,
    st.floats(0, 120),
    st.none() | st.floats(0, 1e9),
)
def test_the_check_after_a_conclusive_result_precedes_its_expiry(
    site, status, pace, at, took, wait
):
    observation = replace(GOOD, observed_at=at, retry_after=wait)
    due, _ = cadence.next_check(site, status, pace, observation, at + took)
    assert at < due < at + site.expires_after


@given(sites, moments)
def test_a_settled_watch_keeps_its_period_and_its_phase(site, at):
    status = WatchStatus(baseline=BaselineCounts(exists=True))
    dues = [at]
    for _ in range(3):
        observation = replace(GOOD, observed_at=dues[-1])
        dues.append(cadence.next_check(site, status, Pace(), observation, dues[-1])[0])
    every = min(site.interval, 0.75 * site.expires_after)
    assert dues[1] - at <= every + 1e-3
    assert abs(dues[3] - dues[2] - every) < 1e-3


def waits(story, observation, times):
    return [round(story.sees(observation).watch.next_due - story.now) for _ in range(times)]


def test_retries_double_up_to_the_period_and_start_again_on_news():
    story = Story(interval=HOUR).sees(GOOD)
    assert waits(story, DOWN, 7) == [30, 60, 120, 240, 480, 960, 1920]
    assert max(waits(story, DOWN, 3)) <= HOUR
    assert not story.retrying
    assert waits(story, GOOD, 1) == [30]


def test_retry_after_is_heeded_but_for_two_checks_before_the_result_expires():
    story = Story().sees(GOOD)
    assert waits(story, replace(THROTTLED, retry_after=2 * HOUR), 1) == [2 * HOUR]
    assert waits(story, replace(THROTTLED, retry_after=9 * DAY), 1) == [18 * HOUR - 120]
    expires = story.watch.expires_at
    for _ in range(2):
        assert story.watch.next_due < expires
        story.now = story.watch.next_due
        story.sees(replace(THROTTLED, retry_after=9 * DAY))
    assert story.watch.next_due == story.now + DAY


@pytest.mark.parametrize("confirm", [2, 3])
@pytest.mark.parametrize("trouble", [DOWN, BAD])
def test_retry_after_never_puts_off_a_confirmation(trouble, confirm):
    story = Story(confirm=confirm).sees(GOOD)
    asked = waits(story, replace(trouble, retry_after=DAY), confirm - 1)
    assert sum(asked) <= 4 * story.site.retry


def test_retry_after_never_puts_off_the_check_of_expiring_evidence():
    story = Story().sees(GOOD)
    ends = story.now + HOUR
    life = Lifetime("claim", "a", ends - 0.5, ends)
    assert story.sees(replace(GOOD, lifetimes=(life,), retry_after=DAY)).watch.next_due < ends + 1


def test_sites_are_spread_over_the_period():
    observation = replace(GOOD, observed_at=START)
    fleet = (Site("", f"https://site-{number}.example") for number in range(600))
    dues = [
        cadence.next_check(site, WatchStatus(), Pace(), observation, START)[0] for site in fleet
    ]
    assert {(due - START) // 60 for due in dues} >= set(range(60))


def test_a_row_that_never_offered_the_profile_is_checked_only_as_expiry_needs():
    story = Story(from_watchlist=True, interval=60.0).sees(ABSENT)
    assert cadence.period(story.site, "surface", story.watch.status) == 18 * HOUR
    assert not story.confirms(DOWN).retrying
    assert cadence.period(story.site, "surface", story.confirms(GOOD).watch.status) == 60


def test_a_check_comes_just_after_evidence_expires_and_a_site_cannot_abuse_that():
    story = Story(interval=DAY)
    soon = []
    for _ in range(5):
        ends = story.now + 61
        story.sees(replace(GOOD, lifetimes=(Lifetime("claim", "a", ends - 0.5, ends),)))
        soon.append(round(story.watch.next_due - story.now))
    assert soon == [1, 1, 1, 60, 60]


def test_a_profile_from_all_is_looked_for_rarely_until_it_is_offered():
    story = Story(optional=("surface",), interval=60.0).sees(ABSENT)
    assert cadence.period(story.site, "surface", story.watch.status) == 18 * HOUR
    assert story.confirms(DOWN).retrying
    assert cadence.period(story.site, "surface", story.confirms(GOOD).watch.status) == 60
