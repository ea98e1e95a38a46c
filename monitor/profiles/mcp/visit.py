"""What a check hands to the child process that judges it."""

import dataclasses
from collections.abc import Sequence

from monitor.mcp import Listing
from monitor.mcp.protocols import Protocols
from monitor.model.observation import Finding
from monitor.profiles.mcp.target import Call


@dataclasses.dataclass(frozen=True)
class Visit:
    #: By protocol.
    listings: dict[str, Listing]
    protocols: Protocols = dataclasses.field(default_factory=Protocols)
    #: Each with its finding under each protocol that lists its tool.
    calls: Sequence[tuple[Call, dict[str, Finding]]] = ()
    #: Whether it wrote anything but JSON-RPC to its stdout. None if it has none.
    stray_output: bool | None = None
