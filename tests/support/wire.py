"""Servers on loopback that answer with whatever bytes a test gives them."""

import asyncio
import contextlib
import socketserver
import ssl
import threading

from monitor.model.site import Site
from monitor.net import Network
from monitor.net.dial import system_dialer


def answer(body=b"", status=200, *headers):
    lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


def redirect(location, status=302):
    return answer(b"", status, f"Location: {location}")


def server_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


class Wire:
    """Answers with `script`: bytes, or `async (request, reader, writer)`, which may return bytes.

    A function that returns nothing has the connection closed.
    """

    def __init__(self, script=None, tls=None):
        self.script = answer(b"ok") if script is None else script
        self.requests = []
        self.connections = 0
        self._tls = tls
        self._tasks = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=self._tls)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    @property
    def open_connections(self):
        return sum(not task.done() for task in self._tasks)

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.add(asyncio.current_task())
        gone = (OSError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.suppress(*gone), contextlib.closing(writer):
            while True:
                request = await reader.readuntil(b"\r\n\r\n")
                _, found, rest = request.partition(b"Content-Length: ")
                request += await reader.readexactly(int(rest.split()[0]) if found else 0)
                self.requests.append(request.decode("latin-1"))
                reply = self.script
                if callable(reply):
                    reply = await reply(self.requests[-1], reader, writer)
                if reply is None:
                    return
                writer.write(reply)


class Internet:
    """Made-up names and addresses. Whatever is dialled, only loopback is ever connected to."""

    def __init__(self, names=None):
        self.names = names or {}
        self.asked = []
        self.dialled = []

    async def resolve(self, host):
        self.asked.append(host)
        if host not in self.names:
            raise OSError("no such name")
        return self.names[host]

    async def dial(self, protocol, address, port):
        self.dialled.append(address)
        await system_dialer(protocol, "127.0.0.1", port)

    def network(self, **options):
        return Network(**{"resolver": self.resolve, "dialer": self.dial, **options})


async def fetch(url, *, network=None, site=None, timeout=30, limit=1_000_000, **options):
    """One request in a session of its own. `site` holds more keys for the site at that URL."""
    origin = "/".join(url.split("/")[:3])
    session = (network or Network()).session(Site("site", **{"url": origin, **(site or {})}))
    async with session:
        return await session.fetch(url, timeout=timeout, limit=limit, **options)


@contextlib.contextmanager
def blocking_server(serve):
    """Calls `serve(socket)` for each connection, in a thread, and yields the port.

    Unlike asyncio's servers, one made so sends its TLS alerts, and can speak first.
    """

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.settimeout(30)
            with contextlib.suppress(OSError):
                serve(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)
