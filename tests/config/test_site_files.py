"""A client's file: where credentials go, what is left out, and each entry's source."""

import json
from pathlib import Path

import pytest

from monitor.config.load import load_with_notes
from monitor.config.site_files import changed_files, read_again
from monitor.errors import OperatorError

TABLE = '[[mcp_servers]]\nfile = ".mcp.json"\n'
CREDENTIALS = [
    'headers = { X-Key = "hunter2" }\n',
    'oauth = { token_url = "https://id.example/t", client_id = "me", client_secret = "hunter2" }\n',
    'client_cert = "c.pem"\n',
]


@pytest.fixture
def servers(write):
    def servers(path=".mcp.json", **entries):
        entries = {k: {"url": v} if isinstance(v, str) else v for k, v in entries.items()}
        return write(path, json.dumps({"mcpServers": entries}))

    return servers


@pytest.mark.parametrize("key", CREDENTIALS)
def test_a_server_inherits_no_credentials_from_the_defaults(servers, write, key):
    servers(vendor="https://vendor.example/mcp")
    config, (note,) = load_with_notes(write("sites.toml", f"[defaults]\n{key}{TABLE}"))
    assert [site.credentials for site in config.sites.values()] == [None]
    assert f"do not get {key.split()[0]} from [defaults]" in note


@pytest.mark.parametrize("key", CREDENTIALS)
@pytest.mark.parametrize(
    "other",
    [
        "https://b.example/mcp",
        "http://a.example/mcp",
        "https://a.example:8443/mcp",
        "${BASE}/mcp",
        "${URL:-https://a.example/hunter2}",
        "https://a.example${REST}",
    ],
)
def test_a_tables_credentials_are_for_one_origin(servers, error, site, key, other):
    servers(ours="https://a.example/mcp", vendor=other)
    line = error(TABLE + key)
    assert 'several origins, those of "ours" and "vendor"' in line
    assert "hunter2" not in line
    assert site(TABLE + key + 'skip = "vendor"').credentials


@pytest.mark.parametrize(
    "urls",
    [
        ("https://a.example/one", "HTTPS://A.example:443/${PATH}?k=${KEY}"),
        ("${BASE}/one", "${BASE}/two"),
        ("https://${HOST}/one", "https://${HOST}/two"),
    ],
)
def test_urls_of_one_origin_share_them(servers, load, urls):
    servers(one=urls[0], two=urls[1], program={"command": "a"})
    assert load(TABLE + CREDENTIALS[0]).sites["name:two"].headers


def test_an_edit_of_the_file_alone_cannot_aim_them_elsewhere(servers, load):
    path = servers(ours="https://a.example/mcp")
    config = load(TABLE + CREDENTIALS[0])
    servers()
    config = read_again(config, path)
    servers(ours="https://a.example/v2")
    assert read_again(config, path).sites["name:ours"].headers
    servers(ours="https://b.example/mcp")
    with pytest.raises(OperatorError, match="a new origin"):
        read_again(config, path)


@pytest.mark.parametrize(("header", "refused"), [("X-Tenant", True), ("Accept", False)])
def test_a_watchlist_inherits_no_assertion_that_may_hold_a_key(write, site, error, header, refused):
    write("list.txt", "stranger.example")
    request = f'{{ path = "/", headers = {{ {header} = "a" }} }}'
    assertion = f'assertion = [{{ id = "a", request = {request}, expect = {{ status = 200 }} }}]\n'
    watchlist = '[[watchlist]]\nfile = "list.txt"\n'
    config = f"[defaults]\n{assertion}{watchlist}"
    if refused:
        assert "every row would be sent the headers" in error(config)
    else:
        assert "custom" in site(config).profiles
    assert "custom" not in site(config + "assertion = []").profiles
    assert "custom" in site(config + assertion).profiles


def test_each_entry_that_is_left_out_is_named_with_the_reason(servers, load):
    off, socket = {"command": "a", "disabled": True}, {"type": "ws", "url": "wss://a.example"}
    path = servers(kept={"command": "a"}, off=off, socket=socket, scratch={"command": "a"})
    config = load(TABLE + 'skip = "scr*"')
    assert [site.listed_in for site in config.sites.values()] == [str(path)]
    assert config.left_out == (
        f'{path}: "off": left out, since it is disabled',
        f'{path}: "socket": left out, since the transport ws is not supported',
        f'{path}: "scratch": left out, since skip names it',
    )


def test_a_changed_file_is_read_again_with_the_config_as_it_was(servers, load, write):
    path = servers(old={"command": "a"})
    config = load(TABLE + 'interval = "5m"\n[[site]]\nurl = "shop.example"\nname = "shop"')
    write("sites.toml", "half an edit")
    assert changed_files(config) == []
    servers(new={"command": "a"})
    assert changed_files(config) == [path]
    config = read_again(config, path)
    assert {s.name: s.interval for s in config.sites.values()} == {"shop": 3600, "new": 300}
    assert changed_files(config) == []
    servers(shop={"command": "a"})
    with pytest.raises(OperatorError, match='"shop" is used twice'):
        read_again(config, path)


def test_a_source_counts_as_written_in_any_folder_and_environment(servers, site, monkeypatch):
    def digest(folder, name="files", **keys):
        entry = {"command": "my tools/serve", "args": ["${workspaceFolder}", "${MODE}"], **keys}
        path = servers(f"{folder}/.mcp.json", **{name: entry})
        if folder == "there":  # Here the command is a file, and elsewhere a line of two words.
            Path(path.parent, "my tools/serve").mkdir(parents=True)
        monkeypatch.setenv("MODE", folder)
        return site(f'[[mcp_servers]]\nfile = "{folder}/.mcp.json"').source_digest()

    # Lock files hold it, so it must be the same in every release too.
    assert digest("here") == digest("there", env={"KEY": "a"}) == "b378f89dac18561b"
    assert digest("here") not in (digest("here", "other"), digest("here", args=["${MODE}"]))


@pytest.mark.parametrize(
    ("entry", "label"),
    [
        ({"command": "/opt/bin/npx", "args": ["hunter2"]}, "npx"),
        ({"command": "serve -p a/hunter2"}, "serve"),
        ({"command": "KEY=a/hunter2 serve"}, "a program"),
        ({"command": "${SERVE:-hunter2}"}, "a program"),
        ("https://a.example/hunter2?s=hunter2", "https://a.example"),
        ("https://me:hunter2@${HOST}/mcp", "a URL"),
        ("${URL:-https://a.example/hunter2}", "a URL"),
    ],
)
def test_a_source_shows_only_the_program_or_the_origin(servers, site, entry, label):
    servers(files=entry)
    found = site(TABLE)
    assert found.source.label == label
    assert "hunter2" not in repr(found.source)
