"""A database with incidents in it, and a notifier for it."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress

from msgspec.structs import replace

from monitor.alerts import events
from monitor.alerts.announce import announce, catch_up, forget_webhooks
from monitor.alerts.notifier import Notifier
from monitor.alerts.rate_limits import Sender
from monitor.model.change import Change, ChangeType
from monitor.model.config import Config, Settings
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.site import Site, SiteRef
from monitor.model.webhook import EventType, Webhook
from monitor.net import Network
from monitor.secrets.secret import Secret
from monitor.store import incidents, outbox, sites
from monitor.store.database import open_database, transaction
from monitor.store.writer import Writer

CART = Change(
    "assertion",
    "cart",
    ChangeType.REGRESSED,
    before="status 200",
    after="status 500",
    reproduce="curl -i https://shop.example/cart",
    fix="Mend the cart.",
    critical=True,
)
SEARCH = Change("affordance", "search", ChangeType.WITHDRAWN, "listed", "no longer listed")


def literal(text):
    return Secret("literal", text)


def hook(name="ops", url="http://127.0.0.1:9/", **fields):
    return Webhook(name, literal(url), **fields)


def site(name, **fields):
    return Site(name, f"https://{name}.example", **fields)


def drift(on="shop", changes=(CART,), now=1000.0, **fields):
    where = SiteRef.of(site(on) if isinstance(on, str) else on)
    defaults = {
        "kind": Kind.DRIFT,
        "severity": Severity.CRITICAL,
        "summary": f"{where.name}: assertion cart regressed",
        "site": where,
        "profile": "probe",
        "outstanding": tuple(change.key for change in changes),
    }
    if "severity" in fields:
        changes = [replace(each, critical=fields["severity"] == "critical") for each in changes]
    return Incident(opened_at=now, changes=tuple(changes), **defaults | fields)


def event(incident, event_type=EventType.OPENED, public_url="https://monitor.example"):
    return events.build(event_type, replace(incident, id=7), "key", public_url, 1000.0)


async def until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.02)


class Harness:
    """Does to the alerts what the ledger does. Its clock runs, and `skip` moves it."""

    def __init__(self, path):
        self.config = Config(path.with_name("sites.toml"), Settings(path))
        self.db = open_database(path)
        self.writer = Writer(path)
        self.results = []
        self._offset = 0.0

    def close(self):
        self.writer.close()
        self.db.close()

    def now(self):
        return time.time() + self._offset

    def skip(self, seconds):
        self._offset += seconds
        with transaction(self.db):
            catch_up(self.db, self.config, self.now())

    def configure(self, *webhooks, watching=(), **fields):
        known = self.config.sites | {each.key: each for each in watching}
        self.config = replace(self.config, webhooks=webhooks, sites=known, **fields)
        with transaction(self.db):
            for each in watching:
                sites.save(self.db, SiteRef.of(each), b"")
            forget_webhooks(self.db, self.config, self.now())

    def publish(self, incident):
        with transaction(self.db):
            if incident.site and not sites.find(self.db, incident.site.key):
                sites.save(self.db, incident.site, b"")
            saved = incidents.get(self.db, incidents.save(self.db, incident).id)
            announce(self.db, self.config, saved, self.now())
        return saved

    def open(self, on="shop", **fields):
        return self.publish(drift(on, now=self.now(), **fields))

    def resolve(self, incident):
        ended = {"resolved_at": self.now(), "resolution": Resolution.RECOVERED, "outstanding": ()}
        return self.publish(replace(incident, **ended))

    def deliveries(self):
        return outbox.recent(self.db, 0)[::-1]

    def queued(self):
        return [(each.webhook, each.event.type.split(".")[-1]) for each in self.deliveries()]

    def states(self):
        return [each.state for each in self.deliveries()]

    def settled(self):
        return not outbox.pending_counts(self.db)

    def notifier(self):
        def on_result(webhook, result):
            self.results.append((webhook, result))

        sender = Sender(Network(), self.now)
        return Notifier(self.writer, sender, lambda: self.config, on_result, self.now)

    async def deliver(self):
        await self.notifier().try_each_once()

    @asynccontextmanager
    async def running(self):
        notifier = self.notifier()
        task = asyncio.create_task(notifier.run())
        try:
            yield notifier
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
