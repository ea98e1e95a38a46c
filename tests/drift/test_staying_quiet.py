"""Flapping, `only` and `ignore`, warning ahead, `accept_after`, own edits, and blindness."""

import pytest
from msgspec.structs import replace

from monitor.ledger import blindness
from monitor.model.incident import Resolution
from monitor.model.observation import Finding, Lifetime, Outcome
from monitor.model.terms import Rule, Term
from monitor.text.times import DAY, HOUR
from tests.support.story import (
    ABSENT,
    BROKEN,
    DOWN,
    START,
    Story,
    affordance,
    assertion,
    check,
    claim,
    seen,
)

GOOD = seen(claim(), claim("b"))
BAD = seen(claim(outcome="fail"), claim("b"))


@pytest.mark.parametrize("bad", [BAD, DOWN])
class TestFlapping:
    def test_the_fifth_change_keeps_one_incident_open_until_ten_hold(self, bad):
        story = Story().sees(GOOD).sees(bad, bad, GOOD, GOOD, times=8)
        assert [(each.flapping, each.resolution) for each in story.incidents] == [
            (False, "recovered"),
            (False, "recovered"),
            (True, None),
        ]
        assert story.sees(GOOD, times=7).incidents[2].resolution is None
        assert story.sees(GOOD).incidents[2].resolution == "recovered"
        assert story.confirms(bad).confirms(GOOD).incidents[3].resolution == "recovered"

    def test_a_fifth_change_that_is_a_recovery_does_not_close(self, bad):
        story = Story().sees(GOOD).sees(bad, times=30)
        story.sees(GOOD, GOOD, bad, bad, times=2).confirms(GOOD)
        assert (story.incidents[-1].flapping, story.incidents[-1].resolution) == (True, None)

    def test_changes_that_are_far_apart_are_no_flapping(self, bad):
        story = Story().sees(GOOD).sees(*[bad] * 5, *[GOOD] * 5, times=5)
        assert [each.resolution for each in story.incidents] == ["recovered"] * 5


def test_swinging_between_weakened_and_failing_flaps_too():
    weak = seen(claim(state="asserted"), claim("b"))
    assert len(Story().sees(GOOD).sees(weak, weak, BAD, BAD, times=10).incidents) == 3


class TestOnlyAndIgnore:
    @pytest.mark.parametrize("keys", [{"ignore": ("claim:a",)}, {"only": ("claim:b*",)}])
    def test_they_choose_what_alerts_and_the_history_keeps_all(self, keys):
        story = Story(**keys).sees(GOOD).confirms(BAD)
        assert (story.told, story.state) == ([], "failing")
        assert story.history[1] == ["claim:a regressed"]
        assert story.confirms(seen()).told == ["drift claim:b withdrawn"]

    def test_ignoring_a_resource_covers_its_checks(self):
        def home(outcome):
            resource = Finding("resource", "home", Outcome(outcome))
            return seen(resource, check("R.HOME", outcome, parent="resource:home"))

        assert Story(ignore=("resource:*",)).sees(home("pass")).confirms(home("fail")).told == []

    def test_only_does_not_hide_the_manifest_breaking(self):
        story = Story(only=("claim:a",)).sees(GOOD).confirms(BROKEN)
        assert story.told == ["drift check:manifest regressed"]

    def test_an_edit_of_ignore_applies_to_what_is_lost_already(self):
        story = Story().sees(GOOD).confirms(BAD)
        story.configure(ignore=("claim:a",))
        story.configure(ignore=())
        assert story.told == ["drift claim:a regressed -> removed", "drift claim:a regressed"]


def evidence(left, life=100 * DAY, **keys):
    lifetime = Lifetime("claim", "a", START + left - life, START + left)
    return seen(claim(**keys), lifetimes=(lifetime,))


def with_certificate(observation, left):
    lifetime = Lifetime("certificate", "shop.example", START + left - 90 * DAY, START + left)
    return replace(observation, lifetimes=(lifetime,))


class TestWarningAhead:
    @pytest.mark.parametrize(
        ("left", "life", "warned"),
        [
            (6 * DAY, 100 * DAY, True),
            (8 * DAY, 100 * DAY, False),
            (DAY, 2 * DAY, False),
            (HOUR, DAY, True),
        ],
    )
    def test_it_takes_less_than_a_week_and_less_than_a_tenth(self, left, life, warned):
        story = Story().sees(evidence(left, life), times=4)
        assert story.told == ["expiring claim:a expiring"] * warned
        assert story.state == "passing"

    def test_renewal_resolves_it(self):
        story = Story().confirms(evidence(DAY)).confirms(evidence(90 * DAY))
        assert story.told == ["expiring claim:a expiring -> recovered"]
        assert story.incidents[0].severity == "warning"

    def test_running_out_is_no_recovery(self):
        story = Story().confirms(evidence(DAY)).waits(DAY).confirms(evidence(DAY, expired=True))
        assert story.told == ["expiring claim:a expiring", "drift claim:a expired"]
        story.accepts()
        assert [incident.resolution for incident in story.incidents] == ["accepted"] * 2

    def test_a_certificate_is_told_once_for_the_site_and_outlasts_an_outage(self):
        story = Story(profiles=("surface", "probe"))
        for profile in story.site.profiles:
            story.confirms(with_certificate(GOOD, DAY), profile=profile)
        assert story.confirms(DOWN).told == [
            "expiring certificate:shop.example expiring",
            "unavailable",
        ]
        for profile in story.site.profiles:
            story.confirms(with_certificate(GOOD, 80 * DAY), profile=profile)
        assert [incident.resolution for incident in story.incidents] == ["recovered"] * 2

    def test_a_strangers_certificate_is_none_of_our_business(self):
        story = Story(from_watchlist=True).sees(with_certificate(ABSENT, DAY), times=4)
        assert story.told == []


class TestAcceptAfter:
    def test_a_withdrawal_that_lasts_is_accepted(self):
        story = Story(accept_after=7 * DAY).sees(GOOD).confirms(seen(claim()))
        assert story.waits(7 * DAY - 1).told == ["drift claim:b withdrawn"]
        assert story.waits(1).told == ["drift claim:b withdrawn -> accepted"]

    @pytest.mark.parametrize(("require", "now"), [(("claim:b",), seen(claim())), ((), BAD)])
    def test_what_is_required_or_failing_is_not(self, require, now):
        story = Story(accept_after=DAY, require=require).sees(GOOD).confirms(now)
        assert [incident.resolution for incident in story.waits(9 * DAY).incidents] == [None]


class TestTheOperatorsOwnEdits:
    HOLDS = seen(assertion(), affordance(), assertion("other"))
    FAILS = seen(assertion(outcome="fail"), affordance(outcome="fail"), assertion("other"))

    def test_weakening_or_deleting_is_no_drift(self):
        story = Story(profiles=("custom",)).sees(self.HOLDS)
        assert story.sees(seen(assertion(status=("200", "500"))), times=4).told == []

    @pytest.mark.parametrize("outcome", ["pass", "fail"])
    def test_an_edit_resolves_the_loss_as_accepted(self, outcome):
        story = Story(profiles=("custom",)).sees(self.HOLDS).confirms(self.FAILS)
        edited = seen(assertion(outcome=outcome, path="/v2"), affordance(outcome=outcome))
        assert [each.resolution for each in story.sees(edited, times=4).incidents] == ["accepted"]

    def test_a_mistake_in_an_edit_does_not_page_through_the_affordance(self):
        story = Story(profiles=("custom",)).sees(self.HOLDS)
        mistyped = seen(assertion(outcome="fail", path="/crat"), affordance(outcome="fail"))
        assert (story.sees(mistyped, times=4).told, story.state) == ([], "failing")

    def test_rewording_it_or_editing_another_accepts_nothing(self):
        story = Story(profiles=("custom",)).sees(self.HOLDS).confirms(self.FAILS)
        reworded = assertion(outcome="fail", more=(Term(Rule.NOTE, "describe", ("New",)),))
        story.sees(seen(reworded, affordance(outcome="fail"), assertion("other", path="/v2")))
        assert [incident.resolution for incident in story.incidents] == [None]


class TestBlindness:
    def see_again(self, story):
        blindness.end(story.db, story.config, Resolution.RECOVERED, story.now)

    def test_it_stands_in_for_the_sites_own_incident_and_results_still_expire(self):
        story = Story().sees(GOOD).sees(DOWN, times=4, blind=True).waits(2 * DAY)
        [incident] = story.incidents
        assert (incident.kind, incident.site) == ("blind", None)
        assert [site.name for site in incident.sites] == ["shop"]
        assert story.watch.expires_at < story.now

    def test_a_site_that_is_still_down_afterwards_opens_its_own(self):
        story = Story().sees(GOOD).confirms(DOWN, blind=True)
        self.see_again(story)
        assert story.watch.next_due <= story.now
        assert story.confirms(DOWN).told == ["blind -> recovered", "unavailable"]

    def test_a_check_that_was_under_way_as_sight_returned_blames_nobody(self):
        story = Story().sees(GOOD).confirms(DOWN, blind=True)
        self.see_again(story)
        assert story.sees(DOWN, GOOD, GOOD).told == ["blind -> recovered"]
