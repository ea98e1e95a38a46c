"""A server on the official SDK: stdio, or HTTP on the socket whose descriptor is given."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("sample")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(left: int, right: int | None = None) -> int:
    """Add two numbers."""
    return left + (right or 0)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        server.run()
    else:
        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
