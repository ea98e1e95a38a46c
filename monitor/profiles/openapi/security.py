"""What an operation demands before it lets a caller in. A scheme's name plays no part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from monitor.model.difference import Difference, Effect
from monitor.profiles.openapi.fields import Fields, other_fields
from monitor.schemas.words import short
from monitor.text.jsonvalues import Raw, mapping, sequence, text

#: OpenAPI 2.0's names for OAuth flows.
_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}
#: The addresses that each flow uses.
_ADDRESSES = {
    "implicit": ("authorizationUrl",),
    "authorizationCode": ("authorizationUrl", "tokenUrl"),
    "deviceAuthorization": ("deviceAuthorizationUrl", "tokenUrl"),
}
_KINDS = {"oauth2": "an OAuth token", "mutualtls": "a client certificate"}
_TYPES = ("apikey", "http", "basic", "openidconnect", *_KINDS)
#: The fields of a scheme or a flow that make a credential, or are only hints.
_SCHEME = frozenset(
    {"type", "in", "name", "scheme", "openIdConnectUrl", "flow", "flows", "deprecated"}
    | {"authorizationUrl", "deviceAuthorizationUrl", "tokenUrl", "scopes", "bearerFormat"}
)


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
    flows = _flows(scheme) if text(scheme.get("type")).lower() == "oauth2" else {}
    ways = (
        f"{flow} ({', '.join(text(given.get(key)) for key in _addresses(flow))})"
        for flow, given in flows.items()
    )
    return Credential(_kind(name, scheme), frozenset(ways), frozenset(map(str, sequence(scopes))))


def _kind(name: str, scheme: Raw) -> str:
    kind = text(scheme.get("type")).lower()
    if kind == "apikey":
        location, key = text(scheme.get("in")), text(scheme.get("name"))
        return f"an API key in {location} {key.lower() if location == 'header' else key}"
    if kind in ("http", "basic"):
        return f"HTTP {text(scheme.get('scheme')).lower() or 'basic'} authentication"
    if kind == "openidconnect":
        return f"OpenID Connect at {text(scheme.get('openIdConnectUrl'))}"
    return _KINDS.get(kind, f"the scheme {name}")


def way_in(name: str, schemes: Raw) -> str:
    """A scheme in words, which are the same whatever it is called."""
    return str(_credential(name, schemes, []))


def scheme_fields(scheme: Raw) -> Fields:
    """What no credential shows, such as a flow's `refreshUrl`."""
    found = other_fields(scheme, _SCHEME)
    if text(scheme.get("type")).lower() not in _TYPES:
        found |= other_fields({"type": scheme.get("type")}, frozenset())
    for flow, given in _flows(scheme).items():
        found |= {f"{key} of {flow}": each for key, each in other_fields(given, _SCHEME).items()}
    return found


def _addresses(flow: str) -> tuple[str, ...]:
    return _ADDRESSES.get(flow, ("tokenUrl",))


def _flows(scheme: Raw) -> dict[str, Raw]:
    if flow := text(scheme.get("flow")):
        return {_FLOWS.get(flow, flow): scheme}
    flows = mapping(scheme.get("flows"))
    return {name: mapping(given) for name, given in flows.items() if not name.startswith("x-")}
