"""What the daemon would tell of a change from one listing to another."""

from msgspec.structs import replace

from monitor.model.site import Site
from monitor.profiles.mcp.saved import read_document
from tests.support.judging import losses

SITE = Site("server", profiles=("mcp",))
STRING = {"type": "string"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def tool(name="read", **fields):
    return {"name": name, "description": "Reads.", "inputSchema": record(path=STRING)} | fields


def observed(listing):
    return read_document(listing, b"")


def changes(old, new, **site_keys):
    """Of two listings or observations: the changes that alert, by key."""
    site = replace(SITE, **site_keys)
    old, new = (observed(each) if isinstance(each, dict | list) else each for each in (old, new))
    return losses(site, old, new)


def told(old, new, **site_keys):
    return {key: str(each.change) for key, each in changes(old, new, **site_keys).items()}
