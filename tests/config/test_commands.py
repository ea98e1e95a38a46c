import json
import subprocess
import sys

import pytest


@pytest.fixture
def run(tmp_path):
    def run(*args):
        command = [sys.executable, "-m", "monitor", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_init_writes_a_config_that_validates(run):
    urls = ["Bücher.example/", "xn--bcher-kva.example", "a.example", "http://a.example"]
    assert run("init", *urls).returncode == 0
    result = run("validate")
    assert result.returncode == 0
    assert "sites.toml is valid: 3 sites, " in result.stdout


def test_init_never_overwrites(run, write):
    path = write("mine.toml", "# mine")
    result = run("--config", "mine.toml", "init", "a.example")
    assert (result.returncode, path.read_text()) == (2, "# mine")
    assert "already exists" in result.stderr


def test_init_writes_nothing_if_a_url_is_bad(run, tmp_path):
    result = run("init", "a.example", "b.example/../cart")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "URL 2: " in result.stderr


def test_validate_prints_a_line_for_each_mistake(run, write):
    write("sites.toml", '[[site]]\nurl = "a.example"\nintervall = 5\nconfirm = 0')
    result = run("validate")
    assert (result.returncode, result.stdout) == (2, "")
    assert [line[:33] for line in result.stderr.splitlines()] == [
        "xenia-monitor: sites.toml: line 3",
        "xenia-monitor: sites.toml: line 4",
    ]


def test_validate_tries_the_secrets(run, write):
    write("sites.toml", 'monitor.token.file = "none"\n[[site]]\nurl = "a.example"')
    result = run("validate")
    assert result.returncode == 2
    assert "[monitor]: token: the secret file" in result.stderr


def test_validate_shows_what_was_understood_and_no_secret(run, write, tmp_path):
    content = """
        monitor = { exclude = "b.example", token = "hunter2" }
        site = [{ url = "a.example", proxy = "http://me:hunter2@p.example" }, { url = "b.example" }]
        webhook = [{ name = "ops", url = "https://hooks.example/hunter2", headers.A = "hunter2" }]
    """
    path = write("sites.toml", content)
    printed = run("validate", "--json").stdout
    (site,) = json.loads(printed)["sites"]
    assert (site["url"], site["interval"], site["proxy"]) == ("https://a.example", 3600, "<secret>")
    assert json.loads(printed)["webhooks"][0]["headers"] == {"A": "<secret>"}
    assert "hunter2" not in printed
    assert "left out, since exclude covers b.example" in run("validate").stdout
    assert list(tmp_path.iterdir()) == [path]


def test_validate_shows_each_profiles_table_under_its_released_keys(run, write):
    own = '[[site.assertion]]\nid = "up"\nrequest.path = "/"\nexpect = [{ status = 200 }]'
    write("sites.toml", f'[[site]]\nurl = "a.example"\n{own}\n[[site]]\nname = "b"\nax.mcp = "b"')
    first, second = json.loads(run("validate", "--json").stdout)["sites"]
    assert (first["custom"]["assertions"][0]["id"], first["ax"]) == ("up", None)
    assert (second["custom"], second["ax"]["mcp"]) == (None, "b")
