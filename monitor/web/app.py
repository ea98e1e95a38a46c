"""Every route with who may use it, and what is done to each request and response."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sqlite_utils import Database
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.errors import OperatorError
from monitor.store.database import StoreError
from monitor.text.strings import printable
from monitor.web import access, actions, api, badge, surface
from monitor.web.access import anyone, badge_reader, operator, reader
from monitor.web.address import is_page, route_path
from monitor.web.backend import Backend
from monitor.web.context import RequestContext
from monitor.web.negotiation import HTML, JSON, choose
from monitor.web.pages import finding, fleet, incident, observation, site
from monitor.web.problems import MANIFEST, ProblemError, quoted
from monitor.web.responses import refusal
from monitor.web.threads import Threads

log = logging.getLogger(__name__)

Handler = Callable[[RequestContext], Awaitable[Response]]
Admission = Callable[[RequestContext], None]
View = Callable[[RequestContext, Database], Response]

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    # With `no-referrer` a browser would send `Origin: null` from our own forms.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Vary": "Accept",
}


def routes() -> list[Route]:
    return [
        _route("GET", "/healthz", anyone, surface.health),
        _route("GET", MANIFEST, anyone, surface.agent_manifest),
        _route("GET", "/.well-known/probe.json", anyone, surface.probe_manifest),
        _route("GET", "/about", anyone, surface.about),
        _route("GET", "/api", anyone, surface.api_index),
        _route("GET", "/openapi.json", anyone, surface.openapi_document),
        _route("GET", "/api/openapi.json", anyone, surface.openapi_document),
        _route("GET", "/login", anyone, actions.login_form),
        _route("POST", "/login", anyone, actions.login),
        _route("POST", "/logout", anyone, actions.logout),
        _route("GET", "/metrics", reader, _metrics),
        _view("/", fleet.show, api.watch_list),
        _view("/sites/{name:path}", site.show, api.site),
        _view("/incidents", incident.show_list, api.incident_list),
        _view("/incidents/{id}", incident.show, api.incident),
        _view("/observations/{id}", observation.show, api.observation),
        _view("/findings/{name:path}/{profile}/{finding}", finding.show),
        _view("/badge/{name:path}/{profile}.svg", badge.badge, admit=badge_reader),
        _view("/api/watches", api.watch_list),
        _view("/api/sites/{name}", api.site),
        _view("/api/sites/{name:path}/history", api.history),
        _view("/api/sites/{name:path}/acceptances", api.acceptance_list),
        _view("/api/incidents", api.incident_list),
        _view("/api/incidents/{id}", api.incident),
        _view("/api/observations/{id}", api.observation),
        _view("/api/observations/{id}/report", api.report),
        _route("POST", "/api/sites/{name:path}/recheck", operator, actions.recheck),
        _route("POST", "/api/sites/{name:path}/accept", operator, actions.accept),
        _route("POST", "/api/sites/{name:path}/silence", operator, actions.silence),
        _route("POST", "/api/sites/{name:path}/unsilence", operator, actions.unsilence),
    ]


def application(backend: Backend, threads: Threads, listening: tuple[str, int]) -> ASGIApp:
    static = Mount("/static", _Static(packages=[("monitor.web", "static")]))
    router = Router([*routes(), static], redirect_slashes=False)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        context = RequestContext(Request(scope, receive), backend, threads, listening)
        path = route_path(scope["raw_path"].decode("latin-1"), context.address.prefix)
        # The sign-in form posts to the page that it stands in for, which keeps a link's anchor.
        if scope["method"] == "POST" and context.from_browser and is_page(path):
            path = "/login"
        # With `app` set, the router raises its 404 and 405 instead of sending them.
        scope.update(path=path, context=context, app=router)
        send = _with_headers(send)
        # Only the server's stopping cancels a request, and uvicorn would log that as a fault.
        with suppress(asyncio.CancelledError, ClientDisconnect):
            try:
                access.check_origin(context)
                await access.identify(context)
                await router(scope, receive, send)
            except ClientDisconnect:
                raise
            except Exception as error:
                await refusal(context, _as_problem(context, error))(scope, receive, send)

    return app


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Pages link to the stylesheet by version, so an upgrade is seen at once.
        response.headers["Cache-Control"] = "max-age=3600"
        return response


def _route(method: str, path: str, admit: Admission, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        context: RequestContext = request.scope["context"]
        admit(context)
        return await handler(context)

    return Route(path, endpoint, methods=[method])


def _view(path: str, view: View, as_json: View | None = None, admit: Admission = reader) -> Route:
    """A read of the database, made and rendered in a thread. A program may ask a page for JSON."""

    async def handler(context: RequestContext) -> Response:
        chosen = as_json if as_json and choose(context.accept, (HTML, JSON)) == JSON else view
        return await context.read(lambda db: chosen(context, db))

    return _route("GET", path, admit, handler)


async def _metrics(context: RequestContext) -> Response:
    text = await context.threads.scrape(context.backend.metrics_text)
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")


def _with_headers(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return sending


def _as_problem(context: RequestContext, error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case HTTPException(status_code=405):
            allow = (error.headers or {}).get("Allow", "GET, HEAD")
            return ProblemError("method_not_allowed", f"Use {allow}.", headers={"Allow": allow})
        case HTTPException():
            detail = f"No route matches {quoted(context.path)}. Check the address."
            return ProblemError("route_not_found", detail, see=MANIFEST)
        case StoreError():
            detail = context.without_paths(str(error))
            return ProblemError("database_unavailable", detail, see="/healthz")
        case OperatorError():
            return ProblemError("unavailable", str(error), see="/healthz")
    log.error("%s %s failed", context.request.method, printable(context.path), exc_info=error)
    return ProblemError("internal_error", "The monitor's log has the cause.", see="/healthz")
