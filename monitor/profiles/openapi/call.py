"""A request that proves an operation live, and the answers that its document allows."""

from urllib.parse import urlsplit

from monitor.model.frozen import Frozen
from monitor.profiles.openapi import identity
from monitor.text.patterns import first_match
from monitor.text.strings import clip, printable


class Call(Frozen, frozen=True):
    #: The id of the operation.
    id: str
    #: Why it cannot be sent. If this is set, what follows is not.
    skipped: str = ""
    method: str = "GET"
    #: The URLs of the operation's servers, with no final slash.
    servers: tuple[str, ...] = ()
    #: The path and the query, to follow a server's URL.
    target: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    #: The required headers for which the document has no example. The site's own may have them.
    lacks: tuple[str, ...] = ()
    #: The media types of each status: `200`, `2XX` or `default`.
    responses: dict[str, tuple[str, ...]] = {}


class Misfit(Frozen, frozen=True):
    """One place at which a body breaks its schema. It quotes nothing of the body."""

    #: `items[].price`, or `body` for the whole.
    place: str
    #: `is a string`
    found: str
    #: `a number`
    expected: str


class BodyVerdict(Frozen, frozen=True):
    misfits: tuple[Misfit, ...] = ()
    #: Why some of the body could not be judged.
    undecided: str = ""


class Body(Frozen, frozen=True):
    """An answer's body, and where in which stored document its schema stands."""

    document: str
    operation: str
    status: str
    media_type: str
    data: bytes


def is_named(id_: str, patterns: tuple[str, ...]) -> bool:
    """Whether an operation may be called. A pattern holds though a path parameter is renamed."""
    return id_.startswith(("GET /", "HEAD /")) and bool(
        first_match(patterns, id_) or first_match(map(identity, patterns), identity(id_))
    )


def server_for(call: Call, origin: str, named: str) -> str:
    """The URL that the call's target follows. A document chooses its path, and never its origin.

    Otherwise a check of staging would call production, which is all that most documents list.
    """
    if urlsplit(named).path:
        return named.rstrip("/")
    origin = named or origin
    return origin + urlsplit(listed_server(call, origin)).path


def listed_server(call: Call, origin: str) -> str:
    """The first of the document's servers that is on this origin, or else the first of all."""
    return next((each for each in call.servers if is_on(each, origin)), call.servers[0])


def is_on(url: str, origin: str) -> bool:
    return f"{url}/".startswith(f"{origin}/")


def no_example(location: str, name: str) -> str:
    return f"the document has no example for its {location} parameter {clip(printable(name), 60)}"
