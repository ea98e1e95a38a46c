"""In Debian's Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import sites
from tests.support.programs import need

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
PATIENCE_MS = 30_000
MARKUP = "\"'></title></svg><script>alert(1)</script><img id=pwned src=x onerror=alert(1)>`<u>`"
LINK = "javascript:alert(1)"
HOSTILE = f"{LINK} {MARKUP}"


@pytest.fixture(scope="module")
def browser():
    chromium = need("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def tab(browser):
    """On a small phone. A complaint in its console, such as a breach of the CSP, fails the test."""
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page, complaints = context.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("dialog", lambda dialog: (complaints.append("a script ran"), dialog.dismiss()))
        yield page
    assert complaints == []


def sign_in(tab, token):
    tab.get_by_role("link", name="Sign in to").click()
    tab.get_by_label("Token").fill(token)
    tab.keyboard.press("Enter")


def test_from_an_alerts_link_to_accepting_to_a_green_fleet(world, browser):
    world.start(public_url=world.monitor.url + "/xenia")
    world.withdraw_claim()
    world.receiver.wait_for(1, "incident.opened")
    [alert] = world.receiver.events("incident.opened")
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(alert["data"]["url"])
        expect(tab.locator("h1")).to_contain_text("claim no-tracking withdrawn")

        sign_in(tab, world.token)
        tab.get_by_role("button", name="Accept").press("Enter")

        expect(tab.get_by_role("status")).to_contain_text("Accepted")
        expect(tab.locator(".lede .pill")).to_contain_text("accepted")
        tab.get_by_role("link", name="Fleet").press("Enter")
        expect(tab.locator("h1")).to_have_text("No trouble seen on 1 site")
        expect(tab.locator(".watch .pill.ok")).to_have_text(["✓passing"] * 2)
    world.receiver.wait_for(1, "incident.resolved")


def test_the_buttons_recheck_silence_and_end_a_silence(world, tab):
    world.start({"shop/eu: 店": {}})
    tab.goto(world.monitor.url)
    tab.get_by_role("link", name="shop/eu: 店").click()
    sign_in(tab, world.token)

    tab.get_by_role("button", name="Recheck").click()
    expect(tab.get_by_text("over the last 2 checks")).to_have_count(2)
    tab.get_by_text("Silence…").click()
    tab.get_by_label("Why").fill("deploying")
    tab.keyboard.press("Enter")
    expect(tab.locator(".notice.warn")).to_contain_text("deploying")
    tab.get_by_role("button", name="End the silence").click()
    expect(tab.get_by_role("status")).to_contain_text("has ended")
    expect(tab.locator(".notice.warn")).to_have_count(0)


def test_another_sites_form_cannot_act_for_a_signed_in_browser(world, browser):
    world.start()
    form = f'<form method=post action="{world.monitor.url}/api/sites/shop/silence"><button>Go'
    with sites.serve([sites.route("/", sites.HTML, text=form)]) as other, browser.new_page() as tab:
        tab.goto(f"{world.monitor.url}/sites/shop")
        sign_in(tab, world.token)
        expect(tab.get_by_role("button", name="Sign out")).to_be_visible()
        tab.goto(other.origin)
        tab.get_by_role("button").click()
        expect(tab.locator("h1")).to_have_text("The request came from another site")
    assert world.get("/api/sites/shop").json()["quiet"] is None


def hostile_routes(*, lost):
    """Markup in every field that a site controls. `lost` breaks what they promise."""
    odd = f"{HOSTILE} \x1b\u202e\ud800 {'w' * 100}"
    scope = ["GET /"] if lost else ["GET /", odd]
    surface = sites.surface_routes([sites.claim("c", statement=odd, scope=scope)])
    manifest = surface[0]["json"]
    manifest["not_covered"] = [odd]
    manifest["service"] |= {"name": MARKUP, "description": odd}
    manifest["resources"][0]["description"] = odd
    checks = [{"json": "$.ok", "equals": True}, {"header": "x-a", "present": False}]
    assertion = sites.assertion(odd, "/a", checks, headers={"X-B": HOSTILE}) | {"describe": odd}
    affordance = sites.affordance(LINK, odd) | {"describe": odd, "via": {"path": LINK}}
    headers = [["Content-Type", HOSTILE], ["X-A", HOSTILE], ["Vary", HOSTILE]]
    broken = [{"path": path, "headers": headers, "json": {"ok": odd}} for path in ("/", "/a")]
    return [*(broken if lost else []), *surface, *sites.probe_routes([assertion], [affordance])]


def test_markup_and_script_urls_from_a_site_stay_text_and_fit_a_phone(world, tab):
    name = HOSTILE
    world.start({name: {"labels": {"team": HOSTILE}}}, {name: hostile_routes(lost=False)})
    assert len(world.change(name, hostile_routes(lost=True))) == 2
    world.act(name, "silence", json={"why": HOSTILE})
    moved = {"status": 302, "headers": [["Location", LINK], ["Content-Type", HOSTILE]]}
    world.change(name, [moved | {"text": HOSTILE}])
    incidents = world.get("/api/incidents").json()
    site = "/sites/" + world.sites[name].origin.removeprefix("http://")

    for path in (
        *("/", "/incidents", site, f"/?q={MARKUP}&label=a={MARKUP}"),
        *(f"/incidents/{incident['id']}" for incident in incidents),
        *(f"/observations/{id_}" for id_ in (1, 2, 5, 6, 9, 10)),
    ):
        assert tab.goto(world.monitor.url + path).status == 200
        assert tab.locator("script, u, #pwned, [onerror], [style]").count() == 0, path
        targets = tab.locator("[href], [src], [action]").evaluate_all(
            "all => all.map(e => e.getAttribute('href') || e.getAttribute('action') || e.src)"
        )
        assert all(to.startswith(("/", "#", "http://127.0.0.1:")) for to in targets), path
        shown = tab.locator("main").text_content()
        assert "<script>alert(1)</script>" in shown, path
        assert not {"\x1b", "\u202e", "\ufffd"} & set(shown), path
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
