import pytest
from msgspec.structs import replace

from monitor.alerts.announce import catch_up
from monitor.ledger.silences import quiet_until, silence, unsilence
from monitor.model.incident import Incident, Kind, Severity
from monitor.model.silence import Maintenance
from monitor.model.site import SiteRef
from monitor.model.times import DAY, HOUR
from monitor.model.webhook import Match
from monitor.store import outbox
from tests.alerts.kit import CART, SEARCH, hook, site

SHOP = site("shop", labels={"team": "payments"})
BLOG = site("blog", labels={"team": "press"})
ALWAYS = "* * * * *"


def blind(desk, *listed):
    sites = tuple(map(SiteRef.of, listed))
    return desk.publish(Incident(Kind.BLIND, Severity.CRITICAL, "blind", desk.now(), sites=sites))


def test_an_incident_is_told_once_however_often_it_is_announced(desk):
    desk.configure(hook())
    incident = desk.open()
    desk.publish(incident)
    incident = desk.publish(replace(incident, changes=(replace(CART, after="status 503"),)))
    desk.publish(desk.resolve(incident))
    assert desk.queued() == [("ops", "opened"), ("ops", "resolved")]


@pytest.mark.parametrize(
    ("match", "told"),
    [
        (Match(site=("blog", "sh*")), True),
        (Match(site=("https://shop.example",)), True),
        (Match(site=("blog",)), False),
        (Match(labels={"team": ("pay*",)}), True),
        (Match(labels={"team": ("payments",), "tier": ("*",)}), False),
        (Match(profile=("probe",), kind=("drift",), severity=("critical",)), True),
        (Match(profile=("surface",)), False),
        (Match(kind=("unavailable", "blind")), False),
        (Match(site=("shop",), severity=("warning",)), False),
    ],
)
def test_every_field_of_a_match_must_fit(desk, match, told):
    desk.configure(hook(match=match), watching=[SHOP])
    desk.resolve(desk.open(SHOP))
    assert len(desk.queued()) == (2 if told else 0)


def test_an_outage_fits_any_profile_of_its_site(desk):
    hooks = [hook(name, match=Match(profile=(name,))) for name in ("surface", "ax")]
    desk.configure(*hooks, watching=[SHOP])
    desk.open(SHOP, kind=Kind.UNAVAILABLE, changes=())
    assert desk.queued() == [("surface", "opened")]


@pytest.mark.parametrize("held", [False, True])
def test_a_webhook_added_later_hears_nothing_of_older_incidents(desk, held):
    if held:
        silence(desk.db, SHOP, HOUR, "", desk.now())
    incident = desk.open(SHOP)
    desk.configure(hook(remind=60))
    desk.publish(incident)
    desk.skip(2 * HOUR)
    desk.resolve(incident)
    assert desk.queued() == []


def test_a_resolution_follows_its_opening_past_a_new_match_and_a_silence(desk):
    desk.configure(hook())
    incident = desk.open(SHOP)
    desk.configure(hook(match=Match(site=("blog",))))
    silence(desk.db, SHOP, HOUR, "", desk.now())
    desk.resolve(incident)
    assert desk.queued() == [("ops", "opened"), ("ops", "resolved")]


def test_the_end_of_a_silence_tells_the_net_change(desk):
    desk.configure(hook())
    silence(desk.db, SHOP, HOUR, "deploy", desk.now())
    desk.resolve(desk.open(SHOP))
    lasting = desk.open(SHOP, changes=(CART, SEARCH))
    lasting = desk.publish(replace(lasting, outstanding=(SEARCH.key,)))
    desk.skip(HOUR - 60)
    assert desk.queued() == []
    desk.skip(60)
    desk.skip(1)
    desk.resolve(lasting)
    assert desk.queued() == [("ops", "opened"), ("ops", "resolved")]
    for delivery in desk.deliveries():
        assert delivery.event.incident.changes == (SEARCH,)
        summary = delivery.event.incident.summary
        assert summary == "shop: affordance search withdrawn (no longer listed)"


def test_a_silence_holds_only_its_site_and_unsilence_releases_it(desk):
    desk.configure(hook())
    silence(desk.db, SHOP, HOUR, "", desk.now())
    desk.open(SHOP)
    desk.open(BLOG)
    assert len(unsilence(desk.db, SHOP.key, desk.now())) == 1
    desk.skip(0)
    assert [each.event.incident.site.name for each in desk.deliveries()] == ["blog", "shop"]


def test_a_second_silence_extends_the_hold(desk):
    desk.configure(hook())
    silence(desk.db, SHOP, HOUR, "first", desk.now())
    desk.open(SHOP)
    silence(desk.db, SHOP, 3 * HOUR, "second", desk.now())
    assert quiet_until(desk.db, desk.config, SHOP, desk.now()).why == "second"
    desk.skip(2 * HOUR)
    assert desk.queued() == []
    desk.skip(2 * HOUR)
    assert desk.queued() == [("ops", "opened")]


def test_maintenance_holds_what_it_matches_until_it_leaves_the_config(desk):
    window = Maintenance(ALWAYS, HOUR, match=Match(site=("shop",), kind=("drift",)), name="db")
    desk.configure(hook(), maintenance=(window,))
    desk.open(SHOP)
    desk.open(SHOP, kind=Kind.STALE, changes=())
    desk.skip(DAY)
    assert [each.event.incident.kind for each in desk.deliveries()] == ["stale"]
    assert quiet_until(desk.db, desk.config, SHOP, desk.now()).why == "maintenance db"
    assert quiet_until(desk.db, desk.config, BLOG, desk.now()) is None
    desk.configure(hook(), maintenance=())
    desk.skip(0)
    assert [each.event.incident.kind for each in desk.deliveries()] == ["stale", "drift"]


def test_a_clock_set_back_out_of_a_window_releases_what_it_held(desk):
    desk.skip(4 * DAY - desk.now() % DAY + 60)
    desk.configure(hook(), maintenance=(Maintenance("0 0 * * *", HOUR),))
    desk.open()
    assert desk.queued() == []
    desk.skip(-DAY / 2)
    assert desk.queued() == [("ops", "opened")]


async def test_reminders_repeat_but_not_in_a_silence_or_behind_a_dead_receiver(desk, receiver):
    desk.configure(hook(url=receiver.url, remind=HOUR))
    incident = desk.open(SHOP)
    desk.skip(2 * HOUR)
    assert len(desk.queued()) == 1
    await desk.deliver()
    for _ in range(3):
        desk.skip(HOUR)
    assert desk.queued()[1:] == [("ops", "reminder")]
    await desk.deliver()
    silence(desk.db, SHOP, 1.5 * HOUR, "", desk.now())
    desk.skip(HOUR)
    assert len(desk.queued()) == 2
    desk.skip(HOUR / 2)
    assert len(desk.queued()) == 3
    desk.resolve(incident)
    await desk.deliver()
    desk.skip(DAY)
    assert desk.queued()[3:] == [("ops", "resolved")]


async def test_a_clock_set_back_does_not_put_reminders_off(desk, receiver):
    desk.configure(hook(url=receiver.url, remind=HOUR))
    desk.open()
    await desk.deliver()
    desk.skip(-DAY)
    desk.skip(HOUR)
    assert desk.queued()[-1] == ("ops", "reminder")


def test_blindness_gathers_its_sites_and_reaches_whom_they_would_have(desk):
    late = site("late")
    desk.configure(
        hook("payments", match=Match(labels={"team": ("payments",)}, kind=("unavailable",))),
        hook("press", match=Match(site=("blog",))),
        hook("late", match=Match(site=("late",))),
        hook("drift", match=Match(kind=("drift",))),
        hook("network", match=Match(kind=("blind",))),
        watching=[SHOP, BLOG, late],
    )
    silence(desk.db, BLOG, HOUR, "", desk.now())
    incident = blind(desk, BLOG)
    incident = desk.publish(replace(incident, sites=(*incident.sites, SiteRef.of(SHOP))))
    assert desk.queued() == []
    desk.skip(3)
    assert desk.queued() == [("payments", "opened"), ("network", "opened")]
    assert len(desk.deliveries()[0].event.incident.sites) == 2
    incident = desk.publish(replace(incident, sites=(*incident.sites, SiteRef.of(late))))
    desk.skip(HOUR)
    assert desk.queued()[2:] == [("late", "opened"), ("press", "opened")]
    desk.resolve(incident)
    assert len(desk.queued()) == 8


def test_a_removed_webhooks_deliveries_are_given_up_and_the_others_stay(desk):
    desk.configure(hook("old"), hook("kept"))
    desk.resolve(desk.open())
    desk.configure(hook("kept"))
    assert outbox.pending_counts(desk.db) == {"kept": 2}
    lost = [(each.state, each.reason) for each in desk.deliveries() if each.webhook == "old"]
    assert lost == [("given_up", "the webhook is no longer in the config")] * 2


def test_catching_up_with_nothing_due_reads_no_row(desk):
    desk.configure(hook(remind=HOUR), hook("am", format="alertmanager"))
    silence(desk.db, BLOG, HOUR, "", desk.now())
    started = desk.now()

    def steps():
        counted = []
        desk.db.conn.set_progress_handler(lambda: counted.append(1), 1)
        catch_up(desk.db, desk.config, now)
        desk.db.conn.set_progress_handler(None, 1)
        return len(counted)

    desk.now = lambda: started
    now = started + 1
    costs = []
    for count in (1, 30):
        for _ in range(count):
            desk.open(SHOP)
            desk.open(BLOG)
        steps()
        costs.append(steps())
    assert costs[0] == costs[1]


async def test_pruning_takes_only_what_was_delivered(desk, receiver):
    receiver.answer(200, 410, 500)
    desk.configure(hook(url=receiver.url))
    for _ in range(3):
        desk.open()
    await desk.deliver()
    assert outbox.prune(desk.db, desk.now() - HOUR, 10) == 0
    assert outbox.prune(desk.db, desk.now() + HOUR, 10) == 1
    assert desk.states() == ["given_up", "pending"]
