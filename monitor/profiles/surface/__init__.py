"""XENIA Surface 0.1."""

from monitor.model.profile import FindingKind, Profile, Role

PROFILE = Profile(
    "surface",
    "XENIA Surface",
    version="0.1",
    kinds=(
        FindingKind("claim", declared=True),
        FindingKind("resource"),
        FindingKind("check", Role.CHECK),
    ),
    check=f"{__name__}.run:check",
    manifest="/.well-known/agent.json",
    needs_https=True,
    in_all=True,
)
