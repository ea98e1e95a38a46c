"""The API's OpenAPI document: its operations here, and their bodies in `api_schemas.json`."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from monitor.model.observation import Cause, ManifestStatus, Verdict
from monitor.model.shown_state import ShownState
from monitor.model.status import CheckHealth, WatchState
from monitor.product import NAME, VERSION
from monitor.profiles import PROFILES
from monitor.render.documents import Document
from monitor.web.inputs import DEFAULT_LIMIT, FORM, LARGEST_LIMIT
from monitor.web.negotiation import JSON, PROBLEM

_DESCRIPTION = (
    "Reading needs the token when the monitor listens beyond loopback and is not public."
    " Actions always need it. Keys may be added to any answer, and none is removed."
)
_TEXT = {"type": "string"}
_OBJECT = {"type": "object"}
_HEALTHY = {"type": "object", "required": ["status"], "properties": {"status": {"const": "ok"}}}


def document(base_url: str) -> Document:
    schemas = json.loads(files(__package__).joinpath("api_schemas.json").read_bytes())
    token = {"type": "http", "scheme": "bearer", "description": "The value of [monitor] token."}
    problem = _response("A refusal, as XENIA Surface 0.1 defines it.", _ref("Problem"), PROBLEM)
    return {
        "openapi": "3.1.0",
        "info": {"title": NAME, "description": _DESCRIPTION, "version": VERSION},
        "servers": [{"url": base_url}],
        "security": [{}, {"token": []}],
        "paths": _paths(),
        "components": {
            "securitySchemes": {"token": token},
            "responses": {"Problem": problem},
            "schemas": _enums() | schemas,
        },
    }


def _enums() -> Document:
    return {
        "Profile": _enum(PROFILES, "What a site is checked under."),
        "State": _enum(WatchState, "The confirmed state of a watch."),
        "Verdict": _enum(Verdict, "The standard's own judgement of a whole run."),
        "Health": _enum(CheckHealth, "Our judgement of a check, against the baseline of its time."),
        "Reading": _enum(ManifestStatus, "How far the check got with the manifest."),
        "Cause": _enum(Cause, "Why a site is down."),
    }


def _paths() -> Document:
    name = _in_path("name", "The site's name or its origin, percent-encoded.")
    id_ = _in_path("id", "Its id.", {"type": "integer"})
    site = _query("site", "Only this site's, by its name or its URL.")
    profile = _query("profile", "Only this profile.", _ref("Profile"))
    filters = (
        _query("state", "Only this state.", _ref("State")),
        _query("shown", "Only this state, as pages show it.", _enum(ShownState, "With doubts.")),
        _query("label", "Only sites with each of these labels, written name=value.", _array(_TEXT)),
        _query("q", "Words to find in a site's name, URL or labels."),
    )
    resolved = _query("all", "Resolved ones too.", {"type": "boolean", "default": False})
    badge = (
        _in_path("profile", "The watch's profile.", _ref("Profile")),
        _query("key", "Opens this badge where reading needs the token. The site's page has it."),
    )
    return {
        "/api": _get("getIndex", "Where the API's documents are", _ref("Index"), security=[]),
        "/api/openapi.json": _get(
            "getOpenApi", "This document, which is also at /openapi.json", _OBJECT, security=[]
        ),
        "/api/watches": _list(
            "listWatches", "The rows of `status --json`", "Watch", profile, site, *filters
        ),
        "/api/sites/{name}": _get(
            "getSite", "A site's watches and open incidents", _ref("Site"), name
        ),
        "/api/sites/{name}/history": _list(
            "listHistory", "A site's observations, newest first", "Entry", name, profile
        ),
        "/api/sites/{name}/acceptances": _list(
            "listAcceptances", "A site's accepted losses, newest first", "Accepted", name, profile
        ),
        "/api/sites/{name}/recheck": _post(
            "recheck", "Check a site now, and answer once that is recorded", _ref("Site"), name
        ),
        "/api/sites/{name}/accept": _post(
            "accept", "Accept confirmed losses", _ref("Acceptance"), name, "AcceptRequest"
        ),
        "/api/sites/{name}/silence": _post(
            "silence", "Hold back a site's alerts", _ref("Silence"), name, "SilenceRequest"
        ),
        "/api/sites/{name}/unsilence": _post(
            "unsilence", "End a site's silences, and list them", _array(_ref("Silence")), name
        ),
        "/api/incidents": _list(
            "listIncidents",
            "Incidents, newest first",
            "Incident",
            resolved,
            profile,
            site,
            *filters,
        ),
        "/api/incidents/{id}": _get(
            "getIncident", "An incident, and who was told", _ref("IncidentInFull"), id_
        ),
        "/api/observations/{id}": _get(
            "getObservation", "An observation with every finding", _ref("Observation"), id_
        ),
        "/api/observations/{id}/report": _get(
            "getReport", "An observation's report, as a download", _OBJECT, id_
        ),
        "/badge/{name}/{profile}.svg": _get(
            "getBadge", "A watch's badge", _TEXT, name, *badge, media_type="image/svg+xml"
        ),
        "/metrics": _get("getMetrics", "Metrics for Prometheus", _TEXT, media_type="text/plain"),
        "/healthz": _get(
            "getHealth", "200 while due checks are being completed, else 503", _HEALTHY, security=[]
        ),
    }


def _get(
    id_: str, summary: str, schema: Document, *given: Document, media_type: str = JSON, **more: Any
) -> Document:
    return {"get": _operation(id_, summary, _response("OK", schema, media_type), given) | more}


def _list(id_: str, summary: str, row: str, *given: Document) -> Document:
    size = {"type": "integer", "minimum": 1, "maximum": LARGEST_LIMIT, "default": DEFAULT_LIMIT}
    limit = _query("limit", "The most rows in one page.", size)
    cursor = _query("cursor", "Where the page starts. Take it from the Link header.")
    link = {"description": 'With rel="next", the next page. The last has none.', "schema": _TEXT}
    ok = _response("OK", _array(_ref(row))) | {"headers": {"Link": link}}
    return {"get": _operation(id_, summary, ok, (*given, limit, cursor))}


def _post(id_: str, summary: str, schema: Document, site: Document, body: str = "") -> Document:
    more: Document = {"security": [{"token": []}]}
    if body:
        more["requestBody"] = {"content": {each: {"schema": _ref(body)} for each in (JSON, FORM)}}
    return {"post": _operation(id_, summary, _response("OK", schema), [site]) | more}


def _operation(id_: str, summary: str, ok: Document, given: Iterable[Document]) -> Document:
    responses = {"200": ok, "default": {"$ref": "#/components/responses/Problem"}}
    return {"operationId": id_, "summary": summary, "parameters": [*given], "responses": responses}


def _response(description: str, schema: Document, media_type: str = JSON) -> Document:
    return {"description": description, "content": {media_type: {"schema": schema}}}


def _query(name: str, description: str, schema: Document = _TEXT) -> Document:
    return {"name": name, "in": "query", "description": description, "schema": schema}


def _in_path(name: str, description: str, schema: Document = _TEXT) -> Document:
    return _query(name, description, schema) | {"in": "path", "required": True}


def _enum(words: Iterable[str], description: str) -> Document:
    return {"type": "string", "description": description, "enum": list(words)}


def _array(items: Document) -> Document:
    return {"type": "array", "items": items}


def _ref(name: str) -> Document:
    return {"$ref": f"#/components/schemas/{name}"}
