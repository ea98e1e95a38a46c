"""An operation, in one form for every version of OpenAPI, with a summary as its only prose."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from monitor.profiles.openapi.security import Requirement
from monitor.schemas.digests import digest_of
from monitor.schemas.node import Node

#: Schemas by media type.
Content = Mapping[str, Node]


@dataclass(frozen=True)
class Parameter:
    """Also a response's header."""

    #: `path`, `query`, `header` or `cookie`.
    location: str
    name: str
    required: bool
    schema: Node
    #: How a list or an object is written: `form, exploded`. Or the media type that holds it.
    style: str

    @property
    def is_text(self) -> bool:
        """Whether a value is sent as bare text, in which `1` and `"1"` look the same."""
        return "/" not in self.style


@dataclass(frozen=True)
class Body:
    required: bool
    content: Content


@dataclass(frozen=True)
class Response:
    content: Content
    #: By name, in lower case.
    headers: Mapping[str, Parameter]


@dataclass(frozen=True)
class Operation:
    #: `GET /products/{id}`.
    id: str
    #: `GET /products/{}`, which stays the same when a path parameter is renamed.
    identity: str
    deprecated: bool
    #: By location, and by position in the path or else by name.
    parameters: Mapping[str, Parameter]
    body: Body | None
    #: By status: `200`, `2XX` or `default`.
    responses: Mapping[str, Response]
    #: Any one of these lets a caller in.
    security: tuple[Requirement, ...]
    #: References to parameters, bodies, responses or headers that could not be followed.
    unresolved: frozenset[str]
    #: For people. It is never compared.
    summary: str = ""

    @cached_property
    def fingerprint(self) -> str:
        """Operations with the same fingerprint need no comparison. `deprecated` is not in it."""
        responses = [
            (status, _content(response.content), _parameters(response.headers))
            for status, response in sorted(self.responses.items())
        ]
        return digest_of(
            (
                _parameters(self.parameters),
                self.body and (self.body.required, _content(self.body.content)),
                responses,
                sorted(sorted(each.key for each in requirement) for requirement in self.security),
                sorted(self.unresolved),
            )
        )


def _content(content: Content) -> list[tuple[str, str]]:
    return sorted((media_type, schema.digest) for media_type, schema in content.items())


def _parameters(parameters: Mapping[str, Parameter]) -> list[tuple[str, bool, str, str]]:
    return sorted((key, p.required, p.style, p.schema.digest) for key, p in parameters.items())
