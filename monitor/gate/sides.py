"""One side of `compare`: a file, a URL or `REVISION:PATH`, with the files that it links to."""

import os
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from monitor.errors import OperatorError
from monitor.gate.git import OUTSIDE, TOO_LARGE, Revision
from monitor.model.budget import BudgetExceededError, CheckBudget
from monitor.model.observation import Observation
from monitor.process import offload
from monitor.text.linked_files import ELSEWHERE, MAX_BYTES, Files, parse_with_linked

_FETCH_SECONDS = 60
_REDIRECTS = 5
_URL = re.compile(r"https?://", re.IGNORECASE)

#: From a URL to the bytes there, or to why they are not read.
_Fetch = Callable[[str], Awaitable[bytes | str]]


class Side(NamedTuple):
    #: As the operator knows it.
    name: str
    seen: Observation
    #: Only where they are in the file system, so that a line of them can be pointed to.
    files: Files | None


async def read_side(given: str) -> Side:
    name, opener = given, _open_file
    if _URL.match(given):
        # A password or a query may be a secret.
        name, opener = re.sub(r"(?<=://)[^/]*@", "", given.partition("?")[0]), _open_url
    elif ":" in given[1:] and not os.path.lexists(given):
        opener = _open_revision
    call = partial(offload.call, budget=CheckBudget())
    async with AsyncExitStack() as stack:
        try:
            url, body, fetch = await opener(given, stack)
        except OperatorError as error:
            raise OperatorError(f"{name} cannot be read: {error}") from None
        seen: Observation
        try:
            observe = partial(call, "monitor.gate.documents:observe")
            seen, files = await parse_with_linked(url, body, observe, fetch, call)
        except (offload.OffloadError, BudgetExceededError) as error:
            raise OperatorError(f"reading {name} {error}") from None
        except OperatorError as error:
            raise OperatorError(f"{name} cannot be compared: {error}") from None
    return Side(name, seen, files if opener is _open_file and Path(given).is_file() else None)


def path_of(url: str) -> Path | None:
    """None unless it is the URL of a file on this machine."""
    parts = urlsplit(url)
    if (parts.scheme, parts.netloc) != ("file", ""):
        return None
    return _absolute(unquote(parts.path, errors="surrogateescape"))


def repository_of(file: Path) -> Path | None:
    return next((each for each in file.parents if os.path.lexists(each / ".git")), None)


def _absolute(path: str | Path) -> Path:
    """With no `..` in it, and its symlinks as they are."""
    return Path(os.path.normpath(Path.cwd() / path))


def _local(read: Callable[[Path], bytes | str]) -> _Fetch:
    async def fetch(url: str) -> bytes | str:
        return read(path) if (path := path_of(url)) else "a file causes no request"

    return fetch


async def _open_file(given: str, stack: AsyncExitStack) -> tuple[str, bytes, _Fetch]:
    named = Path(given)
    file = Path(os.path.realpath(named.parent), named.name)
    top = repository_of(file)
    if top and not Path(os.path.realpath(file)).is_relative_to(top):
        raise OperatorError("it is a symlink that leaves the repository; name the file itself")
    body = _bytes_of(named)
    if isinstance(body, str):
        raise OperatorError(f"{body}; give a file, an http(s) URL or REVISION:PATH")
    if top:
        return file.as_uri(), body, _local(partial(_read_within, [top], OUTSIDE))
    outside = "it is outside the working folder and the document's"
    return file.as_uri(), body, _local(partial(_read_within, [Path.cwd(), file.parent], outside))


def _read_within(folders: Sequence[Path], outside: str, file: Path) -> bytes | str:
    if "\0" in str(file):
        return "its name is not valid"
    real = Path(os.path.realpath(file))
    inside = [real.relative_to(each) for each in folders if real.is_relative_to(each)]
    # Git's own folder may hold the token of a CI job.
    if not inside or ".git" in (each.lower() for each in inside[0].parts):
        return outside
    # A pipe or a device could keep us waiting for ever.
    is_special = os.path.exists(real) and not real.is_file()  # noqa: PTH110 (Path's can raise)
    return "it is not a file" if is_special else _bytes_of(real)


def _bytes_of(path: Path) -> bytes | str:
    try:
        with path.open("rb") as file:
            # To ask for the most would allocate it, for each of thousands of files.
            size = os.fstat(file.fileno()).st_size if path.is_file() else MAX_BYTES
            data = file.read(min(size, MAX_BYTES) + 1)
    except FileNotFoundError:
        return "it does not exist"
    except OSError as error:
        return f"it cannot be opened ({error.strerror})"
    return TOO_LARGE if len(data) > MAX_BYTES else data


async def _open_revision(given: str, stack: AsyncExitStack) -> tuple[str, bytes, _Fetch]:
    name, _, path = given.partition(":")
    revision = Revision(name)
    stack.callback(revision.close)
    file = _absolute(path if path.startswith(("./", "../")) else revision.top / path)
    body = revision.read(file)
    if isinstance(body, str):
        fix = "a path starts at the top of the repository, or with ./ at the working folder"
        raise OperatorError(f"{body}; {fix}")
    return file.as_uri(), body, _local(revision.read)


async def _open_url(given: str, stack: AsyncExitStack) -> tuple[str, bytes, _Fetch]:
    from monitor.net import Exchange, LocalFault, Network
    from monitor.net.urls import is_same_origin

    async def get(url: str, redirects: int) -> Exchange:
        try:
            return await session.fetch(
                url, timeout=_FETCH_SECONDS, limit=MAX_BYTES, redirects=redirects
            )
        except LocalFault as fault:
            raise OperatorError(str(fault)) from None

    async def fetch(url: str) -> bytes | str:
        if not is_same_origin(url, root.url):
            return ELSEWHERE
        # A redirect could lead off the document's origin.
        answer = await get(url, 0)
        if answer.failure:
            raise OperatorError(f"a linked file cannot be fetched: {answer.failure.detail}")
        return answer.body if answer.status == 200 else f"it gave status {answer.status}"

    session = await stack.enter_async_context(Network().trusted())
    root = await get(given, _REDIRECTS)
    if root.failure:
        raise OperatorError(root.failure.detail)
    if root.status != 200:
        fix = "check the URL, or download the document and give its path"
        raise OperatorError(f"it answered {root.status}; {fix}")
    return re.sub(r"(?<=://)[^/]*@", "", root.url).partition("#")[0], root.body, fetch
