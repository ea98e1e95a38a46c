"""Which findings the operator insists on, and which may alert."""

from collections.abc import Iterable, Mapping

from monitor.model.patterns import first_match, matches
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings
from monitor.profiles import PROFILES

#: The standings of a site's other watches by profile, or None for one that has not been read yet.
Others = Mapping[str, Standings | None]


def alerts(site: Site, standing: Standing) -> bool:
    """Whether a standing's loss is told. A pattern that names a finding covers its checks too."""
    keys = [key for key in (standing.key, standing.parent) if key]
    if any(first_match(site.ignore, key) for key in keys):
        return False
    # A broken manifest hides whatever `only` names, so silence about it would be a lost alert.
    if not site.only or standing.required_by or (standing.loss and standing.loss.of_manifest):
        return True
    return any(first_match(site.only, key) for key in keys)


def required_by(site: Site, standing: Standing) -> str | None:
    """The pattern that names a standing, or for whose sake its loss was noted."""
    if standing.placeholder:
        return standing.key if standing.key in site.require else None
    noted = (standing.short or standing.loss) and standing.required_by in site.require
    return first_match(site.require, standing.key) or (standing.required_by if noted else None)


def unmet(site: Site, profile: str, offered: Iterable[str], others: Others) -> dict[str, bool]:
    """The patterns that this watch answers for and that no key meets.

    Each maps to whether that is certain, as it is not until the other profiles have been read.
    """
    keys = {*offered, *(s.key for each in others.values() for s in each or () if not s.placeholder)}
    found = {}
    for pattern in site.require:
        able = [name for name in site.profiles if has_kind(name, pattern)]
        if able[:1] == [profile] and not any(matches(pattern, key) for key in keys):
            found[pattern] = all(others.get(name) is not None for name in able[1:])
    return found


def has_kind(profile: str, pattern: str) -> bool:
    return any(matches(pattern.partition(":")[0], kind.name) for kind in PROFILES[profile].kinds)
