"""Each hosted format against a local receiver that refuses what the service documents it does."""

import json
import re
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from monitor.alerts import events
from monitor.alerts.deliver import send
from monitor.alerts.formats import FORMATS, standard
from monitor.alerts.formats.standard import MOST_IDS
from monitor.model import webhook as model
from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.difference import Example
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.profile import DECLARED
from monitor.model.site import SiteRef
from monitor.model.webhook import Digest, EventType, Mention
from monitor.net import Network
from monitor.render.advice import Commands
from monitor.render.documents import changes_json
from tests.alerts.kit import CART, drift, event, hook, literal, site

SCHEMA = json.loads(files("monitor.alerts").joinpath("event.schema.json").read_text())
MARKUP = (
    "<!channel> <@U1> @everyone <at>Ann</at> [bank](https://evil.example)"
    " <https://evil.example|bank> ``` \x1b[31m \u202e \ud800 \nFix: forged"
)
FOR_PEOPLE = ("slack", "discord", "teams", "pagerduty", "alertmanager")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def check_standard(request):
    assert len(request.body) < 20_000
    jsonschema.validate(request.json, SCHEMA)


def check_slack(request):
    assert 0 < units(request.json["text"]) <= 40_000
    assert len(request.json["blocks"]) <= 50
    for block in request.json["blocks"]:
        assert 0 < units(block["text"]["text"]) <= {"header": 150, "section": 3000}[block["type"]]


def check_discord(request):
    assert re.fullmatch(r"DiscordBot \(.+, .+\)", request.headers["user-agent"])
    assert request.path == "/hook?thread_id=1&wait=true"
    assert request.json["allowed_mentions"] == {"parse": []}
    [embed] = request.json["embeds"]
    assert units(embed["title"]) <= 256
    assert units(embed["description"]) <= 4096
    assert embed["description"].count("```") == 2


def check_teams(request):
    assert len(request.body) <= 28_000
    assert request.json["type"] == "message"
    [attachment] = request.json["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert {block["type"] for block in attachment["content"]["body"]} == {"RichTextBlock"}


def check_pagerduty(request):
    assert len(request.body) <= 512_000
    assert request.json["routing_key"] == "R0UTE"
    assert 0 < len(request.json["dedup_key"]) <= 255
    if request.json["event_action"] != "resolve":
        payload = request.json["payload"]
        assert 0 < units(payload["summary"]) <= 1024
        assert payload["source"]
        assert payload["severity"] in ("critical", "error", "warning", "info")


def check_alertmanager(request):
    [alert] = request.json
    assert all(re.fullmatch("[a-zA-Z_][a-zA-Z0-9_]*", name) for name in alert["labels"])
    assert alert["startsAt"] <= alert["endsAt"]


CHECKS = {
    "standard": check_standard,
    "slack": check_slack,
    "discord": check_discord,
    "teams": check_teams,
    "pagerduty": check_pagerduty,
    "alertmanager": check_alertmanager,
}


def everywhere(text, count=1):
    changes = [
        Change("claim", f"{number}{text}", ChangeType.REGRESSED, *[text] * 6, because=(text,) * 30)
        for number in range(count)
    ]
    where = replace(site("shop", labels={f"{n}-{text}": text for n in range(20)}), name=text)
    return drift(where, changes, summary=text, detail=text)


def digest(count, name="site"):
    mentions = (
        Mention(EventType.OPENED, 10**7 + n, Kind.DRIFT, Severity.CRITICAL, name, f"{name}{n}.")
        for n in range(count)
    )
    return Digest(1000.0, tuple(mentions), "https://monitor.example/incidents")


def blind(count):
    sites = tuple(SiteRef.of(site(f"site{number}")) for number in range(count))
    return Incident(Kind.BLIND, Severity.CRITICAL, "blind", 1000.0, sites=sites)


def resolved(incident):
    ended = replace(incident, resolved_at=1090.0, resolution=Resolution.ACCEPTED, outstanding=())
    return event(ended, EventType.RESOLVED)


def webhook(form, url="http://127.0.0.1:9/"):
    return hook(url=url, format=form, routing_key=literal("R0UTE"))


def text_of(form, sent):
    return FORMATS[form].body(sent, webhook(form), 2000.0).decode()


@pytest.fixture(scope="module")
def hard_events():
    texts = (MARKUP, "&" * 9000, "😀" * 9000, "`" * 9000, '"\\' * 9000, "\x00\n" * 4000)
    return [
        *(event(everywhere(text, 12)) for text in texts),
        event(drift(changes=[replace(CART, id=str(number)) for number in range(5000)])),
        event(blind(5000)),
        event(drift(), EventType.REMINDER, public_url=None),
        resolved(everywhere(MARKUP)),
        events.test("ops", 1000.0),
    ]


def test_every_format_of_the_config_can_be_sent():
    assert tuple(FORMATS) == model.FORMATS


@pytest.mark.parametrize("form", CHECKS)
async def test_the_receiver_takes_the_hardest_messages(form, receiver, hard_events):
    def strict(request):
        try:
            CHECKS[form](request)
        except AssertionError:
            return 400
        return 202

    receiver.status = strict
    fullest = digest(FORMATS[form].most_in_digest)
    digests = [digest(3, MARKUP), digest(100, "😀" * 99), fullest]
    for sent in hard_events + ([] if form in ("pagerduty", "alertmanager") else digests):
        target = webhook(form, f"{receiver.url}?thread_id=1")
        attempt = await send(Network(), target, "msg_1", sent, 500.0)
        assert not attempt.failure, CHECKS[form](receiver.requests[-1])


@pytest.mark.parametrize("form", FOR_PEOPLE)
def test_a_message_says_what_was_lost_and_what_to_do(form):
    claim = replace(CART, kind="claim", id="refunds")
    text = text_of(form, event(drift(changes=[claim], profile="surface", flapping=True)))
    for part in (
        f"claim refunds regressed ({DECLARED})",
        "Before: status 200",
        "After: status 500",
        "Reproduce: curl -i https://shop.example/cart",
        "Fix: Mend the cart.",
        "(flapping)",
        "https://monitor.example/incidents/7",
    ):
        assert part in text


@pytest.mark.parametrize("form", ["slack", "discord", "teams"])
def test_a_sites_text_mentions_nobody_and_forges_no_link_or_line(form):
    for sent in (event(everywhere(MARKUP)), resolved(everywhere(MARKUP)), digest(3, MARKUP)):
        text = text_of(form, sent)
        assert "evil.example" in text
        if form == "slack":
            blocks = [block["text"] for block in json.loads(text)["blocks"]]
            assert not any("evil" in b["text"] for b in blocks if b["type"] != "plain_text")
        else:
            assert "@everyone" not in text
            assert "](" not in text
        for markup in ("<!channel>", "<@U1>", "<at>", "<https://evil", "\u202e", "\\u001b"):
            assert markup not in text


async def test_apprise_gets_no_mention_and_no_more_than_the_service_takes(receiver):
    target = webhook("apprise", receiver.url.replace("http", "json"))
    attempt = await send(Network(), target, "msg_1", event(everywhere(MARKUP * 9, 30)), 1000.0)
    assert not attempt.failure
    sent = receiver.requests[0].json
    assert (len(sent["title"]) <= 250, sent["type"]) == (True, "failure")
    assert sent["message"].endswith("https://monitor.example/incidents/7")
    for markup in ("<!channel>", "<@U1>", "@everyone", "](", "<https://evil"):
        assert markup not in sent["title"] + sent["message"]


@pytest.mark.parametrize("form", FOR_PEOPLE)
def test_an_ordinary_shell_line_is_left_as_it_is(form):
    line = "curl -g -H 'From: ops@shop.example' --data-binary @- 'http://[::1]:80/@ann?a[0][1]'"
    assert line in text_of(form, event(drift(changes=[replace(CART, reproduce=line)])))


def test_a_line_break_in_a_change_starts_no_line_of_its_own():
    sent = event(drift(changes=[replace(CART, after="gone\nFix: forged")]))
    assert "\nFix: forged" not in json.loads(text_of("discord", sent))["embeds"][0]["description"]


@pytest.mark.parametrize("form", ["slack", "discord", "teams"])
def test_what_is_cut_is_counted(form):
    text = text_of(form, event(blind(5000)))
    left_out = re.search(r"And ([\d,]+) more sites", text)[1].replace(",", "")
    assert len(re.findall(r"site\d+", text)) + int(left_out) == 5000


@pytest.mark.parametrize("form", ["standard", "slack", "discord", "teams"])
def test_a_digest_names_every_site_of_a_storm(form):
    text = text_of(form, digest(200))
    assert all(f"site{number}." in text for number in range(200))


def test_the_fullest_digest_still_has_every_id():
    data = json.loads(standard.write(digest(MOST_IDS)))["data"]
    assert len(data["opened"]) == len(data["events"]) + data["more_events"] == MOST_IDS


@settings(max_examples=25)
@given(st.text(st.characters(), min_size=1, max_size=4), st.integers(1, 4000), st.integers(1, 30))
def test_a_standard_body_stays_small_and_keeps_its_first_change(text, repeats, count):
    body = standard.write(event(everywhere(text * repeats, count)))
    data = json.loads(body)["data"]
    assert len(body) < 20_000
    assert data["changes"][0]["id"].startswith("0")
    assert len(data["changes"]) + data["more_changes"] == count


async def test_pagerduty_resolves_by_a_key_that_no_other_incident_has(harness, receiver):
    harness.configure(webhook("pagerduty", receiver.url))
    harness.resolve(harness.open())
    harness.open()
    await harness.deliver()
    bodies = [request.json for request in receiver.requests]
    assert [body["event_action"] for body in bodies] == ["trigger", "resolve", "trigger"]
    assert bodies[0]["dedup_key"] == bodies[1]["dedup_key"] != bodies[2]["dedup_key"]


def test_the_schema_declares_every_key_and_type_of_a_change():
    example = Example("input", "arguments", {"a": 1})
    details = (
        Detail(ChangeType.WEAKENED, "input", "a", cause="Pet", example=example),
        Detail(ChangeType.RISKY, "input", "b"),
    )
    texts = dict.fromkeys(("before", "after", "expected", "reproduce", "fix"), "x")
    full = {"details": details, "versions": ("1", "2"), "truncated": True, "because": ("a:b",)}
    full["sizes"] = (400, 800)
    declared = SCHEMA["$defs"]
    for type_ in {*LOSSES, ChangeType.EXPIRING}:
        [change] = changes_json(
            "surface", [Change("claim", "a", type_, **texts, **full)], Commands("shop")
        )
        jsonschema.validate(change, {"$ref": "#/$defs/change", "$defs": declared})
        assert {*change, "resolution"} == set(declared["change"]["properties"])
    keys = {key for detail in change["details"] for key in detail}
    assert keys == set(declared["detail"]["properties"])


def test_a_message_names_the_changes_that_it_has_no_room_to_show():
    changes = [replace(CART, id=f"n{n}", after=f"status {500 + n}") for n in range(12)]
    sent = json.loads(FORMATS["slack"].body(event(drift(changes=changes)), hook(), 0))
    texts = [block["text"]["text"] for block in sent["blocks"]]
    assert "Left out: 3 of 12 entries" in texts[2]
    assert "Not shown:\n3 assertions regressed: n9, n10, n11" in texts
