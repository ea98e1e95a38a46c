"""When a watch that cannot be checked expires, and when that is told."""

from collections.abc import Sequence

from monitor.drift import scope, streak
from monitor.drift.context import CheckContext
from monitor.drift.findings import Findings
from monitor.model.change import ChangeType
from monitor.model.incident import Incident, Kind
from monitor.model.observation import ManifestStatus
from monitor.model.site import Site
from monitor.model.standing import Standing, Streak, Transition
from monitor.model.status import WatchState, WatchStatus
from monitor.model.watch import Watch
from monitor.profiles import PROFILES
from monitor.text.patterns import first_match


def is_expected(site: Site, profile: str, status: WatchStatus) -> bool:
    """Whether the site has offered the profile, or the operator has said that it should."""
    named = not site.from_watchlist and profile not in site.optional
    return status.baseline.exists or named or any(map(PROFILES[profile].has_kind, site.require))


def _matters(site: Site, profile: str, status: WatchStatus) -> bool:
    """A site that we could never ask has not shown that it offers nothing."""
    never_asked = status.conclusive.id is None and not site.from_watchlist
    return never_asked or is_expected(site, profile, status)


def is_refusal_of_nothing(status: WatchStatus, check: CheckContext) -> bool:
    """Many sites answer 401 or 403 at every path that they do not have."""
    seen = check.observation
    return seen.is_denied and not is_expected(check.site, seen.profile, status)


def is_obstructed(status: WatchStatus, found: Findings, check: CheckContext) -> bool:
    """Whether the check met an obstacle that no `drift` incident tells of, nor `ignore` covers."""
    site, seen = check.site, check.observation
    if seen.obstacle is None or not _matters(site, seen.profile, status):
        return False
    if not seen.obstructed:
        return not found.conclusive
    known = {each.key: each for each in found.standings}
    failing = {each.key for each in seen.findings if each.fails}

    def is_untold(standing: Standing) -> bool:
        if not scope.alerts(site, standing):
            # A list that cannot be read hides whatever `only` names.
            hides_others = seen.reading is not ManifestStatus.WHOLE or bool(seen.unread)
            return hides_others and not first_match(site.ignore, standing.key)
        counts = standing.loss or standing.key in failing
        return not (counts and standing.latest_loss and standing.problem is ChangeType.REGRESSED)

    return any(is_untold(known.get(key) or _new_standing(key)) for key in seen.obstructed)


def _new_standing(key: str) -> Standing:
    kind, _, id_ = key.partition(":")
    return Standing(kind, id_)


def is_stuck(site: Site, status: WatchStatus) -> bool:
    return status.obstructed >= site.confirm or status.obstruction.flapping


def count_obstruction(status: WatchStatus, obstructed: bool, check: CheckContext) -> Streak:
    """For a check that was obstructed or conclusive."""
    change = Transition.LOST if obstructed else Transition.BACK
    is_same = obstructed == is_stuck(check.site, status)
    return streak.count(status.obstruction, None if is_same else change, check)[0]


def expires_at(site: Site, profile: str, status: WatchStatus) -> float | None:
    """What waiting will not mend must not hide behind its last good result until that ends."""
    start = status.conclusive.at
    if start is None and status.inconclusive >= site.confirm and _matters(site, profile, status):
        start = status.inconclusive_since
    return start and start + (0 if is_stuck(site, status) else site.expires_after)


def due_at(site: Site, watch: Watch) -> float | None:
    """When a `stale` incident opens, unless a check tells more before then."""
    status, latest = watch.status, watch.status.latest
    if status.outage.confirmed or latest.reading is ManifestStatus.DOWN:
        return None
    # Endpoints that hang use up a run's time, and leave others unjudged: one cause, told as drift.
    told = (
        watch.state is WatchState.DRIFTED
        and latest.reading is ManifestStatus.WHOLE
        and latest.failing
    )
    at_stake = status.baseline.exists or status.conclusive.id is None
    doubted = at_stake and status.inconclusive >= site.confirm and not told
    return watch.expires_at if doubted or is_stuck(site, status) else None


def is_due(
    site: Site, watch: Watch, siblings: Sequence[Watch], at_site: Sequence[Incident], now: float
) -> bool:
    """Whether a watch that has no `stale` incident needs one now."""
    due = due_at(site, watch)
    if due is None or due > now:
        return False
    expected = is_expected(site, watch.profile, watch.status)
    return expected or not _is_left_to_others(site, watch, siblings, at_site)


def _is_left_to_others(
    site: Site, watch: Watch, siblings: Sequence[Watch], at_site: Sequence[Incident]
) -> bool:
    """One bad secret stops every profile that `all` added, and is told once."""
    if any(each.kind is Kind.STALE for each in at_site):
        return True
    if not is_stuck(site, watch.status):
        return any(each.status.conclusive.id for each in siblings)
    return any(
        is_expected(site, each.profile, each.status)
        and (each.status.obstructed or not each.status.checks)
        for each in siblings
    )
