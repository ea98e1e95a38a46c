"""What a full client declares, and how it declines what a server then asks for."""

from typing import Any

#: Servers list some tools only for a client that has one of these.
FULL_CLIENT = {
    "roots": {"listChanged": True},
    "sampling": {},
    "elicitation": {"form": {}, "url": {}},
    "extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}},
}

#: By the method of the server's request. Each is what a user who says no would send.
DECLINED: dict[str, dict[str, Any]] = {
    "roots/list": {"result": {"roots": []}},
    "elicitation/create": {"result": {"action": "decline"}},
    "sampling/createMessage": {"error": {"code": -1, "message": "User rejected sampling request"}},
}
