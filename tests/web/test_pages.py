import html
import re
from contextlib import closing
from xml.etree import ElementTree

from monitor.model.change import Change, ChangeType
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.profile import DECLARED
from monitor.model.site import SiteRef
from monitor.store import incidents
from monitor.store.database import open_database
from monitor.web.app import routes
from monitor.web.problems import KINDS
from tests.support import sites
from tests.support.daemon import free_port, site_table, wait_until
from tests.support.programs import ROOT
from tests.web.conftest import text

GREEN = "#1a7f37"


def names(page):
    return [html.unescape(name) for name in re.findall(r'class="name".*<bdi>(.*)</bdi>', page)]


def links(page):
    found = re.findall(r'(?:href|src)="(/[^"#]*)', page)
    return {html.unescape(link) for link in found}


def strips(page):
    return [re.findall(r'title="(\w+),', line) for line in re.findall(r'<a class="strip".*', page)]


def test_the_fleet_puts_trouble_first(fleet):
    page = fleet.page("/")
    assert names(page) == ["shop", "..", "blog", "Ünï/history: 店 100%"]
    assert "1 of 4 sites needs attention" in text(page)
    assert names(fleet.page("/?label=team%3Dweb&q=BLOG")) == ["blog"]
    assert "No site fits" in fleet.page("/?state=stale")


def test_a_filtered_view_has_its_own_headline_counts_and_incidents(fleet):
    web, payments = (text(fleet.page(f"/?label=team%3D{team}")) for team in ("web", "payments"))
    assert re.search("No trouble seen on 2 matching sites .* 4 all watches 4 ✓ passing 2 m", web)
    assert re.search("1 of 1 matching site needs .* 2 all watches .* 1 open incident", payments)


def test_the_incident_is_first_among_55_sites_that_never_answered(world):
    world.start()
    world.break_cart()
    tables = [site_table(f"http://127.0.1.{n}:{free_port()}", f"a{n}") for n in range(1, 56)]
    tables.append(site_table(world.sites["shop"].origin, "shop"))
    once = {"interval": "12h", "confirm": 1, "profiles": ["probe"], "retry": "6h"}
    world.monitor.configure(*tables, defaults=once)
    world.monitor.reload()
    wait_until(lambda: all(row["observation"] for row in world.monitor.watches()))
    page = world.page("/")
    assert names(page)[0] == "shop"
    for part in page.split("rows fleet"):
        assert "checkout regressed (GET /cart answered 500)" in part


def test_a_sites_page_says_since_when_each_watch_has_been_in_its_state(fleet):
    assert text(fleet.page("/sites/shop")).count("In this state since") == 2


def test_a_strip_shows_a_withdrawal_that_the_verdict_passes_over(fleet):
    surface, probe = strips(fleet.page("/?q=shop"))
    assert surface == ["held", "lost", "lost", "held", "held", "held", "held"]
    assert probe == ["held"] * 5 + ["lost"] * 2


def test_no_link_is_broken_and_no_get_changes_anything(fleet):
    before = fleet.get("/api/watches").json(), fleet.get("/api/incidents?all").json()
    seen, waiting = set(), {"/"}
    while waiting:
        seen.add(path := waiting.pop())
        answer = fleet.get(path)
        assert answer.status_code == 200, path
        if "html" in answer.headers["content-type"] and not re.search("refresh|login|whole", path):
            waiting |= links(answer.text) - seen
    assert {"/incidents/1", "/observations/1", "/badge/shop/probe.svg"} <= seen
    assert f"/sites/{fleet.sites['..'].origin.replace('/', '%2F')}" in seen
    assert before == (fleet.get("/api/watches").json(), fleet.get("/api/incidents?all").json())


def test_an_incident_says_what_broke_since_when_how_to_fix_it_and_who_was_told(fleet):
    incident, page = fleet.get("/api/incidents/2").json(), fleet.page("/incidents/2")
    cart = incident["changes"][1]
    for said in (
        "Before status 200 After status 500",
        f"Reproduce {cart['reproduce']} Fix {cart['fix']}",
        "delivered ops incident.opened",
    ):
        assert said in text(page)
    for step, key in (("Last good", "last_good"), ("First bad", "first_bad")):
        assert re.search(rf'{step}</dt>\s*<dd><a href="/observations/{incident[key]}"', page)


def test_a_pass_comes_with_its_profile_its_time_and_what_was_not_tested(fleet):
    watch = fleet.get("/api/watches?q=blog&profile=surface").json()[0]
    when = watch["observed_at"][:19].replace("T", " ")
    for path in ("/sites/blog", f"/observations/{watch['observation']}"):
        shown = text(fleet.page(path))
        for said in ("XENIA Surface 0.1", when, "identity control", f"no-tracking {DECLARED}"):
            assert said in shown
    assert DECLARED in fleet.page("/incidents/1")


def test_an_observation_shows_every_finding(fleet):
    shown = text(fleet.page("/observations/1"))
    for finding in fleet.get("/api/observations/1").json()["findings"]:
        assert f"{finding['kind']} {finding['id']}" in shown


def test_a_timeline_shows_when_each_finding_held(fleet):
    page = fleet.page("/sites/shop")
    assert 'aria-label="pass for 5 checks, then fail for 2 checks"' in page
    assert "pass for 1 check, then withdrawn for 2 checks, then pass for 4 checks" in page
    assert page.index("PROBE 0.1") < page.index("XENIA Surface 0.1")


def test_what_a_broken_manifest_listed_is_unknown(world):
    world.start()
    world.change("shop", [sites.route(sites.SURFACE_MANIFEST, text="{"), *sites.probe_routes()])
    shown = text(world.page("/sites/shop"))
    assert f"claim no-tracking {DECLARED} ? unknown" in shown
    assert "resource home ? unknown" in shown
    assert "check M.JSON ✕ regressed" in shown


def test_an_unconfirmed_loss_is_shown_at_once_and_is_not_green(world):
    world.start({"blog": {}, "shop": {}})
    assert world.withdraw_claim(checks=1) == []
    assert names(world.page("/")) == ["shop", "blog"]
    assert strips(world.page("/"))[0] == ["held", "lost"]
    assert re.search(
        "no-tracking .* withdrawn .* seen in 1 of 2 checks", text(world.page("/sites/shop"))
    )
    assert GREEN not in world.get("/badge/shop/surface.svg").text


def test_an_outage_has_its_cause_and_its_curl_line(world):
    world.start()
    [incident] = world.change("shop", [{"status": 503}])
    shown = text(world.page(f"/incidents/{incident['id']}"))
    assert "After status 503" in shown
    assert f"Reproduce curl -i {world.sites['shop'].origin}/.well-known/" in shown
    assert "✓ pass" not in text(world.page("/sites/shop").partition('id="history"')[0])


def test_every_kind_of_incident_has_a_page_even_once_its_observations_are_pruned(world):
    world.start()
    site = SiteRef(world.sites["shop"].origin, "shop")
    about_site = {"site": site, "profile": "probe", "last_good": 98, "first_bad": 99}
    ending = Change("certificate", "shop.example", ChangeType.EXPIRING, after="ends on Friday")
    cases = [
        (Kind.BLIND, {"sites": (site,), "detail": "Check our network."}, "1 site out of sight"),
        (Kind.STALE, about_site | {"detail": "curl -i x"}, "Observation 98 No longer kept"),
        (Kind.EXPIRING, about_site | {"changes": (ending,)}, "After ends on Friday"),
    ]
    for kind, fields, said in cases:
        over = {"resolved_at": 2.0, "resolution": Resolution.RECOVERED}
        with closing(open_database(world.monitor.database)) as db:
            saved = incidents.save(
                db, Incident(kind, Severity.WARNING, kind, 1.0, **over, **fields)
            )
        assert said in text(world.page(f"/incidents/{saved.id}"))
        assert f'/incidents/{saved.id}">' in world.page("/incidents?all=true")


def test_every_route_and_problem_code_is_documented():
    manual = (ROOT / "docs/web.md").read_text(encoding="utf-8")
    paths = [re.sub(r"\{(\w+)\}", lambda m: m[1].upper(), each.path_format) for each in routes()]
    assert [each for each in (*paths, *KINDS) if f"{each}`" not in manual] == []


def test_a_badge_names_the_profile_its_version_and_the_date(fleet):
    observed = fleet.get("/api/watches?q=blog&profile=surface").json()[0]["observed_at"]
    badge = fleet.get("/badge/blog/surface.svg")
    words = [each.text for each in ElementTree.fromstring(badge.text).findall(".//{*}text")]
    assert words == ["XENIA Surface 0.1", f"passing · {observed[:10]}"]
    assert GREEN in badge.text
    assert GREEN not in fleet.get("/badge/shop/probe.svg").text


def test_nothing_is_green_or_cached_past_expiry(world):
    world.start({"shop": {"expires_after": "5s"}})
    world.monitor.wait_for_state("passing")
    age = re.search(r"max-age=(\d+)", world.get("/badge/shop/probe.svg").headers["cache-control"])
    assert int(age[1]) < 5

    world.sites["shop"].routes = [{"status": 429}]
    world.monitor.wait_for_state("stale")

    badge = world.get("/badge/shop/probe.svg")
    assert "stale" in badge.text
    assert GREEN not in badge.text
    assert "max-age=0" in badge.headers["cache-control"]
    assert "passing" not in text(world.page("/"))


def test_the_fleet_is_paged_and_no_site_is_missed(world):
    with sites.serve([]) as site:
        tables = (site_table(f"http://127.0.1.{n}:{site.port}", f"s{n:03}") for n in range(1, 106))
        once = {"interval": "12h", "confirm": 1, "profiles": ["probe"], "retry": "6h"}
        world.monitor.configure(*tables, defaults=once)
        world.monitor.start()
        wait_until(lambda: all(row["observation"] for row in world.monitor.watches()))
    pages = [world.page(f"/?q=s&page={number}") for number in (1, 2, 3, 99)]
    assert [len(names(page)) for page in pages] == [50, 50, 5, 5]
    assert len({name for page in pages for name in names(page)}) == 105
    assert 'rel="next" href="/?q=s&amp;page=2"' in pages[0]
    assert 'rel="next"' not in pages[2]
