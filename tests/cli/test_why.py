import json

import pytest

from monitor.errors import OperatorError
from monitor.model.observation import Finding, ManifestStatus, Outcome, Verdict
from monitor.model.profile import DECLARED
from monitor.model.terms import Rule, Term
from monitor.text.times import rfc3339, to_second
from tests.support.daemon import Monitor, site_table
from tests.support.sites import probe_routes, route, serve
from tests.support.staged import Stage, fails, holds, site


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    stage.configure(site())
    return stage


def watch_of(stage):
    [watch] = json.loads(stage.run("why", "shop", "--json"))["watches"]
    return watch


def test_a_real_drift_is_explained_with_its_curl_line_and_the_next_step(tmp_path):
    with Monitor(tmp_path) as monitor, serve(probe_routes()) as shop:
        monitor.configure(site_table(shop.origin, profiles=["probe"]))
        monitor.start()
        monitor.wait_for_state("passing")
        shop.routes = [route("/cart", status=500), *probe_routes()]
        monitor.wait_for_state("drifted")
        done = monitor.run("why", shop.origin)
    assert done.returncode == 0
    for words in ("probe drifted since", "checkout", f"curl -i {shop.origin}/cart", "accept shop"):
        assert words in done.stdout
    assert "No daemon" not in done.stdout


def test_a_site_that_is_down_is_explained_once_for_all_its_profiles(tmp_path):
    with Monitor(tmp_path) as monitor, serve([{"fault": "hang-up"}]) as shop:
        monitor.configure(site_table(shop.origin, profiles=["probe", "openapi", "a2a"]))
        assert monitor.run("why", "shop").stdout.count("not been checked yet") == 1
        monitor.run("--once")
        text = monitor.run("why", "shop").stdout
    assert "probe, openapi, a2a unavailable since" in text
    assert text.count("Bring the site back") == 1


def test_a_site_that_was_never_checked_is_pending_and_no_database_is_made(tmp_path):
    stage = Stage(tmp_path)
    stage.path.write_text(site())
    text = stage.run("why", "shop")
    assert "It has not been checked yet." in text
    assert "No daemon is running" in text
    assert list(tmp_path.iterdir()) == [stage.path]


def test_a_pass_comes_with_its_times_and_what_was_not_tested(stage):
    began = stage.now + 1
    stage.observe(holds(), times=3, not_tested=("prices",))
    text = stage.run("why", "shop")
    assert f"probe passing since {to_second(began)}" in text
    assert f"expires      {to_second(stage.now + 86400)}" in text
    assert "next check" in text
    assert "prices" in text
    assert watch_of(stage)["advice"] == []


def test_an_unconfirmed_weakening_is_shown_with_its_terms_and_its_count(stage):
    stage.observe(holds(terms=(Term(Rule.PROMISE, "scope", ("a", "b")),)))
    stage.observe(holds(terms=(Term(Rule.PROMISE, "scope", ("a",)),)))
    [loss] = watch_of(stage)["losses"]
    assert (loss["change"], loss["before"], loss["after"]) == ("weakened", "scope a, b", "scope a")
    assert loss["confirmed_at"] is None
    assert "1 finding lost: seen in 1 of the 2 checks" in stage.run("why", "shop")


def test_a_drift_dates_from_its_confirmation_and_names_the_observations_to_compare(stage):
    good = stage.observe(holds())
    stage.observe(fails(), times=2)
    confirmed = stage.now
    stage.observe(fails(), times=3)
    assert watch_of(stage)["since"] == rfc3339(confirmed)
    text = stage.run("why", "shop")
    assert f"diff {good} {good + 1}" in text
    assert "Mend the cart." in text


def test_a_recovery_that_is_not_confirmed_says_so(stage):
    stage.observe(holds())
    stage.observe(fails(), times=2)
    stage.observe(holds())
    watch = watch_of(stage)
    assert watch["state"] == "drifted"
    assert watch["waiting"][0].startswith("1 finding holding again: seen in 1 of the 2")


def test_a_required_loss_is_not_offered_for_acceptance(stage):
    stage.configure(site(require=["affordance:checkout"]))
    stage.observe(fails(), times=2)
    text = stage.run("why", "shop")
    assert "cannot be accepted: affordance:checkout" in text
    assert "accept shop" not in text


def test_an_ignored_loss_says_why_nobody_was_told(stage):
    stage.configure(site(ignore=["affordance:checkout"]))
    stage.observe(holds())
    stage.observe(fails(), times=2)
    assert "not told because of `only` or `ignore`" in stage.run("why", "shop")


def test_what_failed_on_day_one_is_no_loss_but_has_its_fix(stage):
    stage.observe(fails())
    watch = watch_of(stage)
    assert (watch["state"], watch["losses"]) == ("failing", [])
    assert "Mend the cart." in stage.run("why", "shop")


def test_one_missed_check_leaves_the_date_of_the_state_alone(stage):
    stage.observe(holds())
    began = stage.now
    stage.go_down()
    watch = watch_of(stage)
    assert (watch["state"], watch["since"]) == ("passing", rfc3339(began))
    assert watch["waiting"][0].startswith("It is down: seen in 1 of the 2")


def test_an_outage_gives_its_cause_and_is_not_restarted_by_a_blip(stage):
    stage.observe(holds())
    stage.go_down(times=2)
    began = stage.now
    stage.observe(holds())
    stage.go_down()
    text = stage.run("why", "shop")
    assert f"probe unavailable since {to_second(began)}" in text
    assert "the connection was refused" in text
    assert "curl -i https://shop.example/.well-known/probe.json" in text


def test_an_expired_result_is_stale_although_no_daemon_said_so(stage):
    stage.configure(site(expires_after="1m"))
    stage.observe(holds())
    text = stage.run("why", "shop")
    assert f"probe stale since {to_second(stage.now + 60)}" in text
    assert "pass" not in text


def test_an_absent_profile_says_what_came_instead(stage):
    stage.observe(reading=ManifestStatus.ABSENT, verdict=Verdict.FAIL, observed="status 404")
    text = stage.run("why", "shop")
    assert "has never offered PROBE" in text
    assert "status 404" in text


def test_what_was_skipped_is_named(stage):
    stage.observe(holds(), Finding("assertion", "order", Outcome.SKIPPED, "it writes"))
    assert watch_of(stage)["state"] == "partial"
    assert "it writes" in stage.run("why", "shop")


def test_a_silence_is_shown_with_its_reason(stage):
    stage.run("silence", "shop", "--why", "moving house")
    assert "moving house" in stage.run("why", "shop")
    assert json.loads(stage.run("why", "shop", "--json"))["quiet"]["why"] == "moving house"


def test_a_surface_claim_is_called_declared(stage):
    stage.configure(site(profiles=["surface"]))
    stage.observe(holds("no-tracking", "claim"), profile="surface")
    assert DECLARED in stage.run("why", "shop")


def test_a_sites_text_cannot_steer_the_terminal(stage):
    odd = "\x1b[2J\ud800\n"
    stage.observe(holds(odd))
    stage.observe(fails(odd, observed=odd, fix=odd), times=2)
    assert r"affordance \x1b[2J\ud800\n" in stage.run("why", "shop")
    assert watch_of(stage)["losses"][0]["id"] == odd


def test_a_misspelt_site_gets_a_suggestion(stage):
    with pytest.raises(OperatorError, match='did you mean "shop"'):
        stage.run("why", "shpo")


def test_history_does_not_call_a_check_a_pass_in_which_a_promise_went(stage):
    stage.observe(holds(), holds("search"))
    stage.observe(holds())
    lines = [line for line in stage.run("history", "shop").splitlines() if " probe " in line]
    assert [line.split()[-1] for line in lines] == ["lost", "pass"]
