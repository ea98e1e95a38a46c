"""What the config says of a finding: `require`, `only`, `ignore` and `tolerate`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from monitor.model.change import ChangeType
from monitor.model.observation import Outcome
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings
from monitor.profiles import PROFILES
from monitor.text.patterns import first_match, matches

#: The standings of a site's other watches that have been read, by profile.
Others = Mapping[str, Standings]


def naming(patterns: Iterable[str], key: str) -> str | None:
    """The first pattern that names a finding, in any of the spellings that its id may have."""
    if identity := _identities().get(key.partition(":")[0]):
        return next((each for each in patterns if matches(identity(each), identity(key))), None)
    return first_match(patterns, key)


def unmatched(patterns: Iterable[str], keys: Collection[str]) -> list[str]:
    return [each for each in patterns if not any(naming([each], key) for key in keys)]


def alerts(site: Site, standing: Standing) -> bool:
    """Whether a standing's loss is told. A pattern that names a finding covers its checks too."""
    keys = [key for key in (standing.key, standing.parent) if key]
    if any(naming(site.ignore, key) for key in keys):
        return False
    # A broken manifest hides whatever `only` names, so silence about it would be a lost alert.
    if not site.only or standing.required_by or (standing.loss and standing.loss.of_manifest):
        return True
    if any(naming(site.only, key) for key in keys):
        return True
    is_chosen_against = any(each.startswith(f"{standing.kind}:") for each in site.only)
    return not is_chosen_against and first_match(_despite_only(), standing.key) is not None


def tolerates(site: Site, standing: Standing, change: ChangeType) -> bool:
    """Whether a change of this type only moves the baseline."""
    if standing.required_by and change.gravity > ChangeType.REDEFINED.gravity:
        return False
    return naming(site.tolerate.get(change, ()), standing.key) is not None


def under_config(site: Site, profile: str, standings: Standings) -> Standings:
    """A watch's standings, as the site's present config has them."""
    table = PROFILES[profile].table if profile in PROFILES else None
    if target := site.targets.get(profile) or (table and table.default):
        sources = {each.source for each in standings if each.source}
        dropped = {key for key in sources if not target.covers(*key.split(":", 1))}
        standings = tuple(
            each
            for each in standings
            if each.source not in dropped and target.covers(each.kind, each.id)
        )
    if not site.require and not any(each.required_by for each in standings):
        return standings
    updated = (_with_require(site, profile, each) for each in standings)
    return tuple(each for each in updated if each.required_by or not each.placeholder)


def _with_require(site: Site, profile: str, standing: Standing) -> Standing:
    pattern = _required_by(site, standing)
    if pattern or not standing.required_by:
        return replace(standing, required_by=pattern)
    # It was required until now. What was lost only because of that is lost no longer.
    baseline = None if PROFILES[profile].kind(standing.kind).only_if_required else standing.baseline
    if baseline and baseline.outcome is not Outcome.FAIL:
        return replace(standing, required_by=None)
    return replace(standing, required_by=None, baseline=baseline, loss=None, latest_loss=None)


def _required_by(site: Site, standing: Standing) -> str | None:
    """The pattern that names a standing, or for whose sake its loss was noted."""
    if standing.placeholder:
        return standing.key if standing.key in site.require else None
    noted = (standing.latest_loss or standing.loss) and standing.required_by in site.require
    return naming(site.require, standing.key) or (standing.required_by if noted else None)


def unmet(
    site: Site, patterns: Sequence[str], profile: str, offered: Iterable[str], others: Others
) -> dict[str, bool]:
    """The patterns that no key meets, and whose kind this is the first profile to have.

    Each maps to whether that is certain, as it is not until the other profiles have been read.
    """
    if not patterns:
        return {}
    keys = {*offered, *(s.key for each in others.values() for s in each if not s.placeholder)}
    found = {}
    for pattern in unmatched(patterns, keys):
        able = [name for name in site.profiles if PROFILES[name].has_kind(pattern)]
        if able[:1] == [profile]:
            found[pattern] = all(name in others for name in able[1:])
    return found


@cache
def _identities() -> dict[str, Callable[[str], str]]:
    kinds = (kind for profile in PROFILES.values() for kind in profile.kinds)
    return {kind.name: kind.identity for kind in kinds if kind.identity}


@cache
def _despite_only() -> tuple[str, ...]:
    return tuple(pattern for profile in PROFILES.values() for pattern in profile.despite_only)
