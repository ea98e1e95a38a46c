"""A secret is planted in every place that takes one, each is made to fail, and none gets out."""

import base64
import json

import pytest

from tests.support.daemon import free_port, site_table, table, wait_until, webhook_table
from tests.support.receiver import Reply
from tests.support.sites import route, serve

SECRET = "hunter2-sw0rdfish"
KEY = base64.b64encode((SECRET * 2).encode()).decode()
HOOKS = ("standard", "slack", "discord", "teams", "pagerduty", "alertmanager", "apprise", "dead")


def echo(request):
    told = json.dumps([request.path, request.headers, request.body.decode()])
    return Reply(500, {"X-Echo": request.path}, told.encode())


def webhooks(receiver, dead):
    url = f"{receiver.url}/{SECRET}?token={SECRET}"
    headers = {"Authorization": f"Bearer {SECRET}"}
    return [
        webhook_table(url, "standard", secret=f"whsec_{KEY}", headers=headers),
        *(webhook_table(url, name, format=name) for name in ("slack", "discord", "teams")),
        webhook_table(url, "pagerduty", format="pagerduty", routing_key={"file": "routing.key"}),
        webhook_table({"env": "HOOK"}, "alertmanager", format="alertmanager"),
        webhook_table(url.replace("http://", f"json://me:{SECRET}@"), "apprise", format="apprise"),
        webhook_table(dead, "dead"),
    ]


def sites(echoing, dead):
    request = {"path": "/private", "headers": {"X-Key": SECRET}}
    expect = [{"status": 200}, {"json": "$.key", "equals": 1}, {"header": "x-echo", "equals": ""}]
    mcp = f"{echoing.origin}/mcp"
    return [
        site_table(echoing.origin, "custom", profiles=[], require=["assertion:*"]),
        table("[[site.assertion]]", id="private", request=request, expect=expect),
        site_table(f"http://127.0.0.1:{free_port()}", "proxied", proxy=dead.partition("/hook")[0]),
        table("[[site]]", name="remote", ax={"mcp": mcp, "headers": {"Authorization": SECRET}}),
        table(
            "[[site]]",
            name="local",
            ax={
                "mcp": "sh -c 'echo $API_TOKEN >&2; echo $API_TOKEN'",
                "env": {"API_TOKEN": {"env": "PLANTED"}},
            },
        ),
    ]


def test_no_secret_reaches_a_log_an_error_a_report_a_metric_or_the_database(monitor, receiver):
    receiver.status = echo
    dead = f"http://me:{SECRET}@127.0.0.1:{free_port()}/hook/{SECRET}"
    monitor.env |= {"HOOK": f"{receiver.url}/{SECRET}", "PLANTED": SECRET}
    (monitor.folder / "routing.key").write_text(SECRET + "\n")
    answer = route(None, status=403, json={"key": SECRET}, headers=[["X-Echo", SECRET]])
    with serve([answer]) as echoing:
        monitor.configure(
            *sites(echoing, dead),
            *webhooks(receiver, dead),
            defaults={"interval": 2},
            canaries=[dead],
            heartbeat=dead,
            token=SECRET,
        )
        monitor.start()
        wait_until(lambda: all(f"webhook {name}" in monitor.log for name in HOOKS), "each failure")
        monitor.wait_for_checks(1)
        wrong = {"Authorization": f"Bearer {SECRET}x"}
        pages = ("/metrics", "/healthz", "/api/watches", "/api/incidents", "/incidents/1")
        shown = [monitor.get(path, headers=wrong).text for path in pages]
        commands = [
            ("status",),
            ("incidents",),
            ("deliveries",),
            ("validate",),
            ("recheck", "custom"),
        ]
        runs = [monitor.run(*command, "--json") for command in commands]
        runs += [monitor.run("export", "--reports"), monitor.run("test-webhook", "apprise")]
        monitor.stop()

    assert any(SECRET in request.headers.get("x-key", "") for request in echoing.requests)
    assert any(SECRET.encode() in request.body for request in receiver.requests)
    shown += [monitor.log, *(run.stdout + run.stderr for run in runs)]
    shown += [path.read_bytes().decode("latin-1") for path in monitor.folder.glob("*.db*")]
    assert [text for text in shown if SECRET in text or KEY in text] == []


@pytest.mark.parametrize(
    "mistake",
    [
        f'[[webhook]]\nname = "ops"\nurl = "ftp://{SECRET}"',
        f'[[webhook]]\nname = "ops"\nurl = "http://127.0.0.1/"\nsecret = "{SECRET}"',
        f'[[webhook]]\nname = "ops"\nurl = https://{SECRET}',
        f'[[webhook]]\nname = "ops"\nformat = "apprise"\nurl = "nothing://{SECRET}/{SECRET}"',
        f'[[site]]\nurl = "https://me:{SECRET}@shop.example"',
        f'[monitor]\nbroker = "amqp://:{SECRET}@127.0.0.1"',
        f'[monitor]\ntoken = ["{SECRET}"]',
    ],
)
def test_a_malformed_secret_is_refused_without_being_shown(monitor, mistake):
    monitor.config.write_text(f"{site_table(monitor.url)}\n{mistake}\n")
    done = monitor.run("validate")
    assert done.returncode == 2
    assert SECRET not in done.stdout + done.stderr
