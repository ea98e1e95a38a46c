"""A2A: the card in which an agent tells other agents what it can do, and how to reach it."""

from monitor.model.profile import FindingKind, Profile
from monitor.model.site import Scope

PROFILE = Profile(
    "a2a",
    "A2A",
    kinds=(
        FindingKind("agent"),
        FindingKind("skill", expands=True),
        FindingKind("interface"),
        FindingKind("capability"),
    ),
    check=f"{__name__}.check:check",
    scope=Scope.DOCUMENT,
    manifest="/.well-known/agent-card.json",
    compare=f"{__name__}.compare:compare",
    read_document=f"{__name__}.findings:read_document",
    in_all=True,
    signs_in=True,
    revision=2,
)
