"""The registry of profiles. It is all that the rest of the monitor imports from this package."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from monitor.model.profile import DECLARED, FindingKind, Profile
from monitor.model.site import Scope

#: Each of these folders has a `PROFILE` in its `__init__.py`.
_FOLDERS = ("surface", "probe", "custom", "ax", "mcp", "openapi", "a2a", "content")

#: In a list of profiles: each one that any domain may offer.
ALL = "all"

PROFILES: dict[str, Profile] = {}


def register(profile: Profile) -> None:
    PROFILES[profile.name] = profile


def expand(
    names: Sequence[str], *, https: bool, scope: Scope
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The profiles that a list names, and those of them that come only through `ALL`."""
    named = tuple(name for name in names if name != ALL)
    optional = tuple(
        name
        for name, profile in PROFILES.items()
        if ALL in names and profile.in_all and name not in named
        if (https or not profile.needs_https) and scope <= profile.scope
    )
    return named + optional, optional


def scope_problem(names: Iterable[str], scope: Scope) -> str | None:
    """What to tell someone who asked for these profiles on such a site, if they do not all fit."""
    misfit = next((name for name in names if scope > PROFILES[name].scope), None)
    if misfit is None:
        return None
    fitting = ", ".join(name for name, each in PROFILES.items() if scope <= each.scope)
    site = "one document" if scope is Scope.DOCUMENT else "a site with a path"
    return f"{site} has only {fitting}; leave {misfit} out, or give it the origin as its URL"


def kind_of(profile: str | None, kind: str) -> FindingKind:
    return PROFILES[profile].kind(kind) if profile in PROFILES else FindingKind(kind)


def declared_suffix(profile: str | None, kind: str) -> str:
    """What follows the name of a finding that is only the site's own statement."""
    return f" ({DECLARED})" if kind_of(profile, kind).declared else ""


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
