"""From the bytes of a document to its description. This runs in a child process."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from monitor.net.exchange import FetchError
from monitor.net.urls import Origin, parse_url
from monitor.profiles.openapi import examples
from monitor.profiles.openapi.description import Description, describe
from monitor.profiles.openapi.document import is_openapi, read_document
from monitor.profiles.openapi.prose import without_prose
from monitor.schemas.load.bundling import bundle, linked_urls
from monitor.schemas.load.reading import UnreadableError, read
from monitor.schemas.load.references import References
from monitor.secrets.addresses import without_signature as shown


def parse(
    url: str, files: Mapping[str, bytes], patterns: tuple[str, ...]
) -> Description | list[str]:
    """The description, or else the URLs of the further files that it needs.

    `files` has the document at `url`, and those that it links to. Raises UnreadableError.
    """
    values = {address: _read(address, body, url) for address, body in files.items()}
    root = values[url]
    if is_openapi(root) and linked_urls(root, url):
        if missing := sorted(_wanted(url, values) - values.keys()):
            return missing
        root = bundle(url, values) if len(values) > 1 else root
    document = read_document(root)
    calls = examples.plan(root, url, document, patterns)
    return replace(describe(root, document), calls=calls, servers=examples.servers_of(root, url))


def _read(address: str, body: bytes, root: str) -> Any:
    try:
        return read(body)
    except UnreadableError as error:
        if address == root:
            raise
        raise UnreadableError(f"a $ref leads to {shown(address)[:200]}, and {error}") from None


def _wanted(url: str, values: Mapping[str, Any]) -> set[str]:
    """The files on the document's own origin that its operations may need."""
    origin, own = _origin(url), References(values[url])
    return {
        link
        for address, value in values.items()
        for link in linked_urls(without_prose(value) if address == url else value, address)
        # A schema within the document may have given itself that address, with `$id`.
        if _origin(link) == origin and own.target(link.rpartition("/")[2] or link) is None
    }


def _origin(url: str) -> Origin | None:
    try:
        parsed = parse_url(url)
    except FetchError:
        return None
    return None if parsed.credentials else parsed.origin
