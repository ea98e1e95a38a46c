"""Reading an API catalog (RFC 9727), which is a linkset in JSON (RFC 9264)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from monitor.net.exchange import FetchError
from monitor.net.urls import Url, join_url, parse_url
from monitor.text.jsontext import NotJsonError, parse
from monitor.text.jsonvalues import Raw, mapping, sequence, text

PATH = "/.well-known/api-catalog"

_MAY_BE_OPENAPI = re.compile(
    r"openapi|swagger|^$|^(?:application|text)/(?:x-)?(?:json|yaml|plain)\b"
)
_FILE = re.compile(r"\.(?:json|ya?ml)(?:\?|$)")


class Catalog(NamedTuple):
    #: The URLs of what may be OpenAPI documents, and of further catalogs.
    documents: list[str]
    catalogs: list[str]


def read_catalog(body: bytes, url: str) -> Catalog | None:
    """None if it is no linkset."""
    try:
        contexts = mapping(parse(body)).get("linkset")
    except NotJsonError:
        return None
    if not isinstance(contexts, list):
        return None
    base, found = parse_url(url), Catalog([], [])
    for context in map(mapping, contexts):
        described = _links(context, "service-desc", base)
        # An item is an API's own address, which is not ours to call, unless it names a file.
        items = [each for each in _links(context, "item", base) if _FILE.search(each[0])]
        found.documents.extend(
            link for link, media_type in (*described, *items) if _MAY_BE_OPENAPI.search(media_type)
        )
        found.catalogs.extend(link for link, _ in _links(context, "api-catalog", base))
    return found


def _links(context: Raw, relation: str, base: Url) -> Iterator[tuple[str, str]]:
    """The URL and the media type of each. A bare link or URL is read as a list of one."""
    given = context.get(relation)
    for each in sequence(given) or [given]:
        target = {"href": each} if isinstance(each, str) else mapping(each)
        if href := text(target.get("href")).partition("#")[0]:
            try:
                yield str(join_url(base, href)), text(target.get("type")).strip().lower()
            except FetchError:
                continue
