"""`[[mcp_servers]]`: the files in which Claude, Cursor and VS Code keep their servers.

No error quotes the file's text, which often holds keys.
"""

import os
import re
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.entry import Reader
from monitor.config.jsonc import JsonObject, read_jsonc
from monitor.config.problems import quoted
from monitor.config.targets import Listed
from monitor.errors import OperatorError
from monitor.profiles.mcp.address import checked_url, hidden_url, hidden_words, split_command
from monitor.profiles.mcp.config import mcp_readers
from monitor.profiles.mcp.login import client_in_file
from monitor.profiles.mcp.source import command_source, origin_as_written, url_source
from monitor.profiles.mcp.target import McpTarget
from monitor.secrets.secret import Secret
from monitor.text.jsonvalues import dig

#: Where the servers stand. The last two are in VS Code's settings.
_HOLDERS = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",))
_URL_KEYS = ("url", "serverUrl", "httpUrl")
#: A file in one of these belongs to the project in the folder above.
_CLIENT_FOLDERS = (".vscode", ".cursor", ".claude")
_OTHER_TRANSPORTS = ("ws", "websocket", "sdk")


def readers() -> dict[str, Reader]:
    return {key: mcp_readers(Path())[key] for key in ("volatile", "clients")}


def read_file(path: Path, config: Path, options: dict[str, Any]) -> list[Listed]:
    folder = path.parent
    workspace = folder.parent if folder.name in _CLIENT_FOLDERS else folder
    common = {"workspace": str(workspace), "config": str(config), **options}
    return [_listed(name, given, common) for name, given in _servers(path)]


def _servers(path: Path) -> list[tuple[str, Any]]:
    document = read_jsonc(path)
    holders = [each for keys in _HOLDERS if isinstance(each := dig(document, *keys), JsonObject)]
    if not holders and _holds_only_servers(document):
        holders = [document]
    if not holders:
        raise OperatorError(
            f'{path}: has no object "mcpServers" or "servers"; name the file in which Claude, '
            "Cursor or VS Code keeps its MCP servers, such as .mcp.json"
        )
    twice = [name for holder in holders for name in holder.repeated]
    if twice := twice + [key for key, *_ in _HOLDERS if key in document.repeated]:
        raise OperatorError(f"{path}: the name {quoted(twice[0])} is used twice; rename one")
    return [server for holder in holders for server in holder.items()]


def _holds_only_servers(document: Any) -> bool:
    """As the file of a Claude Code plugin may, with no `mcpServers` around them."""
    servers = list(document.values()) if isinstance(document, JsonObject) else []
    return bool(servers) and all(
        any(isinstance(dig(each, key), str) for key in ("command", *_URL_KEYS)) for each in servers
    )


def _listed(name: str, given: Any, common: dict[str, Any]) -> Listed:
    if dig(given, "disabled") is True or dig(given, "enabled") is False:
        return Listed(name, note="it is disabled")
    if dig(given, "type") in _OTHER_TRANSPORTS:
        return Listed(name, note=f"the transport {given['type']} is not supported")
    # Plugins ship such an entry for a service whose address differs for each customer.
    if dig(given, "url") == "" and not any(given.get(key) for key in ("command", *_URL_KEYS)):
        return Listed(name, note="its url is empty")
    try:
        return _server(name, given, common)
    except OperatorError as error:
        return Listed(name, problem=str(error))


def _server(name: str, given: Any, common: dict[str, Any]) -> Listed:
    if not isinstance(given, dict):
        raise OperatorError('is not an object; write it like { "command": "my-server" }')
    url = next((_text(given, key) for key in _URL_KEYS if given.get(key)), None)
    if url and (not given.get("command") or given.get("type") not in (None, "stdio")):
        url = url.strip() if "${" in url else checked_url(url)
        headers = _pairs(given, "headers", values.HTTP_TOKEN)
        target = McpTarget(
            url=hidden_url(url), headers=headers, login=client_in_file(given), **common
        )
        return Listed(name, target, source=url_source(url), origin=origin_as_written(url))
    words = _words(given)
    target = McpTarget(
        command=hidden_words(_command(words, common["workspace"])),
        env=_pairs(given, "env", re.compile(r"[^=\x00]+")),
        env_file=_text(given, "envFile") or None,
        cwd=_text(given, "cwd") or common["workspace"],
        **common,
    )
    return Listed(name, target, source=command_source(words))


def _words(given: dict[str, Any]) -> list[str]:
    program, arguments = _text(given, "command").strip(), given.get("args") or []
    if not program:
        raise OperatorError("has no command and no url; add one, or remove the server")
    if not isinstance(arguments, list) or any(isinstance(a, list | dict | None) for a in arguments):
        raise OperatorError('args is not a list of words; write it like ["-y", "my-server"]')
    return [program, *map(values.scalar, arguments)]


def _command(words: list[str], workspace: str) -> tuple[str, ...]:
    program, *arguments = words
    # Cursor takes a whole command line here. A path may have spaces in it too.
    is_line = " " in program and not os.path.lexists(Path(workspace, program))
    is_path = program.startswith(("/", "${")) and bool(arguments)
    start = split_command(program) if is_line and not is_path else (program,)
    return split_command([*start, *arguments])


def _text(given: dict[str, Any], key: str) -> str:
    value = given.get(key) or ""
    if not isinstance(value, str):
        raise OperatorError(f'{key} is not text; write it "in quotes"')
    return value


def _pairs(
    given: dict[str, Any], key: str, name: re.Pattern[str]
) -> tuple[tuple[str, Secret], ...]:
    table = given.get(key) or {}
    if not isinstance(table, dict) or any(isinstance(v, list | dict) for v in table.values()):
        raise OperatorError(f'{key} is not names with values; write it like {{ "NAME": "value" }}')
    if not all(map(name.fullmatch, table)):
        raise OperatorError(f"a name in {key} is empty, or holds a character that it may not")
    pairs = ((each, value) for each, value in table.items() if value is not None)
    return tuple((each, Secret("literal", values.scalar(value))) for each, value in pairs)
