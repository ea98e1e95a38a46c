"""All that a server lists. Nothing is called, read or rendered."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.mcp.client import Client, ServerInfo
from monitor.mcp.opening import connect
from monitor.mcp.paging import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Entries, ListKind, read_list
from monitor.mcp.server import Server
from monitor.net import Session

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

    def by_kind(self) -> dict[ListKind, Entries]:
        lists = (self.tools, self.prompts, self.templates, self.resources)
        return dict(zip(KINDS, lists, strict=True))


async def list_server(server: Server, session: Session, timeout: float | None = None) -> Listing:
    """Connect, list everything and disconnect. `timeout` is for each request.

    Raises ServerError if the handshake fails or no list gets a reply, and OperatorError if the
    fault is ours.
    """
    async with connect(server, session, timeout) as client:
        lists = await read_lists(client, [k for k in KINDS if client.info.offers(k.capability)])
    errors = [entries.error for entries in lists.values() if entries.error and not entries.items]
    if errors and len(errors) == len(lists):
        raise errors[0]
    return Listing(client.info, *(lists.get(kind, Entries()) for kind in KINDS))


async def read_lists(client: Client, kinds: Sequence[ListKind]) -> dict[ListKind, Entries]:
    """Read each list, and read it again if the server then says that it has changed.

    A server that is still loading lists part of its tools, and announces the rest a moment later.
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
