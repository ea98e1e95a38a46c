"""Every command. A command's module is imported only when it runs, to keep start-up short."""

from typing import NamedTuple


class Entry(NamedTuple):
    #: In this package. The command is the function of its own name, with `_` for `-`.
    module: str
    summary: str
    read_only: bool = True


SECTIONS = {
    "Start": {
        "demo": Entry("demo", "Watch a sample site break and recover", read_only=False),
        "check": Entry("check", "Check sites now, with no config or database"),
        "xray": Entry(
            "xray", "Check a CLI, HTTP API or MCP server against Ouro AX", read_only=False
        ),
        "init": Entry("configure", "Write a first config", read_only=False),
        "validate": Entry("configure", "Check the config"),
    },
    "Look": {
        "status": Entry("status", "Show the state of every watch"),
        "why": Entry("why", "Explain a site's present state"),
        "incidents": Entry("incidents", "List incidents"),
        "history": Entry("history", "List a site's observations, with what changed"),
        "show": Entry("history", "Show one observation"),
        "diff": Entry("diff", "Compare two observations"),
        "export": Entry("export", "Stream history as JSON lines or CSV"),
    },
    "Act": {
        "recheck": Entry("recheck", "Check a watched site now", read_only=False),
        "accept": Entry("accept", "Take confirmed losses into the baseline", read_only=False),
        "silence": Entry("silences", "Hold back a site's alerts for a while", read_only=False),
        "silences": Entry("silences", "List silences and maintenance windows"),
        "unsilence": Entry("silences", "End a silence", read_only=False),
    },
    "Operate": {
        "test-webhook": Entry("deliveries", "Send a test message to a webhook", read_only=False),
        "deliveries": Entry("deliveries", "List deliveries, with each failure's reason"),
        "redeliver": Entry("deliveries", "Send a delivery again", read_only=False),
        "backup": Entry("backup", "Copy the database, also while the daemon runs", read_only=False),
        "worker": Entry("worker", "Run checks for a daemon on another machine", read_only=False),
        "completion": Entry("completion", "Print the completion script for a shell"),
        "help": Entry("help", "Show help, for people or as JSON"),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
