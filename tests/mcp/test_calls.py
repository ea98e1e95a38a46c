"""The calls that the operator names."""

import json

import pytest

from monitor.errors import OperatorError
from monitor.model.observation import Outcome
from monitor.profiles.mcp.answers import judge_answer
from monitor.profiles.mcp.call_config import read_calls
from monitor.profiles.mcp.target import Call, McpTarget
from monitor.secrets.masking import Mask
from tests.mcp import sdk_server
from tests.mcp.judging import STRING, changes, record, told, tool
from tests.mcp.scripted import address, error, serving_script
from tests.mcp.test_profile import checked, listing, server_in
from tests.secrets.test_nothing_gets_out import contents
from tests.support.daemon import table, webhook_table

PRIVATE = "Ada Lovelace"
READ = tool(annotations={"readOnlyHint": True})
CALL = Call("read", "read")
HITS = {"json": "$.hits", "nonEmpty": True}


def saying(text=PRIVATE, **more):
    return {"content": [{"type": "text", "text": text}], **more}


def calls_in(seen):
    return {each.id: each for each in seen.findings if each.kind == "call"}


async def called(result, *calls, tools=(READ,)):
    with address("streamable-http", listing(*tools, answers={"read": {"result": result}})) as where:
        return await checked(where, call=calls)


def under(*calls):
    return {"targets": {"mcp": McpTarget(call=calls)}}


@pytest.mark.parametrize(
    ("result", "schema", "expect", "fault"),
    [
        (saying(), None, [], ""),
        ({"content": []}, None, [], ""),
        (None, None, [], "no content"),
        ({"content": PRIVATE}, None, [], "not a list of objects"),
        ({"content": [PRIVATE]}, None, [], "not a list of objects"),
        ({"structuredContent": {}}, None, [], ""),
        (saying(isError=True), None, [], "isError"),
        (saying(), record(), [], "no structuredContent"),
        (saying(structuredContent={PRIVATE: 1}), record("a"), [], "does not fit"),
        (saying(structuredContent={"a": PRIVATE}), record("a", a=STRING), [], ""),
        (saying(structuredContent={"hits": [1]}), None, [HITS], ""),
        (saying('{"hits": [1]}'), None, [HITS], ""),
        (saying('{"hits": [1]}', structuredContent={"hits": []}), None, [HITS], "$.hits"),
        (saying(), None, [HITS], "not JSON"),
        (saying(structuredContent={"a": PRIVATE}), None, [{"json": "$.*", "equals": 1}], "$.*"),
        (saying(structuredContent={}), None, [{"body": "matches", "value": "^Ada"}], ""),
        (saying(structuredContent={}), None, [{"body": "lacks", "value": "Ada"}], "lacks"),
        (saying(), None, [{"within": "500ms"}], "within 500ms"),
        ({"resultType": "input_required"}, None, [], "asks for input"),
    ],
)
def test_an_answer_is_judged_and_never_shown(result, schema, expect, fault):
    finding = judge_answer(Call("a", "a", expect=tuple(expect)), schema, result, 1, Mask(()), ())
    assert finding.fails == bool(fault)
    assert fault in finding.observed
    assert "Lovelace" not in repr(finding)


def test_a_pinned_answer_is_masked_and_bounded():
    def pinned(text):
        call, mask = Call("a", "a", pin=True), Mask(["hunter2-hunter2"])
        return judge_answer(call, None, saying(text), 0, mask, [r"\d\d:\d\d"]).terms[0].values[0]

    assert pinned("hunter2-hunter2 at 12:30") == "[secret] at [volatile]"
    assert pinned("a" * 10**5 + "b") != pinned("a" * 10**5 + "c")
    assert len(pinned("a" * 10**5)) < 21_000


async def test_a_call_that_fails_is_critical_and_an_edit_of_it_is_no_drift():
    pinned, edited = Call("read", "read", pin=True), Call("read", "read", {"path": "b"}, pin=True)
    old = await called(saying("Tea"), pinned)
    failed = changes(old, await called(saying(isError=True), pinned), **under(pinned))["call:read"]
    assert (failed.change, failed.critical) == ("regressed", True)
    assert told(old, await called(saying(), pinned), **under(pinned)) == {"call:read": "redefined"}
    assert told(old, await called(saying(), edited), **under(edited)) == {}
    assert told(old, await called(saying()), **under()) == {}
    assert told(old, await called(saying(), pinned, tools=()), **under(pinned)) == {
        "call:read": "regressed",
        "tool:read": "withdrawn",
    }


@pytest.mark.parametrize(
    ("tools", "allow_writes", "times"),
    [
        ([READ], False, 2),
        ([tool()], False, 0),
        ([READ, tool()], False, 0),
        ([tool()], True, 1),
        ([], True, 0),
    ],
)
async def test_only_what_is_named_is_called_and_a_write_only_if_allowed(tools, allow_writes, times):
    other = READ | {"name": "other"}
    settings = listing(*tools, other, stateless=True, answers={"read": {"result": saying()}})
    with serving_script(settings) as server:
        seen = await checked(f"{server.url}/mcp", {"allow_writes": allow_writes}, call=(CALL,))
    made = [
        each["params"]["name"] for each in server.script.heard if each["method"] == "tools/call"
    ]
    assert made == ["read"] * times
    assert calls_in(seen)["read"].ok == bool(times)
    assert PRIVATE not in repr(seen)


async def test_a_crash_or_an_error_fails_one_call_and_shows_nothing_of_the_answer():
    answers = {"crash": "crash", "error": error(-32603, PRIVATE), "read": {"result": saying()}}
    tools = (READ | {"name": name} for name in answers)
    with address("stdio", listing(*tools, answers=answers, last_words=PRIVATE)) as where:
        seen = await checked(where, call=tuple(Call(name, name) for name in answers))
    assert [each.outcome for each in calls_in(seen).values()] == ["fail", "fail", "pass"]
    assert PRIVATE not in repr(seen)


async def test_a_stateless_call_mirrors_its_headers_and_declines_input():
    asked = {"resultType": "input_required", "inputRequests": {"r": {"method": "roots/list"}}}
    answers = {"read": {"result": asked | {"requestState": "s"}, "then": {"result": saying()}}}
    entry = READ | {"inputSchema": record(path=STRING | {"x-mcp-header": "Path"})}
    settings = listing(entry, stateless=True, handshake=error(-32022), answers=answers)
    with serving_script(settings) as server:
        seen = await checked(f"{server.url}/mcp", call=(Call("read", "read", {"path": "a"}),))
    *_, again = (each["params"] for each in server.script.heard if each["method"] == "tools/call")
    assert (again["inputResponses"], again["requestState"]) == ({"r": {"roots": []}}, "s")
    assert "a" in [headers["Mcp-Param-Path"] for headers in server.seen_headers]
    assert calls_in(seen)["read"].ok


async def test_a_tool_on_the_official_sdk_is_called_under_both_protocols():
    three = ({"json": "$.result", "equals": 3},)
    calls = Call("good", "add", {"left": 1, "right": 2}, three, pin=True), Call("bad", "add")
    with sdk_server.serving_sdk() as origin:
        found = calls_in(await checked(f"{origin}/mcp", call=calls))
    assert [term.values for term in found["good"].terms] == [("3",), ("handshake", "stateless")]
    assert found["bad"].outcome is Outcome.FAIL


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ([{}], "tool is missing"),
        ([{"tool": "a"}, {"tool": "a"}], 'two have the id "a"'),
        ([{"tool": "a", "argument": {}}], 'did you mean "arguments"'),
        ([{"tool": "a", "expect": [{"status": 200}]}], "no status"),
        ([{"tool": "a", "expect": [{"json": "$.a"}]}], "check 1"),
        ([{"tool": "a", "arguments": {"n": float("nan")}}], "JSON has no"),
    ],
)
def test_a_mistake_in_a_call_is_named(tables, said):
    with pytest.raises(OperatorError, match=said):
        read_calls(tables)


def test_a_call_goes_only_to_the_server_of_a_file_that_it_names(monitor):
    entry = server_in(monitor.folder, listing(READ, answers={"read": {"result": saying()}}))
    servers = {"files": entry, "notes": entry | {"args": [*entry["args"], "notes"]}}
    (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    config = '[[mcp_servers]]\nfile = ".mcp.json"\n[[mcp_servers.call]]\ntool = "read"\nserver = '
    monitor.configure(config + '"file"')
    assert 'did you mean "files"' in monitor.run("validate").stderr
    monitor.configure(config + '"files"')
    assert monitor.run("lock").returncode == 0
    text = (monitor.folder / "xenia-monitor.lock").read_text()
    sites = json.loads(text)["sites"].items()
    assert [n for n, s in sites if "call:read" in s["profiles"]["mcp"]["findings"]] == ["files"]
    assert PRIVATE not in text


async def test_a_call_that_held_and_is_now_skipped_is_told():
    old, new = await called(saying(), CALL), await called(saying(), CALL, tools=(tool(),))
    assert told(old, new, only=("call:*",), **under(CALL))["call:read"] == "weakened"


def test_lock_names_a_call_that_it_skipped(monitor):
    entry = server_in(monitor.folder, listing(tool()))
    (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"files": entry}}))
    call = table("[[mcp_servers.call]]", server="files", tool="read")
    monitor.configure(table("[[mcp_servers]]", file=".mcp.json"), call)
    done = monitor.run("lock")
    assert done.returncode == 0
    assert "not locked: call:read (not called: the tool is not marked read-only)" in done.stdout


def test_a_call_that_fails_from_the_start_is_green_nowhere(monitor):
    settings = listing(READ, answers={"read": {"result": saying(isError=True)}})
    servers = {"files": server_in(monitor.folder, settings)}
    (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    tables = (
        table("[[mcp_servers]]", file=".mcp.json"),
        table("[[mcp_servers.call]]", server="files", tool="read"),
    )
    monitor.configure(*tables)
    assert monitor.run("check", "--site", "files").returncode == 1
    assert monitor.run("--once").returncode == 1
    assert [each["state"] for each in monitor.watches()] == ["failing"]
    assert "Failing, so not locked in full: call:read" in monitor.run("lock").stdout
    done = monitor.run("verify")
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        [
            "Nothing is lost. 1 finding failing, and not locked.",
            "files (mcp): Failing, and not locked: call:read (a result with isError)",
        ],
    )
    assert [each["id"] for each in monitor.json("verify")["failing"]] == ["read"]
    monitor.configure(*tables, defaults={"require": ["call:*"]})
    assert monitor.run("verify").returncode == 1


def test_the_daemon_tells_a_failing_call_once_and_keeps_no_answer(monitor, receiver):
    def answer(result):
        settings = listing(READ, answers={"read": {"result": result}})
        (draft := monitor.folder / "draft.json").write_text(json.dumps(settings))
        draft.replace(monitor.folder / "listing.json")

    entry = server_in(monitor.folder, {})
    (monitor.folder / ".codex").mkdir()
    (monitor.folder / ".codex/config.toml").write_text(table("[mcp_servers.files]", **entry))
    call = table("[[mcp_servers.call]]", server="files", tool="read")
    servers = table("[[mcp_servers]]", file=".codex/config.toml")
    monitor.configure(servers, call, webhook_table(receiver.url))
    answer(saying())
    monitor.start()
    monitor.wait_for_state("passing")
    answer(saying(isError=True))
    [event] = receiver.wait_for()
    [change] = event["data"]["changes"]
    assert (change["kind"], change["id"], change["change"]) == ("call", "read", "regressed")
    answer(saying())
    monitor.wait_for_state("passing")
    monitor.stop()
    assert len(receiver.events("incident.opened")) == 1
    kept = contents(monitor.database) + monitor.log + json.dumps(event)
    assert "a result with isError" in kept
    assert PRIVATE not in kept
