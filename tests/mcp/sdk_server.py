"""A server on the official SDK. As a script it speaks stdio, or HTTP on an inherited socket."""

import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

COMMAND = (sys.executable, __file__)


@contextmanager
def serving_sdk():
    """The origin of a running server, with Streamable HTTP at /mcp and SSE at /sse."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor = listener.fileno()
        with subprocess.Popen([*COMMAND, str(descriptor)], pass_fds=[descriptor]) as server:
            try:
                with closing(HTTPConnection(*listener.getsockname(), timeout=120)) as first:
                    first.request("GET", "/")
                    first.getresponse()  # It has started.
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.kill()


def main():
    import uvicorn
    from mcp.server.mcpserver import MCPServer
    from mcp_types import ToolAnnotations

    server = MCPServer(
        "sample", version="1.2.3", instructions="Add before you greet.", log_level="WARNING"
    )

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def add(left: int, right: int | None = None) -> int:
        """Add two numbers."""
        return left + (right or 0)

    @server.prompt()
    def greet(name: str) -> str:
        """Say hello."""
        return name

    @server.resource("notes://{note}")
    def note(note: str) -> str:
        return note

    @server.resource("notes://index")
    def index() -> str:
        return ""

    if len(sys.argv) == 1:
        server.run()
    else:
        app = server.streamable_http_app()
        app.router.routes.extend(server.sse_app().routes)
        config = uvicorn.Config(app, log_level="critical")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
