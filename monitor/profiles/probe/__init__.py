"""PROBE 0.1: the assertions that a site publishes about itself."""

from monitor.model.profile import FindingKind, Profile, Role

PROFILE = Profile(
    "probe",
    "PROBE",
    version="0.1",
    kinds=(
        FindingKind("affordance"),
        FindingKind("assertion", Role.TEST),
        FindingKind("check", Role.CHECK),
    ),
    check=f"{__name__}.published:check",
    manifest="/.well-known/probe.json",
    in_all=True,
)
