"""Scripted sites on loopback, one port a site, and builders of conformant ones.

The first route that matches a request answers it.

| Route key | Meaning |
|---|---|
| path, method, when | What it matches; `when` holds request headers. Absent means any |
| status, headers, json or text | The response. {origin}, {port} and {path} are filled in |
| pad_to, encoding, framing | Pad with spaces; gzip or deflate; length, chunked or close |
| delay, early_hints, fault | Seconds to wait; a 103 first; hang-up, not-http, truncate or drip |
| respond | A function of the request, which gives the route that answers it |

In `text`, U+DC80 to U+DCFF stand for raw bytes.
"""

from __future__ import annotations

import asyncio
import contextlib
import gzip
import json
import ssl
import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from monitor.text.times import rfc3339

Case = dict[str, Any]
Route = dict[str, Any]


def load(*paths: Path) -> dict[str, Case]:
    """Read cases by name, with each one's base routes appended to its own."""
    cases: dict[str, Case] = {}
    for path in paths:
        for line in path.read_text(encoding="utf-8").split("\n"):
            if line:
                case = json.loads(line)
                if "base" in case:
                    case["routes"] += cases[case["base"]]["routes"]
                cases[case["name"]] = case
    return cases


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes


@dataclass
class Site:
    """One origin. Assign `routes` at any time to make it drift."""

    routes: list[Route]
    port: int = 0
    host: str = "127.0.0.1"
    requests: list[Request] = field(default_factory=list)
    tls: ssl.SSLContext | None = None
    server: asyncio.Server | None = None
    _connections: set[asyncio.Task] = field(default_factory=set)

    @property
    def origin(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.host}:{self.port}"

    async def start(self) -> Site:
        self.server = await asyncio.start_server(self._serve, self.host, self.port, ssl=self.tls)
        self.port = self.server.sockets[0].getsockname()[1]
        return self

    def stop(self) -> None:
        if self.server:
            self.server.close()
        for connection in self._connections:
            connection.cancel()

    async def __aenter__(self) -> Site:
        return await self.start()

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.current_task()
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        gone = (OSError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.suppress(*gone), contextlib.closing(writer):
            while self.server and self.server.is_serving():
                request = await _read(reader)
                self.requests.append(request)
                route = next((r for r in self.routes if _matches(r, request)), {"status": 404})
                route = route["respond"](request) if "respond" in route else route
                if not await self._answer(route, request, writer):
                    return

    async def _answer(self, route: Route, request: Request, writer: asyncio.StreamWriter) -> bool:
        """Write one response, and say whether the connection stays open."""
        fault = route.get("fault")
        await asyncio.sleep(route.get("delay", 0))
        if fault == "hang-up":
            return False
        if fault == "not-http":
            writer.write(b"220 mail ready\r\n\r\n")
            return False
        body = self._body(route, request)
        headers = [(name, self._fill(value, request)) for name, value in route.get("headers", [])]
        if encoding := route.get("encoding"):
            body = gzip.compress(body) if encoding == "gzip" else zlib.compress(body)
            headers.append(("Content-Encoding", encoding))
        framing = route.get("framing", "length")
        if framing == "chunked":
            headers.append(("Transfer-Encoding", "chunked"))
            pieces = [body[at : at + 100] for at in range(0, len(body), 100)] + [b""]
            body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
        elif framing == "close":
            headers.append(("Connection", "close"))
        else:
            headers.append(("Content-Length", str(len(body))))
        if route.get("early_hints"):
            writer.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
        lines = [f"HTTP/1.1 {route.get('status', 200)} X", *(f"{k}: {v}" for k, v in headers)]
        writer.write("\r\n".join([*lines, "", ""]).encode("latin-1"))
        if fault == "truncate":
            writer.write(body[: len(body) // 2])
            return False
        if fault == "drip":
            for at in range(len(body)):
                writer.write(body[at : at + 1])
                await writer.drain()
                await asyncio.sleep(1)
        elif request.method != "HEAD":
            writer.write(body)
        await writer.drain()
        return framing != "close"

    def _body(self, route: Route, request: Request) -> bytes:
        text = json.dumps(route["json"]) if "json" in route else route.get("text", "")
        body = self._fill(text, request).encode("utf-8", "surrogateescape")
        return body.ljust(route.get("pad_to", 0))

    def _fill(self, text: str, request: Request) -> str:
        text = text.replace("{origin}", self.origin).replace("{port}", str(self.port))
        return text.replace("{path}", request.path)


async def _read(reader: asyncio.StreamReader) -> Request:
    first, *rest = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, path, _ = first.split(" ")
    headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in rest)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Request(method, path, headers, body)


def _matches(route: Route, request: Request) -> bool:
    return (
        route.get("path", request.path) == request.path
        and route.get("method", request.method) == request.method
        and all(request.headers.get(k) == v for k, v in route.get("when", {}).items())
    )


class ServedSite:
    """A site in a thread of its own. Assign `routes` at any time to make it drift."""

    def __init__(self, site: Site, loop: asyncio.AbstractEventLoop) -> None:
        self._site, self._loop = site, loop
        self.requests = site.requests
        self.start()
        self.origin, self.port = site.origin, site.port

    @property
    def routes(self) -> list[Route]:
        return self._site.routes

    @routes.setter
    def routes(self, routes: list[Route]) -> None:
        self._site.routes = routes

    def start(self) -> None:
        """Listen again, on the same port."""
        asyncio.run_coroutine_threadsafe(self._site.start(), self._loop).result()

    def stop(self) -> None:
        """Drop every connection and refuse new ones."""
        asyncio.run_coroutine_threadsafe(self._site.__aexit__(), self._loop).result()


@contextlib.contextmanager
def serve(routes: list[Route], port: int = 0, host: str = "127.0.0.1") -> Iterator[ServedSite]:
    """Serve a site for a synchronous test. An asynchronous one uses `async with Site(routes)`."""
    with contextlib.ExitStack() as stack:
        loop = stack.enter_context(contextlib.closing(asyncio.new_event_loop()))
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)
        site = ServedSite(Site(routes, port, host), loop)
        stack.callback(site.stop)
        yield site


# Builders. Only the last route of `surface_routes` matches any path, and only for problems, so a
# site with both profiles is `surface_routes() + probe_routes()`. Put a fault in front.

SURFACE_MANIFEST = "/.well-known/agent.json"
PROBE_MANIFEST = "/.well-known/probe.json"
JSON, HTML, PROBLEM = "application/json", "text/html", "application/problem+json"
_SCHEMAS = "https://raw.githubusercontent.com/cambridgetcg/xenia/surface-v0.1.0-rc.1/surface/0.1"


def route(path: str | None, media_type: str = JSON, *, accept: str = "", **keys: Any) -> Route:
    """A route that sends `Vary: Accept`, for one path or any, and for one `Accept` or any."""
    return {
        **({"path": path} if path else {}),
        **({"when": {"accept": accept}} if accept else {}),
        "headers": [["Content-Type", media_type], ["Vary", "Accept"]],
        **keys,
    }


def claim(
    name: str,
    *,
    state: str = "tested",
    outcome: str = "pass",
    scope: tuple[str, ...] | list[str] = ("GET /",),
    expires_at: str | float = "2099-01-01T00:00:00Z",
    observed_at: str | float = "2020-01-01T00:00:00Z",
    statement: str = "Reads set no cookie.",
) -> dict[str, Any]:
    """A Surface claim with the evidence that its state needs. Times are text or Unix seconds."""
    evidence = {
        "kind": "probe",
        "uri": "{origin}/evidence",
        "observed_at": observed_at if isinstance(observed_at, str) else rfc3339(observed_at),
        "expires_at": expires_at if isinstance(expires_at, str) else rfc3339(expires_at),
        "digest": "sha256:" + "ab" * 32,
        "verifier": "https://audit.example/",
    }
    if state == "attested":
        evidence |= {"kind": "receipt", "algorithm": "receipt", "issuer": "https://audit.example/"}
    return {
        "id": name,
        "statement": statement,
        "scope": list(scope),
        "evidence_state": state,
        "outcome": outcome,
        "evidence": [] if state == "asserted" else [evidence],
    }


def resource(
    name: str, path: str = "", *, html: bool = True, default: str = JSON
) -> dict[str, Any]:
    """A Surface resource, at `/NAME` unless a path is given."""
    return {
        "id": name,
        "href": "{origin}" + (path or f"/{name}"),
        "representations": [JSON, HTML] if html else [JSON],
        "default_media_type": default,
        "auth": "none",
    }


def surface_manifest(claims: list | None = None, resources: list | None = None) -> dict[str, Any]:
    """By default the claim `no-tracking` and the resource `home`, at `/`."""
    return {
        "$schema": f"{_SCHEMAS}/manifest.schema.json",
        "schema_version": "xenia.surface.manifest/0.1",
        "profile": "xenia-surface/0.1",
        "service": {"name": "Shop", "canonical_url": "{origin}/", "description": "A test site."},
        "resources": [resource("home", "/")] if resources is None else resources,
        "problem_schema": f"{_SCHEMAS}/problem.schema.json",
        "claims": [claim("no-tracking")] if claims is None else claims,
        "not_covered": ["prices"],
    }


def problem(status: int, code: str, rel: str, href: str) -> dict[str, Any]:
    return {
        "schema_version": "xenia.surface.problem/0.1",
        "type": "{origin}/problems/" + code,
        "title": code,
        "status": status,
        "code": code,
        "detail": "See next_actions.",
        "retryable": False,
        "terminal": False,
        "next_actions": [{"rel": rel, "href": href, "method": "GET", "accept": JSON}],
        "docs": ["{origin}/docs"],
    }


def surface_routes(claims: list | None = None, resources: list | None = None) -> list[Route]:
    """A site that conforms to Surface. The first route is the manifest's."""
    manifest = surface_manifest(claims, resources)
    missing = problem(404, "route_not_found", "discover", "{origin}" + SURFACE_MANIFEST)
    return [
        route(SURFACE_MANIFEST, json=manifest),
        *(each for declared in manifest["resources"] for each in _negotiated(declared)),
        route(None, PROBLEM, accept=PROBLEM, status=404, json=missing),
    ]


def _negotiated(declared: dict[str, Any]) -> Iterator[Route]:
    path = declared["href"].removeprefix("{origin}")
    accepts = {
        JSON: [JSON, "text/html;q=0, application/json;q=1", "application/*;q=1, text/html;q=0.2"],
        HTML: [HTML, "application/json;q=0.2, text/html;q=1", "application/json;q=0, */*;q=1"],
    }
    accepts[declared["default_media_type"]].append("*/*")
    bodies = {JSON: {"json": {"schema_version": "shop/1"}}, HTML: {"text": "<h1>Shop</h1>"}}
    for media_type in declared["representations"]:
        for accept in accepts[media_type]:
            yield route(path, media_type, accept=accept, **bodies[media_type])
    refusal = problem(406, "not_acceptable", "retry", declared["href"])
    yield route(path, PROBLEM, status=406, json=refusal)


def assertion(name: str, path: str = "", expect: list | None = None, **request: Any) -> dict:
    """A PROBE assertion: by default, that `/NAME` answers 200."""
    return {
        "id": name,
        "describe": f"{name} answers",
        "request": {"path": path or f"/{name}", **request},
        "expect": [{"status": 200}] if expect is None else expect,
    }


def affordance(name: str, *requires: str) -> dict[str, Any]:
    return {"id": name, "describe": f"Offers {name}", "requires": list(requires)}


def probe_routes(assertions: list | None = None, affordances: list | None = None) -> list[Route]:
    """A PROBE site whose asserted paths answer 200 `{"ok": true}`. The manifest's route is first.

    By default the affordance `checkout` requires the assertion `cart`, at `/cart`.
    """
    if assertions is None:
        assertions = [assertion("cart")]
        affordances = [affordance("checkout", "cart")] if affordances is None else affordances
    manifest = {
        "probe": "0.1",
        "subject": "{origin}",
        "assertions": assertions,
        "affordances": affordances or [],
    }
    return [
        route(PROBE_MANIFEST, json=manifest),
        *(route(each["request"]["path"], json={"ok": True}) for each in assertions),
    ]
