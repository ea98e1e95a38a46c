"""The standards that we check, as far as the rules and the views need to know them."""

from monitor.model.frozen import Frozen

DECLARED = "declared by the site, not verified"


class Profile(Frozen, frozen=True):
    name: str
    title: str
    version: str
    #: The kinds of finding that it can report.
    kinds: tuple[str, ...]
    #: Where a site publishes it.
    manifest: str = ""
    #: Whether the operator writes its terms, so that an edit of them is never drift.
    operators_own: bool = False


_SURFACE = ("claim", "resource", "check")
_PROBE = ("affordance", "assertion", "check")
PROFILES = {
    profile.name: profile
    for profile in (
        Profile("surface", "XENIA Surface", "0.1", _SURFACE, "/.well-known/agent.json"),
        Profile("probe", "PROBE", "0.1", _PROBE, "/.well-known/probe.json"),
        Profile("custom", "Custom PROBE", "0.1", _PROBE, operators_own=True),
        Profile("ax", "Ouro AX", "1.5.0", ("claim", "check", "command", "route", "tool")),
    )
}


def is_declared(profile: str, kind: str) -> bool:
    """Whether a finding is only the site's own statement, to be shown with `DECLARED`."""
    return profile == "surface" and kind == "claim"
