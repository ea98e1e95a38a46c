"""A target with its secrets and variables filled in, at the moment of use."""

from collections.abc import Iterable
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from monitor.config.files import read_text
from monitor.errors import OperatorError
from monitor.mcp import HttpServer, Server, StdioServer
from monitor.profiles.mcp.address import checked_url
from monitor.profiles.mcp.target import McpTarget
from monitor.profiles.mcp.variables import Variables
from monitor.secrets.detection import secrets_in

#: Files often repeat these from a `curl` example. Like the official clients, we send our own.
_OF_THE_PROTOCOL = ("accept", "content-type", "content-length", "connection")


def server_of(target: McpTarget, secrets: Iterable[str] = ()) -> Server:
    """`secrets` are masked too. Raises OperatorError for a variable or a file that is missing."""
    variables = Variables(target.workspace)
    if target.url:
        url = checked_url(variables.fill(target.url))
        given = (each for each in target.headers if each[0].lower() not in _OF_THE_PROTOCOL)
        headers = {name: variables.fill(value).strip() for name, value in variables.present(given)}
        if name := next((n for n, value in headers.items() if not value.isprintable()), None):
            raise OperatorError(f"the header {name} holds a line break; put it on one line")
        return HttpServer(url, headers, secrets=(*secrets, *variables.secrets))
    program, *arguments = target.command
    command = (Variables(target.workspace).fill(program), *map(variables.fill, arguments))
    env = _read_env_file(_path(target.env_file, target)) if target.env_file else {}
    from_file = [part for each in env.items() for part in secrets_in(*each, indirect=True)]
    env |= {name: variables.fill(value, name) for name, value in variables.present(target.env)}
    cwd = _path(target.cwd, target) if target.cwd else None
    if cwd and not cwd.is_dir():
        raise OperatorError(f"the folder {cwd} does not exist; create it, or correct cwd")
    return StdioServer(command, env, str(cwd) if cwd else None, (*from_file, *variables.secrets))


def _path(given: str, target: McpTarget) -> Path:
    """A variable in it names a folder, so its value is not taken for a secret."""
    return Path(target.workspace or "", Variables(target.workspace).fill(given))


def _read_env_file(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=StringIO(read_text(path)), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
