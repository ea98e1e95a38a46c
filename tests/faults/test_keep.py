from msgspec.structs import replace

from monitor.model.report import Report, Varying
from monitor.model.terms import Rule, Term
from monitor.store import observations
from monitor.store.pruning import prune
from monitor.text.times import DAY
from tests.faults.kit import BROKEN_CART, WHOLE, query, wait_to_hear, watch
from tests.support.daemon import wait_until
from tests.support.story import DOWN, THROTTLED, Story, claim, seen

GOOD, BAD = seen(claim()), seen(claim(outcome="fail"))
NOTED = seen(replace(claim(), terms=(*claim().terms, Term(Rule.NOTE, "remark"))))
STEP = 5


def prune_all(story, before):
    """Returns how many observations each step deleted."""
    steps, position = [], 0
    while position is not None:
        count = len(ids(story))
        position = prune(story.db, before, position, STEP)
        steps.append(count - len(ids(story)))
    return steps


def ids(story):
    return sorted(entry.id for entry in observations.history(story.db, story.site.key))


def numbered(observation, number, shape=""):
    return replace(observation, report=Report.of({"took": Varying(f"{number} ms"), "a": shape}))


def test_what_changed_something_or_belongs_to_an_incident_stays_and_reads_back_exactly():
    story = Story(confirm=3)
    runs = (GOOD, BAD, GOOD, NOTED, DOWN, GOOD)
    story.sees(*(numbered(each, n) for n, each in enumerate(e for e in runs for _ in range(12))))
    whole = {id_: observations.get(story.db, id_) for id_ in ids(story)}
    incidents = story.incidents
    evidence = {
        n for i in incidents for n in (i.last_good, i.first_bad, i.opened_by, i.resolved_by)
    }
    changed = {id_ for id_, (entry, _) in whole.items() if entry.changes}
    assert (len(incidents), len(evidence)) == (2, 8)
    assert changed - evidence

    steps = prune_all(story, story.now + DAY)

    assert max(steps) == STEP
    assert {1, len(whole)} | evidence | changed <= set(ids(story))
    assert len(ids(story)) < 20
    assert all(observations.get(story.db, id_) == whole[id_] for id_ in ids(story))
    assert story.incidents == incidents


def test_pruning_between_checks_spares_what_an_incident_will_point_to():
    story = Story(confirm=3)
    for observation in [GOOD] * 5 + [THROTTLED] * 3 + [BAD] * 3:
        story.sees(observation)
        prune_all(story, story.now + DAY)
    [incident] = story.incidents
    assert (incident.last_good, incident.first_bad, incident.opened_by) == (5, 9, 11)
    assert {5, 9, 11} <= set(ids(story))


def test_what_is_newer_stays_and_is_not_even_read():
    story = Story().sees(GOOD, times=10)
    before = story.now + 1
    story.sees(GOOD, times=100)
    assert len(prune_all(story, before)) == 3
    assert ids(story) == [1, *range(11, 111)]


def test_a_report_that_only_pruned_observations_used_is_freed():
    story = Story().sees(*(numbered(GOOD, n, shape=n % 10) for n in range(34)))
    prune_all(story, story.now + DAY)
    stored = story.db.execute("SELECT id FROM contents ORDER BY id").fetchall()
    assert stored == story.db.execute("SELECT content_id FROM observations ORDER BY 1").fetchall()
    assert len(stored) == 2


def test_observations_from_a_clock_that_was_ahead_do_not_stop_the_pruning_of_later_ones():
    story = Story()
    story.now += 365 * DAY
    story.sees(GOOD, times=3 * STEP)
    story.now -= 365 * DAY
    story.sees(GOOD, times=20)
    prune_all(story, story.now)
    assert ids(story) == [*range(1, 16), 35]


def test_the_daemon_prunes_by_itself_and_an_old_incident_keeps_its_reports(monitor, shop, receiver):
    watch(monitor, shop, receiver, {"interval": 0.1}, keep=1)
    monitor.wait_for_checks(5)
    shop.routes = BROKEN_CART
    wait_to_hear(receiver, "drift opened")
    shop.routes = WHOLE
    wait_to_hear(receiver, "drift resolved")
    changed = [
        each["id"] for each in monitor.json("history", "shop", "--limit", 0) if each["changes"]
    ]
    shown = [monitor.json("show", id_) for id_ in changed]
    assert len(changed) >= 2

    wait_until(lambda: not query(monitor.database, "SELECT 1 FROM deliveries"), "old deliveries")
    wait_until(lambda: not query(monitor.database, "SELECT 1 FROM observations WHERE id = 3"))
    assert [monitor.json("show", id_) for id_ in changed] == shown
    assert len(monitor.json("incidents", "--all")) == 1
