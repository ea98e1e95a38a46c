"""Joining a document and the files that it refers to into one. `linked_files` collects them."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit

from monitor.schemas.load.reading import UnreadableError, read
from monitor.schemas.load.references import LINKED, References, objects_in
from monitor.schemas.load.subtypes import is_base
from monitor.text.jsonvalues import mapping, text
from monitor.text.linked_files import Files

#: The key of a joined document that says why each of its other files was not read.
UNREAD_FILES = "x-unread-documents"

_LEAVES_FILE = re.compile(rb"""\$ref["']?\s*:\s*["']?[^#"'\s]""")
_MAPS_TO_FILE = re.compile(rb"""mapping["']?\s*:(?:(?!mapping)[^}]){0,5000}?\.(?:json|ya?ml)""")
_FILE = re.compile(r"[^#]+\.(json|ya?ml)(#.*)?")


def links_in(contents: Mapping[str, bytes | str]) -> set[str]:
    """The URLs that these files refer to."""
    found: set[str] = set()
    for url, body in contents.items():
        if isinstance(body, bytes) and _may_link(body):
            with suppress(UnreadableError):  # `join` says why.
                found |= _links(read(body), url)
    return found


def join(root: dict[str, Any], files: Files, needed: Callable[[Any], Any]) -> Any:
    """`root` with its linked files within it, or else the set of URLs to fetch first.

    Its `$ref`s are changed in place. Only those in `needed(root)` are followed. A file is known by
    its path from the root, so that the result is the same wherever the files are kept.
    """
    url = files.url
    if not _may_link(files.body):
        return root
    if len(files.contents) == 1 and (wanted := _links(needed(root), url) - {url}):
        return wanted
    names = {address: name_of(address, url) for address in files.contents}
    documents, unread = _parsed(root, files, names)
    for base, document in documents.items():
        # Listed first, since YAML aliases can put one object in several places.
        for holder in {id(each): each for each in _holders(document)}.values():
            address, pointer = absolute(base, holder["$ref"])
            if address == url:
                holder["$ref"] = f"#{pointer}"
            elif address in documents and pointer[:1] in ("", "/"):
                step = quote(names[address].replace("~", "~0").replace("/", "~1"))
                holder["$ref"] = f"#/{LINKED}/{step}{pointer}"
            elif address in documents:
                holder["$ref"] = f"#{pointer}"
            elif address in names and holder["$ref"].startswith(("/", "file:")):
                # Its path from the root would depend on where the repository is.
                unread[holder["$ref"].partition("#")[0]] = unread[names[address]]
            elif address in names:
                holder["$ref"] = f"{names[address]}#{pointer}".removesuffix("#")
    others = {names[address]: each for address, each in documents.items() if address != url}
    return root | {LINKED: others, UNREAD_FILES: unread} if len(files.contents) > 1 else root


def _parsed(
    root: Any, files: Files, names: Mapping[str, str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The documents by URL, and by name why each other file is not among them."""
    documents, unread = {files.url: root}, {}
    for address, content in files.contents.items():
        try:
            if isinstance(content, str):
                unread[names[address]] = content
            elif address != files.url:
                documents[address] = read(content)
        except UnreadableError as error:
            unread[names[address]] = str(error)
    return documents, unread


def name_of(url: str, root: str) -> str:
    """A file's path from the root document's folder. One on another origin keeps its URL."""
    file, start = urlsplit(url), urlsplit(root)
    if file[:2] != start[:2]:
        return url
    path = posixpath.relpath(file.path or "/", posixpath.dirname(start.path) or "/")
    return unquote(path) + (f"?{file.query}" if file.query else "")


def absolute(base: str, reference: str) -> tuple[str, str]:
    """The URL of the file, which is empty if it is malformed, and the pointer into it."""
    if reference.startswith("#"):
        return base, reference[1:]
    try:
        address, pointer = urldefrag(urljoin(base, reference))
    except ValueError:
        return "", ""
    return address, pointer


def _may_link(body: bytes) -> bool:
    """Spares a walk through a large document that has no links. A NUL means UTF-16 or UTF-32."""
    return b"\0" in body[:4] or any(each.search(body) for each in (_LEAVES_FILE, _MAPS_TO_FILE))


def _links(document: Any, url: str) -> set[str]:
    own = References(document)
    written = {holder["$ref"].partition("#")[0] for holder in _holders(document)} - {""}
    # A schema within the document may have given itself that address, with `$id`.
    return {absolute(url, each)[0] for each in written if own.target(each) is None} - {""}


def _holders(document: Any) -> Iterator[dict[str, Any]]:
    """The objects with a `$ref`. A subtype that a `mapping` names by its file is made one."""
    for each in objects_in(document):
        if isinstance(each.get("$ref"), str):
            yield each
        if "discriminator" in each and is_base(each):
            targets = mapping(mapping(each["discriminator"]).get("mapping"))
            targets |= {k: {"$ref": v} for k, v in targets.items() if _FILE.fullmatch(text(v))}
