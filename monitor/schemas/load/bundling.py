"""Joining a document and those that it refers to into one. The caller does the fetching."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urldefrag, urljoin

from monitor.schemas.load.references import objects_in

#: The key of the joined document under which the others stand, by their URLs.
_LINKED = "x-linked-documents"


def linked_urls(document: Any, url: str) -> set[str]:
    """The other documents that the one at `url` refers to."""
    return {_absolute(url, holder["$ref"])[0] for holder in _holders(document)} - {url, ""}


def bundle(url: str, documents: Mapping[str, Any]) -> Any:
    """The document at `url`, with all of `documents` within it. Their `$ref`s are changed in place.

    A reference to any other document stays unresolved.
    """
    # Listed first, since YAML aliases can put one object in several places.
    holders = {id(each): (base, each) for base in documents for each in _holders(documents[base])}
    for base, holder in holders.values():
        address, pointer = _absolute(base, holder["$ref"])
        if address == url:
            holder["$ref"] = f"#{pointer}"
        elif address in documents and pointer[:1] in ("", "/"):
            step = quote(address.replace("~", "~0").replace("/", "~1"))
            holder["$ref"] = f"#/{_LINKED}/{step}{pointer}"
        elif address:
            holder["$ref"] = f"{address}#{pointer}"
    others = {address: each for address, each in documents.items() if address != url}
    root = documents[url]
    return {**root, _LINKED: others} if others and isinstance(root, dict) else root


def _absolute(base: str, reference: str) -> tuple[str, str]:
    if reference.startswith("#"):
        return base, reference[1:]
    try:
        address, pointer = urldefrag(urljoin(base, reference))
    except ValueError:
        return "", ""
    return address, pointer


def _holders(document: Any) -> Iterator[dict[str, Any]]:
    return (each for each in objects_in(document) if isinstance(each.get("$ref"), str))
