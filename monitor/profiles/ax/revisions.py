"""The terms of a tool that revision 1 did not read, or read in another way."""

from collections import Counter
from collections.abc import Iterator

from monitor.model.observation import Revised
from monitor.profiles.ax.evidence import McpEvidence
from monitor.profiles.shared import tools

#: All but `description`, `input` and `read-only`.
_TERMS = (
    *("title", "other text", "argument*", "name of *", "output*", "input ?*", "*Hint"),
    *("must be called as a task", "another tool of this name*"),
    *("description of *", "hints", "details"),
)


def revised(mcp: McpEvidence) -> Iterator[Revised]:
    yield Revised(1, "tool:*", "input")  # Database format 1 kept no schema.
    yield from (Revised(2, "tool:*", terms) for terms in _TERMS)
    yield from tools.revised(tool.entry for tool in mcp.tools)
    # Revision 1 took any one listing of a name, and no description but a string.
    listings = Counter(mcp.names)
    odd = {
        (name, term) for name in listings if listings[name] > 1 for term in ("input", "read-only")
    }
    for tool in mcp.tools:
        if not isinstance(tool.entry.get("description"), str | None):
            odd.add((tool.name, "description"))
    yield from (Revised(2, f"tool:{name.replace('*', '?')}", term) for name, term in sorted(odd))
