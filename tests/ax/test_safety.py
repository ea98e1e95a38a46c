import json
from pathlib import Path

import pytest

from monitor import process
from monitor.errors import OperatorError
from monitor.process.environment import INHERITED
from monitor.profiles.ax import safety
from monitor.profiles.ax.target import AxTarget
from monitor.secrets.secret import Secret
from tests.ax.sample import notes
from tests.ax.sample.web import Reply
from tests.ax.sample.world import PYTHON, claims_with, report_of


def failed_conditions(document):
    return [check["name"] for check in document["safety"]["checks"] if not check["ok"]]


async def test_without_the_proof_no_target_receives_a_write(world):
    inputs = world.everything()
    del inputs["mock"]
    document = await report_of(inputs, process.run)

    commands = {args[0] for args in world.cli_calls() if "--help" not in args}
    reads = set(notes.USAGES) - set(notes.WRITES)
    assert commands == reads | {"help", "ax-xray-no-such-command"}
    assert not (world.home / "state.json").exists()
    assert {request.method for request in world.server.requests} == {"GET"}
    called = [m["params"]["name"] for m in world.mcp_messages() if m["method"] == "tools/call"]
    assert called == ["look", "ax_xray_no_such_tool"]

    assert claims_with(document, "fail") == set()
    assert not document["conformant"]
    skips = [row for row in document["results"] if row["verdict"] == "skip"]
    assert {"cli.ambiguous-verbs", "http.others-need-why"} < {row["claim"] for row in skips}
    assert all("missing: mock identity" in row["note"] for row in skips)


async def test_without_the_proof_a_command_runs_only_if_it_is_known_to_read(world):
    await report_of(world.cli(UNDECLARED="1") | {"home": str(world.home), "state": ()})
    commands = {args[0] for args in world.cli_calls() if "--help" not in args}
    assert commands == {"help", "ax-xray-no-such-command", "log"}  # `log` is the events call.


async def test_with_the_proof_undeclared_reads_run_as_the_standard_says(world):
    await report_of(world.cli(UNDECLARED="1") | world.proof())
    assert ["reset", "--json"] in world.cli_calls()


async def test_a_route_to_skip_is_never_requested(world):
    await report_of(world.http(skip=["GET /api/rooms", "POST /api/send"]) | world.proof())
    assert {"/api/rooms", "/api/send"}.isdisjoint(r.path for r in world.server.requests)


@pytest.mark.parametrize(
    ("change", "condition"),
    [
        ({"env": (("TOOL_URL", " HTTPS://shop.example"),)}, "loopback"),
        ({"env": (("HOME", "/elsewhere"),)}, "isolated home"),
        ({"env": (("USERPROFILE", "/elsewhere"),)}, "isolated home"),
        ({"home": None}, "isolated home"),
        ({"home": "/"}, "isolated home"),
        ({"mock": None}, "mock identity"),
    ],
)
async def test_each_part_of_the_proof_is_needed(world, change, condition):
    document = await report_of(world.http() | world.proof() | change)
    assert failed_conditions(document) == [condition]
    assert {request.method for request in world.server.requests} == {"GET"}


async def test_a_link_to_the_real_home_is_not_isolated(world, monkeypatch):
    monkeypatch.setenv("HOME", str(world.folder))
    world.home.symlink_to(world.folder)
    assert failed_conditions(await report_of(world.http() | world.proof())) == ["isolated home"]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, {"app": {"mock": "true"}}),
        Reply(200, {"app": {"mock": 1}}),
        Reply(200, b"true"),
        Reply(201, {"app": {"mock": True}}),
        Reply(302, b"", {"Location": "/api"}),
    ],
)
async def test_a_guard_does_not_make_up_for_a_mock_that_denies_it(world, reply):
    world.api.instead["/mock"] = reply
    inputs = world.http() | world.proof() | {"guard": f"{PYTHON} -c pass"}
    assert failed_conditions(await report_of(inputs, process.run)) == ["mock identity"]


async def test_a_guard_that_passes_stands_for_the_mock(world):
    inputs = world.http() | world.proof() | {"mock": None, "guard": f"{PYTHON} -c pass"}
    assert (await report_of(inputs, process.run))["safety"]["ok"]


async def test_nothing_runs_after_a_guard_that_refuses(world):
    inputs = world.everything() | {"guard": f"""{PYTHON} -c "raise SystemExit('no mock')" """}
    with pytest.raises(OperatorError, match=r"guard did not pass \(exit 1: no mock\)"):
        await report_of(inputs, process.run)
    assert (world.cli_calls(), world.server.requests, world.mcp_messages()) == ([], [], [])


@pytest.mark.parametrize(
    ("url", "loopback"),
    [
        ("http://LOCALHOST:1/a", True),
        ("https://[::1]", True),
        ("http://127.0.0.2", False),
        ("http://localhost.shop.example", False),
        ("http://127.0.0.1@shop.example", False),
        ("http://shop.example\\@127.0.0.1", False),
        ("http://[::1", False),
        ("localhost", False),
    ],
)
def test_loopback_is_three_hosts(url, loopback):
    assert safety.is_on_mock_host(url) is loopback


async def test_a_mock_elsewhere_is_not_asked():
    target = AxTarget(mock="http://shop.example/ mock=true", mcp="http://shop.example/mcp")
    proof = await safety.prove(target, {}, session=None)
    assert proof.conditions[0].note == "not on loopback: mock, mcp"
    assert "not asked" in proof.conditions[3].note


async def test_a_child_gets_the_clean_environment_and_no_shell(world, monkeypatch):
    monkeypatch.setenv("OPS_WEBHOOK", "private")
    monkeypatch.setenv("TZ", "Europe/Oslo")
    script = "import json, os, sys; json.dump([dict(os.environ), sys.argv[1:]], open('saw', 'w'))"
    inputs = {"guard": f'{PYTHON} -c "{script}" $HOME ; *', "env": (("A", "b=c"),)}
    inputs |= {"home": str(world.home), "directory": str(world.folder)}
    await report_of(world.http() | inputs, process.run)
    env, args = json.loads((world.folder / "saw").read_text())
    env.pop("LC_CTYPE", None)  # Python's own.
    assert args == ["$HOME", ";", "*"]
    assert env.keys() - set(INHERITED) == {"HOME", "USERPROFILE", "PYTHONHASHSEED", "A"}
    assert (Path(env["HOME"]), env["TZ"], env["A"]) == (world.home, "Europe/Oslo", "b=c")


async def test_only_a_watch_that_just_lists_tools_may_have_secrets(world):
    inputs = world.mcp() | {"env": (("KEY", Secret("literal", "hunter2222")),), "call_tools": True}
    with pytest.raises(OperatorError, match=r"secrets in env \(KEY\)"):
        await report_of(inputs)
    assert world.mcp_messages() == []
