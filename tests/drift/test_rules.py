"""The six rules, in order."""

import pytest

from monitor.errors import OperatorError
from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term
from monitor.text.times import DAY
from tests.support.story import (
    ABSENT,
    BROKEN,
    DOWN,
    THROTTLED,
    UNSEEN,
    Story,
    affordance,
    assertion,
    claim,
    seen,
)

GOOD = seen(claim(), claim("b"))
BAD = seen(claim(outcome="fail"), claim("b"))
UNKNOWN = seen(Finding("claim", "a", Outcome.UNKNOWN), claim("b"))
PROBE = ("probe",)
BOTH = ("surface", "probe")


class TestDayOneIsQuiet:
    @pytest.mark.parametrize(
        ("observation", "state"), [(BAD, "failing"), (BROKEN, "failing"), (ABSENT, "absent")]
    )
    def test_what_fails_at_first_sight_is_shown_and_not_alerted(self, observation, state):
        story = Story().sees(observation, times=5)
        assert (story.told, story.state) == ([], state)

    def test_an_absent_watch_has_no_baseline(self):
        story = Story().sees(ABSENT, times=3).sees(GOOD).sees(ABSENT, times=3)
        assert (story.told, story.state) == ([], "absent")

    def test_a_profile_that_appears_later_is_held_to(self):
        story = Story().sees(ABSENT).confirms(GOOD).confirms(BAD)
        assert story.told == ["drift claim:a regressed"]

    def test_what_is_required_alerts_and_cannot_be_accepted(self):
        story = Story(require=("claim:*",)).sees(BAD)
        assert story.told == []
        [refused] = story.sees(BAD).accepts().losses
        assert (refused.change.key, refused.decision) == ("claim:a", "required")
        assert story.told == ["drift claim:a regressed"]
        assert story.confirms(GOOD).told == ["drift claim:a regressed -> recovered"]

    @pytest.mark.parametrize("pattern", ["claim:pay", "claim:p*"])
    @pytest.mark.parametrize("without", [GOOD, ABSENT])
    def test_a_pattern_that_nothing_meets_is_withdrawn(self, pattern, without):
        story = Story(require=(pattern,)).sees(without, times=4)
        assert story.told == [f"drift {pattern} withdrawn"]
        story.sees(seen(claim(), claim("b"), claim("pay")), times=4)
        assert story.told == [f"drift {pattern} withdrawn -> recovered"]

    def test_a_required_finding_that_goes_is_told_once(self):
        story = Story(require=("claim:*",)).sees(seen(claim())).sees(seen(), times=5)
        assert story.told == ["drift claim:a withdrawn"]

    def test_any_profile_may_meet_a_pattern_whichever_is_checked_first(self):
        story = Story(profiles=("probe", "custom"), require=("affordance:checkout",))
        story.sees(ABSENT, times=3).sees(seen(affordance()), profile="custom")
        assert story.sees(ABSENT, times=3).told == []

    def test_an_unmet_pattern_falls_to_the_first_profile_that_has_its_kind(self):
        story = Story(profiles=(*BOTH, "custom"), require=("affordance:pay",))
        for profile in story.site.profiles * 3:
            story.sees(seen(), profile=profile)
        assert [incident.profile for incident in story.incidents] == ["probe"]

    def test_a_broken_manifest_that_hides_what_is_required_is_itself_the_loss(self):
        story = Story(require=("claim:a",)).sees(BROKEN, times=4)
        assert story.told == ["drift check:manifest regressed"]
        assert story.confirms(GOOD).told == ["drift check:manifest regressed -> recovered"]

    @pytest.mark.parametrize("pattern", ["claim:a", "claim:gone"])
    def test_dropping_the_require_removes_its_incident(self, pattern):
        story = Story(require=(pattern,)).confirms(BAD)
        story.configure(require=())
        assert [incident.resolution for incident in story.sees(BAD, times=3).incidents] == [
            "removed"
        ]


class TestConfirm:
    def test_a_blip_is_silent_and_still_shown(self):
        story = Story(confirm=3).sees(GOOD, BAD, BAD)
        assert (story.state, story.watch.status.baseline.unconfirmed) == ("failing", 1)
        story.sees(GOOD, BAD, BAD, GOOD)
        assert story.told == []
        assert story.history[:4] == [[], ["claim:a regressed"], [], ["claim:a recovered"]]

    def test_one_good_observation_closes_nothing(self):
        assert Story().sees(GOOD, BAD, BAD, GOOD, BAD, GOOD).told == ["drift claim:a regressed"]

    @pytest.mark.parametrize("unknown", [UNKNOWN, THROTTLED, UNSEEN, DOWN])
    def test_an_unknown_neither_counts_nor_resets(self, unknown):
        story = Story().sees(GOOD, BAD, unknown)
        assert story.told == []
        assert story.sees(BAD, GOOD, unknown).told == ["drift claim:a regressed"]
        assert story.sees(GOOD).told == ["drift claim:a regressed -> recovered"]

    @pytest.mark.parametrize("edit", [{"path": "/easy"}, {"status": ("500",)}])
    @pytest.mark.parametrize("failures", [1, 2])
    def test_an_assertion_edited_to_pass_is_weakened(self, edit, failures):
        story = (
            Story(profiles=PROBE)
            .sees(seen(assertion()))
            .sees(seen(assertion(outcome="fail")), times=failures)
        )
        assert story.sees(seen(assertion(**edit)), times=5).told == [
            "drift assertion:cart weakened"
        ]
        assert story.confirms(seen(assertion())).incidents[0].resolution == "recovered"

    def test_an_assertion_that_passes_stricter_checks_has_recovered(self):
        stricter = assertion(more=(Term(Rule.PROMISE, "json $.ok"),))
        story = (
            Story(profiles=PROBE).sees(seen(assertion())).confirms(seen(assertion(outcome="fail")))
        )
        assert story.confirms(seen(stricter)).incidents[0].resolution == "recovered"

    def test_an_edit_that_goes_out_before_its_endpoint_recovers(self):
        story = (
            Story(profiles=PROBE)
            .sees(seen(assertion()))
            .confirms(seen(assertion(outcome="fail", path="/v2")))
        )
        assert story.confirms(seen(assertion(path="/v2"))).incidents[0].resolution == "recovered"

    def test_an_edit_long_after_a_blip_is_only_an_edit(self):
        story = Story(profiles=PROBE).sees(
            seen(assertion()), seen(assertion(outcome="fail")), seen(assertion())
        )
        assert story.sees(seen(assertion(path="/v2")), times=3).told == []


class TestOneCauseOneIncident:
    def test_losses_confirmed_together_resolve_when_all_hold(self):
        story = Story().sees(GOOD).sees(seen(), times=5).confirms(BAD)
        assert story.told == ["drift claim:a regressed claim:b withdrawn"]
        assert story.confirms(GOOD).incidents[0].resolution == "recovered"

    def test_a_later_loss_opens_another(self):
        story = Story().sees(GOOD).confirms(BAD).confirms(seen(claim(outcome="fail")))
        assert story.told == ["drift claim:a regressed", "drift claim:b withdrawn"]

    def test_a_finding_lost_again_opens_another_while_the_first_is_still_open(self):
        story = Story().sees(GOOD).confirms(seen()).confirms(seen(claim())).confirms(seen())
        assert story.told == [
            "drift claim:a withdrawn claim:b withdrawn",
            "drift claim:a withdrawn",
        ]

    @pytest.mark.parametrize("soft", [claim(state="asserted"), claim(expired=True)])
    def test_a_warning_that_becomes_a_failure_opens_another(self, soft):
        story = Story().sees(seen(claim())).confirms(seen(soft)).sees(seen(), seen(soft))
        assert len(story.incidents) == 1
        assert [each.severity for each in story.confirms(seen()).incidents] == [
            "warning",
            "critical",
        ]
        assert {each.resolution for each in story.confirms(seen(claim())).incidents} == {
            "recovered"
        }

    def test_accepting_resolves_and_moves_the_baseline(self):
        story = Story().sees(GOOD).confirms(seen(claim(state="asserted")))
        story.accepts()
        assert story.told == ["drift claim:b withdrawn claim:a weakened -> accepted"]
        assert story.sees(seen(claim(state="asserted")), times=3).state == "passing"
        assert story.confirms(seen()).told[1:] == ["drift claim:a withdrawn"]

    def test_accepting_takes_nothing_unconfirmed(self):
        story = Story().sees(GOOD, BAD)
        assert [each.decision for each in story.accepts().losses] == ["unconfirmed"]
        assert story.sees(BAD).told == ["drift claim:a regressed"]

    def test_accepting_a_warning_does_not_accept_the_failure_seen_since(self):
        story = Story().sees(seen(claim())).confirms(seen(claim(state="asserted"))).sees(seen())
        story.accepts()
        assert story.confirms(seen()).told[1:] == ["drift claim:a withdrawn"]

    def test_what_is_unknown_keeps_its_baseline(self):
        story = Story().sees(GOOD).confirms(BROKEN)
        story.accepts()
        assert story.confirms(seen(claim())).told[1:] == ["drift claim:b withdrawn"]

    def test_one_incident_can_be_accepted_alone(self):
        story = Story().sees(GOOD).confirms(BAD).confirms(seen(claim(outcome="fail")))
        story.accepts(incident=2)
        assert story.told == ["drift claim:a regressed", "drift claim:b withdrawn -> accepted"]

    @pytest.mark.parametrize(("incident", "message"), [(1, "only drift"), (9, "no incident 9")])
    def test_only_a_sites_own_drift_can_be_accepted(self, incident, message):
        with pytest.raises(OperatorError, match=message):
            Story().confirms(DOWN).accepts(incident)

    def test_a_site_that_leaves_and_returns_keeps_its_history_and_baseline(self):
        story = Story().sees(GOOD).confirms(BAD).confirms(DOWN)
        story.configure(present=False)
        assert [incident.resolution for incident in story.incidents] == ["removed"] * 2
        story.configure(name="renamed")
        assert len(story.sees(BAD).incidents) == 2
        assert story.sees(BAD).told[2:] == ["drift claim:a regressed"]
        assert len(story.history) == 7

    def test_dropping_a_profile_removes_only_its_incidents(self):
        story = Story(profiles=BOTH)
        for profile in BOTH:
            story.sees(GOOD, BAD, BAD, profile=profile)
        story.configure(profiles=("surface",))
        assert [incident.resolution for incident in story.incidents] == [None, "removed"]


class TestDownIsNotDrift:
    def test_a_site_has_one_incident_however_many_watches_are_down(self):
        story = Story(profiles=BOTH)
        for observation in (GOOD, DOWN, DOWN, DOWN):
            for profile in BOTH:
                story.sees(observation, profile=profile)
        assert (story.told, story.state) == (["unavailable"], "unavailable")
        assert story.incidents[0].cause == "refused"
        assert story.confirms(GOOD).told == ["unavailable"]
        assert story.confirms(GOOD, profile="probe").told == ["unavailable -> recovered"]

    def test_any_answer_ends_it_and_a_fault_of_ours_does_not(self):
        story = Story().sees(GOOD).confirms(DOWN).confirms(UNSEEN)
        assert story.told == ["unavailable"]
        assert story.confirms(THROTTLED).told == ["unavailable -> recovered"]

    def test_a_watch_with_no_baseline_opens_none_while_another_answers(self):
        story = Story(profiles=BOTH).sees(GOOD, profile="probe").sees(DOWN, times=4)
        assert (story.told, story.state) == ([], "unavailable")

    @pytest.mark.parametrize(("listed", "told"), [(False, ["unavailable"]), (True, [])])
    def test_a_site_that_never_answers_is_told_unless_it_is_a_watchlists_row(self, listed, told):
        story = Story(profiles=BOTH, from_watchlist=listed)
        assert story.confirms(DOWN).confirms(DOWN, profile="probe").told == told

    def test_an_outage_leaves_open_drift_as_it_is(self):
        story = Story().sees(GOOD).confirms(BAD).confirms(DOWN).confirms(BAD)
        assert story.told == ["drift claim:a regressed", "unavailable -> recovered"]


class TestABrokenManifestWithdrawsNothing:
    @pytest.mark.parametrize("observation", [BROKEN, ABSENT])
    def test_it_is_itself_the_regression(self, observation):
        story = Story().sees(GOOD).sees(observation, times=4)
        assert (story.told, story.state) == (["drift check:manifest regressed"], "drifted")

    def test_it_does_not_recover_what_was_failing(self):
        story = Story().sees(GOOD).confirms(BAD).confirms(BROKEN).confirms(BAD)
        assert story.told == [
            "drift claim:a regressed",
            "drift check:manifest regressed -> recovered",
        ]


class TestNeverGreenWhenExpired:
    def test_a_result_goes_stale_with_no_daemon_and_that_alone_is_no_incident(self):
        story = Story().sees(GOOD).waits(DAY - 1)
        assert story.state == "passing"
        assert (story.waits(1).state, story.told) == ("stale", [])

    @pytest.mark.parametrize("doubt", [UNKNOWN, THROTTLED, UNSEEN])
    def test_inconclusive_checks_open_an_incident_at_expiry_and_a_result_closes_it(self, doubt):
        story = Story().sees(GOOD).confirms(doubt)
        assert (story.state, story.told) == ("passing", [])
        assert story.waits(DAY).sees(doubt).waits(DAY).told == ["stale"]
        assert story.incidents[0].severity == "warning"
        assert story.sees(GOOD).told == ["stale -> recovered"]

    def test_one_inconclusive_check_after_a_long_stop_is_not_enough(self):
        assert Story().sees(GOOD).waits(2 * DAY).sees(THROTTLED).waits(5).sees(GOOD).told == []

    def test_an_outage_explains_it_also_while_it_ends(self):
        story = Story().sees(GOOD).confirms(DOWN).waits(2 * DAY).confirms(GOOD)
        assert story.told == ["unavailable -> recovered"]

    def test_a_watch_that_never_held_has_nothing_to_go_stale(self):
        story = Story().sees(ABSENT).confirms(THROTTLED).waits(DAY)
        assert (story.state, story.told) == ("stale", [])

    def test_a_shorter_expires_after_applies_to_the_result_in_hand(self):
        story = Story().sees(GOOD).waits(600)
        story.configure(expires_after=300)
        assert story.state == "stale"


@pytest.mark.parametrize(
    ("observations", "state"),
    [
        ([], "pending"),
        ([THROTTLED], "pending"),
        ([seen(claim(), assertion(outcome="skipped"))], "partial"),
        ([seen(claim(outcome="unknown"))], "passing"),
        ([ABSENT, THROTTLED], "absent"),
    ],
)
def test_the_other_states(observations, state):
    assert Story().sees(*observations).state == state
