import asyncio
import base64
import logging

import pytest
from msgspec.structs import replace
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from monitor.alerts import retry
from monitor.alerts.redelivery import redeliver
from monitor.model.webhook import FORMATS
from monitor.secrets.secret import Secret
from monitor.store import outbox
from monitor.text.times import DAY, HOUR
from tests.alerts.kit import hook, literal, until
from tests.support.receiver import DROP, HANG, Receiver, Reply


def key(letter):
    return "whsec_" + base64.b64encode(letter * 32).decode()


def heard(receiver):
    return [(body["data"]["site"]["name"], body["type"][9:]) for body in receiver.events()]


async def test_standardwebhooks_verifies_a_delivery_with_either_key(harness, receiver):
    secrets = (literal(key(b"a")), literal(key(b"b")))
    headers = (("X-Team", literal("payments")), ("Webhook-Id", literal("forged")))
    harness.configure(hook(url=receiver.url, secrets=secrets, headers=headers))
    harness.open(summary="naïve \ud800 \x00")
    await harness.deliver()
    [request] = receiver.requests
    for letter in (b"a", b"b"):
        body = Verifier(key(letter)).verify(request.body, request.headers)
        assert body["data"]["summary"] == "naïve \ud800 \x00"
    with pytest.raises(WebhookVerificationError):
        Verifier(key(b"c")).verify(request.body, request.headers)
    assert request.headers["x-team"] == "payments"
    assert request.headers["webhook-id"] == harness.deliveries()[0].message_id


async def test_retries_keep_the_id_the_body_and_the_order(harness, receiver):
    receiver.answer(400, DROP)
    harness.configure(hook(url=receiver.url))
    async with harness.running():
        harness.resolve(harness.open())
        await until(harness.settled)
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.requests[:3]}) == 1
    assert heard(receiver) == [("shop", "opened"), ("shop", "resolved")]
    assert [result for _, result in harness.results] == [
        "failed",
        "failed",
        "delivered",
        "delivered",
    ]
    assert [each.attempts for each in harness.deliveries()] == [3, 1]


def test_waits_start_short_and_are_capped():
    waits = [retry.wait(failures, retry.Attempt("no")) for failures in (1, 5, 30, 10_000)]
    assert waits[0] <= 1 < waits[1] < 5
    assert all(200 < wait <= 300 for wait in waits[2:])


@pytest.mark.parametrize(
    "reply",
    [Reply(503, {"Retry-After": "600"}), Reply(429, body=b'{"retry_after": 600.5}')],
)
async def test_a_receiver_that_asks_for_a_rest_gets_it(harness, receiver, reply):
    receiver.answer(reply)
    harness.configure(hook(url=receiver.url))
    harness.open()
    async with harness.running():
        await until(lambda: harness.deliveries()[0].attempts)
        harness.open("blog")
        harness.skip(500)
        await asyncio.sleep(1.2)
        assert len(receiver.requests) == 1
        harness.skip(101)
        await until(harness.settled)


@pytest.mark.parametrize("how", ["restart", "clock back", "clock forward", "new url"])
async def test_no_long_wait_strands_a_delivery(harness, receiver, how):
    receiver.answer(Reply(503, {"Retry-After": "3000"}))
    harness.configure(hook(url=receiver.url))
    harness.open()
    async with harness.running():
        await until(lambda: harness.deliveries()[0].attempts)
        if how == "new url":
            harness.configure(hook(url=f"{receiver.url}2"))
        if how != "restart":
            harness.skip({"clock back": -DAY, "clock forward": DAY}.get(how, 0))
            await until(harness.settled)
    async with harness.running():
        await until(harness.settled)
    assert harness.states() == ["delivered"]


@pytest.mark.parametrize("poison", [500, HANG])
async def test_a_stuck_site_or_receiver_holds_up_no_other(harness, receiver, poison):
    receiver.status = lambda request: poison if b"shop" in request.body[:220] else 200
    with Receiver(HANG) as slow:
        harness.configure(hook("slow", slow.url), hook(url=receiver.url))
        harness.resolve(harness.open("shop"))
        async with harness.running():
            await until(lambda: receiver.requests and slow.requests)
            harness.resolve(harness.open("blog"))
            await until(lambda: len(receiver.accepted) == 2)
    assert heard(receiver) == [("blog", "opened"), ("blog", "resolved")]
    assert not any(b'resolved","time' in each.body for each in slow.requests)


@pytest.mark.parametrize("resolved_first", [True, False])
async def test_after_72_hours_an_opening_and_its_resolution_are_given_up_together(
    harness, receiver, resolved_first
):
    receiver.fail(404)
    harness.configure(hook(url=receiver.url))
    incident = harness.open()
    harness.skip(71 * HOUR)
    await harness.deliver()
    assert harness.states() == ["pending"]
    if resolved_first:
        harness.resolve(incident)
    harness.skip(HOUR)
    await harness.deliver()
    if not resolved_first:
        harness.resolve(incident)
    receiver.mend()
    await harness.deliver()
    assert [(each.state, each.reason) for each in harness.deliveries()] == [
        ("given_up", "the receiver answered 404 Not Found; check the url"),
        ("given_up", "its opening was given up"),
    ]
    assert harness.results == [("ops", "failed"), ("ops", "given_up")]

    redeliver(harness.db, harness.deliveries()[1:], harness.now())
    await harness.deliver()
    assert heard(receiver) == [("shop", "opened"), ("shop", "resolved")]


async def test_an_opening_sent_again_is_followed_by_its_resolution(harness, receiver):
    harness.configure(hook(url=receiver.url))
    harness.resolve(harness.open())
    await harness.deliver()
    redeliver(harness.db, harness.deliveries()[:1], harness.now())
    await harness.deliver()
    bodies = [each.body for each in receiver.requests]
    assert bodies[2:] == bodies[:2]


@pytest.mark.parametrize(
    ("form", "status", "state"),
    [
        ("standard", 204, "delivered"),
        ("standard", 302, "pending"),
        ("standard", 403, "pending"),
        ("standard", 410, "given_up"),
        ("slack", 400, "given_up"),
        ("slack", 429, "pending"),
        ("discord", 404, "given_up"),
        ("teams", 502, "pending"),
        ("alertmanager", 422, "given_up"),
    ],
)
async def test_a_status_decides_whether_to_try_again(harness, receiver, form, status, state):
    receiver.status = Reply(status, {"Location": receiver.url})
    harness.configure(hook(url=receiver.url, format=form))
    harness.open()
    await harness.deliver()
    assert (harness.states(), len(receiver.requests)) == ([state], 1)


async def test_what_was_sent_but_could_not_be_marked_is_not_sent_again(harness, receiver, caplog):
    harness.configure(hook(url=receiver.url))
    harness.resolve(harness.open())

    def lock(_):
        harness.db.execute("BEGIN IMMEDIATE")
        return 200

    receiver.answer(lock)
    async with harness.running():
        await until(lambda: "deliveries have to wait" in caplog.text)
        assert len(receiver.requests) == 1
        harness.db.conn.rollback()
        await until(harness.settled)
    assert len(receiver.requests) == 2


async def test_a_secret_is_read_when_it_is_used(harness, receiver, tmp_path):
    file = tmp_path / "url"
    harness.configure(replace(hook(), url=Secret("file", str(file))))
    harness.open()
    await harness.deliver()
    assert "cannot be read" in harness.deliveries()[0].reason
    file.write_text(f"{receiver.url}\n")
    await harness.deliver()
    assert harness.states() == ["delivered"]


async def test_no_failure_shows_a_secret_even_when_the_receiver_echoes_it(
    harness, receiver, caplog, tmp_path
):
    caplog.set_level(logging.DEBUG)
    receiver.status = lambda it: Reply(500, body=f"{it.path} {it.headers} {it.body}".encode())
    url = f"http://user:PLANTED@127.0.0.1:{receiver.port}/PLANTED?token=PLANTED"
    planted = {
        "secrets": (literal("whsec_PLANTED0"),),
        "routing_key": literal("PLANTED"),
        "headers": (("X-Key", literal("PLANTED")),),
    }
    harness.configure(
        *(hook(form, url, format=form, **planted) for form in FORMATS if form != "apprise"),
        hook("apprise", url.replace("http", "json"), format="apprise"),
        hook("unknown scheme", "nothing://PLANTED/PLANTED", format="apprise"),
        hook("no tls", url.replace("http", "https")),
        hook("bad url", "http://[PLANTED/PLANTED", format="discord"),
        hook("bad key", url, secrets=(literal("whsec_PLANTED!"),)),
        hook("bad header", url, headers=(("X-Key", literal("PLANTED\nPLANTED")),)),
    )
    harness.open()
    await harness.deliver()
    assert all(each.reason for each in harness.deliveries())
    assert len(receiver.requests) == len(FORMATS)
    assert "PLANTED" not in caplog.text
    assert "127.0.0.1" not in repr(outbox.recent(harness.db, 0))
    assert not [file for file in tmp_path.iterdir() if b"PLANTED" in file.read_bytes()]
