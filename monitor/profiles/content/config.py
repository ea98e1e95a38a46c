"""`[site.content]`."""

import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from msgspec.structs import replace

from monitor.config import values
from monitor.config.entry import Entry, Reader
from monitor.config.problems import quoted
from monitor.errors import OperatorError
from monitor.model.site import Target
from monitor.profiles.content.target import DEFAULT_AGENTS, ContentTarget

_PRODUCT_TOKEN = re.compile(r"\*|[A-Za-z0-9_.-]{1,100}")
_USUAL_SPELLING = {agent.lower(): agent for agent in DEFAULT_AGENTS}
_LONGEST_PATH = 2000


def read(entry: Entry, url: str | None, inherited: Target | None) -> ContentTarget | None:
    """A key that the table leaves out keeps its inherited value."""
    table = entry.read({"content": values.or_off(values.table)}).get("content")
    if table is None:
        return None
    base = inherited if isinstance(inherited, ContentTarget) else ContentTarget()
    return replace(base, **entry.inner("content", table).read(content_readers()))


def keys() -> dict[str, Iterable[str]]:
    return {"[site.content]": content_readers()}


def content_readers() -> dict[str, Reader]:
    return {
        "agents": _list_of(_agent, most=200),
        "paths": _list_of(_path, most=100),
        "pin": _list_of(_path, most=20, may_be_empty=True),
        "links": values.whole_number(0, 5000),
        "try_agents": values.boolean,
    }


def _list_of(read_one: Callable[[object], str], *, most: int, may_be_empty: bool = False) -> Reader:
    def read_all(value: object) -> tuple[str, ...]:
        items = values.several(read_one)(value)
        if len(items) > most:
            raise OperatorError(f"has over {most} items; remove some")
        if not items and not may_be_empty:
            raise OperatorError("is empty; fill it in, or remove it to get the default")
        return items

    return read_all


def _agent(value: object) -> str:
    agent = values.text(value)
    if not _PRODUCT_TOKEN.fullmatch(agent):
        raise OperatorError(
            f'{quoted(agent)} is no name for robots.txt; write one word, like "GPTBot", or "*"'
        )
    return _USUAL_SPELLING.get(agent.lower(), agent)


def _path(value: object) -> str:
    path = values.text(value)
    if not path.startswith("/") or path.startswith("//"):
        raise OperatorError(f'{quoted(path)} is no path on this site; write it like "/docs/"')
    if "*" in path:
        raise OperatorError(f"{quoted(path)} is a pattern; write one real path that it matches")
    if "\\" in path or "#" in path or not path.isprintable():
        raise OperatorError("holds a backslash, a # or a control character; percent-encode it")
    if ".." in re.split(r"[/\\;]", unquote(path.partition("?")[0])):
        raise OperatorError(f'{quoted(path)} has a ".." in it; write the path that it leads to')
    if len(path) > _LONGEST_PATH:
        raise OperatorError(f"is too long; keep it under {_LONGEST_PATH:,} characters")
    return path
