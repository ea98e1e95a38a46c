"""Collecting the files that a document's `$ref`s lead to, wherever they are kept."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from monitor.errors import OperatorError

T = TypeVar("T")

MAX_FILES = 10_000
#: Of a document, with all its files.
MAX_BYTES = 32_000_000
ELSEWHERE = "it is on another origin"

_LINKS_IN = "monitor.schemas.load.bundling:links_in"


class TooMuchLinkedError(OperatorError):
    """One line, to follow the document's name."""


class Files(NamedTuple):
    """A document, and the files that it links to."""

    url: str
    #: By URL: the bytes, or why they were not read, as in `it does not exist`.
    contents: dict[str, bytes | str]

    @property
    def body(self) -> bytes:
        """Of the document itself."""
        body = self.contents[self.url]
        assert isinstance(body, bytes)
        return body


async def parse_with_linked(
    url: str,
    body: bytes,
    parse: Callable[[Files], Awaitable[T | set[str]]],
    fetch: Callable[[str], Awaitable[bytes | str]],
    call: Callable[..., Awaitable[Any]],
) -> tuple[T, Files]:
    """`parse` gives its result, or the URLs that it needs first. `call` is `offload.call`.

    No file is parsed more than twice, however deep the links go.
    """
    files, size = Files(url, {url: body}), len(body)
    while isinstance(found := await parse(files), set):
        wanted = found
        while wanted:
            if len(files.contents) + len(wanted) > MAX_FILES + 1:
                raise TooMuchLinkedError(f"its $refs lead to more than {MAX_FILES:,} files")
            fetched = {}
            for link in sorted(wanted):
                fetched[link] = await fetch(link)
                if (size := size + len(fetched[link])) > MAX_BYTES:
                    raise TooMuchLinkedError(f"its files are over {MAX_BYTES // 10**6} MB in all")
            files.contents.update(fetched)
            wanted = {each for each in await call(_LINKS_IN, fetched) if each not in files.contents}
    return found, files
