"""What an operation demands before it lets a caller in. A scheme's name plays no part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from monitor.model.difference import Difference, Effect
from monitor.schemas.words import short
from monitor.text.jsonvalues import Raw, mapping, sequence, text

#: OpenAPI 2.0's names for OAuth flows.
_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}
#: The addresses that each flow uses.
_ADDRESSES = {
    "implicit": ("authorizationUrl",),
    "authorizationCode": ("authorizationUrl", "tokenUrl"),
}


@dataclass(frozen=True)
class Credential:
    #: In words: `an API key in header x-api-key`.
    kind: str
    #: The ways to get an OAuth token, each with its addresses.
    flows: frozenset[str] = frozenset()
    scopes: frozenset[str] = frozenset()

    @property
    def key(self) -> tuple[str, list[str], list[str]]:
        return self.kind, sorted(self.flows), sorted(self.scopes)

    def satisfies(self, demand: "Credential") -> bool:
        same_kind = self.kind == demand.kind
        return same_kind and self.flows <= demand.flows and self.scopes >= demand.scopes

    def __str__(self) -> str:
        scopes = f" with scopes {', '.join(sorted(self.scopes))}" if self.scopes else ""
        flows = f" by {' or '.join(sorted(self.flows))}" if self.flows else ""
        return self.kind + scopes + flows


#: All of these are needed together. An empty one lets anyone in.
Requirement = frozenset[Credential]


def requirements(security: Any, schemes: Raw) -> tuple[Requirement, ...]:
    found = [
        frozenset(_credential(name, schemes, scopes) for name, scopes in mapping(each).items())
        for each in sequence(security)
    ]
    return tuple(dict.fromkeys(found)) or (frozenset(),)


def compare_security(
    old: Sequence[Requirement], new: Sequence[Requirement]
) -> Iterator[Difference]:
    """A loss for each way in that is no longer enough."""
    lost = [held for held in old if not any(_is_enough(held, demands) for demands in new)]
    if lost:
        yield Difference(Effect.BREAKING, "security", _words(lost), _words(new))
    elif set(old) != set(new):
        yield Difference(Effect.SAFE, "security", _words(old), _words(new))


def _is_enough(held: Requirement, demands: Requirement) -> bool:
    return all(any(each.satisfies(demand) for each in held) for demand in demands)


def _words(alternatives: Sequence[Requirement]) -> str:
    each = (" and ".join(sorted(map(str, needed))) or "no credentials" for needed in alternatives)
    return short("; or ".join(sorted(each)), 300)


def _credential(name: str, schemes: Raw, scopes: Any) -> Credential:
    scheme = mapping(schemes.get(name))
    kind = text(scheme.get("type")).lower()
    flows: frozenset[str] = frozenset()
    if kind == "apikey":
        location, key = text(scheme.get("in")), text(scheme.get("name"))
        words = f"an API key in {location} {key.lower() if location == 'header' else key}"
    elif kind in ("http", "basic"):
        words = f"HTTP {text(scheme.get('scheme')).lower() or 'basic'} authentication"
    elif kind == "oauth2":
        words, flows = "an OAuth token", frozenset(_flows(scheme))
    elif kind == "openidconnect":
        words = f"OpenID Connect at {text(scheme.get('openIdConnectUrl'))}"
    else:
        words = "a client certificate" if kind == "mutualtls" else f"the scheme {name}"
    return Credential(words, flows, frozenset(map(str, sequence(scopes))))


def _flows(scheme: Raw) -> Iterator[str]:
    flows = mapping(scheme.get("flows"))
    if flow := text(scheme.get("flow")):
        flows = {_FLOWS.get(flow, flow): scheme}
    for name, given in flows.items():
        if not name.startswith("x-"):
            keys = _ADDRESSES.get(name, ("tokenUrl",))
            yield f"{name} ({', '.join(text(mapping(given).get(key)) for key in keys)})"
