"""Nothing that one observation alone says may open, resolve or forget anything."""

from monitor.model.observation import Finding, Outcome
from monitor.render.summary import title
from monitor.text.times import DAY
from tests.support.story import (
    ABSENT,
    BROKEN,
    DOWN,
    THROTTLED,
    Story,
    assertion,
    check,
    claim,
    seen,
)

GOOD = seen(claim())


def docs(json):
    """A resource that never held as a whole, though one of its checks did."""
    resource = Finding("resource", "docs", Outcome.FAIL)
    return seen(resource, check("VARY", "fail", resource.key), check("JSON", json, resource.key))


def test_a_blip_of_something_that_a_wildcard_requires_is_no_withdrawal():
    story = Story(require=("claim:*",)).sees(GOOD, seen(claim(), claim("beta")))
    assert story.sees(GOOD, times=4).told == []


def test_a_required_name_that_shows_once_is_still_awaited():
    story = Story(require=("claim:beta",)).sees(GOOD, seen(claim(), claim("beta")))
    assert story.sees(GOOD, times=4).told == ["drift claim:beta withdrawn"]


def test_a_check_that_is_missing_once_keeps_its_baseline_and_its_loss():
    story = Story().sees(docs("pass"), seen()).confirms(docs("fail"))
    assert story.sees(seen(), docs("fail")).told == ["drift check:JSON regressed"]
    assert story.confirms(seen()).told == ["drift check:JSON regressed -> removed"]


def test_a_required_manifest_that_is_broken_and_then_gone_is_one_incident():
    story = Story(require=("claim:a",)).confirms(BROKEN).sees(ABSENT, times=4)
    assert story.told == ["drift check:manifest regressed"]
    assert "XENIA Surface manifest regressed" in title(story.incidents[0])


def test_drift_that_leaves_other_findings_unjudged_is_not_told_again_as_stale():
    hanging = seen(claim(outcome="fail"), Finding("claim", "b", Outcome.UNKNOWN))
    story = Story().sees(seen(claim(), claim("b"))).confirms(hanging).waits(DAY)
    assert (story.state, story.told) == ("stale", ["drift claim:a regressed"])
    assert story.confirms(THROTTLED).told[1:] == ["stale"]


def test_a_required_assertion_that_never_held_cannot_be_edited_into_a_recovery():
    story = Story(profiles=("probe",), require=("assertion:cart",))
    story.confirms(seen(assertion(outcome="fail")))
    assert story.sees(seen(assertion(status=("200", "500"))), times=4).told == [
        "drift assertion:cart weakened"
    ]
    assert story.confirms(seen(assertion())).incidents[0].resolution == "recovered"


def test_an_assertion_that_nobody_relied_on_may_be_corrected_and_then_holds():
    story = Story().confirms(seen(assertion(outcome="fail"))).confirms(seen(assertion(path="/v2")))
    story.confirms(seen(assertion(outcome="fail", path="/v2")))
    assert story.told == ["drift assertion:cart regressed"]


def test_adding_a_profile_to_a_site_that_is_down_is_no_recovery():
    story = Story().confirms(DOWN)
    story.configure(profiles=("surface", "probe"))
    assert story.sees(DOWN, times=3, profile="probe").told == ["unavailable"]


def test_accept_takes_the_confirmed_terms_and_not_those_seen_once_since():
    weak = seen(claim(state="asserted"))
    story = Story().sees(GOOD).confirms(weak).sees(seen(claim(state="asserted", scope=("z",))))
    story.accepts()
    assert story.sees(weak, times=4).told == ["drift claim:a weakened -> accepted"]


def test_a_manifest_that_never_repeats_itself_is_not_retried_for_ever():
    story = Story().sees(GOOD)
    for number in range(9):
        story.sees(seen(claim(), claim(f"new-{number}")))
    assert not story.retrying
    assert story.sees(seen(claim(outcome="fail"))).watch.next_due == story.now + story.site.retry


def test_a_result_says_what_it_leaves_open():
    assert "1 finding skipped" in Story().sees(seen(assertion(outcome="skipped"))).watch.note
    assert "expired evidence" in Story().sees(seen(claim(expired=True))).watch.note
