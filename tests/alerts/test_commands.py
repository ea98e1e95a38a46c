import json
import subprocess

import pytest

from monitor.config.load import load_config
from monitor.ledger.reload import reload
from tests.alerts.kit import until
from tests.support.programs import XENIA_MONITOR


@pytest.fixture
def run(harness, receiver):
    path = harness.config.path
    path.write_text(f"""
        [monitor]
        database = "xenia-monitor.db"
        [[site]]
        name = "shop"
        url = "shop.example"
        [[webhook]]
        name = "ops"
        url = "{receiver.url}"
        [[maintenance]]
        name = "blog"
        cron = "0 0 29 2 *"
        duration = "1s"
        match = {{ site = "blog", change = "redefined" }}
    """)
    harness.config = load_config(path)
    reload(harness.db, harness.config, harness.now())

    def command(*arguments, code=0):
        done = subprocess.run(
            [XENIA_MONITOR, *arguments, "--config", path], capture_output=True, text=True
        )
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return command


def test_a_silence_is_made_listed_and_ended(run, harness):
    made = run("silence", "https://SHOP.example/", "--for", "2h", "--why", b"a\x1b\xff", "--json")
    assert (made["site"], made["why"]) == ("shop", "a\x1b\udcff")
    assert run("silences", "--json") == [made]
    listing = run("silences")
    assert "a\\x1b\\udcff" in listing
    assert "0 0 29 2 * (UTC)" in listing
    harness.open()
    assert harness.queued() == []
    assert "Ended 1 silence of shop" in run("unsilence", "shop")
    harness.skip(0)
    assert harness.queued() == [("ops", "opened")]
    assert run("silences", "--json") == []


def test_one_of_two_silences_is_ended_by_its_id(run):
    first = run("silence", "shop", "--json")
    run("silence", "shop", "--why", "the other")
    assert "the other" in run("unsilence", str(first["id"]))


def test_the_next_maintenance_window_is_listed(run):
    [window] = run("silences", "--maintenance", "--json")
    assert window["starts_at"].endswith("-02-29T00:00:00.000Z")
    assert window["match"] == {"site": ["blog"], "change": ["redefined"]}


def test_test_webhook_says_how_it_went(run, harness, receiver):
    assert run("test-webhook", "ops", "--json")["delivered"]
    assert receiver.events()[0]["type"] == "test"
    receiver.fail(403)
    assert "403 Forbidden" in run("test-webhook", "ops", code=1)
    assert harness.deliveries() == []


async def test_a_running_notifier_sends_what_redeliver_queues(run, harness, receiver):
    receiver.answer(410)
    harness.open()
    await harness.deliver()
    [lost] = run("deliveries", "--state", "given_up", "--json")
    assert (lost["site"], lost["type"], lost["attempts"]) == ("shop", "incident.opened", 1)
    assert "410 Gone" in run("deliveries")
    async with harness.running():
        for count, choice in enumerate(("--all", lost["webhook_id"]), 1):
            assert [each["id"] for each in run("redeliver", choice, "--json")] == [lost["id"]]
            await until(harness.settled)
            assert len(receiver.accepted) == count
    assert {each.headers["webhook-id"] for each in receiver.requests} == {lost["webhook_id"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["silence", "shpo"], 'did you mean "shop"'),
        (["silence", "shop", "--for", "soon"], '--for: "soon" is not a duration'),
        (["unsilence", "77"], "no silence 77 is in force"),
        (["test-webhook", "opz"], 'did you mean "ops"'),
        (["deliveries", "--webhook", "pager"], 'has no webhook "pager"'),
        (["redeliver", "9" * 30], "there is no delivery"),
        (["redeliver"], "Give the ids of deliveries, or --all"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(run, arguments, message):
    [line] = run(*arguments, code=2).splitlines()
    assert message in line
