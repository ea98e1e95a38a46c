"""The terms of a finding that was read under several protocols, each of which is held to itself.

The first protocol's terms stand as they are. Another's are added only where they differ, and then
all of them, under names like `under handshake: description`.
"""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from monitor.model.terms import Rule, Term, Terms

HANDSHAKE, STATELESS = "handshake", "stateless"
#: The name of the term that lists the protocols. Without it there is only the handshake.
PROTOCOLS = "protocols"

LISTED = Term(Rule.ACCESS, "listing", ("listed",), 1)
#: In place of the terms, under a protocol that lacks the finding, or whose list could not be read.
NOT_LISTED = (Term(Rule.ACCESS, "listing", ("not listed",), 0),)
NOT_READ = (Term(Rule.NOTE, "listing", ("not read",)),)


def under(protocol: str, name: str) -> str:
    return f"under {protocol}: {name}"


def plain_name(name: str) -> str:
    return name.removeprefix(under(HANDSHAKE, "")).removeprefix(under(STATELESS, ""))


def named_in(terms: Iterable[Term]) -> tuple[str, ...]:
    """Empty for the terms of a finding that has only the handshake, or no protocol at all."""
    return next((t.values for t in terms if t.name == PROTOCOLS and t.rule is Rule.NOTE), ())


def is_read(terms: Terms) -> bool:
    return terms not in (NOT_LISTED, NOT_READ)


def join(by_protocol: Mapping[str, Terms]) -> Terms:
    first = max(by_protocol, key=lambda each: (is_read(by_protocol[each]), each == STATELESS))
    shared = by_protocol[first]
    if by_protocol.keys() == {HANDSHAKE}:
        return shared
    own = (
        # With no term of its own, a protocol would seem to have the first one's.
        replace(term, name=under(protocol, term.name))
        for protocol, terms in by_protocol.items()
        if set(terms) != set(shared)
        for term in terms or (Term(Rule.NOTE, "listing", ("listed",)),)
    )
    return (*shared, *own, Term(Rule.NOTE, PROTOCOLS, tuple(sorted(by_protocol))))


def split(terms: Terms) -> dict[str, Terms]:
    shared = tuple(t for t in terms if t.name == plain_name(t.name) != PROTOCOLS)

    def own(protocol: str) -> Terms:
        found = (term for term in terms if term.name.startswith(under(protocol, "")))
        return tuple(replace(term, name=plain_name(term.name)) for term in found)

    return {protocol: own(protocol) or shared for protocol in named_in(terms) or (HANDSHAKE,)}
