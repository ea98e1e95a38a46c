"""An MCP server that holds every claim. As a script it speaks stdio, set by the JSON in a file.

Settings: `tools`, `broken` (claim ids), `era` (`legacy`, `stateless` or `both`), `page` (tools on
each), and the `quirks` that its methods name.
"""

import json
import os
import sys
import time
from pathlib import Path

STATELESS = "2026-07-28"
LOOK = {
    "name": "look",
    "description": "Read a room.",
    "inputSchema": {
        "type": "object",
        "properties": {"room": {"type": "string", "description": "Its ref."}},
        "required": ["room"],
    },
    "annotations": {"readOnlyHint": True},
}
SEND = {**LOOK, "name": "send", "description": "Post.", "annotations": {"destructiveHint": False}}


def _error(code, message, **more):
    return {"error": {"code": code, "message": message, **more}}


class Tools:
    def __init__(self, tools=(LOOK, SEND), broken=(), era="legacy", page=100, quirks=()):
        self.tools, self.broken, self.page, self.quirks = list(tools), broken, page, quirks
        self.era, self.ready = era, False
        if "mcp.tools-list" in broken:
            self.tools[0] = {**self.tools[0], "description": " "}
        if "mcp.effect-annotated" in broken:
            self.tools[1] = {**self.tools[1], "annotations": {"readOnlyHint": "no"}}

    def reply(self, message):
        if "id" not in message:
            self.ready = True
            return None
        body = self.answer(message["method"], message.get("params", {}))
        return body and {"jsonrpc": "2.0", "id": message["id"], **body}

    def answer(self, method, params):
        if method == "server/discover":
            return self.discover()
        if method == "initialize":
            if self.era == "stateless":
                return _error(-32022, "Stateless only", data={"supported": [STATELESS]})
            if "refuses the handshake" in self.quirks:
                return _error(-32603, f"The key {os.environ.get('API_TOKEN')} has expired")
            return {"result": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}}}
        version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
        if not (version == STATELESS if self.era == "stateless" else self.ready):
            return _error(-32600, "No handshake")
        return self.listing(params) if method == "tools/list" else self.call(params["name"])

    def discover(self):
        if "dies of discovery" in self.quirks:
            sys.exit(1)
        if self.era == "legacy":
            return None if "ignores discovery" in self.quirks else _error(-32601, "No such method")
        self.era = "stateless"
        return {"result": {"supportedVersions": [STATELESS]}}

    def listing(self, params):
        # The second page's cursor is the empty string.
        number = len(params["cursor"]) + 1 if "cursor" in params else 0
        if number and "fails on page two" in self.quirks:
            return _error(-32603, "The database is away")
        more = (number + 1) * self.page < len(self.tools)
        cursor = "" if "pages for ever" in self.quirks else "x" * number if more else None
        tools = self.tools[number * self.page : (number + 1) * self.page]
        return {"result": {"tools": tools, "nextCursor": cursor}}

    def call(self, name):
        if name not in [tool["name"] for tool in self.tools]:
            return _error(-32602, "No." if "mcp.unknown-tool" in self.broken else "See tools/list")
        text = "Bad call." if "mcp.bad-call-teaches" in self.broken else "Give a room."
        return {"result": {"isError": True, "content": [{"type": "text", "text": text}]}}


def main(path):
    settings = path.read_text().replace("$API_TOKEN", os.environ.get("API_TOKEN", ""))
    server = Tools(**json.loads(settings))
    if "starts slowly" in server.quirks:
        time.sleep(2.2)
    for line in sys.stdin:
        with path.with_suffix(".heard").open("a") as heard:
            heard.write(line)
        message = json.loads(line)
        if "chatters" in server.quirks and message.get("method") == "tools/list":
            print('Listing {now}\n{"jsonrpc":"2.0","method":"notifications/message"}')
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "method": "ping"}), flush=True)
            assert json.loads(sys.stdin.readline())["result"] == {}
        if reply := server.reply(message):
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
