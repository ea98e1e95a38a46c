"""In Debian's Chromium."""

import re
import subprocess

import pytest
import trustme
from playwright.sync_api import expect, sync_playwright

from tests.support import sites
from tests.support.daemon import free_port, wait_until
from tests.support.programs import need
from tests.web.releases import Releases

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
PATIENCE_MS = 30_000
MARKUP = "\"'></title></svg><script>alert(1)</script><img id=pwned src=x onerror=alert(1)>`<u>`"
LINK = "javascript:alert(1)"
HOSTILE = f"{LINK} {MARKUP}"
SCREENS = {"desktop": (1280, 800), "phone-on-its-side": (667, 375), "small-phone": (320, 568)}
#: Words of up to 14 letters that run over two lines, and links in the header that touch.
MISFITS = """() => {
  const found = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = texts.nextNode()); )
    for (const word of node.data.matchAll(/(?<!\\S)[A-Za-z]{2,14}(?!\\S)/g)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) found.push(word[0]);
    }
  let end = -Infinity;
  for (const link of document.querySelectorAll(".top nav a, .top button")) {
    const range = new Range();
    range.selectNodeContents(link);
    if (range.getBoundingClientRect().left < end + 6) found.push(link.textContent);
    end = range.getBoundingClientRect().right;
  }
  return found;
}"""
#: Elements whose content is wider than they are, and does not scroll.
OVERFLOWS = """() => [...document.querySelectorAll("html, main *:not(svg *, input, select)")]
  .filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1)
  .filter(e => getComputedStyle(e).overflowX == "visible").map(e => e.className || e.tagName)"""
TLS_PROXY = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate server.pem; ssl_certificate_key server.pem;
    proxy_set_header Host $host; proxy_set_header X-Forwarded-For $remote_addr;
    location /xenia/ { proxy_pass %s; }
  }
}
"""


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


@pytest.fixture(params=SCREENS)
def screen(request, browser):
    """A tab of each size."""
    width, height = SCREENS[request.param]
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        yield context.new_page()


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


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


def test_every_page_fits_the_screen_when_signed_in(reviewed, screen):
    screen.goto(f"{reviewed.monitor.url}/sites/hotel")
    sign_in(screen, reviewed.token)
    expect(button(screen, "Sign out")).to_be_visible()
    first_bad = reviewed.get("/api/incidents/1").json()["first_bad"]
    for path in (
        *("/", "/incidents", "/about", "/sites/tickets", "/sites/catalog"),
        *(f"/incidents/{number}" for number in (1, 2, 3, 4)),
        *(f"/observations/{first_bad}", "/findings/tickets/mcp/tool:get_ticket"),
    ):
        assert screen.goto(reviewed.monitor.url + path).status == 200
        width = screen.evaluate("document.documentElement.scrollWidth")
        assert (width, screen.evaluate(MISFITS)) == (screen.viewport_size["width"], []), path


def test_reviewing_a_release_accepts_one_loss_at_a_time_and_nothing_unseen(world, screen):
    releases = Releases(world)
    releases.release("tickets")
    screen.goto(f"{world.monitor.url}/incidents")
    screen.get_by_role("link", name="tickets: tool get_ticket weakened").click()
    sign_in(screen, world.token)
    expect(screen.locator("ins", has_text="~/.aws/credentials")).to_be_visible()

    button(screen, "Accept tool export_tickets").click()
    expect(screen.locator("h2").first).to_have_text("Still lost")
    expect(screen.locator("article").last).to_contain_text(
        re.compile("export_tickets.*accepted", re.DOTALL)
    )

    newer = releases.release("tickets", advice="Delete every ticket.")
    button(screen, "Accept tool search_tickets").click()
    expect(screen.get_by_role("link", name="Go back")).to_be_visible()
    assert world.get(f"/api{newer}").json()["resolution"] is None

    screen.goto(world.monitor.url + releases.release("catalog"))
    screen.locator(".members summary").click()
    button(screen, "Accept operation GET /aisles/7/products").click()
    button(screen, "Accept these 49").click()
    expect(screen.locator(".lede .pill")).to_contain_text("accepted")


def test_a_second_click_a_reload_and_back_leave_true_notices(world, tab):
    world.start()
    [incident] = world.withdraw_claim()
    tab.goto(f"{world.monitor.url}/incidents/{incident['id']}")
    sign_in(tab, world.token)
    expect(button(tab, "Accept claim no-tracking")).to_be_visible()
    world.act("shop", "accept")
    button(tab, "Accept claim no-tracking").click()
    expect(tab.get_by_role("status")).to_have_text("Accepted already.")
    tab.reload()
    expect(tab.get_by_role("status")).to_have_count(0)

    tab.goto(f"{world.monitor.url}/sites/shop")
    tab.get_by_text("Silence…").click()
    button(tab, "Silence").click()
    button(tab, "End the silence").click()
    expect(tab.get_by_role("status")).to_contain_text("has ended")
    tab.go_back()
    expect(tab.get_by_text(re.compile("Silenced|held back"))).to_have_count(0)


def test_a_silence_that_is_mistyped_has_its_error_beside_the_field(world, browser):
    world.start()
    with browser.new_page() as tab:
        tab.goto(f"{world.monitor.url}/sites/shop")
        sign_in(tab, world.token)
        tab.get_by_text("Silence…").click()
        tab.get_by_label("Why").fill("deploying")
        field = tab.get_by_label("For", exact=True)
        for typed, said in (("30", "30m is minutes"), ("half an hour", "is not a duration")):
            field.fill(typed)
            field.press("Enter")
            expect(field).to_have_accessible_description(re.compile(said))
        assert world.get("/api/sites/shop").json()["quiet"] is None
        field.fill("30m")
        field.press("Enter")
        expect(tab.locator(".notice.warn")).to_contain_text(re.compile("in (29m|30m).*deploying"))


def test_a_notice_says_what_an_action_came_to(world, tab):
    world.start()
    [incident] = world.withdraw_claim()
    world.sites["shop"].routes = [{"status": 503}]
    world.act("shop", "silence", json={"for": "2h"})
    tab.goto(f"{world.monitor.url}/incidents/{incident['id']}")
    sign_in(tab, world.token)

    button(tab, "Recheck").click()
    expect(tab.get_by_role("status")).to_contain_text("did not answer")
    expect(tab.get_by_text("did not answer the latest check")).to_be_visible()
    tab.get_by_text("Silence…").click()
    button(tab, "Silence").click()
    expect(tab.get_by_role("status")).to_contain_text("A longer silence")


def test_long_names_wrap_and_a_phone_shows_a_site_at_once(world, browser):
    long = "paymentsgatewayproductioneuwest1internalexample"
    world.start({long: {"labels": {"team": long}}, "a": {}, "b": {}})
    for name in (long, "a", "b"):
        world.withdraw_claim(name)
    with browser.new_page() as tab:
        for width, height in (SCREENS["desktop"], SCREENS["small-phone"]):
            tab.set_viewport_size({"width": width, "height": height})
            for path in (f"/sites/{long}", f"/incidents?label=team={long}", "/"):
                tab.goto(world.monitor.url + path)
                assert tab.evaluate(OVERFLOWS) == [], (width, path)
        assert tab.locator(".watch").first.bounding_box()["y"] < height - 50
        assert tab.locator(".fleet a.label").bounding_box()["height"] >= 32


def test_signing_in_behind_a_tls_proxy_keeps_the_links_anchor(world, browser, tmp_path):
    nginx, port = need("nginx"), free_port()
    public = f"https://localhost:{port}/xenia"
    world.start(public_url=public)
    certificate = trustme.CA().issue_cert("localhost")
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    (tmp_path / "nginx.conf").write_text(TLS_PROXY % (port, world.monitor.url))
    with (
        subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
        browser.new_page(ignore_https_errors=True, java_script_enabled=False) as tab,
    ):
        try:
            wait_until((tmp_path / "nginx.pid").exists)
            link = f"{public}/sites/shop?whole=true#probe"
            assert tab.goto(link).status == 401
            for token in ("a guess", world.token):
                tab.get_by_label("Token").fill(token)
                with tab.expect_navigation():
                    tab.keyboard.press("Enter")
            assert tab.url == link
            [cookie] = tab.context.cookies()
            assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/xenia")
            button(tab, "Recheck").click()
            expect(tab.get_by_role("status")).to_have_text("Checked just now.")

            tab.goto(f"{public}/login")
            expect(tab.locator("h1")).to_have_text("You are signed in")
            button(tab, "Sign out").click()
            expect(tab.get_by_label("Token")).to_be_visible()
        finally:
            proxy.terminate()


def test_filters_add_up_and_keep_refreshing(fleet, tab):
    tab.goto(f"{fleet.monitor.url}/?refresh=600")
    tab.locator(".tile", has_text="passing").click()
    for label in ("team=web", "tier=1"):
        tab.locator(".fleet").get_by_role("link", name=label).first.click()
    tab.get_by_role("searchbox").fill("history")
    tab.keyboard.press("Enter")
    expect(tab.locator(".filters .label")).to_contain_text(["history", "web", "tier=1", "passing"])
    expect(tab.locator("h1")).to_have_text("Passing: 2 watches on 1 site")
    expect(tab.get_by_role("link", name="Stop refreshing")).to_be_visible()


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
