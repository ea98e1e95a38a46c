"""The registry of profiles. It is all that the rest of the monitor imports from this package."""

from collections.abc import Iterable
from importlib import import_module

from monitor.model.profile import DECLARED, FindingKind, Profile

#: Each of these folders has a `PROFILE` in its `__init__.py`.
_FOLDERS = ("surface", "probe", "custom", "ax", "mcp", "openapi")

PROFILES: dict[str, Profile] = {}


def register(profile: Profile) -> None:
    PROFILES[profile.name] = profile


def kind_of(profile: str | None, kind: str) -> FindingKind:
    return PROFILES[profile].kind(kind) if profile in PROFILES else FindingKind(kind)


def declared_notes(profiles: Iterable[str] | None = None) -> list[str]:
    """A sentence for each kind that is only the site's own statement, in these profiles or all."""
    return [
        f"{PROFILES[name].title} {kind.name}s are {DECLARED}."
        for name in dict.fromkeys(PROFILES if profiles is None else profiles)
        for kind in PROFILES[name].kinds
        if kind.declared
    ]


for _folder in _FOLDERS:
    register(import_module(f"{__name__}.{_folder}").PROFILE)
