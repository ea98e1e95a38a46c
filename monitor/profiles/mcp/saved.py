"""A listing that was saved to a file."""

from dataclasses import replace
from typing import Any

from monitor.mcp import SKILLS, TOOLS, Entries, Listing, ListKind, ServerInfo
from monitor.mcp.listing import KINDS
from monitor.model.observation import Observation
from monitor.model.protocols import HANDSHAKE, STATELESS
from monitor.profiles.mcp.findings import observe
from monitor.profiles.mcp.protocols import observe_visit
from monitor.profiles.mcp.visit import Visit
from monitor.text.jsonvalues import dig, text_at

_ABOUT = ("serverInfo", "server")


def read_document(document: Any, files: object) -> Observation | None:
    """Takes an object with any of the lists, a bare array of tools, a JSON-RPC reply, or the
    output of `check --mcp --json`. As on a live server, a list that is not there is empty.
    """
    if isinstance(document, list):
        is_listing = not document or any(text_at(item, "name") for item in document)
        document = {TOOLS.key: document} if is_listing else None
    found = (document, dig(document, "result"), dig(document, "report"))
    listing = next((each for each in found if _holds_lists(each)), None)
    if listing is None:
        return None
    if not isinstance(differing := listing.get(HANDSHAKE), dict):
        return observe(_listing(listing), 0.0)
    both = {STATELESS: _listing(listing), HANDSHAKE: _listing(listing | differing)}
    return observe_visit(Visit(both), 0.0)


def _listing(listing: dict[str, Any]) -> Listing:
    about = next((listing[key] for key in _ABOUT if key in listing), None)
    server = ServerInfo(
        "file",
        text_at(listing, "protocolVersion") or text_at(about, "protocolVersion"),
        text_at(about, "name"),
        text_at(about, "version"),
        text_at(listing, "instructions"),
    )
    lists = Listing(server, *(_entries(listing, kind) for kind in KINDS))
    return replace(lists, skills=_entries(listing, SKILLS)) if SKILLS.key in listing else lists


def _holds_lists(value: Any) -> bool:
    # An A2A card has `skills` too.
    is_card = any(dig(value, key) for key in ("name", "url", "supportedInterfaces"))
    kinds = KINDS if is_card else (*KINDS, SKILLS)
    return any(isinstance(dig(value, kind.key), list) for kind in kinds)


def _entries(listing: dict[str, Any], kind: ListKind) -> Entries:
    items = listing.get(kind.key)
    if items is None:
        return Entries()
    if not isinstance(items, list):
        return Entries(problem=f"{kind.key} is not an array")
    is_page = bool(listing.get("nextCursor"))
    return Entries(tuple(items), "the file is one page of several" if is_page else "")
