"""What the config says of a finding: `require`, `only`, `ignore` and `tolerate`."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from monitor.model.change import ChangeType
from monitor.model.observation import Outcome
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings
from monitor.profiles import PROFILES
from monitor.text.patterns import first_match, matches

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


def tolerates(site: Site, standing: Standing, change: ChangeType) -> bool:
    """Whether a change of this type only moves the baseline."""
    if standing.required_by and change.gravity > ChangeType.REDEFINED.gravity:
        return False
    return first_match(site.tolerate.get(change, ()), standing.key) is not None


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
    return replace(standing, required_by=None, baseline=baseline, loss=None, shortfall=None)


def _required_by(site: Site, standing: Standing) -> str | None:
    """The pattern that names a standing, or for whose sake its loss was noted."""
    if standing.placeholder:
        return standing.key if standing.key in site.require else None
    noted = (standing.shortfall or standing.loss) and standing.required_by in site.require
    return first_match(site.require, standing.key) or (standing.required_by if noted else None)


def unmet(site: Site, profile: str, offered: Iterable[str], others: Others) -> dict[str, bool]:
    """The patterns that this watch answers for and that no key meets.

    Each maps to whether that is certain, as it is not until the other profiles have been read.
    """
    keys = {*offered, *(s.key for each in others.values() for s in each or () if not s.placeholder)}
    found = {}
    for pattern in site.require:
        able = [name for name in site.profiles if PROFILES[name].has_kind(pattern)]
        if able[:1] == [profile] and not any(matches(pattern, key) for key in keys):
            found[pattern] = all(others.get(name) is not None for name in able[1:])
    return found
