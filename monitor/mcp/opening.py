"""Opening a session with a server: the choice of transport, and how long a start may take."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from monitor import process
from monitor.mcp.client import Client
from monitor.mcp.errors import Problem, RpcError, ServerError
from monitor.mcp.jsonrpc import METHOD_NOT_FOUND
from monitor.mcp.server import Server, StdioServer
from monitor.mcp.stdio import Stdio
from monitor.mcp.transport import Budget, Transport
from monitor.net import Session
from monitor.secrets.masking import Mask

if TYPE_CHECKING:
    from monitor.mcp.http import Http

#: For a request and for a program's start, unless the operator sets a timeout.
REQUEST_SECONDS = 30.0
START_SECONDS = 90.0
#: For the start of a program that may be downloaded first, whatever the operator's timeout.
DOWNLOAD_SECONDS = 180.0

#: How a server of the older SSE transport answers a POST to its stream's URL.
_SSE_STATUSES = (400, 404, 405)


@asynccontextmanager
async def connect(
    server: Server,
    session: Session,
    timeout: float | None = None,
    mask: Mask | None = None,
    full_client: str = "",
) -> AsyncIterator[Client]:
    """A client whose handshake is done. Raises ServerError, or OperatorError for our own fault.

    The default `mask` hides the server's credentials. When the block ends, also by a cancel,
    the server's process or session is gone. `full_client` is the name under which to declare
    a full client's capabilities. Without it we declare none.
    """
    mask = mask or server.mask()
    budget = Budget(session.budget)
    async with AsyncExitStack() as cleanup:

        def client_over(transport: Transport) -> Client:
            client = Client(transport, budget, mask, timeout or REQUEST_SECONDS, full_client)
            cleanup.push_async_callback(client.connection.close)
            return client

        try:
            if isinstance(server, StdioServer):
                env = process.clean_environment(server.env, also=server.inherits)
                program = process.Program(server.command, env, server.cwd)
                client = client_over(Stdio(program, mask, budget))
                least = DOWNLOAD_SECONDS if server.may_download else 0
                await client.negotiate(max(timeout or START_SECONDS, least))
            else:
                from monitor.mcp.http import Http  # httpx is slow to import

                client = await _over_http(Http(server, session, budget, mask), client_over)
        except RpcError as error:
            problem = Problem.NOT_MCP if error.code == METHOD_NOT_FOUND else Problem.DOWN
            raise ServerError(problem, str(error), output=error.output) from None
        yield client


async def _over_http(http: "Http", client_over: Callable[[Transport], Client]) -> Client:
    """Streamable HTTP or, if the server does not speak that, SSE."""
    from monitor.mcp.sse import Sse
    from monitor.mcp.streamable import Streamable

    client = client_over(streamable := Streamable(http))
    try:
        await client.negotiate(client.timeout)
        return client
    except (ServerError, RpcError) as error:
        not_mcp = isinstance(error, ServerError) and error.problem is Problem.NOT_MCP
        if not (not_mcp or streamable.status in _SSE_STATUSES):
            raise
        first_error = error

    client = client_over(sse := Sse(http))
    try:
        await client.initialize(client.timeout)
    except ServerError as error:
        if sse.recognised or error.problem in (Problem.SIGN_IN, Problem.RATE_LIMITED):
            raise
        raise first_error from None
    return client
