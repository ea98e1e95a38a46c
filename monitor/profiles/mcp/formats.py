"""How each client's file differs from the usual one, which has `mcpServers` and `${VAR}`."""

from pathlib import Path
from typing import Any, NamedTuple

from monitor.model.clients import DEFAULT_CLIENTS
from monitor.profiles.mcp.variables import Syntax
from monitor.text.jsonvalues import dig

#: The way to a value in a document.
Keys = tuple[str, ...]

#: Where the servers stand in any file. The last two are in VS Code's settings.
USUAL_HOLDERS = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",))
#: A file in one of these belongs to the project in the folder above.
CLIENT_FOLDERS = (
    *(".claude", ".claude-plugin", ".codex", ".cursor"),
    *(".gemini", ".opencode", ".vscode", ".zed"),
)


class Format(NamedTuple):
    #: Its files in a project's folder.
    files: tuple[str, ...] = ()
    #: Patterns for the end of its other paths.
    elsewhere: tuple[str, ...] = ()
    clients: tuple[str, ...] = DEFAULT_CLIENTS
    #: Where the servers stand, besides `USUAL_HOLDERS`.
    holder: Keys = ()
    #: Keys there that are settings, unless they have a command or a URL.
    settings: tuple[str, ...] = ()
    #: Whether the file has other uses, so that it is no mistake if it lists no servers.
    may_be_empty: bool = True
    #: Whether it has a part for each project, whose entries outrank those at the top.
    by_project: bool = False
    #: Whether `mcpServers` may name files of servers, by their paths in the project.
    links: bool = False
    syntax: Syntax = Syntax.USUAL
    #: Lists of the names that are turned off, and of the only ones that are on.
    denied: tuple[Keys, ...] = ()
    allowed: tuple[Keys, ...] = ()
    #: Why an entry may have no command and no URL. Without this, that is a mistake.
    defined_elsewhere: str = ""
    #: The keys of an entry that hold these.
    env: str = "env"
    headers: str = "headers"
    #: The keys that name variables: a list to pass on, one for each header, and a token's.
    env_variables: str = ""
    header_variables: str = ""
    token_variable: str = ""
    #: Built-in variables that a program also finds in its environment.
    exports: tuple[str, ...] = ()


OTHER = Format(may_be_empty=False)
CLAUDE = Format(
    (".mcp.json",), (".claude/*", "claude_desktop_config.json"), ("claude",), may_be_empty=False
)
CLAUDE_PLUGIN = Format(
    (".claude-plugin/plugin.json",),
    clients=("claude",),
    links=True,
    exports=("CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"),
)
CLAUDE_STATE = Format(
    elsewhere=(".claude.json",),
    clients=("claude",),
    by_project=True,
    denied=(("disabledMcpServers",),),
)
CURSOR = Format((".cursor/mcp.json",), clients=("claude", "openai", "cursor"), may_be_empty=False)
VS_CODE = Format(
    (".vscode/mcp.json",),
    ("Code*/User/mcp.json",),
    ("claude", "openai", "vscode"),
    may_be_empty=False,
)
VS_CODE_SETTINGS = Format(
    (".vscode/settings.json",), ("Code*/User/settings.json",), VS_CODE.clients
)
CODEX = Format(
    (".codex/config.toml",),
    clients=("openai",),
    holder=("mcp_servers",),
    syntax=Syntax.NONE,
    defined_elsewhere="it has no command and no url, so another of Codex's files defines it",
    headers="http_headers",
    env_variables="env_vars",
    header_variables="env_http_headers",
    token_variable="bearer_token_env_var",
)
GEMINI = Format(
    (".gemini/settings.json", "gemini-extension.json"),
    ("gemini-cli/settings.json",),
    ("gemini",),
    syntax=Syntax.SHELL,
    denied=(("mcp", "excluded"), ("excludeMCPServers",)),
    allowed=(("mcp", "allowed"), ("allowMCPServers",)),
)
OPENCODE = Format(
    ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
    holder=("mcp",),
    settings=("servers", "timeout"),
    syntax=Syntax.BRACES,
    defined_elsewhere="it has no command and no url, so another of opencode's files defines it",
    env="environment",
)
ZED = Format(
    (".zed/settings.json",),
    ("zed/settings.json",),
    holder=("context_servers",),
    syntax=Syntax.NONE,
    defined_elsewhere="an extension of Zed starts it",
)
FORMATS = (
    *(CLAUDE_STATE, CLAUDE, CLAUDE_PLUGIN, CURSOR, VS_CODE, VS_CODE_SETTINGS),
    *(CODEX, GEMINI, OPENCODE, ZED),
)


def format_of(path: Path, document: Any) -> Format:
    """By the file's name or, under a name that no client gives it, by where its servers stand."""
    for each in FORMATS:
        if any(map(path.match, each.files + each.elsewhere)):
            in_plugin = each is CLAUDE and (path.parent / CLAUDE_PLUGIN.files[0]).is_file()
            return each._replace(exports=CLAUDE_PLUGIN.exports) if in_plugin else each
    if any(dig(document, *keys) for keys in USUAL_HOLDERS):
        return OTHER
    fitting = (each for each in FORMATS if each.holder and dig(document, *each.holder) is not None)
    return next(fitting, OTHER)
