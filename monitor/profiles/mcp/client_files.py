"""`[[mcp_servers]]`: finding the entries in a client's file, whose shape `formats` describes.

No error quotes the file's text, which often holds keys.
"""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.document import ConfigFile
from monitor.config.entry import Reader
from monitor.config.jsonc import JsonObject, read_jsonc
from monitor.config.problems import quoted
from monitor.errors import OperatorError
from monitor.model.config import Listed
from monitor.profiles.mcp import formats
from monitor.profiles.mcp.call_config import read_calls, with_own_calls
from monitor.profiles.mcp.client_entries import is_server, merge, read_entry
from monitor.profiles.mcp.config import mcp_readers
from monitor.profiles.mcp.formats import Format
from monitor.profiles.mcp.target import McpTarget
from monitor.text.jsonvalues import dig

__all__ = ["find_files", "merge", "read_file", "readers"]


def readers(folder: Path) -> dict[str, Reader]:
    shared = {
        key: mcp_readers(folder)[key] for key in ("env", "volatile", "clients", "client_name")
    }
    return shared | {
        "project": partial(values.path, folder),
        "call": partial(read_calls, of_file=True),
    }


def find_files(project: Path) -> list[Path]:
    found = [project / name for each in formats.FORMATS for name in each.files]
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")  # noqa: PTH111
    state = Path(home, ".claude.json")
    # Only for servers that were added to this project: the user's own do not make it the project's.
    with suppress(OperatorError):
        if dig(_project_part(read_jsonc(state), project)[1], "mcpServers"):
            found.append(state)
    return [path for path in found if os.path.isfile(path)]  # noqa: PTH113 (Path's can raise)


def read_file(path: Path, config: Path, options: dict[str, Any]) -> list[Listed]:
    document = ConfigFile(path, config).data if path.suffix.lower() == ".toml" else read_jsonc(path)
    form = formats.format_of(path, document)
    workspace = path.parent.parent if path.parent.name in formats.CLIENT_FOLDERS else path.parent
    options = {"clients": form.clients, **options}
    project = Path(options.pop("project", config.parent))
    links = dig(document, "mcpServers") if form.links else None
    servers = _linked_servers(path, links, workspace) if links else _servers(path, document, form)
    settings = document
    if form.by_project:
        folder, settings = _project_part(document, project)
        servers |= _servers(path, settings, form)
        workspace = folder or workspace
    common = McpTarget(workspace=str(workspace), config=str(config), **options)
    listed = [
        read_entry(name, given, form, common, path.parent)
        if _is_on(name, settings, form)
        else Listed(name, note="it is disabled")
        for name, given in servers.items()
    ]
    return with_own_calls(path, listed, common.call)


def _project_part(document: Any, project: Path) -> tuple[Path | None, Any]:
    """Claude Code files a project under its folder, or under the root of its repository."""
    real = Path(os.path.realpath(project))
    roots = [each for each in (real, *real.parents) if os.path.lexists(each / ".git")]
    for folder in (project.absolute(), real, *roots[:1]):
        if part := dig(document, "projects", str(folder)):
            return folder, part
    return None, None


def _servers(path: Path, document: Any, form: Format) -> dict[str, Any]:
    places = list(filter(None, (*formats.USUAL_HOLDERS, form.holder)))
    holders = [each for keys in places if isinstance(each := dig(document, *keys), dict)]
    if not (holders or form.by_project) and _holds_only_servers(document):
        holders = [document]
    if not (holders or form.may_be_empty):
        raise OperatorError(
            f'{path}: has no object "mcpServers" or "servers"; name the file in which a client '
            "keeps its MCP servers, such as .mcp.json or .codex/config.toml"
        )
    if not holders and (wrong := next((keys for keys in places if dig(document, *keys)), None)):
        raise OperatorError(f'{path}: "{wrong[-1]}" must hold each server under its name')
    twice = [name for holder in holders for name in _repeated(holder)]
    twice += [key for key, *_ in places if key in _repeated(document)]
    servers = {}
    for name, given in (entry for holder in holders for entry in holder.items()):
        if name in servers:
            twice.append(name)
        if name not in form.settings or is_server(given):
            servers[name] = given
    if twice:
        raise OperatorError(f"{path}: the name {quoted(twice[0])} is used twice; rename one")
    return servers


def _repeated(value: Any) -> list[str]:
    return value.repeated if isinstance(value, JsonObject) else []


def _holds_only_servers(document: Any) -> bool:
    """As the file of a Claude Code plugin may, with no `mcpServers` around them."""
    return isinstance(document, dict) and bool(document) and all(map(is_server, document.values()))


def _linked_servers(path: Path, links: Any, workspace: Path) -> dict[str, Any]:
    """Each link is a file's path, or the servers themselves. A later one outranks an earlier."""
    servers: dict[str, Any] = {}
    for link in links if isinstance(links, list) else [links]:
        if not isinstance(link, str):
            servers |= _servers(path, {"mcpServers": link}, formats.CLAUDE_PLUGIN)
        elif link.endswith(".json") and link.isprintable() and "://" not in link:
            servers |= _servers(workspace / link, read_jsonc(workspace / link), formats.CLAUDE)
        else:
            servers[f"bundle {len(servers) + 1}"] = {"type": "mcpb"}
    return servers


def _is_on(name: str, settings: Any, form: Format) -> bool:
    denied, allowed = (
        [each for keys in places if isinstance(each := dig(settings, *keys), list) and each]
        for places in (form.denied, form.allowed)
    )
    return all(name not in names for names in denied) and all(name in names for names in allowed)
