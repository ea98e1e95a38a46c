"""Claims on an MCP server."""

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, matches_inventory, mcp_claim
from monitor.profiles.ax.evidence import McpEvidence
from monitor.profiles.ax.rows import Subject, fail, judge
from monitor.profiles.ax.rules.documents import is_text
from monitor.text.jsonvalues import dig

_HINTS = ("readOnlyHint", "destructiveHint")


@mcp_claim(
    "mcp.tools-list",
    SHOULD,
    applies="Each tool",
    check="Connect, and read every page of `tools/list`.",
    rule="The server lists its tools, each with a description and an input schema.",
    why="The listing is all that a model knows of a tool.",
    fix="Answer `tools/list`, and give each tool a `description` and an `inputSchema`.",
)
def tools_list(mcp: McpEvidence) -> Rows:
    if mcp.problem:
        yield fail(Subject("tools/list"), mcp.problem, mcp.problem_output)
    for tool in mcp.tools:
        yield judge(
            tool.about,
            (is_text(tool.entry.get("description")), "it has no description"),
            (isinstance(tool.entry.get("inputSchema"), dict), "it has no inputSchema"),
        )


@mcp_claim(
    "mcp.inventory",
    MUST,
    applies="The server, given an inventory",
    check="Compare the inventory's `mcp` with the tools listed.",
    rule="The inventory and the server name the same tools, each once.",
    why="A tool that is registered and not listed is never checked.",
    fix="Generate both the listing and the inventory from one registry.",
)
def inventory(mcp: McpEvidence) -> Rows:
    if not mcp.problem:
        yield from matches_inventory(mcp.inventory, mcp.names, "tools/list")


@mcp_claim(
    "mcp.effect-annotated",
    MUST,
    applies="Each tool",
    check="Read its `annotations`.",
    rule="Each tool has a boolean `readOnlyHint` or `destructiveHint`.",
    why="Clients decide by these hints when to ask the person first.",
    fix="Set `readOnlyHint` on each tool, and `destructiveHint` on those that write.",
)
def effect_annotated(mcp: McpEvidence) -> Rows:
    for tool in mcp.tools:
        hinted = any(isinstance(dig(tool.entry, "annotations", hint), bool) for hint in _HINTS)
        yield judge(tool.about, (hinted, "it has neither hint"))


@mcp_claim(
    "mcp.bad-call-teaches",
    SHOULD,
    applies="Each tool with a required argument",
    check="Call it with none. Unless it is read-only, this needs the proof of a mock.",
    rule="A call that lacks its arguments is refused, and the reply names one of them.",
    why="The model can then mend its call without listing the tools again.",
    fix="Validate the arguments first, and name the one that is missing.",
)
def bad_call_teaches(mcp: McpEvidence) -> Rows:
    for tool, call in mcp.bad_calls.made:
        named = any(name in call.text for name in tool.required)
        yield judge(
            call, (call.refused, "it was not refused"), (named, "no required argument is named")
        )
    yield from mcp.bad_calls.skipped


@mcp_claim(
    "mcp.unknown-tool",
    SHOULD,
    applies="The server",
    check="Call a tool that does not exist.",
    rule="An unknown tool is refused, and the reply names a real one or `tools/list`.",
    why="A model that made up a name needs the real ones.",
    fix="Put the tools' names, or `tools/list`, in the error.",
)
def unknown_tool(mcp: McpEvidence) -> Rows:
    for call in mcp.unknown_tool.made:
        named = any(name in call.text for name in ("tools/list", *mcp.names))
        yield judge(
            call, (call.refused, "it was not refused"), (named, "it names no tool, nor tools/list")
        )
    yield from mcp.unknown_tool.skipped
