import pytest

from monitor.model.config import Settings
from monitor.secrets.secret import Secret

SITE = '[[site]]\nurl = "shop.example"\n'


@pytest.fixture
def settings(load):
    return lambda keys: load(f"[monitor]\n{keys}\n{SITE}").settings


def test_the_database_is_beside_the_config_or_in_the_state_directory(
    settings, tmp_path, monkeypatch
):
    assert settings("") == Settings(tmp_path / "xenia-monitor.db")
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/a:/var/lib/b")
    monkeypatch.setenv("HOME", "/home/ops")
    assert str(settings("").database) == "/var/lib/a/xenia-monitor.db"
    assert settings('database = "data/x.db"').database == tmp_path / "data/x.db"
    assert str(settings('database = "~/x.db"').database) == "/home/ops/x.db"


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("listen", '"localhost:80"', ("localhost", 80)),
        ("listen", '"[::1]:0"', ("::1", 0)),
        ("listen", '":9000"', ("0.0.0.0", 9000)),
        ("keep", '"90d"', 90 * 86_400),
        ("public_url", '"HTTPS://Mon.example/Xenia/"', "https://mon.example/Xenia"),
        ("exclude", '["*.A.example", "http://ü.example/x"]', {"a.example", "xn--tda.example"}),
        ("canaries", '{ env = "CANARY" }', (Secret("env", "CANARY"),)),
    ],
)
def test_settings_are_normalised(settings, key, written, value):
    assert getattr(settings(f"{key} = {written}"), key) == value


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("listen = 8080", "host:port"),
        ('listen = "localhost"', "host:port"),
        ('listen = "localhost:70000"', "host:port"),
        ("concurrency = 0", "from 1 to"),
        ("concurrency = true", "a whole number"),
        ('public = "yes"', "true or false"),
        ('contact = "a\\r\\nX: y"', "User-Agent"),
        ('public_url = "monitor.example"', "https://monitor.example"),
        ('database = "$STATE_DIRECTORY/x.db"', "$STATE_DIRECTORY is not set"),
        ('interval = "1h"', "move it to [[site]] or [defaults]"),
        ('intervall = "1h"', 'did you mean "interval", in [[site]] or [defaults]?'),
        ('databse = "x.db"', 'did you mean "database"?'),
    ],
)
def test_a_bad_setting_names_its_line_and_fix(error, line, fix):
    message = error(f"[monitor]\n{line}\n{SITE}")
    assert message.startswith("sites.toml: line 2: [monitor]: ")
    assert fix in message
