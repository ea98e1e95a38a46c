"""What is told while an incident is open, and what `accept` then takes."""

import pytest
from msgspec.structs import replace

from monitor.model.observation import WHOLE, Cause, Finding, Lifetime, Outcome
from monitor.model.terms import Rule, Term
from monitor.render.summary import title
from monitor.text.times import DAY
from tests.support.story import DOWN, START, THROTTLED, Story, claim, seen

WEAKENED, REDEFINED = "drift claim:a weakened", "drift claim:a redefined"


def saying(text, **keys):
    return seen(claim(says=text, **keys))


def checked(*failing, checks=("status", "text", "header")):
    """An assertion with several checks. A wrong status explains the others."""
    terms = {name: Term(Rule.PROMISE, name) for name in checks}
    return seen(
        Finding(
            "assertion",
            "cart",
            Outcome.FAIL if failing else Outcome.PASS,
            terms=tuple(terms.values()),
            failing=tuple(sorted(WHOLE if name == "status" else name for name in failing)),
            holding=tuple(term for name, term in terms.items() if failing and name not in failing),
        )
    )


def decisions(acceptance):
    return [each.decision for each in acceptance.losses]


class TestAClaimIsAPromiseWhateverItDeclares:
    UNKNOWN = seen(claim(outcome="unknown", state="asserted", says="No cookies."))

    @pytest.mark.parametrize(
        ("then", "told"),
        [
            (seen(), ["drift claim:a withdrawn"]),
            (saying("No cookies.", outcome="fail", state="asserted"), ["drift claim:a regressed"]),
            (saying("Cookies.", outcome="unknown", state="asserted"), [REDEFINED]),
            (saying("No\u200b cookies.", outcome="unknown", state="asserted"), [REDEFINED]),
            (saying("No cookies.", outcome="unknown", state="asserted", scope=()), [WEAKENED]),
            (saying(" No\r\n\tcookies. ", outcome="unknown", state="asserted"), []),
            (saying("No cookies.", state="asserted"), []),
        ],
    )
    def test_one_declared_unknown_is_in_the_baseline(self, then, told):
        assert Story().sees(self.UNKNOWN).sees(then, times=4).told == told

    def test_it_meets_require(self):
        story = Story(require=("claim:a",)).sees(self.UNKNOWN, times=4)
        assert (story.told, story.state) == ([], "passing")

    def test_pass_ranks_over_unknown_once_it_is_confirmed(self):
        passing = saying("No cookies.", state="asserted")
        story = Story().sees(self.UNKNOWN, passing).confirms(self.UNKNOWN)
        assert story.told == []
        story.confirms(passing).confirms(self.UNKNOWN).accepts()
        assert story.confirms(seen()).told == [f"{WEAKENED} -> accepted", "drift claim:a withdrawn"]

    def test_one_that_fails_on_day_one_joins_when_it_no_longer_does(self):
        story = Story().sees(seen(claim(outcome="fail"))).confirms(seen())
        assert story.confirms(self.UNKNOWN).confirms(seen()).told == ["drift claim:a withdrawn"]


class TestEveryFurtherLossIsTold:
    def test_another_term_opens_another_incident_and_each_ends_with_its_own_loss(self):
        story = Story().sees(seen(claim(scope="xyz"))).confirms(seen(claim(scope="yz")))
        first = story.incidents[0]
        assert story.sees(seen(claim(scope="z")), times=5).told == [WEAKENED] * 2
        assert story.incidents[0] == first
        assert "scope y" in title(story.incidents[1])
        assert story.confirms(seen(claim(scope="xz"))).told == [
            f"{WEAKENED} -> recovered",
            WEAKENED,
        ]

    def test_a_term_that_falls_further_is_told_and_one_that_rises_part_of_the_way_is_not(self):
        top, middle, low = (seen(claim(state=each)) for each in ("attested", "tested", "asserted"))
        assert Story().sees(top).confirms(middle).confirms(low).told == [WEAKENED] * 2
        assert Story().sees(top).confirms(low).sees(middle, times=4).told == [WEAKENED]

    def test_a_term_that_is_dropped_while_the_finding_fails_is_told(self):
        story = Story().sees(seen(claim())).confirms(seen(claim(outcome="fail")))
        assert len(story.confirms(seen(claim(outcome="fail", scope=()))).incidents) == 2

    def test_another_check_is_told(self):
        story = Story(profiles=("probe",)).sees(checked()).confirms(checked("text"))
        assert len(story.sees(checked("text", "header"), times=4).incidents) == 2

    def test_a_lesser_symptom_of_a_total_failure_is_not(self):
        story = Story(profiles=("probe",)).sees(checked()).confirms(checked("status", "text"))
        assert story.sees(checked("text"), times=4).told == ["drift assertion:cart regressed"]

    def test_checks_that_held_on_day_one_are_watched(self):
        story = Story(profiles=("probe",)).sees(checked("text"), times=3)
        assert story.told == []
        assert len(story.confirms(checked("text", "header")).incidents) == 1
        assert story.confirms(checked("text")).incidents[0].resolution == "recovered"

    def test_a_check_that_never_held_is_no_loss_when_it_is_edited_or_added(self):
        story = Story(profiles=("probe",)).sees(checked("text"))
        other = checked("words", "size", checks=("status", "header", "words", "size"))
        assert story.sees(other, times=4).told == []

    def test_an_accepted_check_is_watched_again_once_it_holds(self):
        story = Story(profiles=("probe",)).sees(checked()).confirms(checked("text"))
        assert "what fails of assertion:cart" in story.accepts().warning
        assert len(story.sees(checked("text"), times=3).incidents) == 1
        assert len(story.confirms(checked()).confirms(checked("text")).incidents) == 2


class TestAcceptTakesWhatWasShown:
    @pytest.mark.parametrize("then", [saying("three"), seen()])
    def test_an_incident_that_the_site_has_moved_on_from_points_to_the_newer(self, then):
        story = Story().sees(saying("one")).confirms(saying("two")).confirms(then)
        [refusal] = story.accepts(incident=1).refusals()
        assert "Review incident 2." in refusal
        assert story.standings["claim:a"].baseline.terms == claim(says="one").terms
        story.accepts(incident=2)
        assert [each.resolution for each in story.incidents] == ["accepted"] * 2

    def test_a_text_that_comes_back_belongs_to_the_incident_that_told_it(self):
        story = Story().sees(saying("one")).confirms(saying("two")).confirms(saying("three"))
        story.confirms(saying("two"))
        assert [each.changes[0].details[0].after for each in story.incidents] == ["two", "three"]
        assert [each.incident for each in story.accepts(incident=2).losses] == [1]
        assert decisions(story.accepts(incident=1)) == ["accepted"]

    def test_a_text_seen_once_since_is_left_and_then_told(self):
        story = Story().sees(saying("one")).confirms(saying("two")).sees(saying("three"))
        assert decisions(story.accepts()) == ["accepted", "unconfirmed"]
        assert story.confirms(saying("three")).told == [f"{REDEFINED} -> accepted", REDEFINED]

    def test_a_gain_seen_once_during_the_loss_is_not_taken(self):
        weak = seen(claim(state="asserted"))
        story = Story().sees(seen(claim())).confirms(weak)
        story.sees(seen(claim(state="asserted", scope=("GET /", "GET /blip")))).accepts()
        assert story.sees(weak, times=4).told == [f"{WEAKENED} -> accepted"]

    def test_only_the_losses_on_the_page_are_taken(self):
        story = Story().sees(seen(claim(), claim("b"))).confirms(seen(claim(scope=()), claim("b")))
        page = [change.token for change in story.incidents[0].changes]
        story.confirms(seen(claim(scope=())))
        assert decisions(story.accepts(shown=page)) == ["accepted", "superseded"]
        assert story.told == [f"{WEAKENED} -> accepted", "drift claim:b withdrawn"]

    def test_what_is_required_may_be_reworded_and_not_weakened(self):
        story = Story(require=("claim:a",)).sees(saying("one")).confirms(saying("two"))
        assert decisions(story.accepts()) == ["accepted"]
        assert decisions(story.confirms(saying("three", scope=())).accepts()) == ["required"]

    def test_a_blip_of_what_is_ignored_is_no_reason_to_fail(self):
        assert decisions(Story(ignore=("claim:a",)).sees(seen(claim()), seen()).accepts()) == []


class TestWhatComesAndGoes:
    @pytest.mark.parametrize("confirm", [2, 3, 9])
    @pytest.mark.parametrize("fault", [seen(claim(outcome="fail")), seen(), saying("x"), DOWN])
    def test_eight_in_twenty_checks_open_one_flapping_incident(self, fault, confirm):
        good = seen(claim())
        story = Story(confirm=confirm).sees(good).sees(fault, good, times=7)
        assert story.told == []
        [incident] = story.sees(fault).incidents
        assert incident.flapping
        [incident] = story.sees(good, fault, times=30).sees(good, times=9).incidents
        assert incident.resolution is None
        assert story.sees(good).incidents[0].resolution == "recovered"

    def test_seven_in_twenty_do_not(self):
        good = seen(claim())
        assert Story().sees(good).sees(seen(), good, good, times=20).told == []


class TestRetryAfterPutsOffNoAlert:
    def test_not_a_warning_of_expiry(self):
        life = Lifetime("claim", "a", START - 99 * DAY, START + DAY)
        story = Story().sees(seen(claim()), seen(claim(), lifetimes=(life,), retry_after=DAY))
        assert story.watch.next_due - story.now <= story.site.retry

    def test_not_an_outage_whose_first_check_was_spoilt_by_our_network(self):
        story = Story().sees(seen(claim())).sees(DOWN, blind=True)
        story.sees(replace(DOWN, cause=Cause.STATUS, retry_after=DAY))
        assert "unavailable" not in story.told
        assert story.watch.next_due - story.now <= 4 * story.site.retry

    def test_not_the_check_when_a_certificate_comes_near_its_end(self):
        life = Lifetime("certificate", "shop.example", START - 99 * DAY, START + 7 * DAY + 600)
        story = Story().sees(replace(THROTTLED, lifetimes=(life,), retry_after=DAY))
        assert story.watch.next_due < START + 601


def test_a_replaced_intermediate_resolves_its_warning_beside_an_open_loss():
    def chain(issuer, days):
        return tuple(
            Lifetime("certificate", name, START - 900 * DAY, START + left * DAY)
            for name, left in (("shop.example", 80), (f"shop.example ({issuer})", days))
        )

    story = Story().sees(seen(claim())).confirms(seen(lifetimes=chain("R3", 2)))
    assert story.confirms(seen(lifetimes=chain("R10", 400))).told == [
        "drift claim:a withdrawn",
        "expiring certificate:shop.example (R3) expiring -> recovered",
    ]
