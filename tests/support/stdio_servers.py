"""`[[site]]` tables for MCP servers on stdio."""

import json
import sys

from tests.mcp import scripted
from tests.support.daemon import table


def server_table(name, command, **keys):
    return table("[[site]]", name=name, profiles=["mcp"], **keys) + table(
        "[site.mcp]", command=command
    )


def hanging_tables(count):
    return [server_table(f"hung-{number}", ["sleep", "600"]) for number in range(count)]


def offer(path, names, **settings):
    """Have the server that reads `path` list these tools. Returns its command."""
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps({"pages": scripted.tools(names), **settings}))
    draft.replace(path)
    return [sys.executable, "-SE", scripted.__file__, str(path)]
