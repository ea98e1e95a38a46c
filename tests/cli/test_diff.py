import json

import pytest

from monitor.errors import OperatorError
from monitor.model.profile import DECLARED
from monitor.model.terms import Rule, Term
from tests.support.daemon import Monitor, site_table
from tests.support.sites import claim, serve, surface_routes
from tests.support.staged import Stage, fails, holds, site


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    stage.configure(site(), site("staging"))
    return stage


def differences(stage, *ids):
    found = json.loads(stage.run("diff", *ids, "--json"))["findings"]
    return {each["id"]: each["difference"] for each in found}


def test_real_checks_differ_only_when_the_site_does(tmp_path):
    with Monitor(tmp_path) as monitor, serve(surface_routes()) as shop:
        monitor.configure(site_table(shop.origin, profiles=["surface"]))
        monitor.run("recheck", "shop")
        monitor.run("recheck", "shop")
        shop.routes = surface_routes([claim("no-tracking", state="asserted")])
        monitor.run("recheck", "shop")
        same, changed = monitor.json("diff", 1, 2), monitor.run("diff", 2, 3)
    assert (same["findings"], same["reports_differ"]) == ([], False)
    assert changed.returncode == 0
    assert f"claim no-tracking changed ({DECLARED})" in changed.stdout
    assert "  - evidence state tested\n  + evidence state asserted  weakened\n" in changed.stdout


def test_findings_are_added_removed_or_changed_and_the_rest_is_left_out(stage):
    first = stage.observe(holds("same"), holds("gone"), holds("broken"))
    second = stage.observe(holds("same"), holds("new"), fails("broken"))
    expected = {"gone": "removed", "broken": "changed", "new": "added"}
    assert differences(stage, first, second) == expected
    assert differences(stage, second, first) == expected | {"gone": "added", "new": "removed"}
    assert "  - pass: status 200\n  + fail: status 500\n" in stage.run("diff", first, second)


def test_a_term_that_promises_more_is_no_weakening(stage):
    first = stage.observe(holds(terms=(Term(Rule.FLOOR, "minLength", number=1),)))
    second = stage.observe(holds(terms=(Term(Rule.FLOOR, "minLength", number=2),)))
    [finding] = json.loads(stage.run("diff", first, second, "--json"))["findings"]
    assert finding["terms"] == [
        {"before": "minLength 1", "after": "minLength 2", "change": "edited"}
    ]


def test_evidence_that_ran_out_is_a_difference(stage):
    ids = stage.observe(holds()), stage.observe(holds(expired=True))
    assert "+ expired" in stage.run("diff", *ids)


def test_what_could_not_be_read_is_not_called_removed(stage):
    first = stage.observe(holds())
    for second in (stage.go_down(), stage.observe(unread=("affordance:*",))):
        assert differences(stage, first, second) == {"checkout": "unread"}
        assert "1 finding could not be compared" in stage.run("diff", first, second)


def test_two_sites_can_be_compared(stage):
    ids = stage.observe(holds()), stage.observe(holds(), name="staging")
    assert stage.run("diff", *ids).endswith("No finding differs.\n")


def test_a_difference_outside_the_findings_is_mentioned(stage):
    ids = stage.observe(holds()), stage.observe(holds(), report={"service": "New name"})
    assert "The reports differ" in stage.run("diff", *ids)


def test_a_sites_text_cannot_steer_the_terminal(stage):
    ids = stage.observe(), stage.observe(holds("\x1b[2J\ud800"))
    assert r"affordance \x1b[2J\ud800 added" in stage.run("diff", *ids)


@pytest.mark.parametrize("missing", [0, 2, 10**30])
def test_an_unknown_id_is_named(stage, missing):
    with pytest.raises(OperatorError, match=f"no observation {missing};"):
        stage.run("diff", stage.observe(), missing)
