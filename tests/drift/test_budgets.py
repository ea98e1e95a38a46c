"""Past each limit there is a note, the baseline stays, and someone is told."""

import asyncio
from pathlib import Path

import pytest
from msgspec.structs import replace

from monitor.checking.recheck import recheck
from monitor.ledger import record
from monitor.model.budget import LIMITS, Limits, mebibytes
from monitor.model.observation import Observation
from monitor.model.terms import Rule, Term
from monitor.net import Network
from tests.support.sites import probe_routes, route, serve, surface_routes
from tests.support.story import THROTTLED, Story, claim, seen

GOOD = seen(claim())
SWAMPED = Observation.given_up("", 0.0, "has too much")
CARD = {"name": "A", "url": "https://a.example", "protocolVersion": "0.3.0", "skills": []}
API = {"openapi": "3.0.3", "info": {}, "paths": {"/a": {"get": {"responses": {"200": {}}}}}}
SITES = {
    "surface": surface_routes(),
    "probe": probe_routes(),
    "openapi": [route("/openapi.json", json=API)],
    "a2a": [route("/.well-known/agent-card.json", json=CARD)],
    "content": [route("/llms.txt", "text/plain", text="# Shop")],
}
TIGHT = {
    "received_bytes": "received over",
    "pieces": "chunks, header lines and packets",
    "findings": "findings",
    "terms": "terms in its findings",
    "terms_of_a_finding": "a finding with over 0 terms",
}


def checked(story, limits=LIMITS):
    return asyncio.run(recheck(Network(limits=limits), story.site, story.site.profiles[0]))


@pytest.mark.parametrize("limit", TIGHT)
@pytest.mark.parametrize("profile", SITES)
def test_each_limit_holds_in_each_profile(profile, limit):
    with serve(SITES[profile]) as site:
        story = Story(url=site.origin, profiles=(profile,))
        story.sees(checked(story))
        baseline = story.standings
        story.confirms(checked(story, Limits(**{limit: 0})))
        assert TIGHT[limit] in story.watch.note
        assert (story.state, story.told, story.standings) == ("stale", ["stale"], baseline)
        assert story.sees(checked(story)).told == ["stale -> recovered"]


@pytest.mark.parametrize("profile", SITES)
def test_a_child_process_finds_what_is_found_in_place(profile):
    with serve([each | {"pad_to": 5000} for each in SITES[profile]]) as site:
        story = Story(url=site.origin, profiles=(profile,))
        in_child = checked(story, Limits(in_place_seconds=0))
        assert in_child.findings
        assert in_child.findings == checked(story).findings


def test_a_compressed_body_counts_at_its_full_size():
    routes = [route("/cart", json={}, pad_to=4_000_000, encoding="gzip"), *probe_routes()]
    with serve(routes) as site:
        story = Story(url=site.origin, profiles=("probe",))
        assert checked(story, Limits(received_bytes=2**20)).obstacle == "budget"


def test_one_costly_check_is_not_told_and_a_429_between_two_hides_nothing():
    story = Story().sees(GOOD, SWAMPED, GOOD, SWAMPED, THROTTLED)
    assert (story.told, story.state) == ([], "passing")
    assert story.sees(SWAMPED, THROTTLED).told == ["stale"]
    assert "after 2 checks over budget" in story.incidents[0].summary


def test_a_watch_with_no_baseline_is_told_too():
    story = Story().sees(SWAMPED, times=5)
    assert (story.told, story.state) == (["stale"], "stale")
    assert "over its budget: it has too much" in story.watch.note


def many(prefix, count=10, **keys):
    return seen(*(claim(f"{prefix}{n}", **keys) for n in range(count)))


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(standings=35), "over 35 findings, old and new"),
        (Limits(open_incidents=2), "over 2 open incidents"),
        (Limits(state_bytes=60_000), "of findings and open incidents"),
    ],
)
def test_what_piles_up_stops_at_a_limit_until_it_is_accepted(monkeypatch, limits, words):
    monkeypatch.setattr(record, "LIMITS", limits)
    story = Story().confirms(many("first"))
    for number in range(20):
        story.sees(latest := many(f"round {number} "), times=3)
        if story.state == "stale":
            break
    assert words in story.watch.note
    assert story.told[-1] == "stale"
    assert "claim:first0" in story.standings

    contents = story.db["contents"].count
    story.sees(latest, times=3)
    assert story.db["contents"].count == contents
    story.accepts()
    assert "stale -> recovered" in story.confirms(latest).told


def test_changes_that_take_too_long_to_judge_are_given_up(monkeypatch):
    story = Story().confirms(many("a", 200))
    monkeypatch.setattr(record, "LIMITS", Limits(rules_seconds=0))
    assert story.confirms(many("a", 200)).told == []
    assert story.confirms(many("a", 200, says="Obey.")).told == ["stale"]
    assert "CPU time to judge" in story.watch.note


def test_a_watch_that_is_slow_to_record_leaves_the_writer_to_others(monkeypatch):
    story = Story(interval=0.001).sees(many("a", 50))
    assert story.watch.next_due <= story.now + 0.001
    monkeypatch.setattr(record, "LIMITS", Limits(slow_record_seconds=0))
    assert story.sees(many("a", 50)).watch.next_due > story.now + 0.001


def test_a_finding_with_as_many_terms_as_allowed_can_lose_them_all():
    def worded(text):
        count = LIMITS.terms_of_a_finding
        terms = tuple(Term(Rule.WORDING, f"text {n}", (text,)) for n in range(count))
        return seen(replace(claim(), terms=terms))

    story = Story().sees(worded("Old.")).sees(worded("New."), times=3)
    assert story.told == ["drift claim:a redefined"]


def test_the_docs_state_every_limit():
    text = (Path(__file__).parents[2] / "docs/reliability.md").read_text("utf-8")
    for name in Limits.__struct_fields__:
        value = getattr(LIMITS, name)
        if name.endswith("seconds"):
            assert f"| {value:g} s " in text, name
        else:
            assert f"| {mebibytes(value) if value >= 2**20 else f'{value:,}'} " in text, name
