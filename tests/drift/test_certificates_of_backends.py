"""A site whose backends serve different certificates."""

from random import Random

import pytest
from msgspec.structs import replace

from monitor.model.observation import Lifetime
from tests.support.story import ABSENT, DOWN, START, Story, claim, seen

DAY = 86_400
WARNED = "expiring certificate:shop.example expiring"
RENEWED = f"{WARNED} -> recovered"


def serving(days_left, observation=None):
    ends = START + days_left * DAY
    life = Lifetime("certificate", "shop.example", ends - 90 * DAY, ends)
    return replace(observation or seen(claim()), lifetimes=(life,))


OLD, NEW = serving(5), serving(80)


@pytest.mark.parametrize("confirm", [1, 2, 3])
@pytest.mark.parametrize("turns", ["no", "nno", "noo", "nnnooo", "nnnnnnnnno"])
def test_a_certificate_of_some_backends_is_told_once_and_resolves_when_replaced(turns, confirm):
    backends = [OLD if turn == "o" else NEW for turn in turns]
    story = Story(confirm=confirm).sees(*backends, times=60 // len(turns))
    assert story.told == [WARNED]
    assert story.sees(NEW, times=45).told == [RENEWED]


@pytest.mark.parametrize("backends", [2, 3, 6])
def test_so_is_one_of_backends_that_are_picked_at_random(backends):
    random, story = Random(backends), Story().sees(NEW)
    story.sees(*(NEW if random.randrange(backends) else OLD for _ in range(300)))
    assert story.told == [WARNED]


def test_so_is_one_that_only_the_first_check_met():
    assert Story().sees(OLD, NEW, NEW, NEW, NEW, OLD, NEW, NEW).told == [WARNED]


def test_a_renewal_that_missed_a_backend_is_told_again_and_then_stays_open():
    story = Story().sees(OLD, OLD, NEW, NEW, times=10)
    assert story.told == [RENEWED, WARNED]


def test_an_outage_does_not_count_as_checks_that_missed_it():
    story = Story().sees(NEW, OLD, NEW).sees(DOWN, times=30).sees(NEW, times=3)
    assert story.told == [WARNED, "unavailable -> recovered"]


def test_an_ordinary_renewal_resolves_after_confirm_checks():
    story = Story().sees(serving(40)).sees(OLD, times=30)
    assert story.confirms(NEW).told == [RENEWED]


def test_a_profile_that_is_rarely_checked_does_not_hold_up_the_resolution():
    story = Story(optional=("surface",)).confirms(serving(5, ABSENT))
    assert story.told == [WARNED]
    assert story.watch.next_due <= story.now + story.site.interval
