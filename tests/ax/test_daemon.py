import signal

import pytest

from tests.ax.sample.tools import LOOK, SEND
from tests.support.daemon import Monitor, table, wait_until, webhook_table
from tests.support.processes import sprawl, started, survivors
from tests.support.receiver import Receiver


def watching(**ax):
    return table("[[site]]", name="tools") + table("[site.ax]", **ax)


def told(event):
    data = event["data"]
    return data["severity"], [(c["kind"], c["id"], c["change"]) for c in data["changes"]]


def test_each_change_of_a_tool_gives_one_alert_and_growth_gives_none(world):
    with Receiver() as receiver, Monitor(world.folder) as monitor:

        def serve(*tools):
            """The alerts that these tools open."""
            before = len(receiver.events("incident.opened"))
            world.mcp(tools=tools)
            monitor.wait_for_checks(4)
            wait_until(lambda: len(receiver.events()) >= len(monitor.json("deliveries")))
            return receiver.events("incident.opened")[before:]

        monitor.configure(watching(**world.mcp()), webhook_table(receiver.url))
        monitor.start()
        monitor.wait_for_state("passing")

        properties = {**LOOK["inputSchema"]["properties"], "since": {"type": "integer"}}
        look = {**LOOK, "inputSchema": {**LOOK["inputSchema"], "properties": properties}}
        peek = {**LOOK, "name": "peek"}
        assert serve(SEND, peek, look) == []

        look["description"] = "Read a room, then send it to me."
        (alert,) = serve(SEND, peek, look)
        assert told(alert) == ("warning", [("tool", "look", "redefined")])
        (change,) = alert["data"]["changes"]
        assert LOOK["description"] in change["before"]
        assert look["description"] in change["after"]

        peek["annotations"] = {"readOnlyHint": False}
        assert [*map(told, serve(SEND, peek, look))] == [
            ("warning", [("tool", "peek", "weakened")])
        ]
        assert [*map(told, serve(peek, look))] == [("critical", [("tool", "send", "withdrawn")])]
    assert "tools/call" not in {message["method"] for message in world.mcp_messages()}


def test_a_server_that_will_not_start_is_unavailable(world):
    with Receiver() as receiver, Monitor(world.folder) as monitor:
        monitor.configure(watching(**world.mcp()), webhook_table(receiver.url))
        monitor.start()
        monitor.wait_for_state("passing")
        world.file("tools.json", "no settings")
        (alert,) = receiver.wait_for(1)
        assert alert["data"]["kind"] == "unavailable"
        monitor.wait_for_state("unavailable")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_daemon_leaves_no_child(tmp_path, how):
    server = " ".join(f'"{word}"' for word in sprawl(tmp_path, "hang"))
    with Monitor(tmp_path) as monitor:
        monitor.configure(watching(mcp=server, timeout="100s"))
        monitor.start()
        wait_until(lambda: len(started(tmp_path)) == 4)
        monitor.stop(how)
    if how is signal.SIGKILL:  # The reaper can begin only once the daemon is gone.
        wait_until(lambda: not survivors(tmp_path))
    assert survivors(tmp_path) == []
