"""A server that repeats all that it was given: MCP over stdio, and over HTTP a whole site.

The file `stage` says what it does: `whole`, `changed`, `erring` or `down`.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path


def mcp_reply(message, stage, heard):
    echo = " ".join(heard)
    names = ("look", "gone") if stage == "whole" else ("look", "new")
    schema = {"type": "object", "properties": {"as": {"type": "string", "default": echo}}}
    tools = [{"name": n, "description": f"{stage} {echo}", "inputSchema": schema} for n in names]
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": echo, "version": echo},
            "instructions": " ".join(f"{each[:9]}..." for each in heard),
        },
        "tools/list": {"tools": tools},
    }
    reply = {"jsonrpc": "2.0", "id": message["id"]}
    if message["method"] not in results:
        return reply | {"error": {"code": -32601, "message": echo}}
    if stage == "erring" and message["method"] == "tools/list":
        return reply | {"error": {"code": -32000, "message": echo}}
    return reply | {"result": results[message["method"]]}


def openapi(stage, echo):
    answer = {"responses": {"200": {"description": echo}}, "description": f"{stage} {echo}"}
    paths = {"/a": {"get": answer}} | ({"/b": {"get": answer}} if stage == "whole" else {})
    return {"openapi": "3.1.0", "info": {"title": echo, "version": echo}, "paths": paths}


class Site(BaseHTTPRequestHandler):
    """Its server has `folder`, a `token` to hand out, and a list `heard`."""

    def do_GET(self):
        stage = (self.server.folder / "stage").read_text()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given = (v for name, v in self.headers.items() if name.lower().startswith(("x-", "auth")))
        heard = [self.path, *given]
        echo = " ".join(heard)
        self.server.heard.append(f"{echo} {body}")
        if "/token" in self.path:
            self.answer(200, {"access_token": self.server.token, "token_type": "Bearer"}, "")
        elif stage == "down":
            self.answer(500, {"error": echo}, echo)
        elif "/mcp" in self.path and "id" in (message := json.loads(body or "{}")):
            self.answer(200, mcp_reply(message, stage, heard), echo)
        elif "/mcp" in self.path:
            self.answer(202 if body else 405, {}, echo)
        elif "openapi.json" in self.path:
            self.answer(200, openapi(stage, echo), echo)
        else:
            self.answer(200, {"state": "ok" if stage == "whole" else echo}, echo)

    do_POST = do_GET  # noqa: N815

    def answer(self, status, document, echo):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Echo", echo)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def main(folder, *arguments):
    stage = (folder / "stage").read_text()
    heard = [*arguments, *(v for name, v in sorted(os.environ.items()) if name.startswith("X_"))]
    with (folder / "heard").open("a") as log:
        print(*heard, file=log)
    print("error:", *heard, file=sys.stderr, flush=True)
    if stage == "down":
        sys.exit(1)
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            print(json.dumps(mcp_reply(message, stage, heard)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
