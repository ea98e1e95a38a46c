"""Command lines, and the made-up words that the checks send."""

import re
from collections.abc import Sequence

BOGUS = "axxraynoref"
WHY = "This is an automated probe of the interface"
NO_SUCH_COMMAND = "ax-xray-no-such-command"
NO_SUCH_FLAG = "--ax-xray-no-such-flag"
NO_SUCH_ROUTE = "ax-xray-no-such-route"
NO_SUCH_TOOL = "ax_xray_no_such_tool"
STRANGER = "stranger-agent"
STDIN_TEXT = "ax-xray probe text"

PLACEHOLDER = re.compile(r"<[^<>]+>")
ROUTE_ID = re.compile(r"\{[^{}]*\}")

_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|\S)++")
_USAGE_WORD = re.compile(rf"(?:{PLACEHOLDER.pattern}|{_QUOTED.pattern}|\S)++")
_SCRIPT = re.compile(r"\.[cm]?[jt]s\Z")

Words = tuple[str, ...]


def split(line: str) -> Words:
    """Split at whitespace. Quotes group, and nothing escapes."""
    return tuple(_unquote(word[0]) for word in _WORD.finditer(line))


def split_usage(line: str) -> Words:
    """As `split`, but the spaces in a placeholder do not count."""
    return tuple(_unquote(word[0]) for word in _USAGE_WORD.finditer(line))


def without_prefix(words: Words, prefix: Sequence[str]) -> Words:
    return words[len(prefix) :] if words[: len(prefix)] == tuple(prefix) else words


def default_name(cli: str) -> str:
    return _SCRIPT.sub("", split(cli)[-1].rstrip("/").rpartition("/")[2])


def _unquote(word: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[0][1:-1], word)
