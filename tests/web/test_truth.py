"""What pages say after each story. The app runs in this process, over the real ledger."""

import html
import re
import time
from contextlib import closing

import httpx
import pytest
from msgspec.structs import replace

from monitor.model.config import Settings
from monitor.model.observation import CERTIFICATE, Lifetime
from monitor.model.shown_state import ShownState
from monitor.secrets.secret import Secret
from monitor.store import fleet
from monitor.store.database import open_database
from monitor.text.times import DAY
from monitor.web.app import application
from monitor.web.threads import Threads
from tests.support.story import ABSENT, DOWN, THROTTLED, Story, claim, seen
from tests.web.conftest import TOKEN, text

BOTH, ONE = seen(claim("a"), claim("b")), seen(claim("b"))
FAILS = seen(claim("a", "fail"), claim("b"))
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class Shop(Story):
    """A story that is also the web server's backend. It began three hours ago."""

    def __init__(self, path):
        super().__init__(open_database(path))
        self.now = time.time() - 3 * 3600
        self.settings, self.threads = Settings(path, token=Secret("literal", TOKEN)), Threads()
        self.configure()

    def configure(self, **keys):
        super().configure(**keys)
        self.config = replace(self.config, settings=getattr(self, "settings", None))
        return self

    def problems(self):
        return []

    async def write(self, work):
        return work(self.db)

    def client(self, listening="127.0.0.1"):
        transport = httpx.ASGITransport(application(self, self.threads, (listening, 80)))
        return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")

    async def page(self, path, listening="127.0.0.1"):
        """As someone who is signed in sees it."""
        client = self.client(listening)
        await client.post("/login", data={"token": TOKEN})
        response = await client.get(path)
        assert response.status_code == 200, response.text
        return response.text

    async def post(self, action, **options):
        return await self.client().post(f"/api/sites/shop/{action}", headers=BEARER, **options)


@pytest.fixture
def shop(tmp_path):
    made = Shop(tmp_path / "shop.db")
    with closing(made.threads), closing(made.db):
        yield made


def headline(page):
    return text(page[page.index("<h1>") : page.index('<nav class="tiles"')])


def ending():
    life = Lifetime(CERTIFICATE, "shop.example", time.time() - 90 * DAY, time.time() + DAY)
    return replace(BOTH, lifetimes=(life,))


@pytest.mark.parametrize(
    ("checks", "said"),
    [
        ([], "1 site waits for a first result"),
        ([DOWN], "1 site did not answer; confirming now"),
        ([BOTH, DOWN], "1 site did not answer; confirming now"),
        ([DOWN, DOWN], "1 of 1 site needs attention 1 site is down."),
        ([ABSENT], "1 site offers nothing that is watched"),
        ([THROTTLED], "1 site could not be judged"),
        ([BOTH, THROTTLED], "1 site could not be judged"),
        ([BOTH, ONE], "1 site may have lost something; confirming now"),
        ([FAILS], "1 of 1 site needs attention 1 site fails a check."),
        ([ending()] * 2, "1 of 1 site needs attention 1 site has something about to expire."),
        ([BOTH, DOWN, BOTH], "No trouble seen on 1 site"),
        ([seen(claim("a", "unknown"))], "No trouble seen on 1 site"),
    ],
)
async def test_the_headline_says_what_is_so(shop, checks, said):
    page = await shop.sees(*checks).page("/")
    assert headline(page) == said
    assert ("pill ok" in page) == ("No trouble" in said or "expire" in said)
    assert fleet.overview(shop.db, fleet.Filter(), shop.now).counts == {
        ShownState.of(shop.watch, shop.now): 1
    }


async def test_a_confirmation_is_announced_with_its_time(shop):
    shop.configure(retry=600).now = time.time() - 120
    assert re.search(r"confirming in \d+m", headline(await shop.sees(BOTH, DOWN).page("/")))


async def test_a_claim_declared_unknown_does_not_look_like_trouble(shop):
    shop.sees(seen(claim("a", "unknown")))
    for path in ("/sites/shop", "/observations/1", "/findings/shop/surface/claim:a"):
        page = await shop.page(path)
        assert "declared unknown" in page
        assert not re.search('class="(pill )?(bad|warn|doubt)"', page)


@pytest.mark.parametrize(
    ("checks", "said"),
    [
        ([FAILS], "claim a fails (declared fail, tested)"),
        ([BOTH, ONE], "claim a withdrawn (no longer listed"),
        ([BOTH, ONE, ONE], "claim a withdrawn (no longer listed"),
    ],
)
async def test_a_row_says_what_broke(shop, checks, said):
    assert said in text((await shop.sees(*checks).page("/")).partition("rows fleet")[2])


async def test_an_incident_leads_with_what_is_still_lost_as_it_now_is(shop):
    shop.sees(BOTH).confirms(seen(claim("a", "fail"), claim("b", "fail")))
    shop.confirms(seen(claim("a"), replace(claim("b", "fail"), observed="now otherwise")))
    shown = text((await shop.page("/incidents/1")).partition("<h1")[2])
    assert "shop: claim b regressed (now otherwise" in shown[:100]
    assert re.search("Still lost .*claim b .*No longer lost .*claim a .*recovered", shown)


@pytest.mark.parametrize("trouble", [ONE, DOWN])
async def test_one_pass_of_two_says_so_and_offers_no_accept(shop, trouble):
    page = await shop.sees(BOTH).confirms(trouble).sees(BOTH).page("/incidents/1")
    assert "Passed, 1 of 2 checks. The next check is" in text(page)
    assert "critical" not in page
    assert "/accept" not in page


async def test_a_loss_that_changed_again_points_to_the_newer_incident(shop):
    shop.sees(BOTH).confirms(seen(claim("a", says="Two."), claim("b")))
    page = await shop.sees(seen(claim("a", says="Three."), claim("b"))).page("/incidents/1")
    assert ("<ins>Three.</ins>" in page, "/accept" in page) == (True, False)
    page = await shop.sees(seen(claim("a", says="Three."), claim("b"))).page("/incidents/1")
    assert ("Review it in incident 2" in page, "/accept" in page) == (True, False)


async def test_a_program_accepts_one_finding_and_only_as_it_was_shown(shop):
    shop.sees(BOTH).confirms(seen(claim("a", says="Two."), claim("b", says="Two.")))
    shown = (await shop.client().get("/api/incidents/1")).json()["shown"]
    shop.confirms(seen(claim("a", says="Two."), claim("b", says="Three.")))

    done = (await shop.post("accept", json={"finding": "claim:a", "shown": shown})).json()
    refused = await shop.post("accept", json={"finding": ["claim:b"], "shown": shown})

    assert ([each["id"] for each in done["accepted"]], done["superseded"]) == (["a"], [])
    assert refused.status_code == 409
    [row] = (await shop.client().get("/api/sites/shop/acceptances")).json()
    assert [change["id"] for change in row["changes"]] == ["a"]


async def test_a_long_failure_keeps_when_it_began_and_last_held(shop):
    shop.sees(BOTH, BOTH).sees(FAILS, times=60).sees(DOWN, FAILS)
    for path in ("/sites/shop", "/incidents/1", "/findings/shop/surface/claim:a"):
        links = re.search(
            r'Began <a href="(.*?)".*last held <a href="(.*?)"', await shop.page(path)
        )
        assert links.groups() == ("/observations/3", "/observations/2")


async def test_history_has_a_row_for_each_change_and_acceptance_and_repaints_nothing(shop):
    shop.now -= 2 * DAY
    shop.sees(BOTH, times=2_200).confirms(seen(claim("a", says="New."), claim("b"))).accepts()
    page = await shop.sees(seen(claim("a", says="New."), claim("b"))).page("/sites/shop")
    history = page.partition('id="history"')[2]
    assert re.findall(r"</span>(\w+)</span> <span class=.profile", history) == [
        *("held", "accepted", "changed", "held")
    ]
    assert "no change for 2,199 checks" in history
    assert "pass for 45 checks, then redefined for 2 checks, then pass for 1 check" in page
    assert "1 finding did not hold" in await shop.page("/observations/2202")


async def test_older_pages_of_history_miss_nothing(shop):
    shop.sees(BOTH).confirms(ONE).accepts()
    shop.sees(ONE, DOWN, times=20)
    first = await shop.page("/sites/shop")
    second = await shop.page(re.search('rel="next" href="(.*?)#', first)[1])
    rows = [re.findall(r"(\w+)</span> <span class=.profile", page) for page in (first, second)]
    assert rows[0] + rows[1] == ["down", "held"] * 20 + ["accepted", "lost", "held"]


async def test_a_finding_shows_its_text_and_keeps_its_history_once_it_is_gone(shop):
    shop.sees(seen(claim("a", says="We never track."), claim("b")))
    site = await shop.page("/sites/shop")
    link = re.search('href="(/findings/.*?)"', site)[1]
    assert "We never track." in site
    assert "statement We never track." in text(await shop.page(link))
    shop.confirms(ONE).accepts()
    assert re.search("History .* accepted .* withdrawn", text(await shop.sees(ONE).page(link)))


async def test_profiles_that_all_added_and_found_nothing_share_a_line(shop):
    shop.configure(profiles=("surface", "probe", "openapi"), optional=("probe", "openapi"))
    shop.sees(BOTH).sees(ABSENT, profile="probe").sees(ABSENT, profile="openapi")
    for path in ("/", "/sites/shop"):
        page = await shop.page(path)
        assert "Looked for, and not offered: " in page
        assert '<span class="profile">probe' not in page


async def test_a_badge_url_works_alone_through_a_rename_and_opens_nothing_else(shop):
    page = await shop.sees(BOTH).page("/sites/shop", "0.0.0.0")
    badge = html.unescape(re.search('<img src="(/badge/.*?)"', page)[1])
    shop.configure(name="store")
    stranger, key = shop.client("0.0.0.0"), badge.partition("?")[2]
    assert "passing" in (await stranger.get(badge)).text
    for path in ("/badge/shop/probe.svg", "/badge/other/surface.svg", "/sites/shop", "/metrics"):
        assert (await stranger.get(f"{path}?{key}")).status_code == 401
    assert (await stranger.get(badge + "é")).status_code == 401
    assert "<bdi>store</bdi>" in await shop.page("/sites/shop")


async def test_a_tile_does_not_speak_for_the_watches_that_it_hides(shop):
    shop.configure(profiles=("surface", "probe", "a2a")).sees(BOTH).confirms(ONE)
    shop.sees(BOTH, profile="probe").sees(ABSENT, profile="a2a")
    for state, said in (("passing", "Passing"), ("absent", "Not offered")):
        page = await shop.page(f"/?state={state}")
        assert headline(page).startswith(f"{said}: 1 watch on 1 site")
        assert "open incident" not in page
    assert "1 open incident" in await shop.page("/?state=drifted")


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("state=unanswered", 1),
        ("state=drifted", 0),
        ("label=team%3Dweb", 0),
        ("q=Team%3DPayments-EU", 1),
        ("q=team%3Dpayments", 0),
        ("q=payments", 1),
        ("q=owner%3DÜmit+K", 1),
        ("site=shop&profile=probe", 0),
    ],
)
async def test_a_filtered_page_its_json_and_its_json_link_have_the_same_rows(shop, query, rows):
    shop.configure(labels={"team": "payments-eu", "owner": "ümit k"})
    shop.sees(BOTH).confirms(ONE).confirms(BOTH).sees(DOWN)
    for path, row in ((f"/?{query}", 'class="watch"'), (f"/incidents?all&{query}", "#1 ·")):
        page = await shop.page(path)
        link = html.unescape(re.search('href="([^"]*)">JSON', page)[1])
        asked = await shop.client().get(path, headers={"Accept": "application/json"})
        assert asked.json() == (await shop.client().get(link)).json()
        assert (page.count(row), len(asked.json())) == (rows, rows)
        assert "Clear the filters" in page
        assert ("No site fits" in page) == (not rows)


@pytest.mark.parametrize(
    ("checks", "word"),
    [([BOTH, THROTTLED], "inconclusive"), ([BOTH, DOWN], "no answer"), ([ABSENT], "not offered")],
)
async def test_a_badge_has_the_pages_word(shop, checks, word):
    assert f">{word} · " in await shop.sees(*checks).page("/badge/shop/surface.svg")


async def test_a_badge_of_what_is_not_watched_is_still_a_picture(shop):
    client = shop.sees(BOTH).configure(present=False).client()
    for name, accept in (("shop", "*/*"), ("nobody", "image/svg+xml,image/*,*/*;q=0.8")):
        badge = await client.get(f"/badge/{name}/surface.svg", headers={"Accept": accept})
        assert (badge.status_code, badge.headers["content-type"]) == (200, "image/svg+xml")
        assert ">not watched<" in badge.text


async def test_a_report_that_no_standard_defines_has_the_site_the_time_and_the_findings(shop):
    shop.configure(profiles=("content",)).sees(FAILS)
    report = (await shop.client().get("/api/observations/1/report")).json()
    assert (report["site"], report["observed_at"][:2]) == ("shop", "20")
    assert [each["outcome"] for each in report["findings"]] == ["pass", "fail", "pass"]


async def test_uptime_is_shown_rounded_down(shop):
    shop.now -= shop.now % 3600  # When a check is due depends on the hour's phase.
    shop.sees(BOTH, BOTH, DOWN, THROTTLED)
    assert "Last 24h 66.66% of 3m judged" in text(await shop.page("/sites/shop"))
