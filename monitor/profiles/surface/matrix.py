"""The requests of a run, and what each must be answered with."""

import secrets
from typing import Any

from monitor.model.frozen import Frozen
from monitor.profiles.surface.standard import (
    DOCUMENT_BYTES,
    HTML,
    JSON,
    MANIFEST_PATH,
    PROBLEM,
    REPRESENTATION_BYTES,
)
from monitor.profiles.surface.urls import path_of

#: Stands for the random path in all that must stay the same, and has its length and alphabet.
EXAMPLE_PATH = "/No-such-route-0123456789abcdefgh"
_RANDOM_BYTES = 24

_DEFAULT = "default"
# Case, Accept, the answer when HTML is declared, and when it is not (None: not sent).
_CASES = (
    ("JSON", JSON, JSON, JSON),
    ("QUALITY_JSON", "text/html;q=0, application/json;q=1", JSON, JSON),
    ("APPLICATION_WILDCARD", "application/*;q=1, text/html;q=0.2", JSON, JSON),
    ("ANY", "*/*", _DEFAULT, JSON),
    ("HTML", HTML, HTML, PROBLEM),
    ("QUALITY_HTML", "application/json;q=0.2, text/html;q=1", HTML, None),
    ("ZERO_JSON", "application/json;q=0, */*;q=1", HTML, PROBLEM),
    ("UNSUPPORTED", "application/x-xenia-unsupported", PROBLEM, PROBLEM),
)


class Request(Frozen, frozen=True):
    """One GET request."""

    #: What the ids of its checks start with: `M`, `R.HOME.JSON` or `E`.
    id: str
    origin: str
    path: str
    accept: str
    #: The media type that must come back.
    wanted: str
    limit: int = DOCUMENT_BYTES
    #: The manifest's entry, for a request of the matrix.
    resource: dict[str, Any] | None = None
    #: What is really requested, when `path` is only the example.
    random_path: str = ""

    @property
    def url(self) -> str:
        return self.origin + (self.random_path or self.path)


def for_manifest(origin: str) -> Request:
    return Request("M", origin, MANIFEST_PATH, JSON, JSON)


def for_resource(origin: str, resource: dict[str, Any]) -> list[Request]:
    prefix, path = f"R.{resource['id'].upper()}.", path_of(resource["href"])
    has_html = HTML in resource["representations"]
    requests = []
    for case, accept, with_html, json_only in _CASES:
        wanted = with_html if has_html else json_only
        if wanted == _DEFAULT:
            wanted = resource["default_media_type"]
        if wanted:
            limit = DOCUMENT_BYTES if wanted == PROBLEM else REPRESENTATION_BYTES
            requests.append(Request(prefix + case, origin, path, accept, wanted, limit, resource))
    return requests


def for_wrong_route(origin: str) -> Request:
    path = "/" + secrets.token_urlsafe(_RANDOM_BYTES)
    return Request("E", origin, EXAMPLE_PATH, PROBLEM, PROBLEM, random_path=path)
