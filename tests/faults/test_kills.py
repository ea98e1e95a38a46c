import copy
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.faults import endurance
from tests.faults.judge import complaints
from tests.faults.kills import damage_to, fault_run
from tests.faults.kit import watch
from tests.faults.scripts import STALE
from tests.faults.world import HEALTHY

DIE_IN_THE_FIRST_COMMIT = """
import resource, signal, sys
from pathlib import Path
from monitor.store.database import open_database
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
open_database(Path(sys.argv[1]))
"""


def test_kills_lose_nothing_and_the_judge_would_notice_if_they_did(tmp_path):
    record = fault_run(tmp_path, seed=1, kills=8, hangs=False)
    assert complaints(record) == []

    for doctor, kind in DOCTORED:
        doctored = copy.deepcopy(record)
        doctor(doctored)
        assert kind in {each.split(":")[0] for each in complaints(doctored)}, doctor.__name__


def _told_spell(record):
    return next(each for each in record.spells if each.must_be_told and each.lasted)


def _brief_text(record):
    return next(each for each in record.spells if each.must_be_told and each.served == 1)


def _leave_untold(record, spell):
    record.incidents = [each for each in record.incidents if each["site"]["name"] != spell.site]
    for other in record.spells:
        if other.site == spell.site and other is not spell:
            other.condition = HEALTHY


def _a_brief_text_went_untold(record):
    _leave_untold(record, _brief_text(record))


def _a_refusal_went_untold(record):
    refusals = (each for each in record.spells if each.condition == STALE)
    _leave_untold(record, next(each for each in refusals if each.must_be_told))


def _what_came_and_went_was_no_text(record):
    _brief_text(record).is_unreviewed = False


def _a_brief_text_was_told_as_steady(record):
    for incident in record.incidents:
        if incident["site"]["name"] == _brief_text(record).site:
            incident["flapping"] = False


def _nothing_was_wrong(record):
    _told_spell(record).condition = HEALTHY


def _something_else_was_wrong(record):
    _told_spell(record).condition = "drift expired"


def _it_was_a_blip(record):
    _told_spell(record).served = 1


def _a_fault_went_untold(record):
    record.spells[0].condition = "drift regressed"


def _opened_twice(record):
    record.incidents.append(record.incidents[0] | {"id": 10**6})


def _a_new_symptom_was_told(record):
    _told_spell(record).is_same_loss = True


def _never_resolved(record):
    record.incidents[0] |= {"resolution": None, "resolved_at": None}


def _an_acceptance_was_called_a_recovery(record):
    accepted = next(each for each in record.incidents if each["resolution"] == "accepted")
    accepted["resolution"] = "recovered"


def _flapping_was_told_as_steady(record):
    next(each for each in record.incidents if each["flapping"])["flapping"] = False


def _told_but_not_stored(record):
    record.incidents.pop()


def _a_retry_had_another_id(record):
    record.requests.append(replace(record.requests[-1], headers={"webhook-id": "msg_other"}))


def _a_retry_had_another_body(record):
    record.requests.append(replace(record.requests[-1], body=record.requests[-1].body + b" "))


def _all_had_one_id(record):
    for request in record.requests:
        request.headers["webhook-id"] = "msg_same"


def _an_opening_came_again_late(record):
    record.requests.append(next(request for request in record.requests if request.accepted))


def _an_event_was_never_taken(record):
    body = record.requests[-1].json
    record.requests = [each for each in record.requests if json.loads(each.body) != body]


def _the_database_was_damaged(record):
    record.damage.append("page 3 is never used")


DOCTORED = (
    (_nothing_was_wrong, "false"),
    (_something_else_was_wrong, "false"),
    (_it_was_a_blip, "false"),
    (_a_fault_went_untold, "missed"),
    (_a_brief_text_went_untold, "missed"),
    (_a_refusal_went_untold, "missed"),
    (_what_came_and_went_was_no_text, "false"),
    (_a_brief_text_was_told_as_steady, "flapping"),
    (_opened_twice, "twice"),
    (_a_new_symptom_was_told, "twice"),
    (_never_resolved, "unresolved"),
    (_an_acceptance_was_called_a_recovery, "unresolved"),
    (_flapping_was_told_as_steady, "flapping"),
    (_told_but_not_stored, "forgotten"),
    (_a_retry_had_another_id, "unstable"),
    (_a_retry_had_another_body, "unstable"),
    (_all_had_one_id, "unstable"),
    (_an_opening_came_again_late, "disordered"),
    (_an_event_was_never_taken, "undelivered"),
    (_the_database_was_damaged, "damaged"),
)


def test_the_integrity_check_notices_a_lost_page(monitor, shop, receiver):
    watch(monitor, shop, receiver)
    monitor.stop()
    assert damage_to(monitor.database) == []
    os.truncate(monitor.database, monitor.database.stat().st_size - 4096)
    assert damage_to(monitor.database)


@pytest.mark.parametrize("bytes_written", [0, 600, 5000, 40_000])
def test_a_crash_while_the_database_is_created_leaves_one_that_works(monitor, bytes_written):
    """The kernel ends the process at the write that would pass a size, so the moment is exact."""
    program = [sys.executable, "-B", "-c", DIE_IN_THE_FIRST_COMMIT]
    died = subprocess.run([*program, monitor.database, str(bytes_written)])
    assert died.returncode == -signal.SIGXFSZ
    assert damage_to(monitor.database) == []


@pytest.mark.parametrize(
    ("bytes_a_check", "checks_a_file", "expected"),
    [(0, 10**9, []), (100, 10**9, ["memory"]), (0, 1000, ["open"])],
)
def test_the_soak_tells_a_leak_from_warming_up(bytes_a_check, checks_a_file, expected):
    samples = [
        endurance.Sample(n, min(n / 100, 60) + n * bytes_a_check / 1e6, 40 + n // checks_a_file)
        for n in range(0, 100_001, 500)
    ]
    assert [leak.split()[0] for leak in endurance.leaks(samples)] == expected
