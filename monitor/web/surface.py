"""What is open to everyone: the monitor's own manifests, what they declare, and its health.

Nothing that the manifests declare reads the database or depends on the config, so a monitor that
watches itself does not drift when its fleet grows, its token changes or a site is in trouble.
"""

from starlette.responses import Response

from monitor.product import NAME, VERSION
from monitor.render.documents import Document
from monitor.web import openapi
from monitor.web.context import RequestContext
from monitor.web.negotiation import HTML, JSON, PROBLEM, choose
from monitor.web.problems import KINDS, MANIFEST, ProblemError
from monitor.web.responses import as_json, page

DESCRIPTION = (
    "Rechecks what sites promise to AI agents, keeps the history,"
    " and alerts when a promise is lost."
)
_SCHEMAS = "https://raw.githubusercontent.com/cambridgetcg/xenia/surface-v0.1.0-rc.1/surface/0.1"
_ABOUT = (HTML, JSON)
_INDEX = (JSON,)


async def agent_manifest(context: RequestContext) -> Response:
    base = context.address.base
    return as_json(
        {
            "$schema": f"{_SCHEMAS}/manifest.schema.json",
            "schema_version": "xenia.surface.manifest/0.1",
            "profile": "xenia-surface/0.1",
            "problem_schema": f"{_SCHEMAS}/problem.schema.json",
            "service": {"name": NAME, "description": DESCRIPTION, "canonical_url": f"{base}/"},
            "resources": [
                _resource("about", f"{base}/about", _ABOUT, "What this service is."),
                _resource("api", f"{base}/api", _INDEX, "Where the API's documents are."),
            ],
            "claims": [
                _claim("safe-reads", "No GET request changes anything or starts a check.", "GET"),
                _claim("actions-need-token", "Every action needs the operator's token.", "POST"),
            ],
            "not_covered": [
                "whether checks are being completed, which /healthz tells",
                "the state of the watched sites, which may need a token to read",
                "the truth of claims that watched sites declare",
            ],
            "documentation": f"{base}/about",
        }
    )


async def probe_manifest(context: RequestContext) -> Response:
    prefix = context.address.base.removeprefix(context.address.origin)
    api, described = f"{prefix}/api", f"{prefix}/openapi.json"
    assertions = [
        _assertion(
            "api-index",
            "The API's index says where the watches are",
            api,
            {"json": "$.links.watches", "type": "string", "nonEmpty": True},
        ),
        _assertion(
            "openapi",
            "An OpenAPI 3.1 document describes the API",
            described,
            {"json": "$.openapi", "equals": "3.1.0"},
            {"json": "$.paths", "type": "object", "nonEmpty": True},
        ),
        _assertion(
            "surface-manifest",
            "A XENIA Surface 0.1 manifest lists the public resources",
            MANIFEST,
            {"json": "$.profile", "equals": "xenia-surface/0.1"},
            {"json": "$.resources", "minLength": 1},
        ),
        _assertion(
            "wrong-route",
            "A wrong route answers with a problem that says where to look",
            f"{prefix}/no-such-route",
            {"json": "$.next_actions[0].rel", "equals": "discover"},
            status=404,
            media_type=PROBLEM,
        ),
    ]
    affordances = [
        _affordance("learn-api", "Read how to call the API.", described, "api-index", "openapi"),
        _affordance(
            "discover",
            "Find the public resources, also from a wrong route.",
            MANIFEST,
            "surface-manifest",
            "wrong-route",
        ),
    ]
    subject = context.address.origin
    return as_json(
        {"probe": "0.1", "subject": subject, "assertions": assertions, "affordances": affordances}
    )


async def about(context: RequestContext) -> Response:
    if _representation(context, _ABOUT) == JSON:
        return as_json(_index(context))
    return page(context, "about.html", description=DESCRIPTION, kinds=KINDS)


async def api_index(context: RequestContext) -> Response:
    _representation(context, _INDEX)
    return as_json(_index(context))


async def openapi_document(context: RequestContext) -> Response:
    return as_json(openapi.document(context.address.base))


async def health(context: RequestContext) -> Response:
    if context.problems:
        raise ProblemError("unhealthy", "; ".join(context.problems))
    return as_json({"status": "ok"})


def _representation(context: RequestContext, offers: tuple[str, ...]) -> str:
    chosen = choose(context.accept, offers)
    if chosen is None:
        raise ProblemError("not_acceptable", f"Ask for {' or '.join(offers)}.", see=context.path)
    return chosen


def _index(context: RequestContext) -> Document:
    paths = {
        "watches": "/api/watches",
        "incidents": "/api/incidents",
        "openapi": "/openapi.json",
        "health": "/healthz",
        "metrics": "/metrics",
    }
    return {
        "schema_version": "xenia-monitor.index/1",
        "name": NAME,
        "version": VERSION,
        "description": DESCRIPTION,
        "links": {name: context.address.base + path for name, path in paths.items()},
    }


def _resource(id_: str, href: str, offers: tuple[str, ...], description: str) -> Document:
    return {
        "id": id_,
        "href": href,
        "auth": "none",
        "representations": offers,
        "default_media_type": offers[0],
        "description": description,
    }


def _claim(id_: str, statement: str, method: str) -> Document:
    """Only asserted: the monitor has no evidence to offer that anyone else observed."""
    return {
        "id": id_,
        "statement": statement,
        "scope": [f"{method} requests under /api"],
        "outcome": "pass",
        "evidence_state": "asserted",
        "evidence": [],
    }


def _assertion(
    id_: str, describe: str, path: str, *checks: Document, status: int = 200, media_type: str = JSON
) -> Document:
    return {
        "id": id_,
        "describe": describe,
        "request": {"method": "GET", "path": path, "headers": {"Accept": media_type}},
        "expect": [{"status": status}, {"header": "content-type", "contains": media_type}, *checks],
    }


def _affordance(id_: str, describe: str, path: str, *requires: str) -> Document:
    via = {"method": "GET", "path": path}
    return {"id": id_, "describe": describe, "requires": requires, "via": via, "returns": JSON}
