"""A webhook receiver on loopback that records what it gets, and misbehaves on request.

with Receiver() as receiver:
    receiver.answer(500, 500)       # the next two requests; then `receiver.status`
    ...
    opened, = receiver.wait_for(1, "incident.opened")
"""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = "hang"
DROP = "drop"


@dataclass
class Reply:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""


@dataclass
class Request:
    method: str
    path: str
    #: With names in lower case.
    headers: dict
    body: bytes
    #: By `time.monotonic`.
    at: float
    #: What it was answered: a status, `HANG` or `DROP`.
    status: int | str = 0

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def accepted(self):
        return isinstance(self.status, int) and 200 <= self.status < 300


class Receiver:
    """An answer is a status, a `Reply`, `HANG`, `DROP`, or a function from a `Request` to one."""

    def __init__(self, status=200, port=0):
        #: The answer to every request that `answer` has not scripted.
        self.status = status
        self.requests = []
        self._script = deque()
        self._released = threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.receiver = self
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/hook"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._released.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, *answers):
        self._script.extend(answers)

    def fail(self, status=500):
        self.status = status

    def hang(self):
        self.status = HANG

    def mend(self):
        """Accept from now on, and drop the connections that hang."""
        self.status = 200
        self._script.clear()
        released, self._released = self._released, threading.Event()
        released.set()

    @property
    def accepted(self):
        return [request for request in self.requests if request.accepted]

    def events(self, event_type=None):
        """The bodies of accepted requests, each `webhook-id` once, in order of arrival."""
        first = {}
        for number, request in enumerate(self.accepted):
            first.setdefault(request.headers.get("webhook-id", number), request.json)
        return [body for body in first.values() if event_type is None or body["type"] == event_type]

    def wait_for(self, count=1, event_type=None, timeout=30):
        """Block until there are `count` events, and return all there are."""
        deadline = time.monotonic() + timeout
        while len(events := self.events(event_type)) < count:
            if time.monotonic() > deadline:
                seen = [(request.status, request.body[:200]) for request in self.requests]
                raise AssertionError(f"expected {count} of {event_type or 'any type'}; got {seen}")
            time.sleep(0.02)
        return events

    def _take(self, request):
        """Record a request. Returns its reply, or None to close without one."""
        released = self._released
        try:
            answer = self._script.popleft()
        except IndexError:
            answer = self.status
        if callable(answer):
            answer = answer(request)
        if isinstance(answer, int):
            answer = Reply(answer)
        request.status = answer.status if isinstance(answer, Reply) else answer
        self.requests.append(request)
        if answer == HANG:
            released.wait()
        return answer if isinstance(answer, Reply) else None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Senders are killed in mid-request on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body, time.monotonic())
        if reply := self.server.receiver._take(request):
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
