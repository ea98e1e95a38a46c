"""The requests made of an MCP server."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from monitor.mcp import (
    TOOLS,
    Client,
    HttpServer,
    Problem,
    RpcError,
    ServerError,
    StdioServer,
    connect,
    read_lists,
)
from monitor.profiles.ax.calls.context import RunContext
from monitor.profiles.ax.evidence import McpEvidence, RateLimit, Tool, ToolCall, UnreachableTarget
from monitor.profiles.ax.rows import NotApplicableError, Subject, Trace, or_skip
from monitor.profiles.ax.rules.documents import is_name
from monitor.profiles.ax.rules.words import NO_SUCH_TOOL, split
from monitor.text import jsontext
from monitor.text.jsonvalues import dig, mapping, sequence, strings
from monitor.text.strings import excerpt

_NO_NAME = "(no name)"


async def call_mcp(context: RunContext, address: str) -> McpEvidence:
    seen = McpEvidence(context.inventory.mcp)
    stdio = StdioServer(split(address), context.env, context.target.directory, inherits=())
    server = HttpServer(address, context.headers) if context.target.mcp_url else stdio
    try:
        async with connect(server, context.session, context.target.timeout, context.mask) as client:
            await _list_tools(client, seen)
            if not seen.problem:
                await _call_tools(client, context, seen)
    except ServerError as error:
        seen.problem, seen.problem_output = f"the handshake failed: {error}", error.output
        seen.outage = _outage(error, seen)
    return seen


async def _list_tools(client: Client, seen: McpEvidence) -> None:
    """The standard asks for tools even of a server that does not declare any."""
    tools = (await read_lists(client, [TOOLS]))[TOOLS]
    seen.problem, seen.problem_output = tools.problem, tools.output
    if tools.whole:
        seen.tools = await client.budget.compute(partial(_tools, tools.items))
    elif tools.error:
        seen.outage = _outage(tools.error, seen)


def _tools(listed: Iterable[Any]) -> list[Tool]:
    """In an order that does not depend on the server's."""
    tools = [
        Tool(entry["name"], entry) if is_name(entry.get("name")) else Tool(_NO_NAME, entry, False)
        for entry in map(mapping, listed)
    ]
    return sorted(tools, key=lambda tool: (tool.name, jsontext.canonical(tool.entry)))


def _outage(error: ServerError, seen: McpEvidence) -> UnreachableTarget | RateLimit:
    refused = error.problem is Problem.SIGN_IN
    advice = "check the headers that carry its credentials" if refused else ""
    note = "; ".join(filter(None, (seen.problem, seen.problem_output, advice)))
    return _rate_limit(error) or UnreachableTarget(
        error.cause,
        f"the MCP server is not answering: {note}",
        error.problem.obstacle,
        "" if refused else error.fix,
    )


def _rate_limit(error: ServerError) -> RateLimit | None:
    limited = error.problem is Problem.RATE_LIMITED
    return RateLimit(error.exchange) if limited and error.exchange else None


async def _call_tools(client: Client, context: RunContext, seen: McpEvidence) -> None:
    # A name listed twice is read-only only if each listing says so.
    may_write = {tool.name for tool in seen.tools if not tool.read_only}

    async def call(about: Subject, name: str) -> ToolCall:
        if not context.target.call_tools:
            raise NotApplicableError("tools are only listed, not called")
        if name in may_write:
            context.need_proof()
        return await _call(client, about, name, seen)

    for tool in (tool for tool in seen.tools if tool.named and tool.required):
        with or_skip(tool.about, seen.bad_calls):
            seen.bad_calls.made.append((tool, await call(tool.about, tool.name)))
    with or_skip(about := Subject("unknown tool"), seen.unknown_tool):
        seen.unknown_tool.made.append(await call(about, NO_SUCH_TOOL))


async def _call(client: Client, about: Subject, name: str, seen: McpEvidence) -> ToolCall:
    request = f"tools/call {name} {{}}"
    try:
        result = await client.request("tools/call", {"name": name, "arguments": {}})
    except ServerError as error:
        seen.outage = seen.outage or _rate_limit(error)
        return ToolCall(about, Trace(request, str(error)), refused=True, text="")
    except RpcError as error:
        return ToolCall(about, Trace(request, "an error", error.output), True, error.text)
    refused = dig(result, "isError") is True
    ending = "a result with isError" if refused else "a result"
    parts = [dig(part, "text") for part in sequence(dig(result, "content"))]
    text = client.mask.text(" ".join(strings(parts)))
    return ToolCall(about, Trace(request, ending, excerpt(text)), refused, text)
