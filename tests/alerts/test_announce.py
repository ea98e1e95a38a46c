import pytest
from msgspec.structs import replace

from monitor.alerts.announce import catch_up
from monitor.ledger.silences import quiet_until, silence, unsilence
from monitor.model.incident import Incident, Kind, Severity
from monitor.model.silence import Maintenance
from monitor.model.site import SiteRef
from monitor.model.webhook import Match
from monitor.store import outbox
from monitor.text.times import DAY, HOUR
from tests.alerts.kit import CART, SEARCH, hook, site

SHOP = site("shop", labels={"team": "payments"})
BLOG = site("blog", labels={"team": "press"})
ALWAYS = "* * * * *"


def blind(harness, *listed):
    sites = tuple(map(SiteRef.of, listed))
    return harness.publish(
        Incident(Kind.BLIND, Severity.CRITICAL, "blind", harness.now(), sites=sites)
    )


def test_an_incident_is_told_once_however_often_it_is_announced(harness):
    harness.configure(hook())
    incident = harness.open()
    harness.publish(incident)
    incident = harness.publish(replace(incident, changes=(replace(CART, after="status 503"),)))
    harness.publish(harness.resolve(incident))
    assert harness.queued() == [("ops", "opened"), ("ops", "resolved")]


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
        (Match(change=("withdrawn", "regressed")), True),
        (Match(change=("redefined", "expanded")), False),
        (Match(kind=("unavailable", "blind")), False),
        (Match(site=("shop",), severity=("warning",)), False),
    ],
)
def test_every_field_of_a_match_must_fit(harness, match, told):
    harness.configure(hook(match=match), watching=[SHOP])
    harness.resolve(harness.open(SHOP))
    assert len(harness.queued()) == (2 if told else 0)


def test_an_outage_fits_any_profile_of_its_site(harness):
    hooks = [hook(name, match=Match(profile=(name,))) for name in ("surface", "ax")]
    harness.configure(*hooks, watching=[SHOP])
    harness.open(SHOP, kind=Kind.UNAVAILABLE, changes=())
    assert harness.queued() == [("surface", "opened")]


@pytest.mark.parametrize("held", [False, True])
def test_a_webhook_added_later_hears_nothing_of_older_incidents(harness, held):
    if held:
        silence(harness.db, SHOP, HOUR, "", harness.now())
    incident = harness.open(SHOP)
    harness.configure(hook(remind=60))
    harness.publish(incident)
    harness.skip(2 * HOUR)
    harness.resolve(incident)
    assert harness.queued() == []


def test_a_resolution_follows_its_opening_past_a_new_match_and_a_silence(harness):
    harness.configure(hook())
    incident = harness.open(SHOP)
    harness.configure(hook(match=Match(site=("blog",))))
    silence(harness.db, SHOP, HOUR, "", harness.now())
    harness.resolve(incident)
    assert harness.queued() == [("ops", "opened"), ("ops", "resolved")]


def test_the_end_of_a_silence_tells_the_net_change(harness):
    harness.configure(hook())
    silence(harness.db, SHOP, HOUR, "deploy", harness.now())
    harness.resolve(harness.open(SHOP))
    lasting = harness.open(SHOP, changes=(CART, SEARCH), summary="")
    lasting = harness.publish(replace(lasting, outstanding=(SEARCH.key,)))
    harness.skip(HOUR - 60)
    assert harness.queued() == []
    harness.skip(60)
    harness.skip(1)
    harness.resolve(lasting)
    assert harness.queued() == [("ops", "opened"), ("ops", "resolved")]
    for delivery in harness.deliveries():
        assert delivery.event.incident.changes == (SEARCH,)
        assert delivery.event.incident.severity == "warning"
        summary = delivery.event.incident.summary
        assert summary == "shop: affordance search withdrawn (no longer listed)"


def test_a_silence_holds_only_its_site_and_unsilence_releases_it(harness):
    harness.configure(hook())
    silence(harness.db, SHOP, HOUR, "", harness.now())
    harness.open(SHOP)
    harness.open(BLOG)
    assert len(unsilence(harness.db, SHOP.key, harness.now())) == 1
    harness.skip(0)
    assert [each.event.incident.site.name for each in harness.deliveries()] == ["blog", "shop"]


def test_a_second_silence_extends_the_hold(harness):
    harness.configure(hook())
    silence(harness.db, SHOP, HOUR, "first", harness.now())
    harness.open(SHOP)
    silence(harness.db, SHOP, 3 * HOUR, "second", harness.now())
    assert quiet_until(harness.db, harness.config, SiteRef.of(SHOP), harness.now()).why == "second"
    harness.skip(2 * HOUR)
    assert harness.queued() == []
    harness.skip(2 * HOUR)
    assert harness.queued() == [("ops", "opened")]


def test_maintenance_holds_what_it_matches_until_it_leaves_the_config(harness):
    window = Maintenance(ALWAYS, HOUR, match=Match(site=("shop",), kind=("drift",)), name="db")
    harness.configure(hook(), maintenance=(window,))
    harness.open(SHOP)
    harness.open(SHOP, kind=Kind.STALE, changes=())
    harness.skip(DAY)
    assert [each.event.incident.kind for each in harness.deliveries()] == ["stale"]
    assert (
        quiet_until(harness.db, harness.config, SiteRef.of(SHOP), harness.now()).why
        == "maintenance db"
    )
    assert quiet_until(harness.db, harness.config, SiteRef.of(BLOG), harness.now()) is None
    harness.configure(hook(), maintenance=())
    harness.skip(0)
    assert [each.event.incident.kind for each in harness.deliveries()] == ["stale", "drift"]


def test_a_clock_set_back_out_of_a_window_releases_what_it_held(harness):
    harness.skip(4 * DAY - harness.now() % DAY + 60)
    harness.configure(hook(), maintenance=(Maintenance("0 0 * * *", HOUR),))
    harness.open()
    assert harness.queued() == []
    harness.skip(-DAY / 2)
    assert harness.queued() == [("ops", "opened")]


async def test_reminders_repeat_but_not_in_a_silence_or_behind_a_dead_receiver(harness, receiver):
    harness.configure(hook(url=receiver.url, remind=HOUR))
    incident = harness.open(SHOP)
    harness.skip(2 * HOUR)
    assert len(harness.queued()) == 1
    await harness.deliver()
    for _ in range(3):
        harness.skip(HOUR)
    assert harness.queued()[1:] == [("ops", "reminder")]
    await harness.deliver()
    silence(harness.db, SHOP, 1.5 * HOUR, "", harness.now())
    harness.skip(HOUR)
    assert len(harness.queued()) == 2
    harness.skip(HOUR / 2)
    assert len(harness.queued()) == 3
    harness.resolve(incident)
    await harness.deliver()
    harness.skip(DAY)
    assert harness.queued()[3:] == [("ops", "resolved")]


async def test_a_clock_set_back_does_not_put_reminders_off(harness, receiver):
    harness.configure(hook(url=receiver.url, remind=HOUR))
    harness.open()
    await harness.deliver()
    harness.skip(-DAY)
    harness.skip(HOUR)
    assert harness.queued()[-1] == ("ops", "reminder")


def test_blindness_gathers_its_sites_and_reaches_whom_they_would_have(harness):
    late = site("late")
    harness.configure(
        hook("payments", match=Match(labels={"team": ("payments",)}, kind=("unavailable",))),
        hook("press", match=Match(site=("blog",))),
        hook("late", match=Match(site=("late",))),
        hook("drift", match=Match(kind=("drift",))),
        hook("network", match=Match(kind=("blind",))),
        watching=[SHOP, BLOG, late],
    )
    silence(harness.db, BLOG, HOUR, "", harness.now())
    incident = blind(harness, BLOG)
    incident = harness.publish(replace(incident, sites=(*incident.sites, SiteRef.of(SHOP))))
    assert harness.queued() == []
    harness.skip(3)
    assert harness.queued() == [("payments", "opened"), ("network", "opened")]
    assert len(harness.deliveries()[0].event.incident.sites) == 2
    incident = harness.publish(replace(incident, sites=(*incident.sites, SiteRef.of(late))))
    harness.skip(HOUR)
    assert harness.queued()[2:] == [("late", "opened"), ("press", "opened")]
    harness.resolve(incident)
    assert len(harness.queued()) == 8


def test_a_removed_webhooks_deliveries_are_given_up_and_the_others_stay(harness):
    harness.configure(hook("old"), hook("kept"))
    harness.resolve(harness.open())
    harness.configure(hook("kept"))
    assert outbox.pending_counts(harness.db) == {"kept": 2}
    lost = [(each.state, each.reason) for each in harness.deliveries() if each.webhook == "old"]
    assert lost == [("given_up", "the webhook is no longer in the config")] * 2


def test_catching_up_with_nothing_due_reads_no_row(harness):
    harness.configure(hook(remind=HOUR), hook("am", format="alertmanager"))
    silence(harness.db, BLOG, HOUR, "", harness.now())
    started = harness.now()

    def steps():
        counted = []
        harness.db.conn.set_progress_handler(lambda: counted.append(1), 1)
        catch_up(harness.db, harness.config, now)
        harness.db.conn.set_progress_handler(None, 1)
        return len(counted)

    harness.now = lambda: started
    now = started + 1
    costs = []
    for count in (1, 30):
        for _ in range(count):
            harness.open(SHOP)
            harness.open(BLOG)
        steps()
        costs.append(steps())
    assert costs[0] == costs[1]


async def test_pruning_takes_only_what_was_delivered(harness, receiver):
    receiver.answer(200, 410, 500)
    harness.configure(hook(url=receiver.url))
    for _ in range(3):
        harness.open()
    await harness.deliver()
    assert outbox.prune(harness.db, harness.now() - HOUR, 10) == 0
    assert outbox.prune(harness.db, harness.now() + HOUR, 10) == 1
    assert harness.states() == ["given_up", "pending"]
