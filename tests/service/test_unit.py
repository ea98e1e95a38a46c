"""What can be shown of systemd/ with no manager. tests/system/test_units.py boots one."""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.daemon import Monitor, site_table, wait_until, webhook_table
from tests.support.programs import ROOT, XENIA_MONITOR, need

UNITS = UNIT, _ = [ROOT / f"systemd/xenia-monitor{name}.service" for name in ("", "-worker")]
DROP_IN = """
# /etc/systemd/system/xenia-monitor.service.d/override.conf
[Unit]
After=redis.service
[Service]
  LoadCredential = ops.key:/etc/ops.key
;Nice=5
Environment="A=one two" \\
# between the lines
  B=3
ExecStartPre=/bin/false
"""


def settings(unit):
    return dict(re.findall(r"^(\w+)=(.*)", unit.read_text(), re.MULTILINE))


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.stem)
@pytest.mark.parametrize(
    "check",
    [["verify", "--recursive-errors=no"], ["security", "--offline=true", "--threshold=20"]],
    ids=["is valid", "scores 2.0 or less"],
)
def test_systemd_accepts_the_unit(check, unit):
    done = subprocess.run([need("systemd-analyze"), *check, unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.stem)
def test_the_unit_is_watched_runs_as_no_root_and_has_its_own_shared_memory(unit):
    found = settings(unit)
    assert found["Type"] == "notify"
    assert int(found["WatchdogSec"]) > 0
    assert found["User"] != "root"
    assert found["TemporaryFileSystem"].startswith("/dev/shm:")


def test_the_daemons_unit_lets_node_run():
    assert "MemoryDenyWriteExecute" not in settings(UNIT)


class Service:
    """Runs a unit's lines with its paths moved to a folder of ours, and a file as the journal."""

    def __init__(self, unit, folder):
        text = unit.read_text().replace("/etc/xenia-monitor", str(folder))
        self.text = text.replace("/opt/xenia-monitor/bin", str(Path(XENIA_MONITOR).parent))
        self.journal = folder / "journal"
        self.journal.touch()
        stream = self.journal.stat()
        self.env = os.environ | dict(
            re.findall(r"^Environment=(\w+)=(.*)", self.text, re.MULTILINE)
        )
        self.env["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
        self.default_level = {"err": 3, "info": 6}[settings(unit).get("SyslogLevel", "info")]

    def spawn(self, line):
        words = shlex.split(line.replace("$WORKER_OPTIONS", ""))
        with self.journal.open("a") as journal:
            stdout = subprocess.DEVNULL if "\nStandardOutput=null" in self.text else journal
            return subprocess.Popen(words, env=self.env, stdout=stdout, stderr=journal)

    def start(self):
        return self.spawn(re.search(r"^ExecStart=(.*)", self.text, re.MULTILINE)[1])

    def reload(self, pid):
        lines = re.findall(
            r"^ExecReload=(.*)", self.text.replace("${MAINPID}", str(pid)), re.MULTILINE
        )
        return all(self.spawn(line).wait() == 0 for line in lines)

    def errors(self):
        lines = re.findall(r"^(?:<(\d)>)?(.+)", self.journal.read_text(), re.MULTILINE)
        return [line for level, line in lines if int(level or self.default_level) <= 3]


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.stem)
def test_the_cause_of_a_refused_start_is_an_error_in_the_journal(tmp_path, unit):
    (tmp_path / "sites.toml").write_text('[[site]]\nurl = "a.example"\nintervall = "1h"')
    service = Service(unit, tmp_path)
    assert service.start().wait() == 2
    [error] = service.errors()
    assert "intervall" in error


def test_only_a_bad_reload_fails_or_logs_an_error(tmp_path, receiver):
    service = Service(UNIT, tmp_path)
    (tmp_path / "ops.url").write_text(receiver.url)
    service.env["CREDENTIALS_DIRECTORY"] = str(tmp_path)
    with Monitor(tmp_path) as monitor:
        secret = {"file": "$CREDENTIALS_DIRECTORY/ops.url"}
        monitor.configure(site_table(monitor.url, profiles=["probe"]), webhook_table(secret))
        monitor.process = service.start()
        wait_until(lambda: "serving on" in service.journal.read_text(), "the start")
        assert service.reload(monitor.process.pid)
        wait_until(lambda: "reloaded" in service.journal.read_text(), "the reload")
        assert service.errors() == []

        monitor.config.write_text("not a config")
        assert not service.reload(monitor.process.pid)
        wait_until(lambda: "reload refused" in "".join(service.errors()), "the refusal")
        assert monitor.stop(signal.SIGTERM) == 0


@pytest.fixture
def started_by(tmp_path):
    """What the installed command asks of systemd: the settings, and the command's arguments."""
    (tmp_path / "unit").write_text(UNIT.read_text() + DROP_IN)
    stand_ins = {"systemctl": f"cat {tmp_path}/unit", "systemd-run": 'printf "%s\\n" "$@"'}
    for name, line in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    script = (ROOT / "systemd/xenia-monitor").read_text().replace("((EUID == 0))", "true")

    def run(*arguments):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        command = [need("bash"), "-c", script, "xenia-monitor", *arguments]
        options, _, words = subprocess.check_output(command, env=env, text=True).partition("\n--\n")
        return re.findall(r"^--property\n(.*)", options, re.MULTILINE), words.splitlines()[1:]

    return run


def test_a_command_gets_the_services_settings_but_not_those_of_a_daemon(started_by):
    given, arguments = started_by("why", "a $b")
    assert arguments == ["why", "a $$b"]
    assert {"User=xenia-monitor", "StateDirectoryMode=0700", "ProtectSystem=strict"} < set(given)
    assert given[-2:] == ["LoadCredential=ops.key:/etc/ops.key", 'Environment="A=one two"  B=3']
    names = {each.partition("=")[0] for each in given}
    assert not names & {"Type", "ExecStart", "Restart", "WatchdogSec", "StandardOutput", "After"}


@pytest.mark.parametrize("before", [[], ["-c", "/etc/a.toml"], ["--config=/etc/a.toml"]])
def test_a_backup_is_private_but_outside_the_sandbox(started_by, before):
    given, _ = started_by(*before, "backup", "/tmp/copy.db")
    assert {"User=xenia-monitor", "StateDirectory=xenia-monitor", "UMask=0077"} < set(given)
    assert not {"PrivateTmp=yes", "ProtectSystem=strict"} & set(given)
