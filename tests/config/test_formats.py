"""Each client's file, read as that client reads it."""

import json
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from monitor.cli.configure import init
from monitor.config.load import load_config
from monitor.config.site_files import changed_files, read_again
from monitor.errors import OperatorError
from monitor.profiles.mcp.launch import server_of

CODEX = """\
model = "m"

[mcp_servers.files]
command = "sh"
args = ["-c", "serve ${ROOT}"]
cwd = "tools"
env_vars = ["TOKEN", { name = "UNSET", source = "local" }]
env = { ROOT = "/srv" }

[mcp_servers.tickets]
url = "https://tickets.example/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { X-Region = "eu" }
env_http_headers = { X-Key = "TOKEN", X-Other = "UNSET" }

[mcp_servers.off]
command = "off"
enabled = false
"""
SERVE = {"command": "serve"}


def tables(*files):
    return "".join(f'[[mcp_servers]]\nfile = "{file}"\n' for file in files)


def launched(config):
    return {site.name: server_of(site.targets["mcp"]) for site in config.sites.values()}


def usual(**servers):
    return json.dumps({"mcpServers": servers})


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path):
    monkeypatch.setenv("TOKEN", "t0ken-of-ours")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("UNSET", "CLAUDE_PLUGIN_ROOT", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def read(load, write):
    def read(file, content, keys=""):
        write(file, content if isinstance(content, str) else json.dumps(content))
        return load(tables(file) + keys)

    return read


def test_codex_names_variables_by_key_and_fills_in_none(read, write, tmp_path, monkeypatch):
    write("tools/serve", "")
    config = read(".codex/config.toml", CODEX)
    files, tickets = launched(config).values()
    assert (files.command, files.cwd) == (("sh", "-c", "serve ${ROOT}"), f"{tmp_path}/tools")
    assert files.env == {"TOKEN": "t0ken-of-ours", "ROOT": "/srv"}
    assert tickets.headers == {
        "Authorization": "Bearer t0ken-of-ours",
        "X-Key": "t0ken-of-ours",
        "X-Region": "eu",
    }
    assert "t0ken-of-ours" in set(files.secrets) & set(tickets.secrets)
    monkeypatch.delenv("TOKEN")
    with pytest.raises(OperatorError, match="TOKEN is not set"):
        launched(config)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('command = "a"\nenv_vars = "hunter2"', "env_vars is not a list"),
        ('args = ["hunter2"]', "has no command and no url"),
        ("command = hunter2", "line 2, column 11: not valid TOML"),
    ],
)
def test_a_mistake_in_toml_gets_one_line_without_its_text(error, write, keys, said):
    write("codex.toml", f"[mcp_servers.a]\n{keys}")
    line = error(tables("codex.toml"))
    assert said in line
    assert "hunter2" not in line


@pytest.mark.parametrize("key", ["Bearer hunter2", "ghp_hunter2aB3dE5gH7jK9"])
def test_a_key_in_place_of_its_variables_name_is_not_shown(read, key):
    config = read("codex.toml", CODEX.replace('env_var = "TOKEN"', f'env_var = "{key}"'))
    assert list(config.sites) == ["name:files"]
    assert "variable's name" in config.left_out[0]
    assert "hunter2" not in repr(config)


def test_servers_in_a_list_are_not_taken_for_none(error, write):
    write(".codex/config.toml", '[[mcp_servers]]\ncommand = "a"')
    assert "each server under its name" in error(tables(".codex/config.toml"))


def test_gemini_fills_in_bare_variables_and_has_lists_of_names(read, tmp_path):
    files = {"command": "serve", "args": ["$UNSET", "${UNSET:-$5}"], "env": {"K": "$TOKEN"}}
    servers = {"files": files, "excluded": SERVE, "unlisted": SERVE}
    names = {"allowed": ["files", "excluded"], "excluded": ["excluded"]}
    config = read(".gemini/settings.json", {"mcp": names, "mcpServers": servers})
    (server,) = launched(config).values()
    assert (server.command, server.cwd) == (("serve", "$UNSET", "$5"), str(tmp_path))
    assert server.env == {"K": "t0ken-of-ours"}
    assert len(config.left_out) == 2
    # Its digest is of the words as written, whichever file holds them.
    digest = read(".mcp.json", usual(files=files)).sites["name:files"].source_digest()
    assert config.sites["name:files"].source_digest() == digest


@pytest.mark.parametrize("nested", [False, True])
def test_opencode_reads_variables_and_files(read, write, tmp_path, nested):
    write(".opencode/my key", "k3y-in-a-file\n")
    servers = {
        "files": {"type": "local", "command": ["a", "${B}"], "environment": {"K": "{env:TOKEN}"}},
        "web": {"type": "remote", "url": "https://a.example", "headers": {"K": "{file:my key}"}},
        "of-the-company": {"enabled": True},
    }
    config = read(".opencode/opencode.jsonc", {"mcp": {"servers": servers} if nested else servers})
    files, web = launched(config).values()
    assert (files.command, files.cwd) == (("a", "${B}"), str(tmp_path))
    assert (files.env, web.headers) == ({"K": "t0ken-of-ours"}, {"K": "k3y-in-a-file"})
    assert "k3y-in-a-file" in web.secrets
    assert "another of opencode's files" in config.left_out[0]


@pytest.mark.parametrize("file", [".zed/settings.json", "a-copy.json"])
def test_zed_has_two_forms_of_command_and_extensions(read, tmp_path, file):
    entry = {"args": ["-v"], "env": {"A": "b"}}
    servers = {
        "new": SERVE | entry,
        "old": {"command": {"path": "serve", **entry}, "settings": {}},
        "extension": {"source": "extension", "settings": {}},
    }
    config = read(file, {"theme": "One", "context_servers": servers})
    new, old = launched(config).values()
    assert new == old
    assert (new.command, new.env, new.cwd) == (("serve", "-v"), {"A": "b"}, str(tmp_path))
    assert "an extension of Zed" in config.left_out[0]


def claude_state(project, starts=1):
    ours = {"mcpServers": {"both": {"command": "ours"}}, "disabledMcpServers": ["off"]}
    other = {"mcpServers": {"hunter2": {"args": starts}}}
    return {
        "numStartups": starts,
        "history": ["a prompt that was cut in \ud83d", "\\ud83d \U0001f600"],
        "mcpServers": {"user": SERVE, "both": SERVE, "off": SERVE},
        "projects": {str(project.parent): other, str(project): ours, f"{project}/a": other},
    }


def test_claudes_own_file_gives_this_projects_servers_and_the_users(read, write, tmp_path):
    config = read("home/.claude.json", claude_state(tmp_path))
    assert {name: (each.command, each.cwd) for name, each in launched(config).items()} == {
        "user": (("serve",), str(tmp_path)),
        "both": (("ours",), str(tmp_path)),
    }
    assert "hunter2" not in repr(config)
    path = write("home/.claude.json", json.dumps(claude_state(tmp_path, starts=2)))
    again = read_again(config, path)
    assert again.sites is config.sites
    assert changed_files(again) == []


def test_the_project_is_the_configs_repository_unless_it_is_named(read, write, tmp_path):
    state = claude_state(tmp_path / "app")
    assert "name:both" in read(".claude.json", state, 'project = "app"').sites
    write("app/.git", "")
    config = load_config(write("app/ops/sites.toml", tables("../../.claude.json")))
    assert launched(config)["both"].command == ("ours",)


@pytest.mark.parametrize("file", ["shop/.claude-plugin/plugin.json", "shop/.mcp.json"])
def test_a_plugins_folder_is_filled_in_and_exported(read, write, tmp_path, file):
    write("shop/.claude-plugin/plugin.json", "{}")
    (server,) = launched(read(file, usual(a={"command": "${CLAUDE_PLUGIN_ROOT}/serve"}))).values()
    root = f"{tmp_path}/shop"
    assert server.command == (f"{root}/serve",)
    assert server.env == {"CLAUDE_PLUGIN_ROOT": root, "CLAUDE_PROJECT_DIR": root}


def test_the_files_that_a_plugin_names_are_read_and_followed(read, write, tmp_path):
    linked = write("conf/servers.json", usual(a={"command": "${CLAUDE_PLUGIN_ROOT}/serve"}))
    config = read(".claude-plugin/plugin.json", {"mcpServers": ["./conf/servers.json", "b.mcpb"]})
    assert launched(config)["a"].command == (f"{tmp_path}/serve",)
    assert ("mcpb" in config.left_out[0], changed_files(config)) == (True, [])
    linked.write_text(usual(b=SERVE))
    assert list(read_again(config, *changed_files(config)).sites) == ["name:b"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (SERVE | {"sandboxEnabled": True}, "sandboxEnabled"),
        ({"url": "https://a.example", "headersHelper": "hunter2"}, "headersHelper"),
        ({"url": "unix:///hunter2.sock#/mcp"}, "transport unix"),
        ({"tcp": "hunter2:1"}, "a socket"),
        ({"url": "https://a.example", "authProviderType": "google_credentials"}, "Google"),
    ],
)
def test_what_we_cannot_honour_is_named_and_spoils_no_other(read, entry, said):
    config = read(".vscode/mcp.json", usual(odd=entry, fine=SERVE | {"sandboxEnabled": False}))
    assert list(config.sites) == ["name:fine"]
    assert said in config.left_out[0]
    assert "hunter2" not in config.left_out[0]


def test_a_registered_oauth_client_is_taken_with_its_variables(read):
    oauth = {"clientId": "ours", "clientSecret": "{env:TOKEN}", "scope": "a b"}
    config = read("opencode.json", {"mcp": {"a": {"url": "https://a.example", "oauth": oauth}}})
    client = config.sites["name:a"].targets["mcp"].login_client()
    assert (client.client_id.reveal(), client.scopes) == ("ours", ("a", "b"))
    assert client.client_secret.reveal() == "t0ken-of-ours"


def test_a_tables_env_goes_to_each_program_under_its_own(read, write):
    write("proxy", "http://me:${pw}@proxy")
    servers = usual(a=SERVE | {"env": {"MODE": "own"}}, b={"url": "https://a.example"})
    config = read(".mcp.json", servers, 'env = { HTTPS_PROXY = { file = "proxy" }, MODE = "all" }')
    assert launched(config)["a"].env == {"HTTPS_PROXY": "http://me:${pw}@proxy", "MODE": "own"}
    assert config.sites["name:b"].targets["mcp"].env == ()


@pytest.mark.parametrize(
    ("file", "keys", "clients"),
    [
        (".mcp.json", "", "claude"),
        ("claude_desktop_config.json", "", "claude"),
        (".cursor/mcp.json", "", "claude openai cursor"),
        (".vscode/mcp.json", "", "claude openai vscode"),
        (".gemini/settings.json", "", "gemini"),
        (".codex/config.toml", "", "openai"),
        ("servers.json", "", "claude openai cursor vscode"),
        (".mcp.json", 'clients = "gemini"', "gemini"),
    ],
)
def test_a_server_is_held_to_its_files_client(read, file, keys, clients):
    config = read(file, CODEX if file.endswith("toml") else usual(files=SERVE), keys)
    assert config.sites["name:files"].targets["mcp"].clients == tuple(clients.split())


def test_the_same_entry_is_one_site_however_each_client_spells_it(load, write):
    def entry(folder, variable):
        return usual(a={"command": f"{folder}/serve", "args": [variable], "env": {"K": variable}})

    write(".mcp.json", entry(".", "${TOKEN}"))
    write(".vscode/mcp.json", entry("${workspaceFolder}", "${input:token}"))
    write(".gemini/settings.json", entry(".", "$TOKEN"))
    text = tables(".mcp.json", ".vscode/mcp.json", ".gemini/settings.json")
    config = load(text)
    (site,) = config.sites.values()
    assert site.targets["mcp"].clients == ("claude", "openai", "vscode", "gemini")
    assert config.left_out == ()
    for key in ('require = "tool:a"', 'volatile = "x"', 'env = { PROXY = "a" }'):
        assert "whose table's keys apply" in load(text + key).left_out[0]


@pytest.mark.parametrize("other", [{"args": ["-v"]}, {"env": {"TOOLS": "all"}}, {"cwd": "b"}])
def test_another_server_of_the_same_name_is_an_error(error, write, other):
    write(".mcp.json", usual(a=SERVE))
    write(".cursor/mcp.json", usual(a=SERVE | other))
    assert '"a" is used twice' in error(tables(".mcp.json", ".cursor/mcp.json"))


def test_a_shared_entry_follows_edits_of_both_files(load, write):
    first, second = write(".mcp.json", usual(a=SERVE)), write(".cursor/mcp.json", usual(a=SERVE))
    config = load(tables(".mcp.json", ".cursor/mcp.json"))
    first.write_text(usual(a={"command": "new"}))
    with pytest.raises(OperatorError, match="used twice"):
        read_again(config, first)
    second.write_text(first.read_text())
    config = read_again(config, first)
    assert (launched(config)["a"].command, changed_files(config)) == (("new",), [])
    first.write_text(usual())
    assert read_again(config, first).sites["name:a"].listed_in == str(second)


def test_init_finds_a_projects_files_and_writes_a_config_that_loads(write, tmp_path, monkeypatch):
    write("app/.mcp.json", usual(a=SERVE, files=SERVE))
    write("app/.cursor/mcp.json", usual(a=SERVE))
    write("app/.codex/config.toml", CODEX)
    write("app/.vscode/settings.json", '{"editor.tabSize": 2}')
    write("app/opencode.json", "")
    write("home/.claude.json", json.dumps(claude_state(tmp_path / "app")))
    monkeypatch.chdir(tmp_path / "app")
    said = CliRunner().invoke(init, ["--config", "sites.toml"]).output
    assert tomllib.loads(Path("sites.toml").read_text())["mcp_servers"] == [
        {"file": ".mcp.json"},
        {"file": ".cursor/mcp.json"},
        {"file": ".codex/config.toml", "skip": ["files"]},
        {"file": "~/.claude.json"},
    ]
    assert "opencode.json: is empty" in said
    assert "with 5 sites" in said
    assert len(load_config("sites.toml").sites) == 5
