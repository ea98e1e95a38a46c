"""An edit of a client's file, as the daemon and the gate meet it."""

import json
import shutil

import pytest

from tests.mcp.judging import tool
from tests.mcp.test_profile import listing, server_in
from tests.support.daemon import Monitor, table, wait_until, webhook_table
from tests.support.sites import route, serve

TABLE = '[[mcp_servers]]\nfile = ".mcp.json"\n'


def name_servers(monitor, **servers):
    (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))


def with_argument(entry, word):
    return entry | {"args": [*entry["args"], word]}


def told(changes):
    return {f"{each['kind']}:{each['id']} {each['change']}" for each in changes}


@pytest.fixture
def entry(monitor):
    made = server_in(monitor.folder, listing(tool(), tool("run")))
    name_servers(monitor, files=made)
    return made


def test_a_newer_version_is_checked_at_once_and_nothing_else_is_taken(monitor, receiver, entry):
    monitor.configure(TABLE, webhook_table(receiver.url), defaults={"interval": "1h"})
    monitor.start()
    monitor.wait_for_state("passing")
    monitor.configure(TABLE + 'skip = "files"')
    (monitor.folder / "hunter2.json").write_text(json.dumps(listing(tool())))
    name_servers(monitor, files=entry | {"args": [*entry["args"][:-1], "hunter2.json"]})
    [event] = receiver.wait_for()
    assert told(event["data"]["changes"]) == {"tool:run withdrawn", "server:source redefined"}
    monitor.stop()
    kept = b"".join(path.read_bytes() for path in monitor.folder.glob("*.db*"))
    assert "hunter2" not in monitor.log + json.dumps(event) + kept.decode("latin-1")


def test_a_broken_file_loses_nothing_and_is_told_until_it_is_mended(monitor, receiver, entry):
    monitor.configure(TABLE, webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")
    (monitor.folder / ".mcp.json").write_text('{"mcpServers": {')
    [event] = receiver.wait_for()
    assert ".mcp.json has changed and cannot be used" in event["data"]["summary"]
    assert monitor.log.count("it ends too early") == 1
    (monitor.folder / ".mcp.json").unlink()
    wait_until(lambda: "cannot be read" in monitor.log)
    monitor.wait_for_checks(1)
    assert monitor.get("/healthz").status_code == 503
    name_servers(monitor, files=entry)
    wait_until(lambda: monitor.get("/healthz").status_code == 200)
    assert [watch["state"] for watch in monitor.watches()] == ["passing"]
    assert len(receiver.events("incident.opened")) == 1


def test_a_swap_for_a_command_that_fails_is_told_and_its_rollback_recovers(
    monitor, receiver, entry
):
    def of_drift(event_type):
        return [e["data"] for e in receiver.events(event_type) if e["data"]["kind"] == "drift"]

    monitor.configure(TABLE, webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")
    name_servers(monitor, files={"command": "false"})
    [opened] = wait_until(lambda: of_drift("incident.opened"))
    assert told(opened["changes"]) == {"server:source redefined"}
    assert "false, digest" in opened["changes"][0]["after"]
    name_servers(monitor, files=entry)
    [resolved] = wait_until(lambda: of_drift("incident.resolved"))
    assert resolved["resolution"] == "recovered"


def test_a_lock_holds_the_source_in_any_folder_and_never_its_words(
    monitor, entry, tmp_path_factory
):
    name_servers(monitor, files=with_argument(entry, "hunter2"))
    monitor.configure(TABLE)
    assert monitor.run("lock").returncode == 0
    [lock] = monitor.folder.glob("*.lock*")
    assert "hunter2" not in lock.read_text()
    copy = shutil.copytree(monitor.folder, tmp_path_factory.mktemp("elsewhere") / "project")
    with Monitor(copy) as elsewhere:
        assert elsewhere.run("verify").returncode == 0
        for swapped in (with_argument(entry, "hunter3"), {"command": "no-such-program"}):
            name_servers(elsewhere, files=swapped)
            done = elsewhere.run("verify")
            assert (done.returncode, "redefined server source" in done.stdout) == (1, True)
            assert "hunter" not in done.stdout


def test_a_default_header_reaches_no_server_of_a_file(monitor):
    key = {"headers": {"X-Key": "kiln-key-1"}}
    with serve([route(None, status=404)]) as vendor:
        name_servers(monitor, vendor={"url": f"{vendor.origin}/mcp"})
        monitor.configure(TABLE, defaults=key)
        monitor.run("check", "--site", "vendor")
        assert {each.headers.get("x-key") for each in vendor.requests} == {None}
        monitor.configure(table("[[mcp_servers]]", file=".mcp.json", **key))
        monitor.run("check", "--site", "vendor")
        assert vendor.requests[-1].headers["x-key"] == "kiln-key-1"
