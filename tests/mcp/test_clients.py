"""`client:NAME`: who would refuse a tool, and when that is told."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from msgspec.structs import replace

from monitor.cli.findings import show_observation
from monitor.mcp import Entries, Listing, ServerInfo
from monitor.model.clients import CLIENTS
from monitor.profiles.mcp import metaschemas
from monitor.profiles.mcp.client_rules import RULES
from monitor.profiles.mcp.findings import observe
from monitor.profiles.mcp.target import McpTarget
from monitor.render.details import sentence
from tests.mcp.judging import STRING, changes, observed, record, told, tool
from tests.mcp.scripted import FIRST, serving_script
from tests.support.daemon import table
from tests.support.story import Story

UNION = {"type": "object", "properties": {}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}
BARE = {"type": "array"}
FOR_APP = {"_meta": {"ui": {"visibility": ["app"]}}}


def taking(name="read", /, **arguments):
    return tool(name, inputSchema=record(**arguments))


def matching(pattern):
    return [taking(a=STRING | {"pattern": pattern})]


def live(tools, problem="", **options):
    lists = (Entries(tuple(tools), problem), Entries(), Entries(), Entries())
    return observe(Listing(ServerInfo("stdio", "2025-06-18", "own"), *lists), 0, **options)


def refusing(seen):
    return " ".join(each.id for each in seen.findings if each.kind == "client" and each.terms)


CASES = {
    "a plain tool": ([tool()], ""),
    "a union at the top": ([tool(inputSchema=UNION)], "claude openai"),
    "a union below": ([taking(a={"anyOf": [STRING, {"type": "null"}]})], ""),
    "brackets in an argument": ([taking(**{"ids[]": STRING})], "claude"),
    "a line break after an argument": ([taking(**{"a\n": STRING})], "claude"),
    "a dot in an argument": ([taking(**{"a.b": STRING})], ""),
    "brackets in a nested argument": ([taking(a=record(**{"ids[]": STRING}))], ""),
    "a draft-04 bound": ([taking(a={"type": "number", "exclusiveMinimum": True})], "claude gemini"),
    "a number in quotes": ([taking(a={"type": "number", "maximum": "50"})], "claude"),
    "a word for a number": ([taking(a={"type": "number", "maximum": "many"})], "claude vscode"),
    "a draft-03 required": ([taking(a=STRING | {"required": True})], "claude vscode"),
    "Python's name for a type": ([taking(a={"type": "str"})], "claude openai vscode"),
    "an enum with a value twice": ([taking(a=STRING | {"enum": ["a", "a"]})], "vscode"),
    "a draft-07 tuple": ([taking(a=BARE | {"items": [STRING]})], "claude openai"),
    "a 2020-12 tuple": ([taking(a=BARE | {"prefixItems": [STRING]})], "openai vscode gemini"),
    "an older $schema": (
        [tool(inputSchema=record() | {"$schema": "http://json-schema.org/draft-07/schema#"})],
        "",
    ),
    "a dot in a name": ([tool("files.read")], "claude openai"),
    "a name of 65": ([tool("a" * 65)], "claude openai cursor gemini"),
    "60 with the server's name": ([tool("a" * 57)], "cursor"),
    "59 with the server's name": ([tool("a" * 56)], ""),
    "two of one name": ([tool(), tool(description="Other.")], "claude"),
    "no properties": ([tool(inputSchema={"type": "object"})], "openai"),
    "no properties below": ([taking(a={"type": "object"})], ""),
    "an array with no items": ([taking(a={"anyOf": [BARE, STRING]})], "openai vscode gemini"),
    "an array of anything": ([taking(a=BARE | {"items": {}})], ""),
    "that array among types": ([taking(a={"type": ["array", "null"]})], "openai gemini"),
    "that array in $defs": (
        [tool(inputSchema=record(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": BARE}})],
        "openai gemini",
    ),
    "that array as a value": ([taking(a={"type": "object", "default": BARE})], ""),
    "that array in an output": ([tool(outputSchema=record(a=BARE))], ""),
    "arguments named like keywords": ([taking(type=STRING, anyOf=STRING, pattern=STRING)], ""),
    "a lookahead": (matching("^(?!null$)"), "openai"),
    "a lookbehind": (matching(r"\\(?<=a)b"), "openai"),
    "a property escape": (matching(r"^[\p{L} ]+$"), "openai"),
    "what only looks like those": (matching(r"\(?=[(?!](?<a>b)\\p{2}"), ""),
    "128 tools": ([tool(f"t{n}") for n in range(128)], ""),
    "129 tools": ([tool(f"t{n}") for n in range(129)], "vscode"),
    "a tool that no model is given": ([tool("a.b", **FOR_APP)], ""),
    "an empty value": ([taking(a=STRING | {"enum": ["", "a"]})], "gemini"),
    "numbers as values": ([taking(a={"type": "integer", "enum": [1]})], "gemini"),
    "not at the top": ([tool(inputSchema=record() | {"not": {"maxProperties": 0}})], "openai"),
    "a closed tuple in an output": (
        [tool(outputSchema=record(a=BARE | {"prefixItems": [STRING], "items": False}))],
        "cursor",
    ),
    "an open tuple in an output": ([tool(outputSchema=record(a={"prefixItems": [STRING]}))], ""),
    "a constant": ([taking(a=STRING | {"const": "a"})], "gemini"),
    "a required name with no schema": ([tool(inputSchema=record("a"))], "gemini"),
    "a digit first in a name": ([tool("3d")], "gemini"),
    "no type": ([taking(a={"description": "Any."})], "gemini"),
}


@pytest.mark.parametrize(("tools", "clients"), CASES.values(), ids=CASES)
def test_who_refuses(tools, clients):
    seen = live(tools)
    assert (refusing(seen), seen.verdict) == (clients, "pass")


def test_each_rule_has_a_case_and_each_client_a_rule():
    terms = {
        (finding.id, term.name.partition(" for ")[2])
        for tools, _ in CASES.values()
        for finding in live(tools).findings
        if finding.kind == "client"
        for term in finding.terms
    }
    assert terms == {(rule.client, rule.refuses) for rule in RULES}
    assert {rule.client for rule in RULES} == set(CLIENTS)


KEYWORDS = st.sampled_from(sorted(set(metaschemas.DRAFT_2020) - {"$anchor", "$dynamicAnchor"}))
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 1.0, 1.5, "", "a#b", "string", "array"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.dictionaries(KEYWORDS, VALUES, min_size=1, max_size=1))
def test_the_table_of_2020_12_agrees_with_the_meta_schema(schema):
    nodes = (node for _, node in metaschemas.subschemas(schema))
    faults = [f for n in nodes for f in metaschemas.invalid_keywords(n, metaschemas.DRAFT_2020)]
    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema) == (not faults)
    assert live([tool(inputSchema=schema, outputSchema=record(a=schema))]).findings


def test_a_new_refusal_is_critical_and_names_the_tool_the_rule_and_what_fails():
    change = changes([tool()], [tool(inputSchema=UNION)])["client:claude"]
    assert (change.change, change.critical) == ("weakened", True)
    assert [sentence(each) for each in change.losses] == [
        "new: refusal of read for a union at the top of the input (anyOf; every request fails)"
    ]


@pytest.mark.parametrize(
    ("keys", "clients"),
    [
        ({}, ["claude", "openai"]),
        ({"ignore": ("client:openai",)}, ["claude"]),
        ({"only": ("tool:read", "client:openai")}, ["openai"]),
    ],
)
def test_only_hides_no_refusal_that_takes_its_tool_away(keys, clients):
    later = [tool(), tool("other", inputSchema=UNION)]
    found = told([tool()], later, **{"only": ("tool:read",)} | keys)
    assert list(found) == [f"client:{each}" for each in clients]


def test_only_hides_no_list_that_the_official_clients_refuse():
    later = [tool(), tool("other", description=None)]
    assert told([tool()], later, only=("tool:read",)) == {"check:listing": "regressed"}


def test_a_refusal_of_day_one_is_not_told_and_hides_no_later_one():
    first = [taking(a=BARE)]
    assert told(first, first) == {}
    for later in ([*first, taking("other", a=BARE)], [taking(a=BARE | {"pattern": "(?=a)"})]):
        assert len(changes(first, later)["client:openai"].losses) == 1


def test_a_refusal_that_goes_or_moves_within_its_tool_is_no_loss():
    assert told([tool(inputSchema={"type": "object"})], [taking()]) == {}
    assert told([taking(a=BARE)], [taking(a={"anyOf": [BARE, {"type": "null"}]})]) == {}


@pytest.mark.parametrize("confirm", [1, 2])
def test_a_refused_tool_that_comes_back_is_a_recovery_unless_its_going_was_accepted(confirm):
    with_it, without = observed([tool(), taking("odd", a=BARE)]), observed([tool()])
    story = Story(profiles=("mcp",), confirm=confirm).sees(with_it)
    story.sees(without, times=5).sees(with_it, times=5)
    assert story.told == ["drift tool:odd withdrawn -> recovered"]

    story.sees(without, times=5).accepts()
    story.sees(without, times=5).sees(with_it, times=5)
    assert "client:openai weakened" in story.told[-1]


def test_a_client_that_is_added_or_taken_out_is_no_loss():
    one, two = (live([taking(a=BARE)], client_names=each) for each in (["claude"], CLIENTS))
    assert told(one, two) == {}
    assert told(two, one, targets={"mcp": McpTarget(clients=("claude",))}) == {}
    assert not McpTarget(clients=("claude",)).covers("client", "openai")


def test_part_of_a_list_says_nothing_of_its_clients():
    seen = live([tool()], "tools/list gave an error")
    assert "client:*" in seen.unread
    assert not [each for each in seen.findings if each.kind == "client"]


def test_the_name_in_the_config_counts_and_our_own_masks_do_not():
    assert refusing(live([tool("a" * 50)], known_as="b" * 10)) == "cursor"
    dated = [taking(f"on_{n}", at_1=STRING | {"enum": ["1", "2"]}) for n in (1, 2)]
    assert refusing(live(dated, volatile=[r"\d"])) == ""


def test_check_says_on_one_screen_who_refuses_and_why(capsys):
    tools = [taking(f"t{n}", ids=BARE) for n in range(100)] + [tool(description="a" * 2049)]
    show_observation("server", replace(live(tools), not_tested=()))
    out = capsys.readouterr().out
    assert len(out.splitlines()) < 16
    assert "warning  client openai: refuses 100 tools" in out
    assert "no items, so every request fails: t0 (properties.ids), t1, t10 and 97 more" in out
    assert "only the first 2,048 characters of: read" in out
    assert "client cursor: takes every tool" in out


def test_compare_holds_a_listing_to_the_clients_that_it_is_given(monitor):
    files = [monitor.folder / name for name in ("old.json", "new.json")]
    for file, schema in zip(files, (record(), {"type": "object"}), strict=True):
        file.write_text(json.dumps([tool(inputSchema=schema)]))
    done = monitor.run("compare", *map(str, files))
    assert (done.returncode, "client openai" in done.stdout) == (1, True)
    assert "100 → 70 bytes, about 25 → 18 tokens" in done.stdout

    assert monitor.run("compare", *map(str, files), "--client", "claude").returncode == 0


def test_a_refusal_of_day_one_is_shown_by_lock_and_the_pages_and_a_later_one_alerts(monitor):
    def pages(*tools):
        return {"tools/list": {FIRST: {"result": {"tools": list(tools)}}}}

    said = "Refuses an array with no items"
    with serving_script({"pages": pages(taking(a=BARE))}) as server:
        mcp = table("[site.mcp]", url=f"{server.url}/mcp")
        monitor.configure(table("[[site]]", name="files", confirm=1) + mcp)
        assert f"client:openai: {said}" in monitor.run("lock").stdout
        monitor.start()
        monitor.wait_for_state("passing")
        assert said in monitor.get("/sites/files").text
        size = observed([taking(a=BARE)]).size
        assert f'xenia_listing_size_bytes{{site="files"}} {size}\n' in monitor.get("/metrics").text
        server.script.pages = pages(taking(a=BARE), tool("a.b"))
        monitor.wait_for_state("drifted")
        [incident] = monitor.json("incidents")
    lead = incident["changes"][0]
    assert (incident["severity"], lead["kind"]) == ("critical", "client")
    assert lead["size"]["before"]["bytes"] == size < lead["size"]["after"]["bytes"]


def test_a_saved_listing_is_read_for_every_client():
    assert refusing(observed([taking(a={})])) == "gemini"
