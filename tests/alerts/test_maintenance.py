from datetime import datetime

import pytest

from monitor.alerts.maintenance import open_until
from monitor.model.silence import Maintenance
from monitor.text.times import HOUR


def at(text):
    return text and datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("cron", "hours", "now", "end"),
    [
        # Across midnight: 2027-01-02 is a Saturday.
        ("0 23 * * sat", 2, "2027-01-02T22:59:59+01:00", None),
        ("0 23 * * sat", 2, "2027-01-02T23:00:00+01:00", "2027-01-03T01:00+01:00"),
        ("0 23 * * sat", 2, "2027-01-03T00:59:59.5+01:00", "2027-01-03T01:00+01:00"),
        ("0 23 * * sat", 2, "2027-01-03T01:00:00+01:00", None),
        # 0 and 7 are Sunday; a day and a weekday are alternatives.
        ("0 2 * * 0", 1, "2027-01-03T02:30+01:00", "2027-01-03T03:00+01:00"),
        ("0 2 * * 7", 1, "2027-01-03T02:30+01:00", "2027-01-03T03:00+01:00"),
        ("0 2 * * 0", 1, "2027-01-04T02:30+01:00", None),
        ("0 2 15 * mon", 1, "2027-01-04T02:30+01:00", "2027-01-04T03:00+01:00"),
        ("0 2 15 * mon", 1, "2027-01-15T02:30+01:00", "2027-01-15T03:00+01:00"),
        # Spring: a time that is skipped starts when the clock jumps, and no day is lost.
        ("30 2 * * *", 1, "2027-03-28T01:59+01:00", None),
        ("30 2 * * *", 1, "2027-03-28T03:00+02:00", "2027-03-28T04:00+02:00"),
        ("0 0 * * *", 1, "2027-03-29T00:30+02:00", "2027-03-29T01:00+02:00"),
        ("0 1 * * *", 2, "2027-03-28T03:30+02:00", "2027-03-28T04:00+02:00"),
        # Autumn: a time that comes twice starts once.
        ("30 2 * * *", 0.25, "2027-10-31T02:40+02:00", "2027-10-31T02:45+02:00"),
        ("30 2 * * *", 0.25, "2027-10-31T02:40+01:00", None),
        ("30 2 * * *", 1, "2027-10-31T02:10+01:00", "2027-10-31T02:30+01:00"),
        # Windows that overlap are one.
        ("0 2,3 * * *", 1.5, "2027-01-04T02:10+01:00", "2027-01-04T04:30+01:00"),
    ],
)
def test_a_window_is_open_when_crontab_would_have_started_it(cron, hours, now, end):
    assert open_until(Maintenance(cron, hours * HOUR, "Europe/Berlin"), at(now)) == at(end)
