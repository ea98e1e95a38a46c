from monitor.checking.remote.liveness import GRACE_SECONDS, Liveness

BOTH = {"default", "eu"}
NO_EU = "no worker serves the queue eu; run `xenia-monitor worker --queue eu`"


def without_eu():
    liveness = Liveness()
    for now in (0, GRACE_SECONDS):
        liveness.broker_answered(BOTH, {"default"}, now)
    return liveness


def test_a_short_absence_is_no_problem_however_often_it_comes():
    liveness = Liveness()
    for second in range(100):
        liveness.broker_answered(BOTH, set() if second % GRACE_SECONDS else BOTH, second)
        assert (liveness.problems(BOTH), liveness.undecided) == ([], bool(second % GRACE_SECONDS))


def test_a_long_absence_is_a_problem_for_its_own_queue_until_a_worker_comes():
    liveness = without_eu()
    assert (liveness.problems(BOTH), liveness.problems({"default"})) == ([NO_EU], [])
    liveness.broker_answered(BOTH, BOTH, GRACE_SECONDS + 1)
    assert liveness.problems(BOTH) == []


def test_a_failed_broker_is_a_problem_of_its_own_and_says_nothing_of_the_workers():
    liveness = without_eu()
    for now in (100, 100 + GRACE_SECONDS):
        liveness.broker_failed("the broker is away", now)
    assert liveness.problems(BOTH) == ["the broker is away", NO_EU]
    liveness.broker_answered(BOTH, set(), 200)
    assert liveness.problems(BOTH) == [NO_EU]


def test_another_failure_of_the_broker_is_a_new_problem_only_if_it_lasts():
    liveness = Liveness()
    for now, failure in ((0, "hangs"), (GRACE_SECONDS, "hangs"), (100, "refuses")):
        liveness.broker_failed(failure, now)
    assert liveness.problems(BOTH) == ["hangs"]
    liveness.broker_failed("refuses", 100 + GRACE_SECONDS)
    assert liveness.problems(BOTH) == ["refuses"]
