"""Whether an error tells its reader what to do next."""

import re

from monitor.profiles.ax.rules.help import Help

_VERBS = "open|tell|ask|run|use|try|give|wait|restart|start|turn|name|pass|add|choose|pick|check"
_IMPERATIVE = re.compile(rf"(?:\A\s*+|[;:.!?]\s++|, )(?:{_VERBS})\b", re.ASCII | re.IGNORECASE)
_FLAG = re.compile(r"(?<!\S)--[a-z]")
_QUOTED_FLAG = re.compile(r'"--[a-z]')
_ROUTE = re.compile(r"(?:GET|POST|PUT|DELETE|PATCH) /")


def cli_gives_next_step(stderr: str, cli_help: Help) -> bool:
    return bool(
        _IMPERATIVE.search(stderr)
        or _FLAG.search(stderr)
        or _QUOTED_FLAG.search(stderr)
        or re.search(rf"\b{re.escape(cli_help.name)} [a-z]", stderr, re.ASCII)
        or any(f"{quote}{c.name}" in stderr for c in cli_help.commands if c.name for quote in '"`')
    )


def http_gives_next_step(error: str | None, base: str, name: str | None) -> bool:
    """`name` counts only if the operator gave it."""
    return error is not None and bool(
        _IMPERATIVE.search(error)
        or _FLAG.search(error)
        or _ROUTE.search(error)
        or f"{base}/" in error
        or (name and f"{name} " in error)
    )


def names(text: str, name: str) -> bool:
    """Whether the name stands in the text, touching no letter, digit, `_` or `-`."""
    pattern = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    return bool(name) and name in text and bool(re.search(pattern, text, re.ASCII))
