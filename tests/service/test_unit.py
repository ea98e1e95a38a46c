import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.daemon import Monitor, site_table, wait_until, webhook_table
from tests.support.programs import ROOT, XENIA_MONITOR, need
from tests.support.receiver import Receiver
from tests.support.sites import probe_routes, route, serve

UNIT = ROOT / "systemd/xenia-monitor.service"
SETTINGS = dict(re.findall(r"^(\w+)=(.*)", UNIT.read_text(), re.MULTILINE))


@pytest.mark.parametrize(
    "check",
    [["verify", "--recursive-errors=no"], ["security", "--offline=true", "--threshold=20"]],
    ids=["is valid", "scores 2.0 or less"],
)
def test_systemd_accepts_the_unit(check):
    done = subprocess.run([need("systemd-analyze"), *check, UNIT], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_unit_is_watched_runs_as_no_root_and_lets_node_run():
    assert SETTINGS["Type"] == "notify"
    assert int(SETTINGS["WatchdogSec"]) > 0
    assert SETTINGS["User"] != "root"
    assert "MemoryDenyWriteExecute" not in SETTINGS


def test_the_manuals_systemd_run_line_keeps_the_state_as_private_as_the_unit_does():
    manual = (ROOT / "docs/service.md").read_text(encoding="utf-8")
    properties = dict(re.findall(r"-p (\w+)=(\S+)", manual))
    for name in ("StateDirectory", "StateDirectoryMode", "UMask"):
        assert properties[name] == SETTINGS[name]


def test_the_units_commands_and_the_manuals_work_together(tmp_path):
    """Without a manager: the paths move to a folder of ours, and the user stays as it is."""
    state, credentials = tmp_path / "state", tmp_path / "credentials"
    state.mkdir()
    credentials.mkdir()

    def here(line):
        line = line.replace(f"sudo -u {SETTINGS['User']} ", "")
        line = line.replace(f"/var/lib/{SETTINGS['StateDirectory']}", str(state))
        line = line.replace("/etc/xenia-monitor", str(tmp_path))
        return line.replace("/opt/xenia-monitor/bin", str(Path(XENIA_MONITOR).parent))

    manual = (ROOT / "docs/service.md").read_text(encoding="utf-8")
    function = here(re.search(r"^xm\(\) \{.*?^\}", manual, re.MULTILINE | re.DOTALL)[0])

    def xm(arguments):
        command = ["sh", "-c", f"{function}\nxm {arguments}"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    with Monitor(tmp_path) as monitor, Receiver() as receiver, serve(probe_routes()) as shop:
        (credentials / "ops.url").write_text(receiver.url)
        secret = {"file": "$CREDENTIALS_DIRECTORY/ops.url"}
        monitor.configure(site_table(shop.origin, profiles=["probe"]), webhook_table(secret))
        env = os.environ | {
            "PATH": here(SETTINGS["Environment"]).removeprefix("PATH="),
            "STATE_DIRECTORY": str(state),
            "CREDENTIALS_DIRECTORY": str(credentials),
        }
        monitor.process = subprocess.Popen(shlex.split(here(SETTINGS["ExecStart"])), env=env)
        wait_until(lambda: "passing" in xm("status"), "the first check")
        shop.routes = [route("/cart", status=500), *probe_routes()]
        receiver.wait_for(1, "incident.opened")
        xm("accept shop")
        [resolved] = receiver.wait_for(1, "incident.resolved")
        assert resolved["data"]["resolution"] == "accepted"

        def reload():
            text = here(UNIT.read_text()).replace("${MAINPID}", str(monitor.process.pid))
            lines = re.findall(r"^ExecReload=(.*)", text, re.MULTILINE)
            return all(subprocess.run(shlex.split(x), env=env).returncode == 0 for x in lines)

        assert reload()
        monitor.config.write_text("not a config")
        assert not reload()
        refused = "xenia_config_last_reload_successful 0"
        wait_until(lambda: refused in monitor.get("/metrics").text, "the reload")
        assert monitor.stop(signal.SIGTERM) == 0
