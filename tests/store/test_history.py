"""History is exact, small, and in order."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from monitor.ledger.record import record
from monitor.model.report import Report, Varying
from monitor.model.watch import CheckResult
from monitor.store import observations
from monitor.text.times import DAY, rfc3339
from tests.support.story import START, Story, claim, seen

GOOD = seen(claim())
any_text = st.text(st.characters(), max_size=8)
values = st.one_of(
    st.integers(0, 2**40),
    any_text,
    any_text.map("https://shop.example/".__add__),
    st.binary(min_size=32, max_size=32).map(bytes.hex),
    st.sampled_from([rfc3339(START + 60), rfc3339(START + 120 + DAY), "NaN", "\ud800"]),
)


@given(st.lists(st.tuples(values, values, values), min_size=1, max_size=4), any_text)
def test_every_report_reads_back_exactly_and_its_shape_is_stored_once(runs, text):
    story = Story()
    for run in runs:
        story.sees(replace(GOOD, report=Report.of({"NaN": text, "run": list(map(Varying, run))})))
    for id_, run in enumerate(runs, start=1):
        report = observations.get(story.db, id_)[1].report
        assert report.document() == {"NaN": text, "run": list(run)}
    assert story.db.table("contents").count == 1


def test_a_result_that_comes_twice_or_late_is_recorded_once():
    story = Story().sees(GOOD)
    for observed_at in (story.now, story.now - 1):
        late = CheckResult(story.site, replace(GOOD, profile="surface", observed_at=observed_at))
        assert record(story.db, story.config, [late], story.now) == [None]
    assert len(story.history) == 1


def test_a_result_of_a_config_since_replaced_is_dropped_and_the_watch_stays_due():
    story = Story()
    outdated = CheckResult(story.site, replace(GOOD, profile="surface", observed_at=story.now))
    story.configure(allow_writes=True)
    assert record(story.db, story.config, [outdated], story.now) == [None]
    assert story.watch.next_due <= story.now


def test_a_rename_is_no_reason_to_check_again():
    story = Story().sees(GOOD)
    due = story.watch.next_due
    story.configure(name="store", labels={"team": "web"})
    assert (story.watch.next_due, story.watch.site.labels) == (due, {"team": "web"})
