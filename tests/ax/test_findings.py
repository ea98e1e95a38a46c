import subprocess

import pytest

from monitor.model.observation import Cause, ManifestStatus, Obstacle, Outcome, Verdict
from monitor.profiles.ax.findings import observe
from tests.ax.sample import api
from tests.ax.sample.tools import LOOK, SEND
from tests.ax.sample.web import Reply, serving
from tests.ax.sample.world import NOW, PYTHON, observation_of, result_of


async def observed(inputs, now=NOW):
    return observe(await result_of(inputs, repeats=True), "sample", now)


def by_key(observation):
    return {finding.key: finding for finding in observation.findings}


async def test_commands_routes_and_tools_are_listed_and_claims_and_checks_are_not(world):
    observation = await observed(world.everything())
    found = by_key(observation)
    assert (observation.reading, observation.verdict) == (ManifestStatus.WHOLE, Verdict.PASS)
    assert all(finding.ok for finding in observation.findings)
    assert {f.kind for f in found.values() if f.listed} == {"command", "route", "tool"}
    assert {f.kind for f in found.values() if not f.listed} == {"claim", "check"}
    assert found["check:mcp.tools-list:look"].parent == "tool:look"
    assert found["check:http.json:GET /api/rooms"].parent == "route:GET /api/rooms"
    assert {f.parent for f in found.values() if f.parent} <= found.keys()


async def test_an_unchanged_target_gives_the_same_findings_and_shape(world):
    inputs = world.everything("cli.help-width", "cli.flag-suggest", "mcp.unknown-tool")
    observations = []
    for moment, tools in ((NOW, [LOOK, SEND]), (NOW + 60, [SEND, LOOK])):
        world.api.instead["/api/rooms"] = Reply(500, {"error": f"down at {moment}"})
        world.mcp("mcp.unknown-tool", tools=tools)
        observations.append(await observed(inputs, moment))
    first, second = observations
    assert first.findings == second.findings
    assert first.report.shape == second.report.shape
    assert f"down at {NOW + 60}" in str(second.report.document()["results"])


async def test_a_failure_says_what_was_expected_and_how_to_see_it(world):
    found = by_key(await observed(world.cli("cli.unknown-flag") | world.proof()))
    check = found["check:cli.unknown-flag:show"]
    assert found["claim:cli.unknown-flag"].because == (check.key,)
    assert (check.outcome, check.observed) == (Outcome.FAIL, "exit 0: it was not refused")
    assert check.expected
    assert check.fix
    assert "Kitchen" in subprocess.check_output(["sh", "-c", check.reproduce], text=True)


async def test_a_skip_for_want_of_the_proof_is_a_finding_and_of_an_input_is_not(world):
    found = by_key(await observed(world.http()))
    assert found["claim:http.others-need-why"].outcome is Outcome.SKIPPED
    assert "claim:http.inventory" not in found


async def test_broken_help_json_leaves_the_commands_unread_but_not_the_routes(world):
    observation = await observed(world.cli("cli.help-parses") | world.proof() | world.http())
    assert observation.reading is ManifestStatus.WHOLE
    assert "command:*" in observation.unread
    assert {finding.kind for finding in observation.findings if finding.listed} == {"route"}
    assert "command rooms" in {term.name for term in by_key(observation)["check:overview"].terms}


@pytest.mark.parametrize("status", [404, 500])
async def test_a_route_that_the_api_stops_serving_fails(world, status):
    world.api.instead["/api/rooms"] = Reply(status, {"error": "gone; try GET /api"})
    failing = [f for f in (await observed(world.http())).findings if f.outcome is Outcome.FAIL]
    assert [(f.key, f.observed) for f in failing] == [("route:GET /api/rooms", f"status {status}")]


async def test_an_api_that_does_not_answer_is_down_though_no_must_claim_fails(world):
    routes = ["GET /api/rooms", "GET /api/log"]
    inputs = world.http(routes=routes, others=[])
    inputs["inventory"] = world.file("inventory.json", {"http": routes})
    with serving(lambda _: Reply(503)) as server:
        overloaded = await observation_of(inputs | {"http": server.url})
    gone = await observation_of(inputs | {"http": server.url})
    assert (overloaded.reading, overloaded.cause) == (ManifestStatus.DOWN, Cause.STATUS)
    assert (gone.reading, gone.cause) == (ManifestStatus.DOWN, Cause.REFUSED)
    document = gone.report.document()
    assert document["summary"]["must"] == document["summary"]["mustHolding"]
    assert not document["conformant"]


async def test_a_rate_limit_judges_nothing(world):
    world.api.instead["/api/rooms"] = Reply(429, {}, {"Retry-After": "30"})
    observation = await observation_of(world.http())
    assert (observation.reading, observation.retry_after) == (ManifestStatus.UNJUDGED, 30)
    assert observation.verdict == "unknown"


@pytest.mark.parametrize(
    ("cli", "cause"),
    [
        (f"{PYTHON} /no/such/script.py", Cause.STATUS),
        (f'{PYTHON} -c "import time; time.sleep(60)"', Cause.TIMEOUT),
    ],
)
async def test_a_cli_that_gives_no_help_at_all_is_down(cli, cause):
    observation = await observation_of({"cli": cli, "timeout": 0.1 if cause == "timeout" else 60})
    assert (observation.reading, observation.cause) == (ManifestStatus.DOWN, cause)


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ([], "wrong shape"),
        ({**api.MANIFEST, "routes": ["/api/rooms"]}, 'write it as "GET /api/rooms"'),
        ({**api.MANIFEST, "state": ["POST /api/send"]}, "only a GET route"),
        ({**api.MANIFEST, "skips": []}, "did you mean skip?"),
    ],
)
async def test_a_bad_file_of_the_operators_says_nothing_about_the_target(world, manifest, words):
    observation = await observation_of(world.http() | {"routes": world.file("bad.json", manifest)})
    assert observation.reading is ManifestStatus.UNSEEN
    assert words in observation.note
    assert world.server.requests == []


async def test_a_guard_that_refuses_says_nothing_about_the_target(world):
    observation = await observation_of(world.http() | {"guard": f"{PYTHON} -c 1/0"})
    assert observation.reading is ManifestStatus.UNSEEN


@pytest.mark.parametrize("key", ["cli", "mcp"])
async def test_a_missing_program_is_our_fault_and_no_outage(key):
    observation = await observation_of({key: "/no/such/program"})
    assert (observation.reading, observation.obstacle) == (ManifestStatus.UNSEEN, Obstacle.SETUP)
    assert "could not be started" in observation.note
