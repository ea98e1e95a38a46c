"""An agent card in the shape of A2A 0.2, 0.3 or 1.0, read into one form. Pure."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from monitor.profiles.a2a import security
from monitor.profiles.a2a.fields import CardError, Fields
from monitor.profiles.a2a.security import Security
from monitor.profiles.openapi.media import normal
from monitor.text.jsontext import brief

#: What the official client takes a card to speak that has `url` and names no version.
_UNSTATED_VERSION = "0.3"
_VERSION = re.compile(r"v?([0-9]{1,6})(?:\.([0-9]{1,6}))?", re.IGNORECASE)
_BINDINGS = {"jsonrpc": "JSONRPC", "json-rpc": "JSONRPC", "grpc": "GRPC", "http+json": "HTTP+JSON"}
_MOST_SKILLS = 2000
#: The capability that 1.0 no longer has.
DROPPED = "stateTransitionHistory"
_CAPABILITIES = ("streaming", "pushNotifications", DROPPED, "extendedAgentCard")


class Interface(NamedTuple):
    binding: str
    #: Major and minor.
    version: str
    url: str
    tenant: str = ""


class Extension(NamedTuple):
    uri: str
    description: str
    required: bool


class Usage(NamedTuple):
    """What a caller may send, gets back, and must hold."""

    input_modes: frozenset[str]
    output_modes: frozenset[str]
    security: Security


class Skill(NamedTuple):
    id: str
    name: str
    description: str
    tags: list[str]
    examples: list[str]
    #: With the card's defaults filled in.
    usage: Usage


class Card(NamedTuple):
    name: str
    description: str
    version: str
    #: The preferred one is first.
    interfaces: list[Interface]
    #: Those that are true.
    capabilities: list[str]
    #: Those that are false, or are left out though its shape has a place for them.
    lacking_capabilities: list[str]
    extensions: list[Extension]
    defaults: Usage
    skills: list[Skill]
    signed: bool
    #: By what each is for, such as `tokenUrl of deviceCode`.
    sign_in_urls: dict[str, list[str]]
    #: Why it is not valid, where the official client uses it all the same.
    fault: str


def is_card(document: Any, *, expected: bool = False) -> bool:
    """Whether a document is meant as a card, valid or not.

    Many other standards have an `agent.json` with a name, a URL and capabilities, so those are
    enough only where a card is `expected`.
    """
    if not isinstance(document, dict):
        return False
    has = Fields(document).has
    if has("supportedInterfaces") or has("defaultInputModes") or has("preferredTransport"):
        return True
    if has("skills") and (has("protocolVersion") or (has("url") and has("capabilities"))):
        return True
    return expected and sum(map(has, ("name", "url", "skills", "capabilities"))) > 1


def read(document: dict[str, Any]) -> Card:
    """Raises CardError where a member that we judge is malformed, lest that read as a loss."""
    card = Fields(document)
    name, interfaces = card.required_text("name"), list(_interfaces(card))
    if not interfaces:
        raise CardError("it has neither supportedInterfaces nor url")
    is_1_0 = card.has("supportedInterfaces")
    # Protobuf's JSON, which 1.0 uses, leaves out an empty list.
    if not (is_1_0 or card.has("skills")):
        raise CardError("skills is missing")
    schemes = security.read_schemes(card)
    capabilities, fault = _capabilities(card)
    defaults = Usage(
        _modes(card, "defaultInputModes"),
        _modes(card, "defaultOutputModes"),
        security.of_card(card, schemes),
    )
    offered = {each for each in _CAPABILITIES if capabilities.flag(each)}
    if card.flag("supportsAuthenticatedExtendedCard"):
        offered.add("extendedAgentCard")
    unstated = {DROPPED} if is_1_0 and not capabilities.has(DROPPED) else set()
    return Card(
        name,
        card.text("description"),
        _own_version(document.get("version")),
        interfaces,
        sorted(offered),
        sorted(set(_CAPABILITIES) - offered - unstated),
        [
            Extension(each.required_text("uri"), each.text("description"), each.flag("required"))
            for each in capabilities.objects("extensions")
        ],
        defaults,
        _skills(card, defaults, schemes),
        signed=any(each.text("signature") for each in card.objects("signatures")),
        sign_in_urls=security.urls(card),
        fault=fault,
    )


def _capabilities(card: Fields) -> tuple[Fields, str]:
    """With the fault, if they are a list of the author's own labels, as on many handwritten cards.

    The official client reads such a list as no capabilities, and refuses one that names a real one.
    """
    try:
        return card.object("capabilities"), ""
    except CardError as error:
        labels = card.raw["capabilities"]
        if not isinstance(labels, list) or not all(isinstance(each, str) for each in labels):
            raise
        if any(map(Fields(dict.fromkeys(labels, True)).has, (*_CAPABILITIES, "extensions"))):
            raise
        return Fields({}), str(error)


def _interfaces(card: Fields) -> Iterator[Interface]:
    """Those of both shapes, since each serves the clients of its own version."""
    stated, url = _version(card), card.text("url").strip()
    for each in card.objects("supportedInterfaces"):
        version = _version(each) or stated or "1.0"
        yield Interface(_binding(each), version, each.required_text("url"), _tenant(each))
    version = stated or _UNSTATED_VERSION
    if url:
        yield Interface(_binding(card), version, url)
    for each in card.objects("additionalInterfaces"):
        yield Interface(_binding(each), version, each.required_text("url"))


def _tenant(interface: Fields) -> str:
    """Only compared, so a number will do."""
    tenant = interface.raw.get("tenant")
    return "" if tenant is None else str(tenant)


def _binding(owner: Fields) -> str:
    names = ("protocolBinding", "transport", "preferredTransport")
    given = next(filter(None, (owner.text(name).strip() for name in names)), "JSONRPC")
    return _BINDINGS.get(given.lower(), given)


def _version(owner: Fields) -> str:
    given = owner.text("protocolVersion").strip()
    match = _VERSION.match(given)
    return f"{int(match[1])}.{int(match[2] or 0)}" if match else given


def _own_version(value: Any) -> str:
    """Only shown, so a number will do."""
    return str(value).strip()[:100] if type(value) in (str, int, float) else ""


def _modes(owner: Fields, name: str) -> frozenset[str]:
    # The SDK's samples long wrote `text` for `text/plain`.
    modes = (normal(mode) for mode in owner.texts(name))
    return frozenset("text/plain" if mode == "text" else mode for mode in modes if mode)


def _skills(card: Fields, defaults: Usage, schemes: dict[str, Any]) -> list[Skill]:
    skills: dict[str, Skill] = {}
    for each in card.objects("skills", most=_MOST_SKILLS):
        id_ = each.required_text("id")
        if id_ in skills:
            raise CardError(f"two skills have the id {brief(id_)}")
        usage = Usage(
            _modes(each, "inputModes") or defaults.input_modes,
            _modes(each, "outputModes") or defaults.output_modes,
            security.of_skill(each, schemes) or defaults.security,
        )
        texts = each.text("name"), each.text("description")
        skills[id_] = Skill(id_, *texts, each.texts("tags"), each.texts("examples"), usage)
    return list(skills.values())
