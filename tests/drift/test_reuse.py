"""A judgement that is reused leaves the same database as one that is made anew."""

import asyncio
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from monitor.checking.recheck import ask
from monitor.drift import reuse
from monitor.ledger.record import Recorded, Unjudged, record
from monitor.model.answers import Answers
from monitor.model.site import Site
from monitor.model.watch import CheckResult, UnjudgedResult, judged
from monitor.net import Network
from monitor.store import observations, watches
from monitor.store.database import read_database
from monitor.text.times import DAY
from tests.support.daemon import site_table
from tests.support.sites import (
    HTML,
    JSON,
    SURFACE_MANIFEST,
    claim,
    route,
    serve,
    surface_routes,
)
from tests.support.story import START, Story

SOUND = surface_routes()
ENDING = claim("a", observed_at=START - 100 * DAY, expires_at=START + 9 * DAY)
VERSIONS = {
    "sound": SOUND,
    "stamped": [route("/", accept=JSON, json={"schema_version": "shop/1", "at": 2}), *SOUND],
    "new page": [route("/", HTML, accept=HTML, text="<p>Sale"), *SOUND],
    "a charset": [route("/", f"{HTML}; charset=utf-8", accept=HTML), *SOUND],
    "a 203": [route("/", HTML, accept=HTML, status=203), *SOUND],
    "no version": [route("/", accept=JSON, json={}), *SOUND],
    "no vary": [route("/", accept=HTML) | {"headers": [["Content-Type", HTML]]}, *SOUND],
    "cut": [route("/", HTML, accept=HTML, text="<p>Sale", fault="truncate"), *SOUND],
    "throttled": [route("/", status=429) | {"headers": [["Retry-After", "90"]]}, *SOUND],
    "reworded": surface_routes([claim("no-tracking", statement="Reads set a cookie.")]),
    "no claim": surface_routes([]),
    "ending": surface_routes([ENDING]),
    "broken": [route(SURFACE_MANIFEST, json={"profile": "xenia-surface/0.1"})],
    "absent": [],
    "an app": [route(None, HTML, text="<!doctype html>")],
    "down": [route(None, status=503)],
}


@pytest.fixture(scope="module")
def served():
    with serve([]) as site:
        yield site


class Twins:
    """Two databases that get the same answers. Only `short` may reuse a judgement."""

    def __init__(self, served, **keys):
        self.served, self.reused = served, 0
        self.short, self.long = self.both = Story(), Story()
        for story in self.both:
            story.site = Site("shop", served.origin, profiles=("surface",))
            story.configure(**keys)

    def check(self, version, after=60):
        self.served.routes = VERSIONS[version]
        for story in self.both:
            story.waits(after)
        site, now = self.short.site, self.short.now
        seen = asyncio.run(ask(Network(), site, "surface", lambda: now))
        if isinstance(seen, Answers):
            result = UnjudgedResult(site, seen, reuse.key(b"salt", site, seen))
        else:
            result = CheckResult(site, seen)
        in_full = judged(result)
        if isinstance(self._record(self.short, result), Unjudged):
            assert isinstance(self._record(self.short, in_full), Recorded)
        else:
            self.reused += isinstance(seen, Answers)
        self._record(self.long, replace(in_full, reuse_key=""))
        _, stored = observations.get(self.short.db, self.short.watch.observation_id)
        assert stored.report.document() == in_full.observation.report.document()

    def _record(self, story, result):
        return record(story.db, story.config, [result], story.now)[0]

    def assert_alike(self):
        watch = self.short.watch
        conclusive = replace(watch.status.conclusive, reuse_key="")
        assert (
            replace(watch, status=replace(watch.status, conclusive=conclusive)) == self.long.watch
        )
        for table in ("observations", "contents", "standings", "periods", "incidents"):
            assert list(self.short.db[table].rows) == list(self.long.db[table].rows)


@st.composite
def scripts(draw):
    versions = st.sampled_from(
        draw(st.lists(st.sampled_from(list(VERSIONS)), min_size=1, max_size=3))
    )
    runs = st.tuples(versions, st.integers(1, 5), st.sampled_from([60, 60, 2 * DAY]))
    return draw(st.lists(runs | runs | st.just("accept"), min_size=2, max_size=6))


KEYS = [
    {},
    {"confirm": 1},
    {"require": ("claim:*",)},
    {"ignore": ("claim:*",)},
    {"accept_after": 90},
]


@settings(max_examples=60)
@given(scripts(), st.sampled_from(KEYS))
def test_the_short_way_and_the_long_way_agree(served, script, keys):
    twins = Twins(served, **keys)
    for step in script:
        if step == "accept":
            for story in twins.both:
                story.accepts()
            continue
        for _ in range(step[1]):
            twins.check(step[0], after=step[2])
            twins.assert_alike()


@pytest.mark.parametrize("version", VERSIONS)
def test_every_change_of_a_site_at_rest_is_seen(served, version):
    twins = Twins(served)
    for each in ["sound"] * 3 + [version] * 4 + ["sound"] * 4:
        twins.check(each)
        twins.assert_alike()
    assert twins.reused


@pytest.mark.parametrize(
    ("then", "reused"), [("sound", True), ("stamped", True), ("new page", True), ("a 203", False)]
)
def test_a_body_may_change_where_no_check_looks(served, then, reused):
    twins = Twins(served)
    for version in ("sound", "sound", then):
        twins.check(version)
    assert twins.reused == reused


def test_expiry_follows_the_clock_while_the_answers_stay_the_same(served):
    twins = Twins(served)
    for _ in range(24):
        twins.check("ending", after=DAY / 2)
        twins.assert_alike()
    assert twins.reused
    assert [line.split(" ->")[0] for line in twins.short.told] == [
        "expiring claim:a expiring",
        "drift claim:a expired",
    ]


def test_a_daemon_that_reuses_sends_every_request_and_obeys_a_reload(monitor):
    with serve(SOUND) as site:
        monitor.configure(site_table(site.origin, profiles=["surface"]))
        monitor.start()
        monitor.wait_for_checks(5)
        with closing(read_database(monitor.database)) as db:
            [watch] = watches.every(db)
        assert watch.status.conclusive.reuse_key
        assert [each.path for each in list(site.requests)].count("/") >= 8 * watch.status.checks
        monitor.configure(site_table(site.origin, profiles=["surface"], require=["claim:more"]))
        monitor.reload()
        monitor.wait_for_state("drifted")
