"""Calling one tool, and declining whatever the server asks for in return."""

from collections.abc import Iterator
from typing import Any

from monitor.mcp.capabilities import DECLINED
from monitor.mcp.client import Client
from monitor.net.request import is_token
from monitor.text.jsonvalues import dig, mapping, text_at

_MOST_ROUNDS = 4


async def call_tool(client: Client, tool: dict[str, Any], arguments: dict[str, Any]) -> Any:
    """The result, in which secrets are not yet masked. `tool` is its entry in the list."""
    client.budget.renew()
    params = call = {"name": tool["name"], "arguments": arguments}
    headers = dict(_mirrored(tool.get("inputSchema"), arguments))
    for _ in range(_MOST_ROUNDS):
        result = await client.request("tools/call", params, headers)
        if not needs_input(result):
            break
        # The stateless protocol has a server ask in its result, and the client call again.
        answers = {
            key: dig(DECLINED, text_at(asked, "method"), "result")
            for key, asked in mapping(result.get("inputRequests")).items()
        }
        if None in answers.values():
            break  # It has no way to decline sampling.
        more = {"inputResponses": answers or None, "requestState": result.get("requestState")}
        params = call | {key: value for key, value in more.items() if value is not None}
    return result


def needs_input(result: Any) -> bool:
    return text_at(result, "resultType") == "input_required"


def _mirrored(schema: Any, arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The arguments that a stateless server also wants as headers."""
    for name, value in arguments.items():
        inner = dig(schema, "properties", name)
        if isinstance(value, dict):
            yield from _mirrored(inner, value)
        elif is_token(header := text_at(inner, "x-mcp-header")) and isinstance(value, str | int):
            yield f"Mcp-Param-{header}", value if isinstance(value, str) else str(value).lower()
