"""Who gets the free slots."""

from collections import Counter

import pytest

from monitor.daemon import limits
from monitor.daemon.admission import BATCH, WHILE_OVERLOADED, admit
from monitor.model.lane import Lane, Reason
from monitor.store.schedule import Due

QUICK, NEW = Lane(), Lane(Reason.NEW)
RETRY, OUTAGE = Lane(Reason.RETRY, slow=True), Lane(Reason.OUTAGE, slow=True)


def started(lanes, slots, running=(), served=(), overloaded=False):
    """By lane, from a backlog in each of `lanes`."""
    due = [Due(0, "", "", at, lane) for lane in lanes for at in range(BATCH)]
    admitted = admit(due, Counter(running), dict(served), slots, overloaded=overloaded)
    return Counter(each.lane for each in admitted)


def filled(lanes, slots):
    """What is in flight in the end if no check ever returns."""
    running = Counter()
    while more := started(lanes, slots, running):
        running += more
    return running


@pytest.mark.parametrize("slots", [1, 2, 3, 10, 100, 1000])
@pytest.mark.parametrize("lanes", [[NEW], [OUTAGE], [QUICK, NEW, RETRY, OUTAGE]])
def test_slots_are_used_and_never_exceeded(lanes, slots):
    assert slots / 2 <= filled(lanes, slots).total() <= slots


@pytest.mark.parametrize(
    ("lanes", "slots"),
    [([NEW], 4), ([RETRY, OUTAGE], 2), ([RETRY, OUTAGE], 3), ([NEW, RETRY, OUTAGE], 100)],
)
def test_checks_that_hang_leave_room_for_one_that_answers(lanes, slots):
    assert started([*lanes, QUICK], slots, filled(lanes, slots))[QUICK] >= 1


def test_programs_that_hang_in_many_lanes_leave_several_slots():
    lanes = [Lane(reason, slow=True, interval=each) for reason in Reason for each in range(3)]
    assert started([*lanes, QUICK], 64, filled(lanes, 64))[QUICK] >= 6


def test_a_single_slot_goes_round_the_lanes():
    lanes, served = [QUICK, NEW, OUTAGE], {}
    for turn in range(len(lanes)):
        [lane] = started(lanes, 1, served=served)
        served[lane] = turn
    assert served.keys() == set(lanes)


def test_a_backlog_starts_a_batch_at_a_time_and_the_emptiest_lane_first():
    assert started([NEW, QUICK], 5000, {NEW: 500}) == {QUICK: BATCH}


def test_overload_stops_a_backlog_and_not_the_other_lanes():
    running = {NEW: WHILE_OVERLOADED}
    assert started([NEW], 5000, running, overloaded=True) == {}
    assert started([NEW, QUICK], 5000, running, overloaded=True) == {QUICK: BATCH}


@pytest.mark.parametrize(("files", "checks"), [(64, 8), (1024, 128), (4096, 880), (65536, 5000)])
def test_the_default_limit_fits_the_open_files(monkeypatch, files, checks):
    monkeypatch.setattr(limits.resource, "getrlimit", lambda _: (files, files))
    assert limits.most_checks() == checks
