import asyncio

from monitor.alerts.batching import GATHER
from monitor.alerts.redelivery import redeliver
from monitor.model.webhook import Rate
from monitor.store import outbox
from tests.alerts.kit import hook, until


def storm(harness, count):
    return [harness.open(f"site{number}") for number in range(count)]


def types(receiver):
    return [body["type"] for body in receiver.events()]


async def test_past_the_rate_one_digest_sums_up_the_rest(harness, receiver):
    harness.configure(hook(url=receiver.url, rate=Rate(3, 3600)))
    opened = storm(harness, 40)
    async with harness.running():
        await until(lambda: len(receiver.requests) >= 3)
        harness.skip(GATHER)
        await until(harness.settled)
        assert types(receiver) == ["incident.opened"] * 3 + ["digest"]
        digest = receiver.events()[-1]["data"]
        assert digest["opened"] == [incident.id for incident in opened[3:]]
        assert digest["sites"] == [incident.site.name for incident in opened[3:]]
        [told] = outbox.for_incident(harness.db, opened[-1].id)
        assert (told.state, told.digest_id) == ("delivered", harness.deliveries()[-1].id)

        for incident in opened:
            harness.resolve(incident)
        harness.skip(600)
        await asyncio.sleep(1.2)
        assert len(receiver.requests) == 4
        harness.skip(600)
        await until(harness.settled)
        assert receiver.events()[-1]["data"]["resolved"] == [incident.id for incident in opened]

        harness.skip(3600)
        harness.open()
        await until(harness.settled)
        assert types(receiver)[4:] == ["digest", "incident.opened"]


async def test_a_backlog_after_an_outage_is_summed_up_too(harness, receiver):
    harness.configure(hook(url=receiver.url, rate=Rate(2)))
    storm(harness, 10)
    receiver.fail()
    await harness.deliver()
    assert len(receiver.requests) == 10
    receiver.mend()
    await harness.deliver()
    assert types(receiver) == ["incident.opened"] * 2 + ["digest"]
    assert harness.settled()


async def test_a_resolution_never_overtakes_the_digest_that_holds_its_opening(harness, receiver):
    receiver.status = lambda request: 500 if request.json["type"] == "digest" else 200
    harness.configure(hook(url=receiver.url, rate=Rate(1)))
    opened = storm(harness, 3)
    await harness.deliver()
    harness.resolve(opened[-1])
    harness.skip(120)
    await harness.deliver()
    assert types(receiver) == ["incident.opened"]
    assert outbox.pending_counts(harness.db) == {"ops": 3}
    receiver.mend()
    await harness.deliver()
    first, second = (body["data"] for body in receiver.events()[1:])
    assert (first["opened"], second["resolved"]) == ([2, 3], [3])
    assert len({each.body for each in receiver.requests[1:4]}) == 1


async def test_a_digest_that_was_given_up_can_be_sent_again(harness, receiver):
    receiver.answer(200, 410)
    harness.configure(hook(url=receiver.url, rate=Rate(1)))
    opened = storm(harness, 3)
    await harness.deliver()
    digest = harness.deliveries()[-1]
    harness.resolve(opened[-1])
    assert harness.states() == ["delivered"] + ["given_up"] * 4
    redeliver(harness.db, [digest], harness.now())
    await harness.deliver()
    assert set(harness.states()) == {"delivered"}
    assert receiver.requests[2].body == receiver.requests[1].body


async def test_a_digest_is_given_up_if_the_webhook_can_no_longer_take_one(harness, receiver):
    receiver.answer(200, 500)
    harness.configure(hook(url=receiver.url, rate=Rate(1)))
    storm(harness, 2)
    await harness.deliver()
    harness.configure(hook(url=receiver.url, format="alertmanager"))
    await harness.deliver()
    carried = harness.deliveries()[1]
    assert (carried.state, "takes no digest" in carried.reason) == ("given_up", True)
    redeliver(harness.db, [carried], harness.now())
    await harness.deliver()
    assert receiver.requests[-1].json[0]["labels"]["site"] == "site1"
