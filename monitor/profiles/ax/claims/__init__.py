"""The claims of set 1.5.0. Each is one pure function, with its words above it.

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

CLAIMS = tuple(
    claim
    for module in (cli_help, cli_reads, cli_actions, cli_errors, cli_output, ui, http, mcp)
    for claim in vars(module).values()
    if isinstance(claim, Claim)
)


def judge_all(seen: Evidence) -> list[ClaimResult]:
    """The claims that apply, with their rows."""
    return [ClaimResult(claim, rows) for claim in CLAIMS if (rows := list(claim.judge(seen)))]
