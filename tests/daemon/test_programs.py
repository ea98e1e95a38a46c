"""Servers on stdio that hang hold up no other, in the daemon and in the commands."""

import pytest

from tests.support.daemon import webhook_table
from tests.support.stdio_servers import hanging_tables, offer, server_table


def test_a_withdrawn_tool_is_told_while_other_servers_hang(monitor, receiver):
    listing = monitor.folder / "listing.json"
    neighbour = server_table("neighbour", offer(listing, "ab"))
    monitor.configure(*hanging_tables(9), neighbour, webhook_table(receiver.url))
    monitor.start()
    # No check of a server that hangs times out within this test.
    monitor.wait_for_state("pending", "passing")
    offer(listing, "a")
    [event] = receiver.wait_for()
    assert [(each["id"], each["change"]) for each in event["data"]["changes"]] == [
        ("b", "withdrawn")
    ]


@pytest.mark.parametrize("commands", [["--once"], ["lock", "verify"]], ids=" ".join)
def test_a_command_waits_for_many_servers_at_once(monitor, commands):
    """No server answers before all six have started."""
    started = monitor.folder / "started"
    meet = f'echo >> {started}; until [ $(wc -l < {started}) -ge 6 ]; do sleep 1; done; exec "$@"'
    command = ["sh", "-c", meet, "sh", *offer(monitor.folder / "listing.json", "ab")]
    monitor.configure(*(server_table(f"server-{number}", command) for number in range(6)))
    for each in commands:
        started.write_text("")
        done = monitor.run(each)
        assert done.returncode == 0, done.stdout + done.stderr
