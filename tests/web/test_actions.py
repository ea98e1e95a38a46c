import pytest

from monitor.model.profile import DECLARED
from tests.support import sites
from tests.support.daemon import site_table


def test_recheck_answers_once_every_profile_is_recorded(world):
    world.start({"a/b c": {}})
    before = [row["observation"] for row in world.monitor.watches()]
    after = world.act("a/b c", "recheck").json()["watches"]
    assert len(after) == 2
    assert min(row["observation"] for row in after) > max(before)


def test_accepting_one_incident_leaves_the_other_open(world):
    world.start()
    world.withdraw_claim()
    cart = [sites.route("/cart", status=500), *world.sites["shop"].routes]
    claim, checkout = world.change("shop", cart)

    done = world.act("shop", "accept", json={"incident": claim["id"]}).json()

    assert [change["id"] for change in done["accepted"]] == ["no-tracking"]
    assert [each["id"] for each in world.get("/api/incidents").json()] == [checkout["id"]]
    world.receiver.wait_for(1, "incident.resolved")
    again = world.act("shop", "accept", params={"incident": claim["id"]})
    assert (again.status_code, again.json()["code"]) == (409, "cannot_accept")


def test_an_accepted_claim_is_still_only_declared(world):
    world.start({"api": {}, "json": {}, "terminal": {}})
    for name in world.sites:
        world.withdraw_claim(name)

    [change] = world.act("api", "accept").json()["accepted"]

    assert change["note"] == DECLARED
    assert world.monitor.json("accept", "json")["accepted"][0]["note"] == DECLARED
    assert DECLARED in world.monitor.run("accept", "terminal").stdout


def test_a_required_loss_cannot_be_accepted_and_the_page_says_so(world):
    world.start({"shop": {"require": ["claim:no-tracking"]}})
    [incident] = world.withdraw_claim()

    refused = world.act("shop", "accept")

    assert (refused.status_code, refused.json()["code"]) == (409, "required_loss")
    assert "claim:no-tracking" in refused.json()["detail"]
    page = world.page(f"/incidents/{incident['id']}")
    assert "cannot be accepted" in page
    assert "Sign in to recheck" in page


def test_a_silence_holds_an_alert_until_it_is_ended(world):
    world.start()
    made = world.act("shop", "silence", data={"for": "2 hours", "why": "déploy <b>"}).json()
    assert world.monitor.json("silences") == [made]
    assert world.get("/api/sites/shop").json()["quiet"] == {
        "until": made["ends_at"],
        "why": "déploy <b>",
    }
    [incident] = world.break_cart()
    assert "Nobody yet" in world.page(f"/incidents/{incident['id']}")

    assert world.act("shop", "unsilence").json() == [made]
    world.receiver.wait_for(1, "incident.opened")


def test_json_is_read_even_when_curl_calls_it_a_form(world):
    world.start()
    form = world.bearer | {"Content-Type": "application/x-www-form-urlencoded"}
    body = '{"for": 90, "why": "a=b \\ud800"}'
    made = world.post("/api/sites/shop/silence", headers=form, content=body).json()
    assert made["why"] == "a=b \ud800"
    assert "a=b \\ud800" in world.page("/sites/shop")


def test_a_site_that_left_the_config_keeps_its_page_and_takes_no_action(world):
    world.start({"shop": {}, "blog": {}})
    world.monitor.configure(site_table(world.sites["blog"].origin, "blog"), token=world.token)
    world.monitor.reload()
    assert "has left the config" in world.page("/sites/shop")
    assert world.act("shop", "recheck").status_code == 404


@pytest.mark.parametrize(
    ("action", "options", "status", "told"),
    [
        ("silence", {"json": {"for": "soon"}}, 400, "is not a duration"),
        ("silence", {"json": {"for": -1}}, 400, "is not a duration"),
        ("silence", {"json": {"why": ["a"]}}, 400, "must be text"),
        ("silence", {"json": {"duration": "1h"}}, 400, "takes for and why"),
        ("silence", {"json": ["1h"]}, 400, "JSON object"),
        ("silence", {"content": b'{"a":' + b"[" * 9000}, 400, "JSON object"),
        ("silence", {"content": b"why=%ff"}, 400, "UTF-8"),
        ("silence", {"data": {"why": "x" * 300_000}}, 413, "262,144 bytes"),
        ("silence", {"files": {"for": b"1h"}}, 415, "application/json"),
        ("accept", {"data": {"incident": ""}}, 400, "whole number"),
        ("accept", {"json": {"incident": True}}, 400, "whole number"),
        ("accept", {"json": {"id": 2}}, 400, "takes incident"),
        ("accept", {"json": {"incident": 99}}, 409, "no incident 99"),
    ],
)
def test_a_bad_body_names_the_fix_and_changes_nothing(fleet, action, options, status, told):
    def state():
        site = fleet.get("/api/sites/shop").json()
        # Uptime moves with the clock.
        return site | {"uptime": None, "watches": [w | {"uptime": None} for w in site["watches"]]}

    before = state()
    refused = fleet.act("shop", action, **options)
    assert refused.status_code == status
    assert told in refused.json()["detail"]
    assert state() == before
