"""The handshakes, and the two requests that we make."""

import base64
import itertools
from typing import Any

from monitor.mcp.jsonrpc import dig, strings
from monitor.mcp.transport import (
    Message,
    NoReplyError,
    ServerEndedError,
    SessionEndedError,
    Transport,
)
from monitor.model.observation import Cause
from monitor.model.product import NAME, VERSION

LEGACY = "2025-06-18"
STATELESS = "2026-07-28"

_CLIENT = {"name": NAME, "version": VERSION}
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": STATELESS,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _CLIENT,
}
_UNSUPPORTED_VERSION = -32022
#: A header mismatch and a missing capability, which only a stateless server can report.
_STATELESS_ERRORS = (-32020, -32021)
#: Some older servers never answer a method that they do not know.
_DISCOVERY_SECONDS = 2.0
_MOST_PAGES = 1000
_MOST_TOOLS = 5000


class RefusedError(Exception):
    """The server answered, but not with what was asked for."""

    def __init__(self, reason: str, error: Any = None) -> None:
        super().__init__(reason)
        #: The JSON-RPC error, if it was one.
        self.error = error


class Client:
    """Any method may raise NoReplyError."""

    def __init__(self, transport: Transport, timeout: float) -> None:
        self._transport = transport
        self._timeout = timeout
        self._ids = itertools.count(1)
        self._stateless = False
        self._version: dict[str, str] = {}

    async def open(self) -> None:
        """Agree on an era. Raises RefusedError if the server takes neither."""
        stateless = await self._discover(min(self._timeout, _DISCOVERY_SECONDS))
        if stateless:
            return
        try:
            await self._initialize()
        except (RefusedError, NoReplyError) as error:
            if isinstance(error, NoReplyError) and error.exchange is None:
                raise
            # It was only slow to start, and has by now taken us for a stateless client.
            if stateless is not None or not await self._discover(self._timeout):
                raise

    async def close(self) -> None:
        await self._transport.close(self._version)

    async def list_tools(self) -> list[Any]:
        """Every page. Raises RefusedError unless the whole list was read."""
        tools: list[Any] = []
        params: dict[str, str] = {}
        cursors: set[str] = set()
        while True:
            result = _result("tools/list", await self._request("tools/list", params))
            if not isinstance(dig(result, "tools"), list):
                raise RefusedError("tools/list gave no array of tools")
            tools += result["tools"]
            cursor = result.get("nextCursor")
            if len(tools) > _MOST_TOOLS:
                raise RefusedError(f"tools/list has more than {_MOST_TOOLS:,} tools")
            if cursor is None:
                return tools
            if not isinstance(cursor, str):
                raise RefusedError("tools/list gave a nextCursor that is not a string")
            if cursor in cursors or len(cursors) == _MOST_PAGES:
                raise RefusedError("the pages of tools/list never end")
            cursors.add(cursor)
            params = {"cursor": cursor}

    async def call_tool(self, name: str) -> Message:
        """The reply to a call with no arguments."""
        return await self._request("tools/call", {"name": name, "arguments": {}})

    async def _discover(self, timeout: float) -> bool | None:
        """Whether the server speaks our stateless version. None if it kept silent."""
        self._stateless, self._version = True, {"MCP-Protocol-Version": STATELESS}
        try:
            reply = await self._ask("server/discover", {}, timeout)
        except NoReplyError as error:
            if error.exchange and error.exchange.status == 429:
                raise
            return None if error.cause is Cause.TIMEOUT else False
        code = dig(reply, "error", "code")
        if code == _UNSUPPORTED_VERSION:
            return STATELESS in strings(dig(reply, "error", "data", "supported"))
        versions = strings(dig(reply, "result", "supportedVersions"))
        return code in _STATELESS_ERRORS or STATELESS in versions

    async def _initialize(self) -> None:
        self._stateless, self._version = False, {}
        params = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": _CLIENT}
        try:
            reply = await self._ask("initialize", params, self._timeout)
        except ServerEndedError:
            # Some older servers die of a method that they do not know.
            await self.close()
            reply = await self._ask("initialize", params, self._timeout)
        agreed = dig(_result("initialize", reply), "protocolVersion")
        self._version = {"MCP-Protocol-Version": _header(str(agreed or LEGACY))}
        notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        await self._transport.tell(notice, self._version, self._timeout)

    async def _request(self, method: str, params: dict[str, Any]) -> Message:
        try:
            return await self._ask(method, params, self._timeout)
        except SessionEndedError:
            await self._initialize()
        return await self._ask(method, params, self._timeout)

    async def _ask(self, method: str, params: dict[str, Any], timeout: float) -> Message:
        headers = dict(self._version)
        if self._stateless:
            headers["Mcp-Method"] = method
            if "name" in params:
                headers["Mcp-Name"] = _header(params["name"])
            params = {**params, "_meta": _ENVELOPE}
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return await self._transport.ask(request, headers, timeout)


def _result(method: str, reply: Message) -> Any:
    if reply.get("error") is not None:
        raise RefusedError(f"{method} gave an error", reply["error"])
    return reply.get("result")


def _header(value: str) -> str:
    """A value as it is, or in MCP's Base64 form if a header could not carry it."""
    if value.isascii() and value.isprintable() and value == value.strip() and value[:2] != "=?":
        return value
    return f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="
