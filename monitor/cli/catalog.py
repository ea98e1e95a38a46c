"""Every command. A command's module is imported only when it runs, to keep start-up short."""

from typing import NamedTuple


class Command(NamedTuple):
    #: In this package. The command is the function of its own name, with `_` for `-`.
    module: str
    summary: str
    read_only: bool = True


SECTIONS = {
    "Start": {
        "demo": Command("demo", "Watch a sample site break and recover", read_only=False),
        "check": Command("check", "Check sites now, with no config or database"),
        "xray": Command(
            "xray", "Check a CLI, HTTP API or MCP server against Ouro AX", read_only=False
        ),
        "init": Command("configure", "Write a first config", read_only=False),
        "validate": Command("configure", "Check the config"),
        "login": Command("login", "Sign in to an MCP server in a browser", read_only=False),
        "logout": Command("login", "Delete a server's sign-in", read_only=False),
    },
    "Gate": {
        "compare": Command("compare", "Show what breaks between two versions of a document"),
        "lock": Command("lock", "Write what the sites offer now to a lock file", read_only=False),
        "verify": Command("lock", "Check the sites now against the lock file"),
    },
    "Look": {
        "status": Command("status", "Show the state of every watch"),
        "why": Command("why", "Explain a site's present state"),
        "incidents": Command("incidents", "List incidents"),
        "history": Command("history", "List a site's observations, with what changed"),
        "show": Command("history", "Show one observation"),
        "diff": Command("diff", "Compare two observations"),
        "export": Command("export", "Stream history as JSON lines or CSV"),
    },
    "Act": {
        "recheck": Command("recheck", "Check a watched site now", read_only=False),
        "accept": Command("accept", "Accept losses as the new baseline", read_only=False),
        "silence": Command("silences", "Hold back a site's alerts for a while", read_only=False),
        "silences": Command("silences", "List silences and maintenance windows"),
        "unsilence": Command("silences", "End a silence", read_only=False),
    },
    "Operate": {
        "test-webhook": Command("deliveries", "Send a test message to a webhook", read_only=False),
        "deliveries": Command("deliveries", "List deliveries, with each failure's reason"),
        "redeliver": Command("deliveries", "Send a delivery again", read_only=False),
        "backup": Command(
            "backup", "Copy the database, also while the daemon runs", read_only=False
        ),
        "worker": Command("worker", "Run checks for a daemon on another machine", read_only=False),
        "completion": Command("completion", "Print the completion script for a shell"),
        "help": Command("help", "Show help, for people or as JSON"),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
