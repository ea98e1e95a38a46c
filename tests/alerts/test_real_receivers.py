import email
import email.policy
import socket
import subprocess

import httpx
import pytest
from aiosmtpd.controller import Controller
from msgspec.structs import replace

from monitor.alerts.formats.alertmanager import REPEAT
from monitor.ledger.silences import silence
from monitor.text.times import HOUR
from tests.alerts.kit import CART, hook, site, until
from tests.support.programs import need

SHOP = site("shop", labels={"on-call": "payments", "severity": "mine"})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
async def alertmanager(tmp_path):
    config = tmp_path / "alertmanager.yml"
    config.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
    address = f"127.0.0.1:{free_port()}"
    command = [
        need("prometheus-alertmanager"),
        f"--config.file={config}",
        f"--storage.path={tmp_path / 'alertmanager'}",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]

    def ready():
        try:
            return httpx.get(f"http://{address}/-/ready", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            await until(ready)
            yield f"http://{address}/api/v2/alerts"
        finally:
            process.kill()


async def test_alertmanager_shows_an_incident_firing_and_then_resolved(harness, alertmanager):
    def firing():
        return httpx.get(alertmanager, trust_env=False).json()

    target = hook(url=alertmanager, format="alertmanager")
    harness.skip(-2 * REPEAT)
    harness.configure(target, watching=[SHOP])
    incident = harness.open(SHOP)
    await harness.deliver()
    [first] = firing()
    expected = {"alertname": "XeniaDrift", "site": "shop", "on_call": "payments"}
    assert first["labels"].items() >= (expected | {"severity": "critical"}).items()

    harness.configure(target, watching=[replace(SHOP, name="renamed", labels={})])
    silence(harness.db, SHOP, HOUR, "", harness.now())
    harness.skip(2 * REPEAT)
    await harness.deliver()
    [again] = firing()
    assert again["labels"] == first["labels"]
    assert again["endsAt"] > first["endsAt"]

    harness.resolve(incident)
    await harness.deliver()
    await until(lambda: firing() == [])


async def test_alertmanager_resolves_nothing_while_the_monitor_is_away(harness, alertmanager):
    harness.skip(-23 * HOUR)
    harness.configure(hook(url=alertmanager, format="alertmanager"), watching=[SHOP])
    harness.open(SHOP)
    await harness.deliver()
    assert len(httpx.get(alertmanager, trust_env=False).json()) == 1


async def test_keeping_an_alert_firing_leaves_no_rows_and_ends_with_it(harness, receiver):
    harness.configure(hook(url=receiver.url, format="alertmanager"))
    incident = harness.open()
    for _ in range(3):
        await harness.deliver()
        harness.skip(REPEAT)
        harness.skip(REPEAT)
    harness.resolve(incident)
    await harness.deliver()
    harness.skip(REPEAT)
    await harness.deliver()
    summaries = [request.json[0]["annotations"]["summary"] for request in receiver.requests]
    assert [summary.split(":")[0] for summary in summaries] == ["Critical"] * 3 + ["Resolved"]
    assert harness.db.table("deliveries").count == 2
    assert harness.results == [("ops", "delivered")] * 2


async def test_a_mail_arrives_through_apprise(harness):
    mails = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):  # noqa: N802 (aiosmtpd's name)
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    port = free_port()
    server = Controller(Inbox(), "127.0.0.1", port, server_hostname="localhost", ready_timeout=30)
    server.start()
    try:
        url = f"mailto://127.0.0.1:{port}?from=monitor@shop.example&to=ops@shop.example"
        harness.configure(hook(url=url, format="apprise"))
        harness.open(changes=[replace(CART, after='<a href="https://evil.example">bank</a>')])
        await harness.deliver()
    finally:
        server.stop()
    [mail] = mails
    assert mail["Subject"] == "Critical: shop: assertion cart regressed"
    assert CART.reproduce in mail.get_body(("plain",)).get_content()
    assert all("<a " not in part.get_content() for part in mail.walk() if not part.is_multipart())
    assert harness.states() == ["delivered"]
