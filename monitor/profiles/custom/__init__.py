"""The operator's own assertions about any site, written with PROBE's keys."""

from monitor.model.profile import ConfigTable, Profile
from monitor.model.site import Scope
from monitor.profiles import probe

PROFILE = Profile(
    "custom",
    "Custom PROBE",
    version="0.1",
    kinds=probe.PROFILE.kinds,
    check=f"{__name__}.check:check",
    scope=Scope.DOCUMENT,
    table=ConfigTable(
        ("assertion", "affordance"),
        "[[site.assertion]]",
        f"{__name__}.config",
        shared=True,
    ),
    operators_own=True,
    signs_in=True,
    revision=2,
)
