"""An operation, in one form for every version of OpenAPI, with a summary as its only prose."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from monitor.profiles.openapi.fields import Fields
from monitor.profiles.openapi.security import Requirement
from monitor.profiles.openapi.servers import Endpoint
from monitor.schemas.digests import digest_of
from monitor.schemas.node import Node


class Parameter(NamedTuple):
    """Also a response's header."""

    #: `path`, `query`, `querystring`, `header` or `cookie`.
    location: str
    name: str
    required: bool
    schema: Node
    #: How a list or an object is written: `form, exploded`. Or the media type that holds it.
    style: str
    allows_reserved: bool = False
    #: In words, with the sunset date. Empty unless it is deprecated.
    deprecation: str = ""
    other: Fields = {}

    @property
    def is_text(self) -> bool:
        """Whether a value is sent as bare text, in which `1` and `"1"` look the same."""
        return "/" not in self.style


class Encoding(NamedTuple):
    """How one property of a form is sent."""

    #: As for a parameter, or empty where the property's media type decides.
    style: str = ""
    allows_reserved: bool = False
    media_types: tuple[str, ...] = ()
    headers: Mapping[str, Parameter] = {}
    other: Fields = {}


class Media(NamedTuple):
    schema: Node
    #: Of each item of a stream.
    item_schema: Node | None
    #: By property.
    encodings: Mapping[str, Encoding]
    other: Fields


#: By media type.
Content = Mapping[str, Media]


class Body(NamedTuple):
    required: bool
    content: Content
    other: Fields


class Response(NamedTuple):
    content: Content
    #: By name, in lower case.
    headers: Mapping[str, Parameter]
    #: With its links.
    other: Fields


class Scheme(NamedTuple):
    """What a security scheme says besides the credentials that it asks for."""

    deprecation: str
    other: Fields


class Callback(NamedTuple):
    """What identifies a request that the API sends. A webhook's has only a method."""

    name: str
    url: str
    method: str


@dataclass(frozen=True)
class Operation:
    """Also a webhook, which has nothing but callbacks."""

    #: `GET /products/{id}`.
    id: str
    #: As for a parameter.
    deprecation: str = ""
    sunset: str = ""
    #: With no servers where the API sends the request.
    endpoint: Endpoint = field(default=Endpoint((), ""))
    #: By location, and by position in the path or else by name.
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    body: Body | None = None
    #: By status: `200`, `2XX` or `default`.
    responses: Mapping[str, Response] = field(default_factory=dict)
    #: Any one of these lets a caller in.
    security: tuple[Requirement, ...] = (frozenset(),)
    #: By the credential, in words.
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    callbacks: Mapping[Callback, "Operation"] = field(default_factory=dict)
    #: With those of its path, its servers and the document.
    other: Fields = field(default_factory=dict)
    #: References to anything but schemas that could not be followed.
    unresolved: frozenset[str] = frozenset()
    #: For people. It is never compared.
    summary: str = ""

    @cached_property
    def fingerprint(self) -> str:
        """Operations with the same fingerprint need no comparison.

        Its own deprecation is not in it, since the finding has that.
        """
        endpoint = self.endpoint
        return digest_of(
            (
                sorted(
                    {(e.origin, endpoint.whole_path(e), e.is_default) for e in endpoint.servers}
                ),
                _plain((self.parameters, self.body, self.responses, self.schemes, self.other)),
                sorted(sorted(each.key for each in requirement) for requirement in self.security),
                sorted((*key, e.deprecation, e.fingerprint) for key, e in self.callbacks.items()),
                sorted(self.unresolved),
            )
        )


def _plain(part: object) -> object:
    """Every field of every part, so that a new one cannot be left out."""
    if isinstance(part, Node):
        return part.digest
    if isinstance(part, dict):
        return [(key, _plain(part[key])) for key in sorted(part)] if part else 0
    if isinstance(part, Parameter):
        part = part[2:]  # Its key has all that counts of its location and name.
    if isinstance(part, tuple):
        return [each if isinstance(each, str | bool) else _plain(each) for each in part]
    return part
