"""The inputs of an Ouro AX run: the flags of `xray`, and the keys of `[site.ax]`."""

from monitor.model.frozen import Frozen
from monitor.model.secret import Secret


class AxTarget(Frozen, frozen=True):
    """Paths are absolute. Command lines are as typed, and are split without a shell."""

    cli: str | None = None
    http: str | None = None
    routes: str | None = None
    #: A command line, or the URL of a Streamable HTTP server.
    mcp: str | None = None
    #: Sent to an `mcp` URL.
    headers: tuple[tuple[str, Secret], ...] = ()
    inventory: str | None = None
    conformance: bool = False
    mock: str | None = None
    guard: str | None = None
    home: str | None = None
    env: tuple[tuple[str, str | Secret], ...] = ()
    state: tuple[str, ...] = ()
    volatile: tuple[str, ...] = ()
    events: str | None = None
    sample: tuple[tuple[str, str], ...] = ()
    name: str | None = None
    failure_copy_allow: str | None = None
    width: float = 100
    #: Seconds for one call.
    timeout: float = 20.0
    commit: str | None = None
    call_tools: bool = False
    #: Where commands start: the folder of the config file. None is the current folder.
    directory: str | None = None
