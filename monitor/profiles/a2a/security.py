"""What a caller must hold, from any version's spelling. A scheme's name plays no part.

A2A took its security from OpenAPI, so each spelling is turned into OpenAPI's and judged as that.
"""

import math
from dataclasses import replace
from itertools import product
from typing import Any

from monitor.profiles.a2a.fields import Fields
from monitor.profiles.openapi.security import Requirement, requirements
from monitor.secrets.addresses import without_user
from monitor.text.jsonvalues import dig, strings

#: Any one of them is enough.
Security = frozenset[Requirement]

#: In 1.0 a scheme stands under one of these keys. Before, it had the `type` beside it.
_TYPES = {
    "apiKeySecurityScheme": "apiKey",
    "httpAuthSecurityScheme": "http",
    "oauth2SecurityScheme": "oauth2",
    "openIdConnectSecurityScheme": "openIdConnect",
    "mtlsSecurityScheme": "mutualTLS",
}
_FLOWS = ("authorizationCode", "clientCredentials", "deviceCode", "implicit", "password")
_URLS = (
    *("authorizationUrl", "deviceAuthorizationUrl", "tokenUrl", "refreshUrl"),
    *("oauth2MetadataUrl", "openIdConnectUrl"),
)
_MOST_COMBINATIONS = 25


def read_schemes(card: Fields) -> dict[str, Any]:
    schemes = card.object("securitySchemes")
    return {name: _scheme(schemes.object(name)) for name in schemes.raw}


def urls(card: Fields) -> dict[str, list[str]]:
    """Every URL of every scheme, whether or not a requirement names it."""
    found: dict[str, set[str]] = {}
    schemes = card.object("securitySchemes")
    for scheme in map(schemes.object, schemes.raw):
        given = next((scheme.object(key) for key in _TYPES if scheme.has(key)), scheme)
        flows = given.object("flows")
        for of, owner in (("", given), *((f" of {each}", flows.object(each)) for each in _FLOWS)):
            for name in _URLS:
                if isinstance(url := owner.get(name), str) and url.strip():
                    found.setdefault(name + of, set()).add(without_user(url.strip()))
    return {name: sorted(each) for name, each in sorted(found.items())}


def of_card(card: Fields, schemes: dict[str, Any]) -> Security:
    return of_skill(card, schemes) or _early_authentication(card)


def of_skill(owner: Fields, schemes: dict[str, Any]) -> Security | None:
    """None where it states none of its own."""
    listed = owner.objects("securityRequirements") or owner.objects("security")
    if not listed:
        return None
    found = requirements([_scopes_by_scheme(each) for each in listed], schemes)
    return frozenset(each for requirement in found for each in _by_flow(requirement))


def _scheme(scheme: Fields) -> dict[str, Any]:
    key = next((key for key in _TYPES if scheme.has(key)), None)
    given = scheme.object(key) if key else scheme
    flows = given.object("flows")
    return {
        "type": _TYPES[key] if key else given.text("type"),
        "in": (given.text("location") or given.text("in")).lower(),
        **{name: given.text(name) for name in ("name", "scheme", "openIdConnectUrl")},
        "flows": {
            flow: {url: flows.object(flow).text(url) for url in ("authorizationUrl", "tokenUrl")}
            for flow in _FLOWS
            if flows.has(flow)
        },
    }


def _scopes_by_scheme(requirement: Fields) -> dict[str, list[str]]:
    """1.0 writes `{"oauth": ["read"]}` as `{"schemes": {"oauth": {"list": ["read"]}}}`."""
    if isinstance(requirement.raw.get("schemes"), dict):
        requirement = requirement.object("schemes")
    return {
        name: requirement.object(name).texts("list")
        if isinstance(scopes, dict)
        else requirement.texts(name)
        for name, scopes in requirement.raw.items()
    }


def _by_flow(requirement: Requirement) -> list[Requirement]:
    """An alternative for each OAuth flow, since 1.0 needs a scheme for each where 0.3 had one."""
    choices = [
        [replace(each, flows=frozenset({flow})) for flow in each.flows] or [each]
        for each in requirement
    ]
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        return [requirement]
    return [frozenset(combination) for combination in product(*choices)]


def _early_authentication(card: Fields) -> Security:
    """The first cards had `"authentication": {"schemes": ["Bearer"]}`. Most have nothing."""
    names = map(str.lower, strings(dig(card.raw, "authentication", "schemes")))
    schemes = {name: {"type": "http", "scheme": name} for name in ("basic", "bearer")}
    ways: list[Any] = [{} if name in ("none", "public") else {name: []} for name in names]
    return frozenset(requirements(ways, schemes))
