"""One MCP server with scripted quirks, over each of the three transports.

Its settings are JSON. `pages` holds, by method and then by cursor (FIRST for none), the `result` or
`error` of a reply. `later` holds pages that replace them in turn, 0.2 s apart, each with a
notification. The other settings are named where they are read.
"""

import json
import os
import queue
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FIRST = "(first)"
TRANSPORTS = ("stdio", "streamable-http", "sse")
STATELESS = "2026-07-28"
KNOWN = ("initialize", "tools/list")
CACHEABLE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


def page(names, next_cursor=None, key="tools"):
    entries = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
    return {"result": {key: entries} | ({} if next_cursor is None else {"nextCursor": next_cursor})}


def error(code, message="No."):
    return {"error": {"code": code, "message": message}}


def tools(names):
    return {"tools/list": {FIRST: page(names)}}


class Script:
    def __init__(self, settings):
        self.settings = settings
        self.pages = settings.get("pages", tools("ab"))
        self.later = list(settings.get("later", ()))
        self.heard = []
        self.answers = queue.Queue()
        #: Sends a message that belongs to no request.
        self.push = lambda message: None

    def handle(self, message, send):
        self.heard.append(message)
        method = message.get("method")
        if method is None:
            self.answers.put(message)
        elif method == "subscriptions/listen":
            self.push = send
        elif "id" in message:
            reply_id = str(message["id"]) if self.settings.get("id_as_text") else message["id"]
            reply = {"jsonrpc": "2.0", "id": reply_id, **self.reply(message, send)}
            send([reply] if self.settings.get("batches") else reply)

    def reply(self, message, send):
        method, settings = message["method"], self.settings
        about = {
            "capabilities": settings.get("capabilities", {"tools": {}}),
            "instructions": settings.get("instructions", "").replace("$ENV", str(dict(os.environ))),
        }
        if settings.get("ignores_unknown") and method not in KNOWN:
            time.sleep(120)
        if method == "server/discover" and settings.get("stateless"):
            time.sleep(settings.get("discovery_seconds", 0))
            return {"result": {"supportedVersions": settings.get("versions", [STATELESS]), **about}}
        if method == "initialize":
            if "roots" in message["params"]["capabilities"] and "pages_for_roots" in settings:
                self.pages = self.pages | settings["pages_for_roots"]
            return settings.get("handshake") or {
                "result": {"protocolVersion": settings.get("version", "2025-06-18"), **about}
            }
        if method == "tools/call":
            return self.call(message["params"])
        own = settings.get("stateless_pages", {}) if "_meta" in message["params"] else {}
        if method not in self.pages | own:
            return error(-32601)
        self.before_listing(message, send)
        reply = (self.pages | own)[method].get(
            message["params"].get("cursor", FIRST), error(-32602)
        )
        if settings.get("stateless") and isinstance(reply.get("result"), dict):
            reply = {"result": CACHEABLE | reply["result"]}
        if later := self.later:
            self.later = []
            threading.Thread(target=self.change, args=(later,), daemon=True).start()
        return reply

    def call(self, params):
        """`answers` holds each tool's reply, or "crash"."""
        reply = self.settings["answers"][params["name"]]
        if reply == "crash":
            print(self.settings["last_words"], file=sys.stderr, flush=True)
            os._exit(1)
        return reply["then"] if "inputResponses" in params else reply

    def before_listing(self, message, send):
        for asked in self.settings.get("asks", ()):
            # With the id of our own request, since each side counts for itself.
            request = {"jsonrpc": "2.0", "id": message["id"], "method": asked}
            (self.push if self.settings.get("asks_aside") else send)(request)
            self.answers.get(timeout=60)
        for line in self.settings.get("logs", ()):
            send(line.replace("$ID", str(message["id"])))
        if self.settings.get("always_announces"):
            send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
        if self.settings.get("always_grows"):
            self.pages = tools(map(str, range(len(self.heard))))

    def change(self, later):
        for pages in later:
            time.sleep(0.2)
            self.pages = self.pages | pages
            capability = next(iter(pages)).partition("/")[0]
            self.push({"jsonrpc": "2.0", "method": f"notifications/{capability}/list_changed"})


def as_text(message):
    return message if isinstance(message, str) else json.dumps(message)


class _Handler(BaseHTTPRequestHandler):
    """Streamable HTTP at /mcp, and SSE at /sse."""

    def do_GET(self):
        script = self.server.script
        if "Last-Event-ID" in self.headers:
            self.head(200, "text/event-stream")
            script.handle(self.server.postponed[self.headers["Last-Event-ID"]], self.event)
            return
        script.push = self.event
        self.head(200, "text/event-stream")
        if self.path == "/sse":
            endpoint = script.settings.get("endpoint", "messages?session=1")
            self.write(f"event: endpoint\r\ndata: {endpoint}\r\n\r\n")
        self.rfile.read(1)

    def do_POST(self):
        script = self.server.script
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/sse":
            if (status := script.settings.get("post_status", 405)) == 200:
                self.do_GET()
            else:
                self.head(status)
        elif self.path != "/mcp" or not {"id", "method"} <= message.keys():
            self.head(202)
            script.handle(message, script.push)
        elif script.settings.get("postpones"):
            self.server.postponed[event_id := f"e{message['id']}"] = message
            self.head(200, "text/event-stream")
            self.write(f"id: {event_id}\nretry: 10\ndata:\n\n")
        else:
            if message["method"] == "subscriptions/listen":
                script.push = self.event
            self.head(200, "text/event-stream")
            script.handle(message, self.event)
            if message["method"] == "subscriptions/listen":
                self.rfile.read(1)

    def head(self, status, media_type="text/plain"):
        self.server.seen_headers.append(self.headers)
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        if media_type == "text/plain":
            self.send_header("Content-Length", "0")
        self.end_headers()

    def event(self, message):
        self.write(f"data: {as_text(message)}\n\n")

    def write(self, text):
        with suppress(OSError, ValueError):
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_script(settings, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.script, server.postponed, server.seen_headers = Script(settings), {}, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def address(transport, settings):
    """The command or the URL of a server."""
    if transport == "stdio":
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(json.dumps(settings))
            file.flush()
            yield sys.executable, "-S", "-E", __file__, file.name
    else:
        with serving_script(settings) as server:
            yield server.url + ("/sse" if transport == "sse" else "/mcp")


def main(settings):
    script = Script(settings)
    script.push = send = lambda message: os.write(1, as_text(message).encode() + b"\n")
    if "banner" in settings:
        send(settings["banner"])
    time.sleep(settings.get("start_seconds", 0))
    for message in map(json.loads, sys.stdin):
        if message.get("method") == "server/discover" and "on_discovery" in settings:
            time.sleep(120 if settings["on_discovery"] == "hang" else 0)
            return
        threading.Thread(target=script.handle, args=(message, send), daemon=True).start()


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
