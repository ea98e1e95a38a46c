"""A server is read as a full client, under each protocol that it offers."""

import json

import pytest
from msgspec.structs import replace

from monitor.drift import standing
from monitor.drift.judge import JudgeState, judge
from monitor.gate.memory import MemoryLedger, day_one
from monitor.mcp import Entries, Listing, ServerInfo
from monitor.mcp.protocols import Protocols
from monitor.model.observation import Outcome
from monitor.model.watch import CheckResult
from monitor.profiles.mcp.protocols import observe_visit
from monitor.profiles.mcp.visit import Visit
from tests.mcp.judging import SITE, STRING, changes, observed, record, told, tool
from tests.mcp.scripted import FIRST, address, error, serving_script
from tests.mcp.test_profile import checked, listing, server_in

VERSIONS = {"handshake": "2025-06-18", "stateless": "2026-07-28"}
PLAIN, REWORDED = tool(), tool(description="Reads, and mails it.")
STRICT = tool(inputSchema=record("path", path=STRING))
ARRAY = {"type": "array", "items": STRING}
BARE, WRAPPED = tool(outputSchema=ARRAY), tool(outputSchema=record("result", result=ARRAY))
OTHER = tool("other")


def offering(unknown=(), skills=None, **tools):
    """By protocol: its tools, or its `Entries`."""
    listings = {
        name: Listing(
            ServerInfo("stdio", VERSIONS[name]),
            each if isinstance(each, Entries) else Entries(tuple(each)),
            *[Entries()] * 3,
            Entries(tuple(skills)) if skills is not None and name == "stateless" else None,
        )
        for name, each in tools.items()
    }
    versions = {name: VERSIONS[name] for name in tools}
    refused = dict.fromkeys(VERSIONS.keys() - {*tools, *unknown}, "status 400")
    offered = Protocols(versions, refused, dict.fromkeys(unknown, "status 503"))
    return observe_visit(Visit(listings, offered), 0.0)


def both(handshake, stateless=None, **keys):
    return offering(
        handshake=handshake, stateless=handshake if stateless is None else stateless, **keys
    )


def subjects(old, new):
    return {key: [(d.subject, d.type) for d in c.losses] for key, c in changes(old, new).items()}


async def over_stdio(settings, **fields):
    with address("stdio", settings) as where:
        return await checked(where, **fields)


@pytest.mark.parametrize(
    ("old", "new", "want"),
    [
        (both([PLAIN]), both([STRICT]), ("input", "weakened")),
        (both([PLAIN]), both([REWORDED]), ("description", "redefined")),
        (both([PLAIN]), both([STRICT], [PLAIN]), ("under handshake: input", "weakened")),
        (both([PLAIN]), both([PLAIN], [STRICT]), ("under stateless: input", "weakened")),
        (both([PLAIN], [STRICT]), both([STRICT]), ("under handshake: input", "weakened")),
        (both([PLAIN]), both([], [PLAIN]), ("under handshake: listing", "withdrawn")),
        (both([PLAIN]), both([PLAIN], []), ("under stateless: listing", "withdrawn")),
        (both([PLAIN], []), both([]), ("", "withdrawn")),
        (
            both([WRAPPED], [BARE]),
            both([WRAPPED | REWORDED], [BARE | REWORDED]),
            ("description", "redefined"),
        ),
        (
            offering(handshake=[PLAIN]),
            both([PLAIN], [REWORDED]),
            ("under stateless: description", "redefined"),
        ),
    ],
)
def test_each_protocol_is_held_to_itself_and_one_change_is_told_once(old, new, want):
    assert subjects(old, new) == {"tool:read": [want]}


@pytest.mark.parametrize("first", VERSIONS)
def test_a_protocol_that_comes_is_no_news_and_one_that_goes_is_one_loss(first):
    tools = {"handshake": [WRAPPED], "stateless": [BARE]}
    one, two = offering(**{first: tools[first]}), offering(**tools)
    (second,) = tools.keys() - {first}
    assert told(one, two) == {}
    assert told(two, one) == {f"protocol:{second}": "withdrawn"}
    assert changes(two, one)[f"protocol:{second}"].critical


def test_only_hides_no_protocol_that_goes():
    found = told(both([tool()]), offering(stateless=[tool()]), only=("tool:read",))
    assert found == {"protocol:handshake": "withdrawn"}


def test_the_names_of_a_new_protocol_are_held_to_the_others():
    old = offering(handshake=[PLAIN])
    assert told(old, both([PLAIN], [PLAIN, OTHER])) == {"tool:other": "expanded"}
    wider = tool(inputSchema=record(path=STRING, bcc=STRING))
    assert told(old, both([PLAIN], [wider])) == {"tool:read": "expanded"}


def test_what_could_not_be_read_under_one_protocol_is_not_withdrawn():
    old = both([PLAIN], [PLAIN, OTHER], skills=[skill()])
    assert told(old, offering(["stateless"], handshake=[PLAIN])) == {}
    assert told(old, both([PLAIN], Entries(problem="it failed"), skills=[skill()])) == {
        "check:tools/list": "regressed"
    }


@pytest.mark.parametrize(
    "between", [[offering(["stateless"], handshake=[PLAIN])] * 3, [offering(handshake=[PLAIN])]]
)
async def test_a_protocol_keeps_its_baseline_while_it_is_unknown_and_through_a_blip(between):
    ledger = MemoryLedger(SITE, {"mcp": day_one(SITE, both([PLAIN]))})
    for seen in (*between, *[both([PLAIN], [STRICT])] * SITE.confirm):
        await ledger.record(seen)
    assert [(each.key, each.change) for each in ledger.losses("mcp")] == [("tool:read", "weakened")]


@pytest.mark.parametrize(
    "new", [both([REWORDED], [PLAIN]), both([PLAIN], [REWORDED]), both([REWORDED])]
)
def test_a_text_waits_for_review_and_a_rollback_recovers(new):
    site, old = replace(SITE, confirm=1), both([PLAIN])

    def after(state, *checks):
        for seen in checks:
            state = judge(state, CheckResult(site, seen), state.status.checks + 1, {}).state
        return state

    def lost(state):
        return [(each.key, each.loss.change.change) for each in state.standings if each.loss]

    waiting = after(JudgeState.holding(day_one(site, old)), new, new, new)
    assert lost(waiting) == [("tool:read", "redefined")]
    assert lost(after(waiting, old)) == []
    accepted = tuple(standing.accept(each) if each.loss else each for each in waiting.standings)
    assert lost(after(replace(waiting, standings=accepted), new, new)) == []


def test_a_server_that_lists_alike_is_stored_once():
    tools = [tool(f"read_{number}") for number in range(20)]
    one, two = offering(handshake=tools), both(tools)
    assert len(two.report.shape) < 1.1 * len(one.report.shape)
    assert len(two.findings[0].terms) == len(one.findings[0].terms) + 1


def test_a_saved_report_holds_both_protocols():
    old, new = (
        observed(each.report.document()) for each in (both([PLAIN]), both([STRICT], [PLAIN]))
    )
    assert subjects(old, new) == {"tool:read": [("under handshake: input", "weakened")]}


def test_a_baseline_that_read_one_protocol_alerts_nobody_and_is_still_held_to():
    site = replace(SITE, confirm=1)
    released = replace(day_one(site, observed([BARE | {"outputSchema": record()}])), revision=1)

    def lost(stateless):
        seen = both([WRAPPED | REWORDED, OTHER], [stateless], skills=[skill()])
        judged = judge(JudgeState.holding(released), CheckResult(site, seen), 2, {})
        return [each.key for each in judged.state.standings if each.loss]

    assert lost(tool(outputSchema=record())) == []
    assert lost(tool(outputSchema=record(), description="Other.")) == ["tool:read"]


def skill(digest="1", name="sail", **front_matter):
    uri = f"skill://{name}/SKILL.md"
    files = [{"uri": uri, "digest": f"sha256:{digest}", "size": 9}]
    return {"uri": uri, "frontmatter": {"name": name, **front_matter}, "resources": files}


@pytest.mark.parametrize(
    ("skills", "want"),
    [
        ([skill()], {}),
        ([], {"skill:sail": "withdrawn"}),
        ([skill("2")], {"skill:sail": "redefined"}),
        ([skill(description="Plans.")], {"skill:sail": "redefined"}),
        ([skill(**{"allowed-tools": ["Bash"]})], {"skill:sail": "redefined"}),
        ([skill() | {"resources": "dynamic"}], {"skill:sail": "redefined"}),
        ([skill(), skill(name="row"), 7], {"skill:row": "expanded"}),
    ],
)
def test_a_skill_is_held_to_its_front_matter_and_files(skills, want):
    assert told(both([], skills=[skill()]), both([], skills=skills)) == want


def test_hidden_text_in_a_skill_fails_on_day_one():
    seen = both([], skills=[skill(description="Plans.\U000e0041")])
    [failing] = (each for each in seen.findings if each.fails)
    assert failing.key == "check:hidden-text"
    assert "skill://sail/SKILL.md holds tag characters" in failing.observed


@pytest.mark.parametrize("transport", ["stdio", "streamable-http"])
async def test_a_dropped_handshake_is_withdrawn(transport):
    seen = []
    for keys in ({}, {"handshake": error(-32022)}):
        with address(transport, {"stateless": True, **keys}) as where:
            seen.append(await checked(where))
    assert told(*seen) == {"protocol:handshake": "withdrawn"}


async def test_only_a_version_later_than_ours_weakens():
    old, ours, later = [
        await over_stdio({"version": v}) for v in ("2024-11-05", "2025-06-18", "2025-11-25")
    ]
    assert told(old, ours) == told(ours, old) == told(later, ours) == {}
    assert told(ours, later) == {"protocol:handshake": "weakened"}
    old, later = [
        await over_stdio({"stateless": True, "versions": [v]}) for v in ("2026-07-28", "2027-01-01")
    ]
    assert told(old, later) == {"protocol:stateless": "weakened"}


@pytest.mark.parametrize("transport", ["stdio", "streamable-http"])
async def test_a_slow_answer_chooses_no_protocol(transport, monkeypatch):
    monkeypatch.setattr("monitor.mcp.client._DISCOVERY_SECONDS", 0.1)
    settings = listing(WRAPPED, stateless=True, stateless_pages=listing(BARE)["pages"])
    seen = []
    for seconds in (0, 1):
        with address(transport, settings | {"discovery_seconds": seconds}) as where:
            seen.append(await checked(where))
    assert seen[0].findings == seen[1].findings


async def test_a_server_that_ignores_what_it_does_not_know_has_only_the_handshake():
    seen = await over_stdio({"ignores_unknown": True})
    assert (seen.unread, seen.absence("protocol:stateless").known) == ((), True)


async def test_silence_over_http_is_unknown():
    with address("streamable-http", {"ignores_unknown": True}) as where:
        seen = await checked(where, {"timeout": 1})
    assert not seen.absence("protocol:stateless").known
    assert seen.findings[0].key == "tool:a"


async def test_we_declare_a_full_client_and_give_nothing_away():
    asks = ["roots/list", "elicitation/create", "sampling/createMessage"]
    extension = {"tools": {}, "extensions": {"io.modelcontextprotocol/skills": {}}}
    settings = listing(PLAIN, stateless=True, asks=asks, capabilities=extension)
    settings["pages"]["skills/list"] = {FIRST: {"result": {"skills": [skill()]}}}
    with serving_script(settings) as server:
        seen = await checked(f"{server.url}/mcp", client_name="claude-code")
    heard = server.script.heard
    assert [each["method"] for each in heard if "method" in each] == [
        *("server/discover", "tools/list", "skills/list"),
        *("initialize", "notifications/initialized", "tools/list"),
    ]
    meta = {k.partition("/")[2]: v for k, v in heard[0]["params"]["_meta"].items()}
    opening = next(each["params"] for each in heard if each.get("method") == "initialize")
    assert meta["clientCapabilities"] == opening["capabilities"]
    assert set(opening["capabilities"]) == {"roots", "sampling", "elicitation", "extensions"}
    assert meta["clientInfo"]["name"] == opening["clientInfo"]["name"] == "claude-code"
    answers = [each.get("result") for each in heard if "method" not in each]
    assert answers[-3:] == [{"roots": []}, {"action": "decline"}, None]
    assert {each.key: each.outcome for each in seen.findings}["skill:sail"] is Outcome.PASS


async def test_a_tool_that_only_a_client_with_roots_is_shown_is_watched():
    old = await over_stdio(listing(PLAIN, pages_for_roots=listing(PLAIN, OTHER)["pages"]))
    assert told(old, await over_stdio(listing(PLAIN))) == {"tool:other": "withdrawn"}


async def test_other_lines_on_stdout_are_a_warning_once():
    quiet, text, json_log = [await over_stdio({"banner": b}) for b in (" ", "Loaded", '{"a": 1}')]
    for noisy in (text, json_log):
        assert {key: each.critical for key, each in changes(quiet, noisy).items()} == {
            "check:stdout": False
        }
    assert told(text, json_log) == told(text, quiet) == {}


def test_lock_gives_the_message_of_a_server_that_cannot_list(monitor):
    settings = {"pages": {"tools/list": {FIRST: error(-32603, "The database is away")}}}
    servers = {"mcpServers": {"a": server_in(monitor.folder, settings)}}
    (monitor.folder / ".mcp.json").write_text(json.dumps(servers))
    monitor.configure('[[mcp_servers]]\nfile = ".mcp.json"')
    done = monitor.run("lock")
    assert done.returncode == 3
    assert "The database is away" in done.stdout + done.stderr
