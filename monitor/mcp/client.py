"""The handshake, in both kinds of protocol version, and the requests that follow it."""

import base64
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from monitor.mcp.capabilities import FULL_CLIENT
from monitor.mcp.connection import Connection
from monitor.mcp.errors import Problem, RpcError, ServerError, SessionExpiredError
from monitor.mcp.jsonrpc import Message
from monitor.mcp.stdio import Stdio
from monitor.mcp.transport import Budget, Transport
from monitor.model.observation import Cause
from monitor.model.protocols import HANDSHAKE, STATELESS
from monitor.product import NAME, VERSION
from monitor.secrets.masking import Mask
from monitor.text.jsonvalues import dig, strings, text_at

#: The version that we offer in `initialize`, and the one that needs no handshake.
HANDSHAKE_VERSION = "2025-06-18"
STATELESS_VERSION = "2026-07-28"

#: Some older servers never answer a method that they do not know.
_DISCOVERY_SECONDS = 2.0

DISCOVER = "server/discover"
VERSION_FORM = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")

_SERVER_INFO = "io.modelcontextprotocol/serverInfo"
_VERSION_HEADER = "MCP-Protocol-Version"
_UNSUPPORTED_VERSION = -32022
#: A header mismatch and a missing capability, which only a stateless server can report.
_STATELESS_ERRORS = (-32020, -32021)


@dataclass(frozen=True)
class ServerInfo:
    """What a server says of itself. A text that it does not give is empty."""

    #: `stdio`, `streamable-http` or `sse`.
    transport: str
    protocol_version: str
    name: str = ""
    version: str = ""
    instructions: str = ""
    #: None if it names none, in which case every list is asked for.
    capabilities: dict[str, Any] | None = None
    #: False if it refused to describe itself, so that its instructions are unknown.
    described: bool = True

    def offers(self, capability: str) -> bool:
        return self.capabilities is None or self.capabilities.get(capability) not in (None, False)

    def announces_changes(self, capability: str) -> bool:
        return dig(self.capabilities, capability, "listChanged") is True


class Client:
    """Get one from `connect`. Its requests raise ServerError or RpcError."""

    #: Set by the handshake.
    info: ServerInfo

    def __init__(
        self, transport: Transport, budget: Budget, mask: Mask, timeout: float, full_client: str
    ) -> None:
        self.is_full = bool(full_client)
        self.connection = Connection(transport, is_full_client=self.is_full)
        self.budget = budget
        self.mask = mask
        self.timeout = timeout
        #: What came of `server/discover`. None if it was not sent.
        self.discovery: Message | ServerError | None = None
        self._start_timeout = timeout
        self._stateless = False
        self._about = {"name": full_client or NAME, "version": VERSION}
        self._capabilities = FULL_CLIENT if full_client else {}

    @property
    def protocol(self) -> str:
        return STATELESS if self._stateless else HANDSHAKE

    async def reopen(self, protocol: str) -> bool:
        """Start anew, as a server holds a session to its first protocol. False if not offered."""
        await self.connection.close()
        self.budget.renew()
        if protocol == STATELESS:
            return bool(await self._discover(self._start_timeout))
        await self.initialize(self._start_timeout)
        return True

    async def request(
        self, method: str, params: dict[str, Any], mirrored: Mapping[str, str] | None = None
    ) -> Any:
        """The result, in which secrets are not yet masked. `mirrored` are stateless headers."""
        try:
            reply = await self._send(method, params, self.timeout, mirrored)
        except SessionExpiredError:
            await self.initialize(self.timeout)
            reply = await self._send(method, params, self.timeout)
        return self._result(method, reply)

    async def listen(self, capabilities: Iterable[str]) -> None:
        """Ask to be told when the lists of these capabilities change."""
        connection = self.connection
        wanted = {f"{c}ListChanged": True for c in capabilities if self.info.announces_changes(c)}
        if not self._stateless:
            await connection.transport.listen(None, connection.headers)
        elif wanted:
            method = "subscriptions/listen"
            params, headers = self._stateless_form(method, {"notifications": wanted})
            request = connection.new_request(method, params)
            await connection.transport.listen(request, {**connection.headers, **headers})

    async def negotiate(self, timeout: float) -> None:
        """Negotiate the protocol version: the stateless one if the server has it."""
        self._start_timeout = timeout
        stateless = await self._discover(min(timeout, _DISCOVERY_SECONDS))
        if stateless:
            return
        try:
            await self.initialize(timeout)
        except (RpcError, ServerError) as error:
            if isinstance(error, RpcError) or error.exchange:
                # It may have been slow to start, and by now take us for a stateless client.
                if stateless is not None or not await self._discover(self.timeout):
                    raise
            elif isinstance(self.connection.transport, Stdio):
                # Some older servers exit or hang on a method that they do not know.
                await self.connection.close()
                self.budget.renew()
                await self.initialize(self.timeout if error.cause is Cause.TIMEOUT else timeout)
            else:
                raise

    async def initialize(self, timeout: float) -> None:
        """The handshake of the versions before the stateless one."""
        self._stateless, self.connection.headers = False, {}
        about = {"capabilities": self._capabilities, "clientInfo": self._about}
        reply = await self._send(
            "initialize", {"protocolVersion": HANDSHAKE_VERSION, **about}, timeout
        )
        others = [each for each in versions_in(reply) if each < STATELESS_VERSION]
        if self.is_full and others and reply.get("error") is not None:
            reply = await self._send(
                "initialize", {"protocolVersion": min(others), **about}, timeout
            )
        result = self._result("initialize", reply)
        if not isinstance(result, dict):
            raise ServerError(Problem.NOT_MCP, "its reply to initialize is not an object")
        version = text_at(result, "protocolVersion") or HANDSHAKE_VERSION
        self.connection.headers = {_VERSION_HEADER: _header_value(version)}
        self.info = self._describe(version, result)
        await self.connection.notify("notifications/initialized", self.timeout)

    async def _discover(self, timeout: float) -> bool | None:
        """Whether the server speaks our stateless version. None if it did not reply in time."""
        self._stateless, self.connection.headers = True, {_VERSION_HEADER: STATELESS_VERSION}
        try:
            reply = self.discovery = await self._send(DISCOVER, {}, timeout)
        except ServerError as error:
            self.discovery = error
            if error.problem is Problem.RATE_LIMITED:
                raise
            return None if error.cause is Cause.TIMEOUT else False
        self.info = self._describe(STATELESS_VERSION, reply.get("result"))
        return offers_stateless(reply)

    def _describe(self, version: str, result: Any) -> ServerInfo:
        about = dig(result, "_meta", _SERVER_INFO) or dig(result, "serverInfo")
        capabilities = dig(result, "capabilities")
        return ServerInfo(
            self.connection.transport.name,
            self.mask.text(version),
            self.mask.text(text_at(about, "name")),
            self.mask.text(text_at(about, "version")),
            self.mask.text(text_at(result, "instructions")),
            self.mask.json(capabilities) if isinstance(capabilities, dict) else None,
            described=isinstance(result, dict),
        )

    async def _send(
        self,
        method: str,
        params: dict[str, Any],
        timeout: float,
        mirrored: Mapping[str, str] | None = None,
    ) -> Message:
        headers: dict[str, str] = {}
        if self._stateless:
            params, headers = self._stateless_form(method, params)
            headers |= {name: _header_value(value) for name, value in (mirrored or {}).items()}
        return await self.connection.request(method, params, headers, timeout)

    def _result(self, method: str, reply: Message) -> Any:
        if reply.get("error") is not None:
            raise RpcError(method, reply["error"], self.mask)
        return reply.get("result")

    def _stateless_form(
        self, method: str, params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """The parameters and headers of a request, which says itself what a handshake would."""
        headers = {"Mcp-Method": method}
        if "name" in params:
            headers["Mcp-Name"] = _header_value(params["name"])
        meta = {
            "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
            "io.modelcontextprotocol/clientCapabilities": self._capabilities,
            "io.modelcontextprotocol/clientInfo": self._about,
        }
        return {**params, "_meta": meta}, headers


def versions_in(reply: Message) -> list[str]:
    """Those that a server names, in a discovery or as it refuses ours."""
    named = dig(reply, "result", "supportedVersions") or dig(reply, "error", "data", "supported")
    return list(filter(VERSION_FORM.fullmatch, strings(named)))


def offers_stateless(discovery: Message) -> bool:
    code = dig(discovery, "error", "code")
    is_named = code in (None, _UNSUPPORTED_VERSION) and STATELESS_VERSION in versions_in(discovery)
    return is_named or code in _STATELESS_ERRORS


def _header_value(value: str) -> str:
    """A value as it is, or in MCP's Base64 form if a header could not carry it."""
    if value.isascii() and value.isprintable() and value == value.strip() and value[:2] != "=?":
        return value
    return f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="
