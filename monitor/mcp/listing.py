"""All that a server lists. Nothing is called, read or rendered."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from monitor.mcp.client import Client, ServerInfo
from monitor.mcp.errors import ServerError
from monitor.mcp.paging import (
    PROMPTS,
    RESOURCES,
    SKILLS,
    TEMPLATES,
    TOOLS,
    Entries,
    ListKind,
    read_list,
)
from monitor.model.protocols import STATELESS
from monitor.text.jsonvalues import dig

KINDS = (TOOLS, PROMPTS, TEMPLATES, RESOURCES)

#: How long to wait for a `list_changed` notification. Servers also send one without declaring it.
_QUIET_SECONDS = 0.4
_QUIET_SECONDS_IF_DECLARED = 1.0
#: While notifications keep coming, a list is read again after this long.
_LONGEST_WAIT = 3.0
_MOST_REREADS = 3


@dataclass(frozen=True)
class Listing:
    """A list whose capability the server does not offer is whole and empty."""

    server: ServerInfo
    tools: Entries
    prompts: Entries
    templates: Entries
    resources: Entries
    #: None unless it declares that extension.
    skills: Entries | None = None

    def by_kind(self) -> dict[ListKind, Entries]:
        lists = (self.tools, self.prompts, self.templates, self.resources)
        return dict(zip(KINDS, lists, strict=True))

    def outage(self) -> ServerError | None:
        """Why its tools, or else all the lists that it offers, got no reply."""
        lists = [each for k, each in self.by_kind().items() if self.server.offers(k.capability)]
        errors = [None if each.items else each.error for each in lists]
        if errors and (all(errors) or self.server.offers(TOOLS.capability)):
            return errors[0]
        return None


async def read_listing(client: Client, other: Listing | None = None) -> Listing:
    """Whatever the server does is in the result. `other` was read under another protocol."""
    kinds = [kind for kind in KINDS if client.info.offers(kind.capability)]
    lists = await read_lists(client, kinds, other.by_kind() if other else None)
    has_skills = dig(client.info.capabilities, "extensions", SKILLS.capability) is not None
    # The extension belongs to the stateless protocol, but a server may have only the other.
    is_read = other and other.skills and client.protocol != STATELESS
    skills = await read_list(client, SKILLS) if has_skills and not is_read else None
    return replace(
        Listing(client.info, *(lists.get(kind, Entries()) for kind in KINDS)), skills=skills
    )


async def read_lists(
    client: Client, kinds: Sequence[ListKind], settled: Mapping[ListKind, Entries] | None = None
) -> dict[ListKind, Entries]:
    """Read each list, and read it again if the server then says that it has changed.

    A server that is still loading lists part of its tools, and announces the rest a moment later.
    Lists that come just as they are in `settled` need no such wait.
    """
    await client.listen({kind.capability for kind in kinds})
    changes = client.connection.changes
    lists: dict[ListKind, Entries] = {}
    #: How many notifications had come when each list was last asked for.
    read_after: Counter[ListKind] = Counter()

    async def read(kind: ListKind) -> bool:
        """Whether entries have come or gone since the last reading."""
        read_after[kind], before = changes[kind.capability], lists.get(kind)
        lists[kind] = await read_list(client, kind)
        return before is None or kind.ids(before.items) != kind.ids(lists[kind].items)

    for kind in kinds:
        await read(kind)
    if settled and all(lists[k].whole and lists[k].items == settled[k].items for k in kinds):
        return lists
    for rereads in range(_MOST_REREADS + 1):
        await _wait_until_quiet(client, kinds)
        outdated = [kind for kind in kinds if changes[kind.capability] > read_after[kind]]
        if rereads == _MOST_REREADS:
            for kind in outdated:
                lists[kind] = replace(lists[kind], problem=f"{kind.method} keeps changing")
        elif not [kind for kind in outdated if await read(kind)]:
            break
    return lists


async def _wait_until_quiet(client: Client, kinds: Sequence[ListKind]) -> None:
    declared = any(client.info.announces_changes(kind.capability) for kind in kinds)
    quiet = _QUIET_SECONDS_IF_DECLARED if declared else _QUIET_SECONDS
    deadline = time.monotonic() + _LONGEST_WAIT
    while await client.connection.wait_for_change(quiet) and time.monotonic() < deadline:
        pass
