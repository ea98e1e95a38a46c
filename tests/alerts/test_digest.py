import asyncio

from monitor.alerts.pacing import GATHER
from monitor.alerts.redelivery import redeliver
from monitor.model.webhook import Rate
from monitor.store import outbox
from tests.alerts.kit import hook, until


def storm(desk, count):
    return [desk.open(f"site{number}") for number in range(count)]


def types(receiver):
    return [body["type"] for body in receiver.events()]


async def test_past_the_rate_one_digest_sums_up_the_rest(desk, receiver):
    desk.configure(hook(url=receiver.url, rate=Rate(3, 3600)))
    opened = storm(desk, 40)
    async with desk.running():
        await until(lambda: len(receiver.requests) >= 3)
        desk.skip(GATHER)
        await until(desk.settled)
        assert types(receiver) == ["incident.opened"] * 3 + ["digest"]
        digest = receiver.events()[-1]["data"]
        assert digest["opened"] == [incident.id for incident in opened[3:]]
        assert digest["sites"] == [incident.site.name for incident in opened[3:]]
        [told] = outbox.for_incident(desk.db, opened[-1].id)
        assert (told.state, told.digest_id) == ("delivered", desk.deliveries()[-1].id)

        for incident in opened:
            desk.resolve(incident)
        desk.skip(600)
        await asyncio.sleep(1.2)
        assert len(receiver.requests) == 4
        desk.skip(600)
        await until(desk.settled)
        assert receiver.events()[-1]["data"]["resolved"] == [incident.id for incident in opened]

        desk.skip(3600)
        desk.open()
        await until(desk.settled)
        assert types(receiver)[4:] == ["digest", "incident.opened"]


async def test_a_backlog_after_an_outage_is_summed_up_too(desk, receiver):
    desk.configure(hook(url=receiver.url, rate=Rate(2)))
    storm(desk, 10)
    receiver.fail()
    await desk.deliver()
    assert len(receiver.requests) == 10
    receiver.mend()
    await desk.deliver()
    assert types(receiver) == ["incident.opened"] * 2 + ["digest"]
    assert desk.settled()


async def test_a_resolution_never_overtakes_the_digest_that_holds_its_opening(desk, receiver):
    receiver.status = lambda request: 500 if request.json["type"] == "digest" else 200
    desk.configure(hook(url=receiver.url, rate=Rate(1)))
    opened = storm(desk, 3)
    await desk.deliver()
    desk.resolve(opened[-1])
    desk.skip(120)
    await desk.deliver()
    assert types(receiver) == ["incident.opened"]
    assert outbox.pending_counts(desk.db) == {"ops": 3}
    receiver.mend()
    await desk.deliver()
    first, second = (body["data"] for body in receiver.events()[1:])
    assert (first["opened"], second["resolved"]) == ([2, 3], [3])
    assert len({each.body for each in receiver.requests[1:4]}) == 1


async def test_a_digest_that_was_given_up_can_be_sent_again(desk, receiver):
    receiver.answer(200, 410)
    desk.configure(hook(url=receiver.url, rate=Rate(1)))
    opened = storm(desk, 3)
    await desk.deliver()
    digest = desk.deliveries()[-1]
    desk.resolve(opened[-1])
    assert desk.states() == ["delivered"] + ["given_up"] * 4
    redeliver(desk.db, [digest], desk.now())
    await desk.deliver()
    assert set(desk.states()) == {"delivered"}
    assert receiver.requests[2].body == receiver.requests[1].body


async def test_a_digest_is_given_up_if_the_webhook_can_no_longer_take_one(desk, receiver):
    receiver.answer(200, 500)
    desk.configure(hook(url=receiver.url, rate=Rate(1)))
    storm(desk, 2)
    await desk.deliver()
    desk.configure(hook(url=receiver.url, format="alertmanager"))
    await desk.deliver()
    carried = desk.deliveries()[1]
    assert (carried.state, "takes no digest" in carried.reason) == ("given_up", True)
    redeliver(desk.db, [carried], desk.now())
    await desk.deliver()
    assert receiver.requests[-1].json[0]["labels"]["site"] == "site1"
