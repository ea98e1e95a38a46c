"""A request that proves an operation live, and the answers that its document allows."""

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


def no_example(location: str, name: str) -> str:
    return f"the document has no example for its {location} parameter {clip(printable(name), 60)}"
