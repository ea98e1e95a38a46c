"""`listen` and `token` from the environment, as the image gives them."""

import pytest

from tests.support.daemon import Monitor, site_table, table

LISTEN, TOKEN = "XENIA_MONITOR_LISTEN", "XENIA_MONITOR_TOKEN"


@pytest.fixture
def monitor(tmp_path):
    with Monitor(tmp_path) as monitor:
        monitor.env[LISTEN] = f"0.0.0.0:{monitor.port}"
        yield monitor


def configure(monitor, **settings):
    site = site_table(monitor.url, profiles=["probe"])
    monitor.config.write_text(table("[monitor]", **settings) + site)


def status_with(monitor, token):
    return monitor.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code


def test_the_variables_serve_a_config_that_has_neither_key(monitor):
    monitor.env[TOKEN] = "from-outside"
    configure(monitor)
    monitor.start()
    assert [status_with(monitor, each) for each in ("from-outside", "wrong")] == [200, 401]
    assert "overrides" not in monitor.log
    assert "from-outside" not in monitor.log + monitor.run("validate", "--json").stdout


@pytest.mark.parametrize(
    ("env", "settings"),
    [({}, {}), ({TOKEN: ""}, {}), ({TOKEN: " \n"}, {"public": True}), ({}, {"listen": ":0"})],
)
def test_with_no_token_the_daemon_does_not_start_but_commands_work(monitor, env, settings):
    monitor.env |= env
    configure(monitor, **settings)
    done = monitor.run()
    assert done.returncode == 2
    assert f"set {TOKEN} to" in done.stderr
    assert monitor.run("validate").returncode == 0


def test_a_reload_cannot_take_the_token_away(monitor):
    configure(monitor, token="in-the-file")
    monitor.start()
    # The new address would take effect only at a restart.
    configure(monitor, public=True, listen="127.0.0.1:0")
    monitor.reload()
    assert "reload refused" in monitor.log
    assert monitor.get("/metrics").status_code == 401


def test_a_config_on_loopback_stays_there_and_the_log_says_what_follows(monitor):
    configure(monitor, listen=f"127.0.0.1:{monitor.port}")
    monitor.start()
    assert monitor.get("/metrics").status_code == 200
    assert "published port cannot reach a loopback address" in monitor.log


def test_the_configs_token_wins_and_the_log_says_so(monitor):
    monitor.env[TOKEN] = "from-outside"
    configure(monitor, token="in-the-file")
    monitor.start()
    assert [status_with(monitor, each) for each in ("in-the-file", "from-outside")] == [200, 401]
    assert f"token overrides ${TOKEN}" in monitor.log


def test_a_bad_address_names_its_variable(monitor):
    monitor.env[LISTEN] = "everywhere"
    configure(monitor)
    done = monitor.run("validate")
    assert done.returncode == 2
    assert f"${LISTEN} is not an address" in done.stderr
