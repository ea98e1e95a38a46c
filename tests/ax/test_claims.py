from collections import Counter

import pytest

from monitor import process
from monitor.profiles.ax.claims import CLAIMS
from tests.ax.sample.world import claims_with, report_of

IDS = [claim.id for claim in CLAIMS]
#: What else must fail, by the standard's own rules, when a claim is broken in the sample's way.
FOLLOWS = {
    "cli.help-parses": {
        *("cli.help-effects", "cli.voice-off-in-json"),
        *("ui.twin-exists", "ui.person-only-refuses"),
    },
    "http.error-shape": {"http.error-teaches"},
}


def test_there_are_the_sixty_one_claims_of_the_standard():
    assert len(set(IDS)) == 61
    assert Counter((claim.surface, claim.tier) for claim in CLAIMS) == {
        ("cli", "must"): 16,
        ("cli", "should"): 23,
        ("http", "must"): 5,
        ("http", "should"): 5,
        ("mcp", "must"): 2,
        ("mcp", "should"): 3,
        ("ui", "must"): 6,
        ("ui", "should"): 1,
    }


@pytest.mark.parametrize("claim", IDS)
async def test_a_switch_breaks_its_claim_and_no_other(world, claim):
    inputs = world.everything(claim)
    if not claim.startswith("mcp."):
        del inputs["mcp"]
    document = await report_of(inputs)
    assert claims_with(document, "fail") == {claim} | FOLLOWS.get(claim, set())
    assert all(row["note"] for row in document["results"] if row["verdict"] == "fail")


async def test_switches_break_their_claims_in_a_real_process_too(world):
    # These would hide another switch's fault, or take away the call that shows it.
    hiding = {"cli.help-parses", "cli.wait-on-refs", "cli.command-help", "cli.missing-arg"}
    hiding |= {"ui.twin-exists", "ui.listening-needs-yes"}
    broken = {id_ for id_ in IDS if not id_.startswith(("http.", "mcp."))} - hiding
    document = await report_of(world.everything(*sorted(broken)), process.run)
    assert claims_with(document, "fail") == broken


async def test_the_only_effects_are_recorded_refusals_and_the_consent(world):
    effects = (await report_of(world.everything()))["effects"]
    (consent,) = [effect for effect in effects if "refused a send" not in effect["note"]]
    assert consent["surface"] == "room.captions"
    assert "notes follow r1 --why" in consent["note"]


async def test_an_allow_list_excuses_a_vague_message(world):
    allow = world.file("allow.json", [{"match": "Could not look", "reason": "It cannot know"}])
    inputs = world.everything("copy.precise-failure") | {"failure_copy_allow": allow}
    assert (await report_of(inputs))["conformant"]


async def test_state_that_never_stands_still_gives_no_baseline(world):
    document = await report_of(
        world.http("http.reads-stay-reads", state=["GET /api/rooms", "GET /api/log"])
    )
    assert "http.reads-stay-reads" in claims_with(document, "skip")
    assert "http.refusals-change-nothing" not in {claim["id"] for claim in document["claims"]}


async def test_volatile_keys_are_not_state(world):
    document = await report_of(world.http("http.reads-stay-reads") | {"volatile": ("log",)})
    assert "http.reads-stay-reads" in claims_with(document, "pass")


async def test_an_inventory_must_cover_each_surface_that_was_checked(world):
    inputs = world.everything() | {"inventory": world.file("some.json", {"mcp": ["look", "send"]})}
    document = await report_of(inputs)
    assert claims_with(document, "fail") == set()
    assert not document["conformant"]


async def test_an_inventory_fails_once_for_each_offender(world):
    inventory = world.file("some.json", {"mcp": ["look", "look", "ghost"]})
    document = await report_of(world.mcp() | {"inventory": inventory})
    failed = [row["surface"] for row in document["results"] if row["verdict"] == "fail"]
    assert sorted(failed) == ["ghost", "look", "send"]
