from monitor.worker.attendance import GRACE_SECONDS, Attendance

BOTH = {"default", "eu"}


def test_a_short_absence_is_no_problem_however_often_it_comes():
    attendance = Attendance()
    for second in range(100):
        attendance.note(BOTH, set() if second % GRACE_SECONDS else BOTH, None, second)
        assert attendance.problem(BOTH) is None


def test_a_long_absence_is_a_problem_for_its_own_queue_until_a_worker_comes():
    attendance = Attendance()
    for now in (0, GRACE_SECONDS):
        attendance.note(BOTH, {"default"}, None, now)
    assert attendance.problem(BOTH).endswith("queue eu; run `xenia-monitor worker --queue eu`")
    assert attendance.problem({"default"}) is None
    attendance.note(BOTH, BOTH, None, GRACE_SECONDS + 1)
    assert attendance.problem(BOTH) is None


def test_trouble_with_the_broker_is_named_in_place_of_the_workers_behind_it():
    attendance = Attendance()
    for now in (0, GRACE_SECONDS):
        attendance.note(BOTH, set(), "the broker is away", now)
    assert attendance.problem(BOTH) == "the broker is away"
