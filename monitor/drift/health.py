"""Our own judgement of one check, which a standard's verdict does not give."""

from monitor.drift import scope
from monitor.model.change import ChangeType
from monitor.model.observation import ManifestStatus
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.status import CheckHealth, WatchState, WatchStatus


def of_check(site: Site, status: WatchStatus, standings: Standings) -> CheckHealth:
    """`status` and `standings` are those that the check left."""
    reading = status.latest.reading
    if status.conclusive.state is WatchState.ABSENT and not (
        status.inconclusive or status.baseline.lost
    ):
        return CheckHealth.ABSENT
    if reading is None or not reading.judged:
        return CheckHealth.DOWN if reading is ManifestStatus.DOWN else CheckHealth.UNKNOWN
    if status.baseline.lost:
        told = [s.latest_loss.change for s in standings if s.latest_loss and scope.alerts(site, s)]
        if any(change.gravity > ChangeType.REDEFINED.gravity for change in told):
            return CheckHealth.LOST
        return CheckHealth.CHANGED if told else CheckHealth.IGNORED
    if status.inconclusive:
        return CheckHealth.UNKNOWN
    return (
        CheckHealth.FAILING
        if status.latest.failing or reading is not ManifestStatus.WHOLE
        else CheckHealth.HELD
    )


def is_up(site: Site, health: CheckHealth, standings: Standings) -> bool | None:
    """Whether the site answered and nothing critical was lost. None if the check could not tell."""
    if health is CheckHealth.LOST:
        lost = (s.latest_loss for s in standings if s.latest_loss and scope.alerts(site, s))
        return not any(change.critical for change in lost)
    return None if health is CheckHealth.UNKNOWN else health is not CheckHealth.DOWN
