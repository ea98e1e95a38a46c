"""An MCP client.

server       how to reach a server, and which of its settings are secret
protocols    `visit_each`: a session under each protocol that a server offers
listing      `read_listing`, and listing again after a `list_changed` notification
calling      calling one tool
capabilities what a full client declares, and then declines
paging       reading one list, page by page
opening      `connect`: the choice of transport, and how long a start may take
client       the handshake, and the requests that follow it
connection   JSON-RPC over a transport: replies, the server's own requests, notifications
stdio, streamable, sse   the three transports

The official SDK is not used: it rejects the malformed listings that we must report, and it starts
processes and connections outside our limits.
"""

from monitor.mcp.client import Client, ServerInfo
from monitor.mcp.errors import Problem, RpcError, ServerError
from monitor.mcp.listing import Listing, read_listing, read_lists
from monitor.mcp.opening import connect
from monitor.mcp.paging import PROMPTS, RESOURCES, SKILLS, TEMPLATES, TOOLS, Entries, ListKind
from monitor.mcp.server import HttpServer, Server, StdioServer

__all__ = [
    "PROMPTS",
    "RESOURCES",
    "SKILLS",
    "TEMPLATES",
    "TOOLS",
    "Client",
    "Entries",
    "HttpServer",
    "ListKind",
    "Listing",
    "Problem",
    "RpcError",
    "Server",
    "ServerError",
    "ServerInfo",
    "StdioServer",
    "connect",
    "read_listing",
    "read_lists",
]
