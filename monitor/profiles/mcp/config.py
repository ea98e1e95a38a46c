"""`[site.mcp]`."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from monitor.config import values
from monitor.config.entry import Entry, Reader
from monitor.config.origin import parse_origin, without_scheme
from monitor.errors import OperatorError
from monitor.model.clients import CLIENTS
from monitor.model.site import Target
from monitor.profiles.mcp.address import (
    checked_url,
    hidden_url,
    hidden_words,
    is_url,
    split_command,
)
from monitor.profiles.mcp.call_config import call_readers, read_calls
from monitor.profiles.mcp.login import login_readers, take_client
from monitor.profiles.mcp.target import McpTarget
from monitor.secrets.addresses import program_name
from monitor.secrets.secret import Secret
from monitor.text.strings import clip

#: The keys that each way of reaching a server has no use for.
_UNUSED = {"command": ("url", "headers", *login_readers(Path())), "url": ("env", "cwd")}


def mcp_readers(folder: Path) -> dict[str, Reader]:
    return {
        "command": lambda value: hidden_words(split_command(value)),
        "env": partial(_env, folder),
        "cwd": partial(values.path, folder),
        "url": lambda value: hidden_url(checked_url(values.text(value))),
        "headers": partial(values.headers, folder),
        **login_readers(folder),
        "volatile": values.several(_pattern),
        "client_name": values.text,
        "call": read_calls,
        "clients": values.several(values.one_of(CLIENTS)),
    }


def read(entry: Entry, origin: str | None, inherited: Target | None) -> McpTarget | None:
    table = entry.read({"mcp": values.table}).get("mcp")
    if table is None:
        return None
    entry, document = entry.inner("mcp", table), entry.place.document
    fields = entry.read(mcp_readers(document.folder))
    way = next((key for key in _UNUSED if key in table), None)
    if way:
        for key in (key for key in _UNUSED[way] if key in table):
            entry.report(key, f"does not go with {way}; remove one of them")
    elif len(fields) == len(table):  # a misspelt key has been reported
        entry.report("", 'there is no server to list; add command = ["my-server"], or a url')
    if way == "command":
        fields.setdefault("cwd", str(document.folder))
    if "client_secret" in table:
        entry.require("client_id", '"monitor"')
    fields["login"] = take_client(fields)
    return McpTarget(**fields, config=str(document.root))


def read_argument(text: str) -> tuple[str, McpTarget]:
    if is_url(text):
        url = checked_url(text)
        return without_scheme(parse_origin(url)), McpTarget(url=hidden_url(url))
    command = split_command(text)
    return clip(program_name(command[0]), 80), McpTarget(command=hidden_words(command))


def keys() -> dict[str, Iterable[str]]:
    return {"[site.mcp]": mcp_readers(Path()), "[[site.mcp.call]]": call_readers()}


def _env(folder: Path, value: object) -> tuple[tuple[str, Secret], ...]:
    variables = []
    for name, given in values.table(value).items():
        if not values.VARIABLE.fullmatch(name):
            raise OperatorError("a name is not a variable's; use letters, digits and _")
        if isinstance(given, dict):
            variables.append((name, values.secret(folder, given)))
        else:
            variables.append((name, Secret("literal", values.scalar(given))))
    return tuple(variables)


def _pattern(value: object) -> str:
    pattern = values.string(value)
    try:
        matches_nothing = re.fullmatch(pattern, "")
    except (re.error, OverflowError, RecursionError) as error:
        raise OperatorError(f"is not a regular expression ({error}); correct it") from None
    if matches_nothing:
        raise OperatorError("matches empty text; write one that fits only the text that varies")
    return pattern
