"""The requests made of an MCP server."""

import asyncio
from typing import Any

from monitor.mcp.client import Client, RefusedError
from monitor.mcp.stdio import Stdio
from monitor.mcp.streamable import Streamable
from monitor.mcp.transport import NoReplyError, Transport
from monitor.model import jsontext
from monitor.model.masking import Mask
from monitor.model.observation import Cause
from monitor.model.text import excerpt
from monitor.process import Program
from monitor.profiles.ax.calls.context import RunContext
from monitor.profiles.ax.evidence import McpEvidence, Outage, Throttle, Tool, ToolCall
from monitor.profiles.ax.rows import Subject, Trace, skip
from monitor.profiles.ax.rules.documents import compact, dig, is_name, items, strings
from monitor.profiles.ax.rules.words import NO_SUCH_TOOL, split

_LIST_ONLY = "tools are only listed, not called"
_UNKNOWN_TOOL = Subject("unknown tool")


async def call_mcp(context: RunContext, server: str) -> McpEvidence:
    seen = McpEvidence(context.inventory.mcp)
    client = Client(_transport(context, server), context.target.timeout)
    try:
        await _list_tools(client, context.mask, seen)
        if not seen.problem:
            await _call_tools(client, context, seen)
    finally:
        await client.close()
    return seen


def _transport(context: RunContext, server: str) -> Transport:
    if context.target.mcp_url:
        return Streamable(server, context.headers, context.session)
    return Stdio(Program(split(server), context.env, context.target.directory), context.mask)


async def _list_tools(client: Client, mask: Mask, seen: McpEvidence) -> None:
    opened = False
    try:
        await client.open()
        opened = True
        seen.tools = await asyncio.to_thread(_tools, await client.list_tools(), mask)
    except NoReplyError as error:
        seen.problem = f"{'tools/list' if opened else 'the handshake'} got no reply: {error}"
        seen.problem_output = error.output
        seen.outage = _throttle(error) or _outage(error.cause, seen)
    except RefusedError as error:
        seen.problem = str(error)
        if error.error is not None:
            seen.problem_output = excerpt(compact(mask.json(error.error)))
        if not opened:
            seen.outage = _outage(Cause.STATUS, seen)


def _tools(listed: list[Any], mask: Mask) -> list[Tool]:
    """In an order that does not depend on the server's."""
    entries = [entry if isinstance(entry, dict) else {} for entry in mask.json(listed)]
    tools = [
        Tool(entry["name"], entry)
        if is_name(entry.get("name"))
        else Tool("(no name)", entry, False)
        for entry in entries
    ]
    return sorted(tools, key=lambda tool: (tool.name, jsontext.canonical(tool.entry)))


def _outage(cause: Cause, seen: McpEvidence) -> Outage:
    note = "; ".join(filter(None, (seen.problem, seen.problem_output)))
    return Outage(cause, f"the MCP server is not answering: {note}")


def _throttle(error: NoReplyError) -> Throttle | None:
    return Throttle(error.exchange) if error.exchange and error.exchange.status == 429 else None


async def _call_tools(client: Client, context: RunContext, seen: McpEvidence) -> None:
    # A name listed twice is read-only only if each listing says so.
    may_write = {tool.name for tool in seen.tools if not tool.read_only}
    for tool in (tool for tool in seen.tools if tool.named and tool.required):
        if not context.target.call_tools:
            seen.bad_calls.skipped.append(skip(tool.about, _LIST_ONLY, moot=True))
        elif tool.name in may_write and not context.proof.ok:
            seen.bad_calls.skipped.append(context.unproven(tool.about))
        else:
            call = await _call(client, tool.about, tool.name, context.mask, seen)
            seen.bad_calls.made.append((tool, call))
    if not context.target.call_tools:
        seen.unknown_tool.skipped.append(skip(_UNKNOWN_TOOL, _LIST_ONLY, moot=True))
    elif NO_SUCH_TOOL in may_write and not context.proof.ok:
        seen.unknown_tool.skipped.append(context.unproven(_UNKNOWN_TOOL))
    else:
        seen.unknown_tool.made.append(
            await _call(client, _UNKNOWN_TOOL, NO_SUCH_TOOL, context.mask, seen)
        )


async def _call(
    client: Client, about: Subject, name: str, mask: Mask, seen: McpEvidence
) -> ToolCall:
    request = f"tools/call {name} {{}}"
    try:
        reply = await client.call_tool(name)
    except (NoReplyError, RefusedError) as silence:
        if isinstance(silence, NoReplyError):
            seen.outage = seen.outage or _throttle(silence)
        return ToolCall(about, Trace(request, str(silence)), refused=True, text="")
    if reply.get("error") is not None:
        ending, refused, text = "an error", True, compact(mask.json(reply["error"]))
    else:
        refused = dig(reply, "result", "isError") is True
        ending = "a result with isError" if refused else "a result"
        parts = [dig(part, "text") for part in items(dig(reply, "result", "content"))]
        text = mask.text(" ".join(strings(parts)))
    return ToolCall(about, Trace(request, ending, excerpt(text)), refused, text)
