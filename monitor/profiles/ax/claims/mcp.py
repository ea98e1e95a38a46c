"""Claims on an MCP server."""

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim, matches_inventory
from monitor.profiles.ax.evidence import McpEvidence
from monitor.profiles.ax.rows import Subject, fail, judge
from monitor.profiles.ax.rules.documents import is_text
from monitor.text.jsonvalues import dig

_HINTS = ("readOnlyHint", "destructiveHint")


@claim("mcp.tools-list", SHOULD)
def tools_list(mcp: McpEvidence) -> Rows:
    if mcp.problem:
        yield fail(Subject("tools/list"), mcp.problem, mcp.problem_output)
    for tool in mcp.tools:
        yield judge(
            tool.about,
            (is_text(tool.entry.get("description")), "it has no description"),
            (isinstance(tool.entry.get("inputSchema"), dict), "it has no inputSchema"),
        )


@claim("mcp.inventory", MUST)
def inventory(mcp: McpEvidence) -> Rows:
    if not mcp.problem:
        yield from matches_inventory(mcp.inventory, mcp.names, "tools/list")


@claim("mcp.effect-annotated", MUST)
def effect_annotated(mcp: McpEvidence) -> Rows:
    for tool in mcp.tools:
        hinted = any(isinstance(dig(tool.entry, "annotations", hint), bool) for hint in _HINTS)
        yield judge(tool.about, (hinted, "it has neither hint"))


@claim("mcp.bad-call-teaches", SHOULD)
def bad_call_teaches(mcp: McpEvidence) -> Rows:
    for tool, call in mcp.bad_calls.made:
        named = any(name in call.text for name in tool.required)
        yield judge(
            call, (call.refused, "it was not refused"), (named, "no required argument is named")
        )
    yield from mcp.bad_calls.skipped


@claim("mcp.unknown-tool", SHOULD)
def unknown_tool(mcp: McpEvidence) -> Rows:
    for call in mcp.unknown_tool.made:
        named = any(name in call.text for name in ("tools/list", *mcp.names))
        yield judge(
            call, (call.refused, "it was not refused"), (named, "it names no tool, nor tools/list")
        )
    yield from mcp.unknown_tool.skipped
