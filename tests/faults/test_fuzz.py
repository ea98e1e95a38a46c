"""Whole checks of damaged sites, through the ledger and back. Each parser is also fuzzed alone."""

import copy
import json
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from msgspec.structs import replace

from monitor.alerts.formats import FORMATS
from monitor.checking.recheck import recheck
from monitor.ledger.record import record
from monitor.model.observation import ManifestStatus
from monitor.model.watch import CheckResult
from monitor.model.webhook import Webhook
from monitor.net import Network
from monitor.secrets.secret import Secret
from monitor.store import observations, outbox
from tests.faults.mutations import ODD_TEXT, ODD_VALUES, places
from tests.support import sites
from tests.support.story import Story

ROUNDS = 300
ODD_HEADERS = ("", "\xff", "0", "9" * 400, "text/html; charset=\xe9", "gzip", "/", "/\xff", '"')
HEADERS = ("Content-Type", "Content-Encoding", "Retry-After", "Vary", "Location", "ETag")
CHECKS = [
    {"status": [200, 204]},
    {"header": "Content-Type", "contains": "json"},
    {"json": "$.ok", "equals": True},
    {"json": "$.ok", "type": "boolean"},
    {"body": "contains", "value": "ok"},
]
SOUND = {
    "surface": sites.surface_routes([sites.claim("a"), sites.claim("b", state="attested")]),
    "probe": sites.probe_routes(
        [sites.assertion("cart", expect=CHECKS, headers={"Accept": "*/*"}), sites.assertion("b")],
        [sites.affordance("checkout", "cart", "b") | {"via": {"path": "/cart"}}],
    ),
}


def damage_json(route, random):
    if found := list(places(route.get("json", []))):
        holder, key = random.choice(found)
        alike = ODD_TEXT if isinstance(holder[key], str) else ODD_VALUES
        holder[key] = copy.deepcopy(random.choice(random.choice([alike, alike, ODD_VALUES])))
        if random.random() < 0.1:
            del holder[key]


def damage_bytes(route, random):
    text = json.dumps(route.pop("json", route.get("text")))
    at = random.randrange(len(text))
    added = random.choice(["", "\udcff", "\ufeff", "\0", "[" * 5000, "1e999", "\\ud800"])
    route["text"] = text[:at] + added + text[at + random.choice([0, 1, 1000]) :]


def damage_http(route, random):
    route["headers"] = [*route["headers"], [random.choice(HEADERS), random.choice(ODD_HEADERS)]]
    route["status"] = random.choice([200, 200, 200, 204, 302, 304, 404, 429, 503, 999])
    route["fault"] = random.choice([None] * 6 + ["hang-up", "not-http", "truncate"])


def damaged(routes, random):
    routes = copy.deepcopy(routes)
    for _ in range(random.choice([1, 1, 2, 3])):
        route = random.choice([routes[0], random.choice(routes)])
        random.choice([damage_json] * 4 + [damage_bytes, damage_http])(route, random)
    return routes


@pytest.mark.parametrize("profile", SOUND)
async def test_whatever_a_site_sends_is_judged_stored_read_back_and_told(profile):
    random, network, readings = Random(1), Network(), set()
    async with sites.Site([]) as served:
        story = Story(url=served.origin, profiles=(profile,), confirm=1)
        webhook = Webhook("ops", Secret("literal", served.origin))
        config = replace(story.config, webhooks=(webhook,))
        for number in range(ROUNDS):
            served.routes = damaged(SOUND[profile], random) if number % 4 else SOUND[profile]
            seen = await recheck(network, story.site, profile)
            assert seen.reading is not ManifestStatus.UNSEEN, served.routes
            readings.add(seen.reading)

            [recorded] = record(story.db, config, [CheckResult(story.site, seen)], seen.observed_at)
            _, stored = observations.get(story.db, recorded.watch.observation_id)
            assert stored == replace(seen, retry_after=None, address=None)
            json.dumps(stored.report.document(), allow_nan=False)

    assert readings >= {
        ManifestStatus.WHOLE,
        ManifestStatus.BROKEN,
        ManifestStatus.ABSENT,
        ManifestStatus.DOWN,
    }
    deliveries = outbox.recent(story.db, 0)
    assert len(deliveries) >= len(story.incidents) > 5
    for delivery in deliveries:
        for name in ("standard", "slack", "discord", "alertmanager"):
            assert json.loads(FORMATS[name].body(delivery.event, webhook, story.now).decode())


def test_no_parser_crashes_or_passes_its_caps():
    command = [sys.executable, "-m", "tests.faults.fuzz", "--rounds", "150"]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
