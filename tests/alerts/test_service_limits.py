"""The pace, the waits and the sizes that each hosted service allows."""

import asyncio
import json
from itertools import pairwise

import apprise
import pytest

from monitor.alerts import retry
from monitor.alerts.deliver import send
from monitor.alerts.formats import FORMATS
from monitor.alerts.rate_limits import Throttle
from monitor.alerts.redelivery import redeliver
from monitor.config.load import load_config
from monitor.net import Network
from tests.alerts.kit import drift, event, hook, until
from tests.alerts.test_formats import everywhere, text_of, webhook
from tests.support.daemon import site_table, webhook_table
from tests.support.receiver import DROP, Reply


@pytest.mark.parametrize(
    ("form", "messages", "seconds"),
    [("slack", 1, 1), ("discord", 5, 2), ("teams", 25, 300), ("pagerduty", 120, 60)],
)
def test_a_backlog_goes_as_fast_as_the_service_allows_and_no_faster(form, messages, seconds):
    throttle, now, sent = Throttle(FORMATS[form].limits), 0.0, []
    while len(sent) < 400:
        now = throttle.opens_at(now)
        assert throttle.room(now)
        throttle.start()
        throttle.finish(now)
        sent.append(now)
    assert min(b - a for a, b in zip(sent, sent[messages:], strict=False)) == seconds


@pytest.mark.parametrize("once", [True, False], ids=["once", "daemon"])
async def test_two_webhooks_with_one_slack_url_post_once_a_second_in_all(harness, receiver, once):
    harness.configure(*(hook(name, receiver.url, format="slack") for name in ("ops", "dev")))
    harness.open("shop")
    harness.open("blog")
    if once:
        await harness.deliver()
    else:
        async with harness.running():
            await until(harness.settled)
    assert harness.states() == ["delivered"] * 4
    assert all(b.at - a.at >= 1 for a, b in pairwise(receiver.requests))


def test_the_default_rate_for_teams_leaves_room_for_digests(tmp_path):
    path = tmp_path / "sites.toml"
    teams_table = webhook_table("https://teams.example/hook", format="teams")
    path.write_text(site_table("https://shop.example") + teams_table)
    [teams] = load_config(path).webhooks
    assert (300 / teams.rate.seconds + 1) * teams.rate.messages <= 25


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("/api/webhooks/1/token", 2000),
        ("/api/v6/webhooks/1/token", 2000),
        ("/api/v10/webhooks/1/token", 2.0),
        ("/relay", 2000),
        ("/relay", 2),
    ],
)
async def test_discords_wait_is_read_in_the_unit_of_its_api_version(receiver, path, asked):
    body = json.dumps({"retry_after": asked}).encode()
    receiver.answer(Reply(429, {"Retry-After": int(asked)}, body))
    target = webhook("discord", f"http://127.0.0.1:{receiver.port}{path}")
    assert (await send(Network(), target, "msg_1", event(drift()), 1000.0)).retry_after == 2


@pytest.mark.parametrize("answer", [429, 503, DROP])
async def test_pagerduty_is_tried_again_after_30_seconds(receiver, answer):
    receiver.answer(answer)
    attempt = await send(Network(), webhook("pagerduty", receiver.url), "msg_1", event(drift()), 0)
    assert retry.wait(1, attempt) == 30


async def test_once_sends_nothing_more_to_a_receiver_that_asks_for_a_long_wait(harness, receiver):
    receiver.answer(Reply(429, {"Retry-After": "600"}))
    harness.configure(hook(url=receiver.url, format="slack"))
    harness.open("shop")
    harness.open("blog")
    await asyncio.wait_for(harness.deliver(), 60)
    assert (harness.states(), len(receiver.requests)) == (["pending"] * 2, 1)


async def test_a_deleted_discord_webhook_gets_no_request_until_a_redelivery(harness, receiver):
    receiver.answer(404)
    harness.configure(hook(url=receiver.url, format="discord"))
    async with harness.running():
        for name in ("shop", "blog"):
            harness.open(name)
            await until(harness.settled)
        assert (harness.states(), len(receiver.requests)) == (["given_up"] * 2, 1)
        redeliver(harness.db, harness.deliveries(), harness.now())
        await until(harness.settled)
    assert harness.states() == ["delivered"] * 2


@pytest.mark.parametrize(
    ("public_url", "linked"),
    [
        ("http://monitor:19366", False),
        ("http://localhost", False),
        ("http://[::1]:19366", False),
        ("http://10.0.0.5:19366", True),
        ("https://monitor.example/xenia", True),
    ],
)
def test_a_link_that_discord_would_refuse_is_sent_as_text(public_url, linked):
    sent = event(everywhere("x" * 9000, 12), public_url=public_url)
    [embed] = json.loads(text_of("discord", sent))["embeds"]
    assert (embed.get("url"), embed["description"].endswith(sent.url)) == (
        (sent.url, False) if linked else (None, True)
    )
    assert len(embed["description"]) <= 4096


@pytest.mark.parametrize("text", ["x" * 9000, "a <b> *c* " * 900], ids=["plain", "markup"])
@pytest.mark.parametrize(
    "url",
    [
        f"discord://{'1' * 18}/{'a' * 68}",
        f"discord://{'1' * 18}/{'a' * 68}?format=markdown",
        "tgram://123456789:abcdefg_hijklmnop/12345",
        f"twilio://AC{'a' * 32}:{'b' * 32}@15551230000/15551230001",
        f"pover://{'u' * 30}@{'a' * 30}",
        "ntfy://127.0.0.1:9/alerts",
    ],
    ids=lambda url: url.partition(":")[0],
)
async def test_apprise_hands_a_service_no_more_than_it_takes(url, text, monkeypatch):
    service, handed = apprise.Apprise.instantiate(url), []

    def record(_, body, title="", **__):
        handed.append((title, body))
        return True

    monkeypatch.setattr(type(service), "send", record)
    target = hook(url=url, format="apprise")
    attempt = await send(Network(), target, "msg_1", event(everywhere(text, 12)), 1000.0)
    assert not attempt.failure
    [(title, body)] = handed
    assert "Critical" in title + body
    assert len(title) <= service.title_maxlen
    shared = len(title) + 2 if service.overflow_amalgamate_title else 0
    assert len(body) + shared <= service.body_maxlen
