"""Our own judgement of one check, which a standard's verdict does not give."""

from monitor.drift import scope
from monitor.model.change import ChangeType
from monitor.model.observation import Reading
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.status import Health, State, WatchStatus


def of_check(site: Site, status: WatchStatus, standings: Standings) -> Health:
    """`status` and `standings` are those that the check left."""
    reading = status.latest.reading
    if status.conclusive.state is State.ABSENT and not (
        status.inconclusive or status.baseline.lost
    ):
        return Health.ABSENT
    if reading is None or not reading.judged:
        return Health.DOWN if reading is Reading.DOWN else Health.UNKNOWN
    if status.baseline.lost:
        told = [s.latest_loss.change for s in standings if s.latest_loss and scope.alerts(site, s)]
        if any(change.gravity > ChangeType.REDEFINED.gravity for change in told):
            return Health.LOST
        return Health.CHANGED if told else Health.IGNORED
    if status.inconclusive:
        return Health.UNKNOWN
    return Health.FAILING if status.latest.failing or reading is not Reading.WHOLE else Health.HELD
