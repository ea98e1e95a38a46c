"""Both units under a live systemd, by the manual's own commands.

The tests share one machine, and each leaves the services running with a good config.
"""

import json
import re
import shlex
import shutil

import pytest

from tests.mcp import scripted
from tests.support.programs import ROOT
from tests.system.guest import Guest

DAEMON, WORKER = UNITS = ("xenia-monitor", "xenia-monitor-worker")
CONFIG = "/etc/xenia-monitor/sites.toml"
STATE = "/var/lib/xenia-monitor"

WATCHING = """
[[webhook]]
name = "ops"
url = { file = "$CREDENTIALS_DIRECTORY/ops.key" }

[[site]]
name = "tickets"
interval = "30s"
confirm = 1
mcp.command = ["sh", "/srv/tickets.sh"]
"""
WITH_WORKER = """
[monitor]
broker = { file = "$CREDENTIALS_DIRECTORY/broker.url" }

[[site]]
url = "http://127.0.0.1:19366"
name = "office"
profiles = ["surface", "probe"]
queue = "office"
"""
#: An MCP server that first notes what the sandbox lets it do.
TICKETS = f"""
can() {{ if eval "$1" >/dev/null 2>&1; then echo "$1"; fi; }}
{{
  id -un
  can "touch /tmp/from-tickets"
  can "touch /dev/shm/from-tickets"
  can "touch /srv/open-to-all/from-tickets"
  can "ls /home/admin"
  can "unshare --user true"
}} > {STATE}/could.$$
mv {STATE}/could.$$ {STATE}/could
exec python3 -SE /srv/scripted.py /srv/tickets.json
"""


def manual(heading, language="sh", page="service.md"):
    """The blocks of code under a heading."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


INSTALL, ENABLE = manual("Install")[0].splitlines()
INSTALL_WORKER, ENABLE_WORKER = manual("Under systemd", page="workers.md")[0].splitlines()
[RELOAD] = manual("Reloads and restarts")


def show(guest, unit, name):
    return guest.run(f"systemctl show {unit} --value -p {name}")


def log_from_now(guest, unit):
    """A command that prints what the unit logs from now on."""
    return f"sudo journalctl -q -u {unit} -o cat --since @{guest.run('date +%s.%6N')}"


def offer(guest, *tools):
    guest.write("/srv/tickets.new", json.dumps({"pages": scripted.tools(tools)}))
    guest.run("sudo mv /srv/tickets.new /srv/tickets.json")


def wait_until_passing(guest, watch):
    guest.wait_for(f"curl -sf 127.0.0.1:19366/badge/{watch}.svg | grep passing")


def told(guest, event):
    return json.loads(guest.wait_for(f"grep -m 1 -F {event} /var/log/webhooks"))["data"]


def incidents(guest):
    return json.loads(guest.run("xenia-monitor incidents tickets --all --json"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory, debian_root, wheelhouse):
    """The first install runs before the boot, which saves minutes. The upgrade repeats it live."""
    guest = Guest(tmp_path_factory.mktemp("guest"), debian_root, wheelhouse)
    try:
        shutil.copy(scripted.__file__, guest.tree / "srv")
        (guest.tree / "srv/tickets.sh").write_text(TICKETS)
        guest.before_boot("mkdir -m 777 /srv/open-to-all; chmod 755 /home/admin")
        guest.before_boot(f"cd /home/admin/checkout; umask 077; {INSTALL_WORKER}")
        guest.boot()
        yield guest
    finally:
        guest.destroy()


@pytest.fixture(scope="module")
def guest(installed):
    installed.run(ENABLE)
    return installed


@pytest.fixture
def config(guest):
    """The config's text, which is put back after the test."""
    text = guest.run(f"sudo cat {CONFIG}")
    yield text + "\n"
    guest.write(CONFIG, text + "\n")


@pytest.fixture(scope="module")
def watching(guest):
    """The daemon watches a stdio server, and tells a webhook whose URL is a credential."""
    offer(guest, "create", "close")
    guest.write(CONFIG, WATCHING)
    guest.run("echo http://127.0.0.1:9000/ > ops.key")
    guest.at_a_terminal(manual("Secrets")[0], typed=manual("Secrets", "ini")[0])
    wait_until_passing(guest, "tickets/mcp")


@pytest.fixture(scope="module")
def alert(guest, watching):
    offer(guest, "create")
    return told(guest, "incident.opened")


@pytest.fixture(scope="module")
def worker(guest, watching):
    """A worker serves the queue `office`, through a Redis that asks for a password."""
    guest.run("echo requirepass sesame | sudo tee -a /etc/redis/redis.conf")
    guest.run("sudo systemctl restart redis-server")
    guest.write("/etc/xenia-monitor/broker.url", "redis://:sesame@127.0.0.1:6379/0")
    guest.run("sudo chmod 600 /etc/xenia-monitor/broker.url")
    guest.write(CONFIG, WITH_WORKER + WATCHING)
    [settings] = manual("Under systemd", "ini", "workers.md")
    guest.at_a_terminal(f"sudo systemctl edit {WORKER}", typed=settings)
    guest.run(ENABLE_WORKER)
    both = f"{manual('Secrets', 'ini')[0]}{settings.splitlines()[-1]}\n"
    guest.at_a_terminal(f"sudo systemctl edit {DAEMON}", typed=both)
    guest.run(f"sudo systemctl restart {DAEMON}")


def test_a_new_install_runs_as_its_own_user_and_passes_its_own_checks(guest):
    assert guest.run(f"ps -o user:20= -p {show(guest, DAEMON, 'MainPID')}") == "xenia-monitor"
    assert show(guest, DAEMON, "StatusText") == "watching 1 site, telling 0 webhooks"
    wait_until_passing(guest, "xenia-monitor/probe")


def test_the_plain_command_finds_the_services_database_at_a_terminal(guest):
    wait_until_passing(guest, "xenia-monitor/probe")
    assert "passing" in guest.at_a_terminal(manual("Running commands")[0])


def test_other_users_can_read_neither_the_state_nor_the_config(guest):
    assert guest.run(f"stat -c %a {STATE} {CONFIG}").split() == ["700", "640"]


def test_a_command_keeps_its_arguments_and_its_exit_status(guest):
    name = "a $HOME ${HOME} $$ %n b"
    status, output = guest.attempt(f"xenia-monitor why {shlex.quote(name)}")
    assert status == 2
    assert name in output


def test_a_command_on_the_callers_files_runs_as_the_caller(guest):
    guest.run("xenia-monitor init shop.example")
    assert guest.run("stat -c %U sites.toml") == "admin"


def test_a_good_reload_takes_the_config_and_logs_no_problem(guest, config):
    pid, log = show(guest, DAEMON, "MainPID"), log_from_now(guest, DAEMON)
    guest.write(CONFIG, f'{config}[[webhook]]\nname = "new"\nurl = "http://127.0.0.1:9000/"\n')
    guest.run(RELOAD)
    guest.wait_for(f"{log} | grep 'reloaded: watching 1 site, telling 1 webhook'")
    assert show(guest, DAEMON, "MainPID") == pid
    assert guest.run(f"{log} -p warning") == ""


def test_a_reload_that_needs_a_first_credential_fails_and_says_to_restart(guest, config):
    pid, log = show(guest, DAEMON, "MainPID"), log_from_now(guest, DAEMON)
    guest.write(CONFIG, WATCHING)
    assert guest.attempt(RELOAD)[0] != 0
    refusal = guest.wait_for(f"{log} -p err | grep 'reload refused, nothing changed'")
    assert "$CREDENTIALS_DIRECTORY is not set" in refusal
    assert "restart the service" in refusal
    assert show(guest, DAEMON, "MainPID") == pid
    guest.run("curl -sf 127.0.0.1:19366/healthz")


@pytest.mark.parametrize("unit", UNITS)
def test_the_cause_of_a_refused_start_is_logged_as_an_error(guest, config, unit):
    log = log_from_now(guest, unit)
    guest.write(CONFIG, f'{config}intervall = "1h"\n')
    assert guest.attempt(f"sudo systemctl restart {unit}")[0] != 0
    guest.run(f"sudo systemctl stop {unit}")
    guest.write(CONFIG, config)
    guest.run(f"sudo systemctl start {DAEMON}")
    assert "intervall" in guest.run(f"{log} -p err")


@pytest.mark.usefixtures("watching")
def test_a_stdio_server_can_write_only_to_the_state_and_to_private_folders(guest):
    could = guest.run(f"sudo cat {STATE}/could").splitlines()
    assert could == ["xenia-monitor", "touch /tmp/from-tickets", "touch /dev/shm/from-tickets"]
    assert "from-tickets" not in guest.run("ls /tmp /dev/shm")


@pytest.mark.usefixtures("watching")
def test_a_command_has_the_services_credentials(guest):
    guest.run("xenia-monitor test-webhook ops")
    assert guest.run("grep -c 'Nothing is wrong' /var/log/webhooks") == "1"


@pytest.mark.usefixtures("watching")
def test_a_command_says_so_when_systemd_cannot_load_a_credential(guest):
    guest.run("sudo mv /etc/xenia-monitor/ops.key /root/")
    status, output = guest.attempt("xenia-monitor status")
    guest.run("sudo mv /root/ops.key /etc/xenia-monitor/")
    assert status != 0
    assert "journalctl" in output


def test_a_loss_is_told_to_the_webhook_in_the_credential(alert):
    assert [(each["id"], each["change"]) for each in alert["changes"]] == [("close", "withdrawn")]


def test_the_alerts_reproduce_line_works_as_pasted_and_in_the_sandbox(guest, alert):
    status, output = guest.attempt(alert["changes"][0]["reproduce"])
    assert (status, output.splitlines()[-1]) == (1, "tool:close is not listed.")
    assert "from-tickets" not in guest.run("ls /tmp /dev/shm /srv/open-to-all")


def test_the_alerts_fix_line_works_as_pasted(guest, alert):
    guest.run(re.search("`(.*?)`", alert["changes"][0]["fix"])[1])
    assert told(guest, "incident.resolved")["resolution"] == "accepted"


@pytest.mark.usefixtures("worker")
def test_a_site_in_the_workers_queue_is_checked(guest):
    assert "serving 1 site of office" in guest.run(f"sudo journalctl -u {WORKER}")
    assert "pass" in guest.run("xenia-monitor recheck office")


@pytest.mark.usefixtures("worker")
def test_the_worker_reloads(guest):
    log = log_from_now(guest, WORKER)
    guest.run(f"sudo systemctl reload {WORKER}")
    assert "serving 1 site" in guest.wait_for(f"{log} | grep reloaded")


@pytest.mark.usefixtures("worker")
@pytest.mark.parametrize(
    ("signal", "result"), [("KILL", "signal"), ("STOP", "watchdog")], ids=["a kill", "a hang"]
)
def test_systemd_restarts_both_after(guest, signal, result):
    logs = [log_from_now(guest, unit) for unit in UNITS]
    guest.run(f"sudo systemctl kill --kill-whom main --signal {signal} {DAEMON} {WORKER}")
    for log in logs:
        guest.wait_for(f"{log} | grep ^Started")
        assert f"Failed with result '{result}'" in guest.run(log)
    guest.wait_for("curl -sf 127.0.0.1:19366/healthz")


@pytest.mark.usefixtures("worker")
def test_both_stop_cleanly_and_leave_no_process(guest):
    guest.run(f"sudo systemctl stop {DAEMON} {WORKER}")
    results = [show(guest, unit, "Result") for unit in UNITS]
    _, left = guest.attempt("pgrep -a -u xenia-monitor")
    guest.run(f"sudo systemctl start {DAEMON} {WORKER}")
    assert (results, left) == (["success", "success"], "")


def test_a_restore_brings_back_what_the_backup_held(guest, alert):
    back_up, restore = manual("Back up and restore")
    guest.run(back_up)
    guest.run("xenia-monitor silence tickets --for 2h --why after-the-backup")
    guest.run(restore)
    assert "after-the-backup" not in guest.run("xenia-monitor silences")
    assert alert["id"] in [each["id"] for each in incidents(guest)]


@pytest.mark.usefixtures("worker")
def test_an_upgrade_runs_the_new_code_and_keeps_the_config(guest, config):
    [upgrade] = manual("Upgrade")
    assert upgrade.startswith(f"{INSTALL}\n")
    pids = [show(guest, unit, "MainPID") for unit in UNITS]
    guest.run("""sed -i 's/^VERSION = .*/VERSION = "99.0"/' monitor/product.py""")
    guest.run(upgrade)
    assert "99.0" in guest.run("curl -sf 127.0.0.1:19366/metrics | grep build_info")
    assert not {"0", *pids} & {show(guest, unit, "MainPID") for unit in UNITS}
    assert guest.run(f"sudo cat {CONFIG}") == config.strip()


@pytest.mark.usefixtures("worker")
def test_after_a_reboot_both_run_and_history_is_kept_and_not_told_again(guest, alert):
    guest.reboot()
    guest.wait_for(f"systemctl is-active {DAEMON} && systemctl is-active {WORKER}")
    assert "pass" in guest.run("xenia-monitor recheck office")
    assert [each["id"] for each in incidents(guest)] == [alert["id"]]
    assert guest.run("grep -F incident.opened /var/log/webhooks | grep -c withdrawn") == "1"
