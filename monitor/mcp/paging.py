"""Reading one of a server's lists, page by page."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from monitor.mcp.client import Client
from monitor.mcp.errors import RpcError, ServerError
from monitor.mcp.jsonrpc import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND
from monitor.text import jsontext
from monitor.text.jsonvalues import text_at

MOST_PAGES = 1000
MOST_ENTRIES = 5000
#: No further page is asked for after this long.
_MOST_SECONDS = 120.0
_PAGE_FIELDS = ("nextCursor", "resultType", "ttlMs", "cacheScope")
#: What servers say of an empty cursor that they cannot decode, whatever code they give.
_BAD_CURSOR = re.compile(
    r"(invalid|bad|unknown|malformed|empty)\W+(\w+\W+)?cursor|cursor\W+(\w+\W+)?(invalid|not valid)"
    r"|invalid literal for int",
    re.IGNORECASE,
)


class ListKind(NamedTuple):
    method: str
    capability: str
    #: The key of the array in a page.
    key: str
    #: The key by which an entry is known.
    id_key: str

    def ids(self, entries: Iterable[Any]) -> set[str]:
        return {text_at(entry, self.id_key) or jsontext.canonical(entry) for entry in entries}


TOOLS = ListKind("tools/list", "tools", "tools", "name")
PROMPTS = ListKind("prompts/list", "prompts", "prompts", "name")
TEMPLATES = ListKind("resources/templates/list", "resources", "resourceTemplates", "uriTemplate")
RESOURCES = ListKind("resources/list", "resources", "resources", "uri")
SKILLS = ListKind("skills/list", "io.modelcontextprotocol/skills", "skills", "uri")


@dataclass(frozen=True)
class Entries:
    """One list. Unless it is `whole`, an entry that it lacks may well still be offered."""

    #: As listed, in the server's order and with secrets masked. Each may be any JSON value.
    items: tuple[Any, ...] = ()
    #: Why it could not be read whole, in words that are the same on each run.
    problem: str = ""
    #: What the server said about that.
    output: str = ""
    #: Set if the problem is that a request got no reply.
    error: ServerError | None = None
    #: Of each page, the fields that clients check. Its array is among them only if it is null.
    pages: tuple[dict[str, Any], ...] = ()

    @property
    def whole(self) -> bool:
        return not self.problem

    @property
    def what_came(self) -> str:
        return ": ".join(filter(None, (self.problem, self.output)))


class _IncompleteError(Exception):
    """The pages do not add up to a whole list."""


async def read_list(client: Client, kind: ListKind) -> Entries:
    """Every page. Whatever the server does is in the result."""
    items: list[Any] = []
    pages: list[dict[str, Any]] = []
    problem, output, no_reply = "", "", None
    client.budget.renew()
    try:
        await _read_pages(client, kind, items, pages)
    except _IncompleteError as error:
        problem = str(error)
    except RpcError as error:
        # Servers often declare `resources` or `prompts`, and have no handler for an empty list.
        if kind is TOOLS or items or error.code != METHOD_NOT_FOUND:
            problem, output = str(error), error.output
    except ServerError as error:
        problem, output, no_reply = f"{kind.method} got no reply: {error}", error.output, error
    items, pages = await client.budget.compute(
        partial(client.mask.json, [items[:MOST_ENTRIES], pages])
    )
    return Entries(tuple(items), problem, output, no_reply, tuple(pages))


async def _read_pages(
    client: Client, kind: ListKind, items: list[Any], pages: list[dict[str, Any]]
) -> None:
    """An empty `nextCursor` is a cursor by the specification, but many servers mean "no more" by
    it. So we follow it, and take it for the end only if it is refused or leads to nothing new.
    """
    deadline = time.monotonic() + _MOST_SECONDS
    cursor: str | None = None
    followed: set[str | None] = set()
    seen: set[str] = set()
    previous: set[str] = set()
    for _ in range(MOST_PAGES):
        may_be_end = cursor == "" and cursor not in followed
        page, next_cursor = await _read_page(client, kind, cursor, pages, may_be_end=may_be_end)
        ids = kind.ids(page)
        if ids <= seen and may_be_end and (page or not next_cursor):
            return
        # It gives its last page for ever. Under `ax` that is a list that never ends.
        if client.is_full and cursor is not None and (ids, next_cursor) == (previous, cursor):
            return
        if ids <= seen and cursor in followed:
            break
        items += page
        if len(items) > MOST_ENTRIES:
            raise _IncompleteError(f"{kind.method} has more than {MOST_ENTRIES:,} entries")
        if next_cursor is None:
            return
        if time.monotonic() > deadline:
            raise _IncompleteError(f"the pages of {kind.method} take too long")
        seen |= ids
        followed.add(cursor)
        cursor, previous = next_cursor, ids
    raise _IncompleteError(f"the pages of {kind.method} never end")


async def _read_page(
    client: Client, kind: ListKind, cursor: str | None, pages: list[Any], *, may_be_end: bool
) -> tuple[list[Any], str | None]:
    try:
        result = await client.request(kind.method, {} if cursor is None else {"cursor": cursor})
    except (RpcError, ServerError) as error:
        if may_be_end and _refuses_cursor(error):
            return [], None
        raise
    page = result.get(kind.key, "missing") if isinstance(result, dict) else "missing"
    # Go writes an empty list as null.
    if page is None and (cursor is not None or kind is not TOOLS):
        page = []
    if not isinstance(page, list):
        raise _IncompleteError(f"{kind.method} gave no array of {kind.key}")
    next_cursor = result.get("nextCursor")
    if not isinstance(next_cursor, str | None):
        raise _IncompleteError(f"{kind.method} gave a nextCursor that is not a string")
    fields = (*_PAGE_FIELDS, kind.key) if result[kind.key] is None else _PAGE_FIELDS
    pages.append({key: result[key] for key in fields if key in result})
    return page, next_cursor


def _refuses_cursor(error: RpcError | ServerError) -> bool:
    """Whether the server blames the cursor. Any other failure may hide a real page."""
    if isinstance(error, ServerError):
        return error.exchange is not None and error.exchange.status in (400, 422)
    return error.code in (INVALID_PARAMS, INVALID_REQUEST) or bool(_BAD_CURSOR.search(error.text))
