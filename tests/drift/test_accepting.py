"""`accept` takes what was asked for and shown, and nothing else."""

import re
import shlex

import pytest

from monitor.model.site import Site
from monitor.profiles.openapi.description import read_document
from monitor.render.advice import Commands
from monitor.render.causes import with_ids
from monitor.render.documents import incident_json
from monitor.render.report import Part, report
from monitor.text.jsontext import canonical
from monitor.text.linked_files import Files
from monitor.web import review
from tests.mcp.judging import STRING, observed, record, tool
from tests.support.judging import losses
from tests.support.story import Story

BEFORE = observed([tool("a"), tool("b")])
UPGRADE = observed(
    [tool("a", description="New."), tool("b", inputSchema=record("path", path=STRING)), tool("c")]
)


def upgraded(before=BEFORE, after=UPGRADE):
    return Story(name="notes", url=None, profiles=("mcp",)).sees(before).confirms(after)


def run(story, fix):
    """Does what the command in a fix line asks for."""
    words = shlex.split(re.search("`(xenia-monitor accept.*?)`", fix)[1])
    flags = list(zip(words[3::2], words[4::2], strict=True))
    only = [value for flag, value in flags if flag == "--finding"]
    done = story.accepts(int(dict(flags)["--incident"]), only=only or None)
    return [each.change.key for each in done.accepted]


@pytest.mark.parametrize("index", range(3))
def test_a_fix_line_accepts_just_the_change_beside_it(index):
    story = upgraded()
    change = incident_json(story.incidents[0])["changes"][index]
    assert run(story, change["fix"]) == [f"tool:{change['id']}"]
    assert len(story.incidents[0].outstanding) == 2


def test_the_fix_of_a_block_accepts_all_of_that_block():
    gone = [tool(name) for name in ("w", "x", "y", "z`; rm\n")]
    story = upgraded(observed([tool("a"), *gone]), observed([tool("a", description="New.")]))
    [incident] = story.incidents
    block = report([Part("mcp", incident.changes, Commands.of(incident))], None).blocks[0]
    fix = dict(block.advice)["fix"]
    assert run(story, fix) == [f"tool:{each['name']}" for each in gone]


def test_a_finding_that_has_no_loss_is_refused_by_name():
    done = upgraded().accepts(only=["tool:a", "tool:typo"])
    assert [each.change.key for each in done.accepted] == ["tool:a"]
    assert "no such loss: tool:typo" in " ".join(done.refusals())


def test_a_page_left_open_cannot_accept_what_a_check_has_since_seen_mended():
    story = upgraded()
    shown = {change.token for change in story.incidents[0].changes if change.id != "c"}
    done = story.sees(observed([tool("a"), tool("b"), tool("c")])).accepts(1, shown)
    assert (done.accepted, "saw it mended" in " ".join(done.refusals())) == ([], True)


def orders(*fields):
    """Two operations that return an `Order`, whose people have an `id` only if named here."""
    people = {
        each: record(*["id"] * (each in fields), id=STRING) for each in ("customer", "seller")
    }
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}
    get = {"get": {"responses": {"200": {"description": "", "content": content}}}}
    document = {
        "openapi": "3.1.0",
        "paths": {"/a": get, "/b": get},
        "components": {"schemas": {"Order": record(*people, **people)}},
    }
    return read_document(document, Files("file:///a", {"file:///a": canonical(document).encode()}))


def test_two_places_that_end_alike_in_one_component_are_two_causes():
    changes = with_ids([*losses(Site(""), orders("customer", "seller"), orders()).values()])
    [card], [block] = review.of_changes(changes), report([Part("openapi", changes)], None).blocks
    assert len(card.details) == sum(fact.label == "weakened" for fact in block.facts) == 2
    first, second = ([each.cause_id for each in change.details] for change in changes)
    assert first == second
    assert len(set(first)) == 2


def test_an_id_changes_with_the_findings_that_its_cause_touches():
    changes = [*losses(Site(""), orders("customer"), orders()).values()]
    assert with_ids(changes)[0].details[0].cause_id != with_ids(changes[:1])[0].details[0].cause_id
