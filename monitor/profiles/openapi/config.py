"""Reading `[site.openapi]`."""

import re
from collections.abc import Iterable
from functools import partial

from monitor.config import values
from monitor.config.entry import Entry, Reader
from monitor.config.origin import INVISIBLE, parse_origin
from monitor.errors import OperatorError
from monitor.model.site import Scope, Target
from monitor.profiles.openapi import OPERATION
from monitor.profiles.openapi.target import (
    MAX_DOCUMENTS,
    OpenApiTarget,
    document_id,
    location_of,
    url_of,
)

_URL = re.compile(r"(https?://[^/?#]*)(.*)", re.IGNORECASE)


def read(entry: Entry, url: str | None, inherited: Target | None) -> OpenApiTarget | None:
    table = entry.read({"openapi": values.table}).get("openapi")
    if table is None:
        return None
    inner = entry.inner("openapi", table)
    target = OpenApiTarget(**inner.read(openapi_readers(url)))
    if len(target.documents) > MAX_DOCUMENTS:
        inner.report("documents", f"has more than {MAX_DOCUMENTS} entries; remove some")
    elif len(set(map(document_id, target.documents))) < len(target.documents):
        problem = "two differ only in what looks like a key, and so is never shown"
        inner.report("documents", f"{problem}; add a short query to each, such as ?n=1")
    return target


def keys() -> dict[str, Iterable[str]]:
    return {"[site.openapi]": openapi_readers(None)}


def openapi_readers(url: str | None) -> dict[str, Reader]:
    return {
        "documents": values.several(partial(_location, url)),
        "call": values.several(_call),
        "server": partial(_server, url and parse_origin(url)),
    }


def _server(origin: str | None, value: object) -> str:
    given = values.text(value).translate(INVISIBLE)
    url = _URL.fullmatch(url_of(given, origin or ""))
    if url is None or re.search(r"[?#{\\\s]|^//", url[2]) or not given.isprintable():
        raise OperatorError('write a URL like "https://api.example/v1", with no query or variable')
    return parse_origin(url[1]) + url[2]


def _location(site_url: str | None, value: object) -> str:
    if Scope.of(site_url or "") is Scope.DOCUMENT:
        raise OperatorError("the site's url is its one document; give each other one a [[site]]")
    given = values.text(value).translate(INVISIBLE).partition("#")[0]
    if "\\" in given or not given.isprintable():
        raise OperatorError("holds a backslash or a control character; percent-encode it")
    if given.startswith("/") and not given.startswith("//"):
        return given
    url = _URL.fullmatch(given)
    if url is None:
        raise OperatorError('write a path like "/openapi.json", or a URL that starts with https://')
    return location_of(f"{parse_origin(url[1])}/{url[2].removeprefix('/')}", site_url or "")


def _call(value: object) -> str:
    # An operation may be pasted from an alert or from `require`, with its kind.
    method, *path = values.name(value).split(maxsplit=1)
    method = method.removeprefix(f"{OPERATION}:")
    if method == "*" and not path:
        return method
    if not (path and path[0].startswith(("/", "*"))):
        raise OperatorError('write a method and a path, like "GET /products*"')
    if method.upper() not in ("GET", "HEAD", "*"):
        raise OperatorError('only GET and HEAD are ever called; write it like "GET /products*"')
    return f"{method.upper()} {path[0]}"
