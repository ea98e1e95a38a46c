"""An MCP server, held to what it has listed. Only what the operator names is called.

config, client_files   read `[site.mcp]` and the files of MCP clients into a `target`
login                  the OAuth client that either of them names
formats                how those files differ, for `client_files` and `client_entries`
launch                 a target with its secrets and variables filled in
check                  lists the server under each protocol, and `protocols` joins what was read
calls, answers         make the calls that `call_config` read, and judge their answers
saved                  reads a listing from a file, for `compare`
findings               a listing as an observation, with `terms` for what can be lost
source                 the finding for an entry's command or URL
validity               whether the official clients would take the listing, with `outputs`
clients                the tools that each client would refuse, by `client_rules` and `metaschemas`
hidden_text            characters that hide text from a reviewer
"""

from monitor.model.observation import UNREAD
from monitor.model.profile import ConfigTable, FindingKind, Profile, Role, SiteFile

PROFILE = Profile(
    "mcp",
    "MCP",
    kinds=(
        FindingKind("tool", critical=("withdrawn", "weakened"), expands=True),
        FindingKind("client", critical=("weakened",), has_refusals=True),
        FindingKind("prompt", expands=True),
        FindingKind("template", expands=True),
        FindingKind("skill", expands=True),
        FindingKind("call"),
        FindingKind("protocol", Role.DETAIL),
        FindingKind("server", expands=True),
        FindingKind("resource", Role.DETAIL, only_if_required=True),
        FindingKind("check", Role.CHECK),
        FindingKind(UNREAD, Role.CHECK),
    ),
    check=f"{__name__}.check:check",
    table=ConfigTable(
        ("mcp",),
        "[site.mcp]",
        f"{__name__}.config",
        file=SiteFile("mcp_servers", f"{__name__}.client_files", ".mcp.json"),
        argument="COMMAND_OR_URL",
    ),
    needs_url=False,
    standalone=True,
    local=("server:source",),
    despite_only=("client:*", "protocol:*", "check:listing"),
    tells_brief_texts=True,
    compare="monitor.profiles.shared.tools:compare",
    read_document=f"{__name__}.saved:read_document",
    signs_in=True,
    revision=2,
)
