"""The claims of set 1.5.0. Each is one pure function, with its words in `texts.toml`.

To add one, write it in the module where it belongs: every `Claim` in these modules is judged.
"""

from monitor.profiles.ax.claims import (
    cli_actions,
    cli_errors,
    cli_help,
    cli_output,
    cli_reads,
    http,
    mcp,
    ui,
)
from monitor.profiles.ax.claims.claim import Claim, ClaimResult
from monitor.profiles.ax.evidence import Evidence

_MODULES = {
    "cli": (cli_help, cli_reads, cli_actions, cli_errors, cli_output),
    "ui": (ui,),
    "http": (http,),
    "mcp": (mcp,),
}
#: Each claim, and the part of the evidence that it judges.
CLAIMS = {
    claim: part
    for part, modules in _MODULES.items()
    for module in modules
    for claim in vars(module).values()
    if isinstance(claim, Claim)
}


def judge_all(seen: Evidence) -> list[ClaimResult]:
    """The claims that apply, with their rows."""
    return [
        ClaimResult(claim, rows)
        for claim, part in CLAIMS.items()
        if (evidence := getattr(seen, part)) and (rows := list(claim.judge(evidence)))
    ]
