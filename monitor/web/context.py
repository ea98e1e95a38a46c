"""One request, with all that answering it takes."""

import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote

from sqlite_utils import Database
from starlette.requests import Request
from starlette.responses import Response

from monitor.store.database import StoreError
from monitor.text.hosts import is_loopback
from monitor.web.address import locate
from monitor.web.backend import Backend
from monitor.web.negotiation import HTML, JSON, PROBLEM, choose
from monitor.web.threads import Threads

T = TypeVar("T")


class RequestContext:
    def __init__(
        self, request: Request, backend: Backend, threads: Threads, listening: tuple[str, int]
    ) -> None:
        self.request = request
        self.backend = backend
        self.threads = threads
        # Each read once, so that a reload or the clock cannot split an answer.
        self.config = backend.config
        self.now = time.time()
        self.settings = self.config.settings
        self.problems = [self.without_paths(problem) for problem in backend.problems()]
        self.address = locate(request.headers, self.settings, listening)
        # By the socket, since a reload may change `listen` and not the socket.
        self.on_loopback = is_loopback(listening[0])
        # Cookies know no ports, and two monitors may share a host.
        self._cookie_suffix = f"_{listening[1]}"
        #: Set by `access.identify`: the browser's session, or why it could not be looked up.
        self.session: str | None = None
        self.session_error: StoreError | None = None

    @property
    def accept(self) -> str:
        return ",".join(self.request.headers.getlist("accept"))

    @property
    def from_browser(self) -> bool:
        return choose(self.accept, (PROBLEM, JSON, HTML)) == HTML

    @property
    def path(self) -> str:
        """Still escaped, and without the prefix."""
        return str(self.request.scope["path"])

    def segment(self, name: str) -> str:
        return unquote(self.request.path_params[name])

    def cookie(self, name: str) -> str:
        return self.request.cookies.get(name + self._cookie_suffix, "")

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        response.set_cookie(
            name + self._cookie_suffix,
            value,
            max_age=seconds,
            path=self.address.prefix or "/",
            secure=self.address.origin.startswith("https:"),
            httponly=True,
            # Strict would ask for the token again after every link in an alert.
            samesite="lax",
        )

    def without_paths(self, problem: str) -> str:
        """Strangers may read a problem. Where the database is kept is for the log."""
        return problem.replace(f" {self.settings.database} ", " ")

    async def read(self, work: Callable[[Database], T]) -> T:
        return await self.threads.read(self.settings.database, work)
