"""Ouro AX: a CLI, an HTTP API or an MCP server, judged from outside.

run        one run, from the guard to the result
calls/     makes the calls, through `monitor.process` and `monitor.mcp`, and writes `evidence`
claims/    judges the evidence, with the standard's definitions in `rules/`
result     the JSON report, which `pages` writes out for people
findings   a result as an observation, with `terms` for what can weaken
"""

from monitor.model.profile import ConfigTable, FindingKind, Profile, Role

PROFILE = Profile(
    "ax",
    "Ouro AX",
    version="1.5.0",
    kinds=(
        FindingKind("claim"),
        FindingKind("check", Role.CHECK),
        FindingKind("command", Role.DETAIL),
        FindingKind("route", Role.DETAIL),
        FindingKind("tool", has_own_first_day=True),
    ),
    check=f"{__name__}.check:check",
    table=ConfigTable(("ax",), "[site.ax]", f"{__name__}.config"),
    needs_url=False,
    revision=2,
    compare="monitor.profiles.shared.tools:compare",
)
