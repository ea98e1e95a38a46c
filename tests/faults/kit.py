"""One PROBE site, one webhook, and short ways to say what happened to them."""

from contextlib import closing

from monitor.store.database import read_database
from tests.support.daemon import site_table, wait_until, webhook_table
from tests.support.sites import probe_routes, route

WHOLE = probe_routes()
BROKEN_CART = [route("/cart", status=500), *WHOLE]
DRIFT = ["drift opened", "drift resolved"]


def watch(monitor, shop, receiver, site=None, webhook=None, **settings):
    """Start the daemon, and wait for a baseline."""
    monitor.configure(
        site_table(shop.origin, profiles=["probe"], **site or {}),
        webhook_table(receiver.url, **webhook or {}),
        **settings,
    )
    monitor.start()
    wait_until(lambda: monitor.watches()[0]["verdict"] == "pass", "a baseline")


def heard(receiver):
    """Such as `drift opened`."""
    return [f"{e['data']['kind']} {e['type'].removeprefix('incident.')}" for e in receiver.events()]


def wait_to_hear(receiver, *events):
    wait_until(lambda: set(events) <= set(heard(receiver)), str(events))


def wait_for_health(monitor, status):
    wait_until(lambda: monitor.get("/healthz").status_code == status, f"/healthz to say {status}")


def query(database, sql):
    with closing(read_database(database)) as db:
        return db.execute(sql).fetchall()
