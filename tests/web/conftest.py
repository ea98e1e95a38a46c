"""The real daemon, over sites whose history the tests write by asking for each check."""

import html
import re
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx
import pytest

from monitor import cadence
from monitor.model.observation import Observation
from monitor.model.site import Site
from monitor.model.status import WatchStatus
from monitor.model.watch import Pace
from monitor.text.times import HOUR
from tests.support import sites as scripted
from tests.support.daemon import Monitor, site_table, table, wait_until, webhook_table
from tests.support.receiver import Receiver
from tests.web.releases import Releases

TOKEN = "s3cret-token"


def text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def still(key):
    """A pace at which, after the first, a check happens only when a test asks for one."""
    now = time.time()
    seen = Observation.unseen("probe", now, "")

    def wait(interval):
        site = Site("any", key, interval=interval, retry=interval)
        return cadence.next_check(site, WatchStatus(), Pace(), seen, now)[0] - now

    # A site's next slot falls anywhere within its interval, so also within a test.
    return {"interval": max((hours * HOUR for hours in range(7, 18)), key=wait), "retry": "6h"}


def healthy():
    claims = [scripted.claim("no-tracking"), scripted.claim("fair-prices")]
    return scripted.surface_routes(claims) + scripted.probe_routes()


@dataclass
class World:
    monitor: Monitor
    receiver: Receiver
    stack: ExitStack
    sites: dict = field(default_factory=dict)
    token = TOKEN

    @property
    def bearer(self):
        return {"Authorization": f"Bearer {TOKEN}"}

    def start(self, sites=None, routes=None, **settings):
        """`sites` maps each name to more keys of its table, and `routes` to what it serves.

        A setting of None is left out.
        """
        tables = [webhook_table(self.receiver.url)]
        for name, keys in (sites or {"shop": {}}).items():
            if "mcp" in keys:
                tables.append(table("[[site]]", name=name, **still(f"name:{name}"), **keys))
                continue
            served = (routes or {}).get(name) or healthy()
            self.sites[name] = self.stack.enter_context(scripted.serve(served))
            origin = self.sites[name].origin
            tables.append(site_table(origin, name, **still(origin), **keys))
        settings = {k: v for k, v in ({"token": TOKEN} | settings).items() if v is not None}
        self.monitor.configure(*tables, **settings)
        self.monitor.start()
        wait_until(lambda: all(row["observation"] for row in self.monitor.watches()))
        return self

    def get(self, path, **options):
        return self.monitor.get(path, **options)

    def page(self, path):
        response = self.get(path, headers={"Accept": "text/html"})
        assert response.status_code == 200, response.text
        return response.text

    def post(self, path, **options):
        return httpx.post(self.monitor.url + path, trust_env=False, timeout=30, **options)

    def act(self, name, action, **options):
        path = f"/api/sites/{quote(name, safe='')}/{action}"
        return self.post(path, headers=self.bearer, **options)

    def change(self, name, routes, checks=2):
        """Change a site, and check it often enough to confirm that. Returns its open incidents."""
        self.sites[name].routes = routes
        return self.recheck(name, checks)

    def recheck(self, name, checks=2):
        return [self.act(name, "recheck").json() for _ in range(checks)][-1]["incidents"]

    def withdraw_claim(self, name="shop", checks=2):
        routes = scripted.surface_routes([scripted.claim("fair-prices")]) + scripted.probe_routes()
        return self.change(name, routes, checks)

    def break_cart(self, name="shop"):
        return self.change(name, [scripted.route("/cart", status=500), *healthy()])

    def mend(self, name="shop"):
        return self.change(name, healthy())


def _world(folder):
    with ExitStack() as stack:
        receiver = stack.enter_context(Receiver())
        monitor = Monitor(folder)
        sites = stack.enter_context(ExitStack())
        with monitor:
            yield World(monitor, receiver, sites)
        assert "Traceback" not in monitor.log
        assert TOKEN not in monitor.log


@pytest.fixture
def world(tmp_path):
    """Not yet started."""
    yield from _world(tmp_path)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """For tests that change nothing: `shop` has recovered once and lost its cart again."""
    for world in _world(tmp_path_factory.mktemp("fleet")):
        world.start(
            {
                "blog": {"labels": {"team": "web"}},
                "shop": {"labels": {"team": "payments"}},
                "Ünï/history: 店 100%": {"labels": {"team": "web", "tier": "1"}},
                "..": {"profiles": ["probe"]},
            }
        )
        world.withdraw_claim()
        world.mend()
        world.break_cart()
        wait_until(lambda w=world: "delivered" in w.get("/api/incidents/2").text)
        yield world


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """For tests that change nothing: incidents 1 to 4, of each of the sample releases."""
    for world in _world(tmp_path_factory.mktemp("reviewed")):
        releases = Releases(world)
        for name in ("tickets", "catalog", "hotel", "docs"):
            releases.release(name)
        yield world
