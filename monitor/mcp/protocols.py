"""Visiting a server under each protocol that it offers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from monitor.mcp.client import DISCOVER, STATELESS_VERSION, Client, offers_stateless, versions_in
from monitor.mcp.errors import Problem, RpcError, ServerError
from monitor.mcp.jsonrpc import Message
from monitor.mcp.opening import connect
from monitor.mcp.server import Server
from monitor.model.observation import Cause
from monitor.model.protocols import HANDSHAKE, STATELESS
from monitor.net import Session
from monitor.product import NAME

#: For the refusal of an unknown method, by a server that has just answered other requests.
_REFUSAL_SECONDS = 2.0


@dataclass
class Protocols:
    """Each by the protocol's name."""

    #: The version that it answers with. It was visited unless that is one we do not speak.
    versions: dict[str, str] = field(default_factory=dict)
    #: What came instead, where the server does not offer it.
    refused: dict[str, str] = field(default_factory=dict)
    #: What came instead, where it may well.
    unknown: dict[str, str] = field(default_factory=dict)


async def visit_each(
    server: Server,
    session: Session,
    timeout: float | None,
    client_name: str,
    visit: Callable[[Client], Awaitable[None]],
) -> Protocols:
    """As a full client. Raises ServerError if no protocol can be opened, as `connect` does."""
    found = Protocols()
    async with connect(server, session, timeout, full_client=client_name) as client:
        other = HANDSHAKE if client.protocol == STATELESS else STATELESS
        found.versions[client.protocol] = client.info.protocol_version
        await visit(client)
        try:
            if other == HANDSHAKE:
                await client.reopen(HANDSHAKE)
            elif not await _open_stateless(client, found):
                return found
        except RpcError as error:
            found.refused[other] = f"{error}: {error.output}"
        except ServerError as error:
            (found.refused if _is_refusal(error, client) else found.unknown)[other] = str(error)
        else:
            found.versions[other] = client.info.protocol_version
            await visit(client)
    return found


async def _open_stateless(client: Client, found: Protocols) -> bool:
    """The handshake does not wait long for the discovery before it, which may yet be answered."""
    reply = client.discovery
    if isinstance(reply, ServerError):
        if _is_refusal(reply, client):
            raise reply
        if client.connection.transport.name == "stdio":
            reply = await _late_discovery(client)
    if isinstance(reply, ServerError) or (reply and offers_stateless(reply)):
        if await client.reopen(STATELESS):
            return True
        reply = client.discovery
    if isinstance(reply, ServerError):
        raise reply
    if later := [each for each in versions_in(reply or {}) if each > STATELESS_VERSION]:
        found.versions[STATELESS] = min(later)
    else:
        found.refused[STATELESS] = f"{DISCOVER} does not offer {STATELESS_VERSION}"
    return False


async def _late_discovery(client: Client) -> Message | None:
    """None from a server that refuses no unknown method, so that waiting would never end."""
    connection = client.connection
    if DISCOVER not in connection.late:
        try:
            await connection.request(f"{NAME}/unknown", {}, {}, _REFUSAL_SECONDS)
        except ServerError:
            return connection.late.get(DISCOVER)
    return await connection.late_reply(DISCOVER, client.timeout)


def _is_refusal(error: ServerError, client: Client) -> bool:
    """Slowness, a 5xx, a 429 and a sign-in say nothing of what a server offers."""
    if client.connection.transport.name == "stdio":
        return error.cause is not Cause.TIMEOUT
    return error.problem is Problem.NOT_MCP
