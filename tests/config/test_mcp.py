"""`[site.mcp]`, and `[[mcp_servers]]` on files as their clients save them."""

import json

import pytest

from monitor.checking.remote.messages import digest_of
from monitor.config.load import check_secrets, load_with_notes
from monitor.config.queues import goes_to_workers
from monitor.errors import OperatorError
from monitor.profiles.mcp.launch import server_of

TABLE = '[[mcp_servers]]\nfile = ".mcp.json"\n'
SITE = '[[site]]\nname = "files"\n[site.mcp]\n'
VS_CODE = """\
// Shared with the team
{
  "inputs": [{ "type": "promptString", "id": "api-key", "password": true }],
  "servers": {
    /* on stdio */
    "files": {
      "type": "stdio",
      "command": "npx",
      "args": ["-y", "files", "${workspaceFolder}/docs", "a // b, ]", 8080,],
      "env": { "KEY": "${input:api-key}", "LEVEL": "${LEVEL:-info}", "UNSET": null },
      "envFile": "${workspaceFolder}/.env",
    },
    "tickets": {
      "type": "http",
      "url": "https://tickets.example/mcp", // not a comment before this
      "headers": { "Authorization": "Bearer ${env:API_KEY}", "Accept": "application/json" }
    },
    "off": { "command": "off", "disabled": true },
    "also-off": { "enabled": false },
  },
}
"""


def claude(**servers):
    return json.dumps({"mcpServers": servers})


def launched(site):
    return server_of(site.targets["mcp"])


def test_a_command_runs_on_the_daemon_and_a_url_may_go_to_a_worker(site, tmp_path):
    program = site(SITE + """command = "serve --root '/my files'" """)
    remote = site(SITE + 'url = "https://mcp.example/mcp"')
    assert launched(program).command == ("serve", "--root", "/my files")
    assert launched(program).cwd == str(tmp_path)
    assert program.profiles == remote.profiles == ("mcp",)
    assert program.key == remote.key
    assert (goes_to_workers(program, "mcp"), goes_to_workers(remote, "mcp")) == (False, True)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("", "there is no server to list"),
        ('comand = "a"', 'did you mean "command"?'),
        ("command = []", "the command is empty"),
        ('command = "a \'b"', "never closed"),
        ('command = "https://a.example"', "give it as url"),
        ('url = "a.example/mcp"', "not an http(s) one"),
        ('command = "a"\nurl = "https://a.example"', "url: does not go with command"),
        ('url = "https://a.example"\nenv = { A = "b" }', "env: does not go with url"),
        ('command = "a"\nvolatile = ["("]', "not a regular expression"),
        ('command = "a"\nvolatile = [".*"]', "matches empty text"),
    ],
)
def test_a_mistake_in_the_table_gets_one_line(error, keys, said):
    assert said in error(SITE + keys)


@pytest.mark.parametrize("table", ['[[watchlist]]\nfile = "list.csv"', "[defaults]"])
def test_a_command_cannot_be_given_to_many_sites(errors, write, table):
    write("list.csv", "shop.example")
    assert "does not belong here" in errors(table + '\nmcp = { command = "a" }')[0]


def test_a_watchlists_columns_name_no_command(site, write):
    write("list.csv", "url,mcp,command\nshop.example,serve,serve")
    assert site('[[watchlist]]\nfile = "list.csv"').targets == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_vs_code_is_read_as_it_is_saved(load, write, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("API_KEY", "k3y-of-ours")
    monkeypatch.delenv("LEVEL", raising=False)
    write(".vscode/mcp.json", VS_CODE.replace("\n", "\r\n").encode(encoding))
    write(".env", 'export REGION="eu west"\nLEVEL=debug')
    files, tickets = load('[[mcp_servers]]\nfile = ".vscode/mcp.json"').sites.values()
    assert (files.name, tickets.name) == ("files", "tickets")
    assert launched(files).command == (
        "npx",
        "-y",
        "files",
        f"{tmp_path}/docs",
        "a // b, ]",
        "8080",
    )
    assert launched(files).env == {"KEY": "k3y-of-ours", "LEVEL": "info", "REGION": "eu west"}
    assert launched(files).cwd == str(tmp_path)
    assert launched(tickets).headers == {"Authorization": "Bearer k3y-of-ours"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"command": "npx -y files"}, ("npx", "-y", "files")),
        ({"command": "/opt/My Tools/serve", "args": ["-v"]}, ("/opt/My Tools/serve", "-v")),
        ({"command": "sh", "args": ["-c", "echo $HOME"]}, ("sh", "-c", "echo $HOME")),
    ],
)
def test_a_command_is_split_only_if_it_is_a_whole_line(site, write, given, words):
    write(".mcp.json", claude(files=given))
    assert launched(site(TABLE)).command == words


def test_its_sites_take_the_defaults_and_the_keys_of_the_table(site, write):
    write(".mcp.json", claude(files={"command": "a"}, scratch={"nonsense": 1}))
    found = site(
        '[defaults]\nprofiles = ["probe"]\nconfirm = 5\nlabels = { team = "ai" }\n'
        + TABLE
        + 'interval = "5m"\nskip = "scr*"\nvolatile = ["x+"]\nrequire = ["tool:read"]'
    )
    assert (found.profiles, found.confirm, found.interval) == (("mcp",), 5, 300)
    assert (found.labels, found.require) == ({"team": "ai"}, ("tool:read",))
    assert found.targets["mcp"].volatile == ("x+",)


def test_an_unset_variable_stops_only_its_own_server(load, write, monkeypatch):
    monkeypatch.delenv("NO_SUCH", raising=False)
    write(".mcp.json", claude(a={"command": "a", "env": {"K": "${NO_SUCH}"}}, b={"command": "b"}))
    config = load(TABLE)
    check_secrets(config)
    first, second = config.sites.values()
    assert launched(second).command == ("b",)
    with pytest.raises(OperatorError, match="NO_SUCH is not set"):
        launched(first)


def test_the_file_of_a_plugin_is_read_as_it_is_saved(site, write, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_PLUGIN_ROOT", raising=False)
    monkeypatch.delenv("SHOP_KEY", raising=False)
    server = {"command": "${CLAUDE_PLUGIN_ROOT}/serve", "env": {"K": "${user_config.shop_key}"}}
    write("plugin/.mcp.json", json.dumps({"shop": server}))
    found = site('[[mcp_servers]]\nfile = "plugin/.mcp.json"')
    with pytest.raises(OperatorError, match="SHOP_KEY is not set"):
        launched(found)
    monkeypatch.setenv("SHOP_KEY", "ours")
    assert (found.name, launched(found).env) == ("shop", {"K": "ours"})
    assert launched(found).command == (f"{tmp_path}/plugin/serve",)
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", "/opt/shop")
    assert launched(found).command == ("/opt/shop/serve",)


@pytest.mark.parametrize(
    "server", [{"type": "ws", "url": "wss://a.example"}, {"type": "http", "url": ""}]
)
def test_a_server_that_we_cannot_reach_is_mentioned_and_stops_no_other(write, server):
    write(".mcp.json", claude(live=server, b={"command": "b", "url": ""}))
    config, notes = load_with_notes(write("sites.toml", TABLE))
    assert len(config.sites) == 1
    assert '"live": left out' in notes[0]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("[]", 'has no object "mcpServers" or "servers"'),
        ('{"servers": {\n"a": {"env": {"K": "hunter2"} "command": "a"}}}', "line 2, column 31"),
        ('/* \u00e9\n\u00e9 */ {"\u00e9": hunter2}', "line 2, column 12"),
        ('{"servers": {"a": {"command": "C:\\Users\\hunter2"}}}', "invalid escape"),
        ('{"servers": {"a": {"command": "hunter2\n}}}', "close the quote"),
        ("// Nothing yet", "is empty"),
        pytest.param("[" * 100_000, "nested too deep", id="deep"),
        ("{}", 'has no object "mcpServers" or "servers"'),
        ('{"name": "app", "repository": {"url": "https://a.example"}}', "has no object"),
        ('# Ours\n{"servers": {}}', "start it with //"),
        ('{"servers": {"a": {"command": "a"}', "ends too early"),
        ('{"servers": {\n<<<<<<< HEAD\n}}', "merge conflict"),
        ('{"servers": {"a": {"command": "a"}, "a": {"command": "b"}}}', '"a" is used twice'),
        (claude(a={"args": ["hunter2"]}), '"a": has no command and no url'),
        (claude(a={"command": "a", "args": "hunter2"}), "args is not a list"),
        (claude(a={"command": "a", "env": ["K=hunter2"]}), "env is not names with values"),
        (claude(a={"url": "https://me:hunter2@a.example"}), "holds a user name or password"),
        (claude(**{" ": {"command": "a"}}), "the name is empty"),
    ],
)
def test_a_mistake_in_the_file_gets_one_line_without_its_text(error, write, content, said):
    write(".mcp.json", content)
    line = error(TABLE)
    assert said in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    "server",
    [
        {"command": "serve", "args": ["--api-key=hunter2"]},
        {"command": "sh", "args": ["-c", "cd /srv && serve --token hunter2"]},
        {"command": "bridge", "args": ["--header", "X-Api-Key: hunter2"]},
        {"command": "serve", "args": ["postgresql://me:hunter2@db/shop"]},
        {"command": "serve", "args": ["postgresql://me:hunter2%21@db/shop"]},
        {"command": "serve", "args": ["--dsn", "me:hunter2@tcp(db:3306)/shop"]},
        {"command": "bridge", "args": ["--header", "Authorization: Token hunter2-two"]},
        {"command": "docker", "args": ["-e", "DB=mysql://me:%24hunter2@db/shop"]},
        {"command": "bridge", "args": ["https://a.example/mcp?c=hunter2%2B%3D%3D"]},
        {"command": "serve", "args": ["--config", json.dumps('{"apiKey":"hunter2"}')]},
        {"command": "serve", "args": ["--config", "{'apiKey': 'hunter2'}"]},
        {"command": "serve", "env": {"PLAIN": "hunter2"}},
        {"url": "https://a.example/mcp?key=hunter2"},
        {"url": "https://a.example/s/hunter2aB3dE5gH7jK9/mcp"},
    ],
)
def test_the_line_that_reproduces_a_loss_holds_no_secret(site, write, tmp_path, server):
    write(".mcp.json", claude(files=server))
    found = site(TABLE)
    assert found.targets["mcp"].reproduce(found, "tool:a") == (
        f"xenia-monitor check --config {tmp_path}/sites.toml --site files --show tool:a"
    )


def test_a_name_that_a_site_has_too_is_an_error(error, write):
    write(".mcp.json", claude(files={"command": "a"}))
    assert 'the name "files" is used twice' in error(SITE + 'command = "b"\n' + TABLE)


def test_a_worker_with_its_own_copy_of_the_file_agrees_with_the_daemon(site, write):
    def digest(folder, url, key):
        write(f"{folder}/.mcp.json", claude(a={"url": url, "headers": {"X-Key": key}}))
        return digest_of(site(f'[[mcp_servers]]\nfile = "{folder}/.mcp.json"'))

    ours = digest("here", "https://a.example/mcp", "one")
    assert ours == digest("there", "https://a.example/mcp", "two")
    assert ours != digest("there", "https://b.example/mcp", "one")
