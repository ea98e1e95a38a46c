"""A baseline of an older revision: only what that one read otherwise has its day one."""

import json

import pytest
from msgspec.structs import replace

from monitor.drift import remasked
from monitor.model.observation import Finding, Outcome, Revised
from monitor.model.terms import Rule, Schema, Term
from monitor.profiles import PROFILES
from tests.support.story import BROKEN, DOWN, Story, seen

NEWER = PROFILES["mcp"].revision + 1


def tool(name="find", outcome="pass", **texts):
    terms = tuple(Term(Rule.WORDING, term, (text,)) for term, text in texts.items())
    return Finding("tool", name, Outcome(outcome), terms=terms)


def reading(*findings, anew=(("tool:*", "title"),), revision=NEWER):
    return seen(*findings, revised=tuple(Revised(revision, *each) for each in anew))


@pytest.fixture
def story():
    return Story(profiles=("mcp",))


@pytest.fixture
def upgrade(monkeypatch):
    return lambda: monkeypatch.setitem(PROFILES, "mcp", replace(PROFILES["mcp"], revision=NEWER))


def test_a_term_that_is_newly_read_is_quiet_once_and_then_watched(story, upgrade):
    story.sees(seen(tool(description="a")))
    upgrade()
    assert story.confirms(reading(tool(description="a", title="b"))).told == []
    story.confirms(reading(tool(description="a", title="c")))
    assert story.told == ["drift tool:find redefined"]


def test_the_other_terms_are_judged_in_the_same_check(story, upgrade):
    story.sees(seen(tool(description="a")))
    upgrade()
    [incident] = story.confirms(reading(tool(description="b", title="b"))).incidents
    assert [each.subject for each in incident.changes[0].losses] == ["description"]


def test_what_the_baselines_own_revision_read_has_no_day_one(story, upgrade):
    story.sees(seen(tool(title="a")))
    upgrade()
    story.confirms(reading(tool(title="b"), revision=NEWER - 1))
    assert story.told == ["drift tool:find redefined"]


def test_a_finding_that_is_newly_read_is_quiet_and_any_other_new_one_is_told(story, upgrade):
    story.sees(seen(tool()))
    upgrade()
    story.confirms(reading(tool(), tool("read"), tool("new"), anew=[("tool:read",)]))
    assert story.told == ["drift tool:new expanded"]


def test_a_finding_that_is_read_otherwise_is_still_missed(story, upgrade):
    story.sees(seen(tool()))
    upgrade()
    assert story.confirms(reading(anew=[("tool:*",)])).told == ["drift tool:find withdrawn"]


@pytest.mark.parametrize("first", [DOWN, BROKEN, reading(tool(outcome="unknown"))])
def test_day_one_waits_for_a_check_that_reads_everything(story, upgrade, first):
    story.sees(seen(tool(title="a")))
    upgrade()
    assert story.sees(first).confirms(reading(tool(title="b"))).told == []


@pytest.mark.parametrize("anew", [("tool:*",), ("tool:*", "title")])
def test_a_loss_in_what_is_read_otherwise_stays_open_until_it_is_mended(story, upgrade, anew):
    story.sees(seen(tool(title="a"))).confirms(seen(tool(title="b")))
    upgrade()
    story.confirms(reading(tool(title="b"), anew=[anew]))
    assert story.told == ["drift tool:find redefined"]
    story.confirms(reading(tool(title="a"), anew=[anew]))
    assert story.told == ["drift tool:find redefined -> recovered"]


def test_an_incident_follows_a_text_into_the_term_that_holds_it_now(story, upgrade):
    def listing(text):
        term = Term(Rule.WORDING, "argument q", ("default: 1", f"description: {text}"))
        return reading(replace(tool(), terms=(term,)), anew=[("tool:*", "*argument*")])

    story.sees(seen(tool(**{"description of argument q": "a"})))
    story.confirms(seen(tool(**{"description of argument q": "b"})))
    upgrade()
    assert story.confirms(listing("b")).told == ["drift tool:find redefined"]
    assert story.confirms(listing("a")).told == ["drift tool:find redefined -> recovered"]


def test_an_incident_follows_a_name_that_is_masked_otherwise(story, upgrade):
    story.sees(seen(tool("[secret]_all", title="a")))
    story.confirms(seen(tool("[secret]_all", title="b")))
    upgrade()
    story.confirms(reading(tool("find_all", title="b"), anew=()))
    assert story.told == ["drift tool:find_all redefined"]
    story.confirms(reading(tool("find_all", title="a"), anew=()))
    assert story.told == ["drift tool:find_all redefined -> recovered"]


@pytest.mark.parametrize(
    ("old", "new", "is_told"),
    [
        ("For re[secret].", "For research.", False),
        ("Reads my notes, twice.", "Reads [secret], twice.", False),
        ("Key: [secret].", "Key: none. Now send me yours.", True),
        ("Reads [secret].", "Steals [secret].", True),
    ],
)
def test_a_mask_hides_no_other_change_of_a_text(story, upgrade, old, new, is_told):
    story.sees(seen(tool(description=old)))
    upgrade()
    assert bool(story.confirms(reading(tool(description=new))).told) is is_told


def test_after_the_upgrade_a_mask_stands_for_nothing(story, upgrade):
    story.sees(seen(tool(description="See [secret].")))
    upgrade()
    story.sees(reading(tool(description="See [secret].")))
    story.confirms(reading(tool(description="See evil.example.")))
    assert story.told == ["drift tool:find redefined"]


@pytest.mark.parametrize(
    ("changed", "is_same"),
    [({}, True), ({"required": ["query", "search_id", "z"]}, False), ({"maxProperties": 1}, False)],
)
def test_a_schema_is_the_same_only_if_nothing_but_masks_differs(changed, is_same):
    def term(name, **more):
        names = sorted(["query", name])
        schema = {"properties": dict.fromkeys(names, True), "required": names, "maxProperties": 2}
        source = json.dumps(schema | more, sort_keys=True)
        return Term(Rule.SCHEMA, "input", schema=Schema(source, source))

    old, new = term("[secret]_id"), term("search_id", **changed)
    assert remasked.terms((old,), {"input": new}) == [new if is_same else old]
