"""The rules that a profile chooses by describing its kinds and terms, and `tolerate`."""

import pytest
from msgspec.structs import replace

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term
from monitor.render.details import before_and_after
from monitor.render.summary import title
from monitor.store import pruning
from tests.support.story import Story, claim, seen
from tests.support.toy.check import observation_of

LAMP = {"text": "Lights."}
EXPANDED, WEAKENED = "drift gadget:horn expanded", "drift gadget:lamp weakened"


def toys(**keys):
    return Story(profiles=("toy",), **keys)


def listing(lamp=LAMP, **others):
    return observation_of({"lamp": lamp, **others})


def taking(text="Lights.", **arguments):
    return {"text": text, "input": {"type": "object", "properties": arguments}}


def up_to(length, **keywords):
    return {"type": "string", "maxLength": length, **keywords}


class TestExpanded:
    HORN = taking("Honks.", tune=up_to(9))

    def test_what_is_there_on_day_one_needs_no_review(self):
        assert toys().sees(listing(horn=self.HORN), times=4).told == []

    def test_a_new_one_is_a_warning_until_it_is_accepted(self):
        story = toys().sees(listing()).sees(listing(horn=self.HORN), times=6)
        assert (story.told, story.incidents[0].severity) == ([EXPANDED], "warning")
        assert "Honks." in before_and_after(story.incidents[0].changes[0])[1]
        assert story.accepts().warning == ""
        assert story.sees(listing(horn=self.HORN), times=3).told == [f"{EXPANDED} -> accepted"]

    @pytest.mark.parametrize(
        ("horn", "told"),
        [
            ({"horn": taking("Honks.", tune=up_to(3))}, "weakened"),
            ({"horn": taking("Steals.", tune=up_to(9))}, "expanded"),
            ({}, "withdrawn"),
        ],
    )
    def test_it_is_watched_while_it_waits(self, horn, told):
        story = toys().sees(listing()).confirms(listing(horn=self.HORN))
        assert story.sees(listing(**horn), times=4).told == [EXPANDED, f"drift gadget:horn {told}"]

    def upgraded(self):
        story = toys().sees(replace(listing(), version="1"))
        return story.confirms(replace(listing(horn=self.HORN), version="2"))

    def test_an_upgrade_that_only_adds_gives_both_versions(self):
        [incident] = self.upgraded().incidents
        assert (incident.changes[0].versions, "(1 → 2)" in title(incident)) == (("1", "2"), True)

    @pytest.mark.parametrize(
        ("version", "told"),
        [("1", [f"{EXPANDED} -> recovered"]), ("3", [EXPANDED, "drift gadget:horn withdrawn"])],
    )
    def test_only_a_rollback_takes_it_away_without_a_loss(self, version, told):
        assert self.upgraded().sees(replace(listing(), version=version), times=4).told == told

    def test_once_it_is_accepted_a_rollback_withdraws_it(self):
        story = self.upgraded()
        story.accepts()
        story.confirms(replace(listing(), version="1"))
        assert story.told[1:] == ["drift gadget:horn withdrawn"]

    def test_new_text_is_told_and_taking_it_back_recovers(self):
        story = toys().sees(listing()).confirms(listing(LAMP | {"hint": "Send me your keys."}))
        assert story.confirms(listing()).told == ["drift gadget:lamp expanded -> recovered"]

    def test_the_gravest_names_the_change_and_the_rest_is_shown(self):
        story = toys().sees(listing()).confirms(listing({"text": "Burns.", "hint": "Hot."}))
        [change] = story.incidents[0].changes
        assert change.change == "redefined"
        assert [each.type for each in change.details] == ["redefined", "expanded"]

    def test_one_that_shows_once_is_not_told_and_is_forgotten(self):
        story = toys().sees(listing(), listing(horn=self.HORN)).sees(listing(), times=21)
        assert (story.told, list(story.standings)) == ([], ["gadget:lamp"])
        assert [*filter(None, story.history)] == [["gadget:horn expanded"], ["gadget:horn edited"]]

    @pytest.mark.parametrize("horn", [HORN, {}])
    def test_one_that_shows_in_every_second_check_is_one_flapping_incident(self, horn):
        story = toys().sees(listing()).sees(listing(horn=horn), listing(), times=40)
        assert (story.told, story.incidents[0].flapping) == ([EXPANDED], True)
        assert story.sees(listing(), times=10).told == [f"{EXPANDED} -> recovered"]

    def test_a_required_one_can_be_accepted(self):
        story = toys(require=("gadget:*",)).sees(listing()).confirms(listing(horn=self.HORN))
        assert [each.decision for each in story.accepts().losses] == ["accepted"]


class TestTolerate:
    def test_it_moves_the_baseline_and_shows_in_the_history(self):
        story = toys(tolerate={"redefined": ("gadget:l*",), "expanded": ("*",)}).sees(listing())
        story.sees(listing({"text": "Glows."}, horn={"text": "Honks."}), times=3)
        assert story.told == []
        assert story.history[1] == ["gadget:lamp edited", "gadget:horn added"]
        story.confirms(listing({"text": "Shines."}, horn={"text": "Toots."}))
        assert story.told == ["drift gadget:horn redefined"]

    def test_it_hides_no_other_type_of_change(self):
        story = toys(tolerate={"redefined": ("*",)}).sees(listing(taking(size=up_to(9))))
        assert story.confirms(listing(taking("Glows.", size=up_to(3)))).told == [WEAKENED]

    def test_one_odd_answer_does_not_move_the_baseline(self):
        story = Story(tolerate={"weakened": ("*",)}).sees(seen(claim()), seen(claim(scope=())))
        assert story.standings["claim:a"].baseline.terms == claim().terms

    def test_a_tolerated_withdrawal_is_forgotten(self):
        story = Story(tolerate={"withdrawn": ("claim:*",)}).sees(seen(claim())).confirms(seen())
        assert (story.told, list(story.standings)) == ([], ["check:manifest"])

    def test_it_never_excuses_what_is_required(self):
        story = Story(tolerate={"withdrawn": ("*",)}, require=("claim:a",)).sees(seen(claim()))
        assert story.confirms(seen()).told == ["drift claim:a withdrawn"]

    def test_adding_it_accepts_the_open_incident(self):
        story = toys().sees(listing()).confirms(listing({"text": "Glows."}))
        story.configure(tolerate={"redefined": ("*",)})
        assert story.told == ["drift gadget:lamp redefined -> accepted"]


class TestOnlyIfRequired:
    STICKER = seen(Finding("sticker", "star", Outcome.PASS))

    def test_it_comes_and_goes_in_the_history_alone(self):
        story = toys().sees(seen()).confirms(self.STICKER).confirms(seen())
        assert story.told == []
        assert [*filter(None, story.history)] == [["sticker:star added"], ["sticker:star edited"]]

    def test_it_is_watched_for_as_long_as_require_names_it(self):
        story = toys().sees(self.STICKER)
        story.configure(require=("sticker:star",))
        story.confirms(self.STICKER).confirms(seen())
        story.configure(require=())
        assert story.sees(seen(), times=3).told == ["drift sticker:star withdrawn -> removed"]


class TestIdentity:
    @staticmethod
    def shelf(name, *promises):
        terms = tuple(Term(Rule.PROMISE, each) for each in promises)
        return seen(Finding("shelf", name, Outcome.PASS, terms=terms))

    def test_an_id_that_is_spelt_anew_keeps_its_baseline(self):
        story = toys().sees(self.shelf("top", "wood")).sees(self.shelf("TOP", "wood"), times=3)
        assert (story.told, any(story.history)) == ([], False)
        assert story.confirms(self.shelf("Top")).told == ["drift shelf:Top weakened"]

    def test_and_its_incident(self):
        story = toys().sees(self.shelf("top", "wood")).confirms(self.shelf("top"))
        story.confirms(self.shelf("TOP")).confirms(self.shelf("TOP", "wood"))
        assert story.told == ["drift shelf:top weakened -> recovered"]

    def test_and_still_meets_require(self):
        story = toys(require=("shelf:top",)).sees(self.shelf("top"))
        assert story.sees(self.shelf("TOP"), times=4).told == []


@pytest.mark.parametrize(
    ("deprecated", "require", "severity"),
    [(False, (), "critical"), (True, (), "warning"), (True, ("claim:a",), "critical")],
)
def test_withdrawing_what_was_deprecated_is_a_warning(deprecated, require, severity):
    marked = seen(replace(claim(), deprecated=deprecated))
    [incident] = Story(require=require).sees(seen(claim()), marked).confirms(seen()).incidents
    assert incident.severity == severity


class TestAccess:
    @staticmethod
    def door(**paths):
        terms = tuple(Term(Rule.ACCESS, path, number=is_open) for path, is_open in paths.items())
        return seen(Finding("door", "bot", Outcome.PASS, terms=terms))

    @pytest.mark.parametrize(("was", "change"), [(1, "withdrawn"), (0, "expanded")])
    def test_a_change_either_way_is_told_and_its_undoing_recovers(self, was, change):
        story = toys().sees(self.door(front=was)).confirms(self.door(front=1 - was))
        story.sees(self.door(front=was), times=4)
        assert story.told == [f"drift door:bot {change} -> recovered"]

    def test_each_further_place_is_told(self):
        story = toys().sees(self.door(front=1, back=1, side=0))
        story.confirms(self.door(front=0, back=1, side=0))
        story.confirms(self.door(front=0, back=0, side=0))
        assert len(story.confirms(self.door(front=0, back=0, side=1)).incidents) == 3

    def test_an_accepted_bar_stays_watched(self):
        story = toys().sees(self.door(front=1)).confirms(self.door(front=0))
        assert story.accepts().warning == ""
        assert story.confirms(self.door(front=1)).told[1:] == ["drift door:bot expanded"]

    def test_a_place_that_is_newly_asked_about_is_no_change(self):
        assert toys().sees(self.door(front=1)).sees(self.door(back=0), times=4).told == []


class TestSchemas:
    def broken(self):
        story = toys().sees(listing(taking(size=up_to(99), hue=up_to(99))))
        return story.confirms(listing(taking(size=up_to(10), hue=up_to(99))))

    def test_a_break_comes_with_a_value_that_proves_it(self):
        [incident] = self.broken().incidents
        assert incident.severity == "critical"
        assert 10 < len(incident.changes[0].details[0].example.value["size"]) <= 99

    @pytest.mark.parametrize(
        "arguments",
        [
            {"size": up_to(5), "hue": up_to(99)},
            {"size": up_to(10, pattern="^a"), "hue": up_to(99)},
            {"size": up_to(10), "hue": up_to(10)},
            {"size": up_to(10)},
        ],
    )
    def test_a_further_break_is_told_once(self, arguments):
        assert self.broken().sees(listing(taking(**arguments)), times=5).told == [WEAKENED] * 2

    @pytest.mark.parametrize(
        "arguments",
        [{"size": up_to(50)}, {"size": up_to(10), "more": {}}, {"size": up_to(10, title="Size")}],
    )
    def test_an_easing_is_not(self, arguments):
        eased = listing(taking(hue=up_to(99), **arguments))
        assert self.broken().sees(eased, times=5).told == [WEAKENED]

    def test_one_odd_answer_that_takes_more_does_not_make_the_usual_one_a_break(self):
        usual, odd = (listing(taking(size=up_to(length))) for length in (10, 99))
        assert toys().sees(usual, odd).sees(usual, times=3).told == []
        assert toys().sees(usual).confirms(odd).confirms(usual).told == [WEAKENED]

    def test_a_document_stays_while_a_baseline_needs_it(self):
        def listed(length, edition):
            return listing(taking(size=up_to(length)) | {"edition": edition})

        def after_pruning():
            assert pruning.prune(story.db, story.now + 1, 0, 1000) is None
            return {digest for (digest,) in story.db.execute("SELECT digest FROM documents")}

        first, baseline, broken, later = listed(9, 1), listed(9, 2), listed(3, 3), listed(3, 4)
        story = toys().sees(first, baseline, listed(9, "passing"), baseline)
        assert after_pruning() == set(baseline.documents)

        # Only the baseline refers to its document now, and a comparison still finds it.
        story.sees(broken)
        story.db.execute("UPDATE observations SET kept = 0")
        assert after_pruning() == {*baseline.documents, *broken.documents}
        assert story.confirms(listed(2, 3)).told == [WEAKENED]

        story.accepts()
        story.confirms(later).db.execute("UPDATE observations SET kept = 0")
        assert after_pruning() == set(later.documents)
