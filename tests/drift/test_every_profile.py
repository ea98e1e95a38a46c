"""The same rules hold under every profile that checks a URL: real checkers, the real ledger."""

import asyncio
import ssl
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
import trustme
from msgspec.structs import asdict

from monitor.checking.recheck import recheck
from monitor.config.load import load_config
from monitor.model.acceptance import Decision
from monitor.net import Network
from tests.faults.scripts import SCRIPTS
from tests.faults.world import Stagehand, staged
from tests.support.sites import route
from tests.support.story import Story

WITH_EDITIONS = [name for name in SCRIPTS if name != "probe"]


class Watched(Story):
    """A site with its profile's script, configured as an operator would, and checked once."""

    def __init__(self, folder, served, **keys):
        (config := folder / "sites.toml").write_text(served.table("shop", **keys))
        [site] = load_config(config).sites.values()
        super().__init__(**asdict(site))
        self.served, self.script = served, served.script
        self.healthy = self.check(self.script.healthy(0))
        self.sees(self.healthy)

    def check(self, routes):
        self.served.site.routes = routes
        return asyncio.run(recheck(Network(), self.site, self.served.profile))

    def serves(self, routes):
        return self.confirms(self.check(routes))


@pytest.fixture
def served(profile):
    with staged([each := Stagehand(profile=profile)]):
        yield each


@pytest.mark.parametrize("profile", SCRIPTS)
def test_any_fault_in_two_checks_of_five_is_one_flapping_incident(tmp_path, served):
    for fault in served.script.faults():
        site = Watched(tmp_path, served, confirm=3)
        bad = site.check(fault.routes)
        site.sees(bad, bad, *[site.healthy] * 3, times=8)
        assert [(each.kind, each.flapping, each.resolution) for each in site.incidents] == [
            (fault.condition.split()[0], True, None)
        ]


@pytest.mark.parametrize("profile", SCRIPTS)
def test_a_further_loss_is_told_and_a_new_symptom_is_not(tmp_path, served):
    for fault in (each for each in served.script.faults() if each.then):
        site = Watched(tmp_path, served).serves(fault.routes).serves(fault.then.routes)
        assert len(site.incidents) == (1 if fault.then.is_same_loss else 2), site.told
        assert not any(each.resolution for each in site.incidents)


@pytest.mark.parametrize("profile", WITH_EDITIONS)
def test_accept_refuses_an_incident_that_the_site_has_moved_on_from(tmp_path, served):
    site = Watched(tmp_path, served)
    site.serves(site.script.healthy(1)).serves(site.script.healthy(3))
    [refused] = site.accepts(incident=1).losses
    assert (refused.decision, refused.incident) == (Decision.SUPERSEDED, 2)
    assert [each.resolution for each in site.incidents] == [None, None]


@pytest.mark.parametrize("profile", [name for name in SCRIPTS if name != "mcp"])
def test_accepting_what_fails_warns_that_it_is_not_watched(tmp_path, served):
    [failing] = (each for each in served.script.faults() if "regressed" in each.condition)
    site = Watched(tmp_path, served).serves(failing.routes)
    assert site.accepts().warning.startswith("Not watched until it passes again")
    site.serves(failing.routes).serves(site.script.healthy(0)).serves(failing.routes)
    assert [each.resolution for each in site.incidents] == ["accepted", None]


@pytest.mark.parametrize("wait", ["86400", "9" * 30, formatdate(4e9, usegmt=True)])
@pytest.mark.parametrize("profile", SCRIPTS)
def test_retry_after_puts_off_neither_an_outage_nor_the_check_before_expiry(tmp_path, served, wait):
    asking = {"headers": [["Retry-After", wait]]}
    site = Watched(tmp_path, served)
    site.sees(site.check([route(None, status=503) | asking]))
    assert site.watch.next_due <= site.now + site.site.retry

    site = Watched(tmp_path, served)
    site.sees(site.check([route(None, status=429) | asking]))
    assert site.watch.next_due < site.watch.expires_at


@pytest.mark.parametrize("profile", SCRIPTS)
def test_a_certificate_near_its_end_is_told(tmp_path, profile):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    ends = datetime.now(UTC) + timedelta(days=900)
    authority.issue_cert("127.0.0.1", not_after=ends).configure_cert(tls)
    with staged([served := Stagehand(profile=profile, tls=tls)]):
        site = Watched(tmp_path, served, ca_file="ca.pem")
    site.now = (ends - timedelta(days=2)).timestamp()
    assert [each.kind for each in site.confirms(site.healthy).incidents] == ["expiring"]
