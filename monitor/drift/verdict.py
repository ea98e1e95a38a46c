"""The one answer to "does this fail the gate?", for the commands that check now and exit."""

from collections.abc import Mapping

from monitor.drift.staleness import is_expected
from monitor.model.observation import Verdict
from monitor.model.site import Site
from monitor.model.status import WatchStatus


def verdict(site: Site, statuses: Mapping[str, WatchStatus], *, lost: bool) -> Verdict:
    """`statuses` are by profile."""
    if lost:
        return Verdict.FAIL
    # Doubt about a profile of which nothing is expected is beside the point, unless that is all.
    expected = [
        status
        for profile, status in statuses.items()
        if status.obstructed or is_expected(site, profile, status)
    ]
    doubted = any(status.inconclusive for status in expected or statuses.values())
    return Verdict.UNKNOWN if doubted else Verdict.PASS
