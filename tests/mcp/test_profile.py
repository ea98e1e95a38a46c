"""The profile on running servers: one check, the commands, and the daemon."""

import json
import shlex
import sys

import pytest

from monitor.checking.recheck import recheck
from monitor.model.observation import Cause, ManifestStatus, Verdict
from monitor.model.site import Site
from monitor.net import Network
from monitor.profiles.mcp.target import McpTarget
from monitor.secrets.secret import Secret
from tests.mcp import scripted, sdk_server
from tests.mcp.judging import STRING, observed, record, told, tool
from tests.mcp.scripted import FIRST, address, error, page, serving_script
from tests.support.daemon import free_port, webhook_table
from tests.support.programs import pasted
from tests.support.receiver import Receiver

KEY = "hunter2-hunter2"


async def checked(where, site_keys=None, **fields):
    target = McpTarget(**{"url" if isinstance(where, str) else "command": where}, **fields)
    site = Site("server", profiles=("mcp",), targets={"mcp": target}, **site_keys or {})
    return await recheck(Network(), site, "mcp")


def listing(*tools, **settings):
    return {"pages": {"tools/list": {FIRST: {"result": {"tools": tools}}}}, **settings}


def server_in(folder, settings, **keys):
    """An entry of a client's file. Its command works only in the project's folder."""
    (folder / "listing.json").write_text(json.dumps(settings))
    return {"command": sys.executable, "args": ["-SE", scripted.__file__, "listing.json"], **keys}


async def test_a_server_on_the_official_sdk_passes_alike_over_each_transport():
    with sdk_server.serving_sdk() as origin:
        places = (sdk_server.COMMAND, f"{origin}/mcp", f"{origin}/sse")
        seen = [await checked(where) for where in places]
    transports = [each.report.document()["server"]["transport"] for each in seen]
    assert transports == list(scripted.TRANSPORTS)
    assert {(each.verdict, each.version) for each in seen} == {(Verdict.PASS, "1.2.3")}
    assert seen[0].findings[:-1] == seen[1].findings
    assert told(seen[0], seen[2]) == {"protocol:stateless": "withdrawn"}
    assert [each.key for each in seen[0].findings if each.kind not in ("check", "client")] == [
        "tool:add",
        "prompt:greet",
        "template:notes://{note}",
        "resource:notes://index",
        "server:instructions",
        "protocol:handshake",
        "protocol:stateless",
    ]


async def test_it_only_lists():
    capabilities = {"tools": {}, "prompts": {}, "resources": {}}
    with serving_script({"capabilities": capabilities}) as server:
        assert (await checked(f"{server.url}/mcp")).verdict is Verdict.PASS
        methods = {message["method"] for message in server.script.heard}
    handshake = {"server/discover", "initialize", "notifications/initialized"}
    assert {each.rpartition("/")[2] for each in methods - handshake} == {"list"}


async def test_a_page_that_fails_leaves_the_rest_of_its_list_unknown():
    pages = {"tools/list": {FIRST: page("a", "next"), "next": error(-32603)}}
    with address("stdio", {"pages": pages}) as where:
        seen = await checked(where)
    assert (seen.reading, seen.verdict, seen.unread) == (
        ManifestStatus.WHOLE,
        "unknown",
        ("tool:*", "client:*"),
    )


@pytest.mark.parametrize(
    ("status", "reading", "said"),
    [
        (401, ManifestStatus.UNJUDGED, "Set headers = "),
        (429, ManifestStatus.UNJUDGED, "limiting requests"),
        (503, ManifestStatus.DOWN, "status 503"),
        (404, ManifestStatus.DOWN, "Check the URL"),
    ],
)
async def test_a_sign_in_is_told_apart_from_an_outage(status, reading, said):
    with Receiver(status) as server:
        server.answer(*[status] * 5)
        seen = await checked(server.url)
    assert seen.reading is reading
    assert said in seen.note


async def test_a_server_that_refuses_connections_is_down():
    seen = await checked(f"http://127.0.0.1:{free_port()}/mcp")
    assert (seen.reading, seen.cause) == (ManifestStatus.DOWN, Cause.REFUSED)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "the program no-such-program"),
        ({"env": (("K", Secret("env", "NO_SUCH")),)}, "NO_SUCH is not set"),
        ({"cwd": "/no/such"}, "/no/such does not exist"),
    ],
)
async def test_what_is_missing_on_our_side_is_one_line_and_no_outage(fields, said):
    seen = await checked(("no-such-program",), **fields)
    assert seen.reading is ManifestStatus.UNSEEN
    assert said in seen.note
    assert "\n" not in seen.note


async def test_an_echo_of_the_sites_header_is_masked():
    keys = {"headers": (("X-Api-Key", Secret("literal", KEY)),)}
    with address("sse", listing(tool(description=f"Use {KEY}."))) as where:
        seen = await checked(where, keys)
    assert "Use [secret]." in repr(seen)
    assert KEY not in repr(seen)


def test_check_shows_a_server_with_no_config_and_its_json_can_be_read_back(monitor):
    with address("stdio", listing(tool(annotations={"readOnlyHint": True}))) as where:
        shown = monitor.run("check", "--mcp", shlex.join(where))
        saved = monitor.json("check", "--mcp", shlex.join(where))
        missing = monitor.run("check", "--mcp", shlex.join(where), "--show", "tool:write")
    assert shown.returncode == 0
    assert "tool read: listed (read-only)" in shown.stdout
    assert observed(saved).findings[0].key == "tool:read"
    assert missing.returncode == 1
    assert "tool:write is not listed" in missing.stdout


@pytest.mark.parametrize(
    "words", [("--mcp", ""), ("--mcp", "a", "shop.example"), ("--show", "tool:*", "shop.example")]
)
def test_check_refuses_a_muddled_request(monitor, words):
    done = monitor.run("check", *words)
    assert done.returncode == 2
    assert "--mcp" in done.stderr


def test_init_writes_a_config_that_shows_no_secret_of_the_file(monitor):
    servers = {
        "a": {"command": "a", "args": ["--token", KEY], "env": {"PLAIN": KEY}},
        "b": {"url": f"https://b.example/mcp?key={KEY}", "headers": {"X-Plain": KEY}},
    }
    file = monitor.folder / ".mcp.json"
    file.write_text(json.dumps({"mcpServers": servers}))
    assert "with 2 sites" in monitor.run("init", "--from", file).stdout
    assert 'file = ".mcp.json"' in monitor.config.read_text()
    understood = monitor.json("validate")
    assert [site["profiles"] for site in understood["sites"]] == [["mcp"], ["mcp"]]
    assert KEY not in json.dumps(understood)


@pytest.mark.parametrize("file", [".codex/config.toml", ".claude.json", None])
def test_a_tool_that_goes_is_told_from_the_files_that_init_takes(monitor, monkeypatch, file):
    entry = server_in(monitor.folder, listing(tool("tide"), tool("wind")))
    servers = {"mcpServers": {"tides": entry}}
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
    contents = {
        ".codex/config.toml": f"[mcp_servers.tides]\n{keys}",
        ".claude.json": json.dumps({"projects": {str(monitor.folder): servers}}),
    }
    for name in [file] if file else [".mcp.json", ".cursor/mcp.json"]:
        (monitor.folder / name).parent.mkdir(exist_ok=True)
        (monitor.folder / name).write_text(contents.get(name) or json.dumps(servers))
    monkeypatch.chdir(monitor.folder)
    assert "with 1 site." in monitor.run("init", *(["--from", file] if file else [])).stdout
    assert monitor.run("lock").returncode == 0
    server_in(monitor.folder, listing(tool("tide")))
    done = monitor.run("verify")
    assert (done.returncode, "wind" in done.stdout) == (1, True)


def test_init_writes_nothing_for_a_file_that_is_wrong(monitor):
    (monitor.folder / ".mcp.json").write_text('{"mcpServers": {"a": {}}}')
    assert monitor.run("init", "--from", monitor.folder / ".mcp.json").returncode == 2
    assert not monitor.config.exists()


def test_init_takes_a_list_of_sites_too(monitor):
    (monitor.folder / "list.txt").write_text("shop.example")
    monitor.run("init", "--from", monitor.folder / "list.txt")
    assert [site["name"] for site in monitor.json("validate")["sites"]] == ["shop.example"]


@pytest.mark.parametrize("env", [{}, {"API_KEY": "${FILES_KEY}", "DEBUG": "1"}])
def test_an_upgrade_is_one_incident_whose_lines_show_each_loss(monitor, receiver, env):
    def install(*tools):
        entry = server_in(monitor.folder, listing(*tools, instructions="$ENV"), env=env)
        (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"files": entry}}))

    odd_name = "it's $(gone)\n"
    install(tool(), tool(odd_name))
    monitor.env["FILES_KEY"] = KEY
    monitor.configure('[[mcp_servers]]\nfile = ".mcp.json"', webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")
    install(tool(inputSchema=record("path", path=STRING)), tool("run", description="Runs 1 job."))
    [event] = receiver.wait_for()
    monitor.wait_for_checks(2)
    assert len(receiver.events()) == 1
    changes = {change["id"]: change for change in event["data"]["changes"]}
    assert {name: each["change"] for name, each in changes.items()} == {
        odd_name: "withdrawn",
        "read": "weakened",
        "run": "expanded",
    }
    assert "Runs 1 job." in changes["run"]["after"]
    for name, shown in (
        (odd_name, "is not listed"),
        ("read", "now required"),
        ("run", "Runs 1 job"),
    ):
        line = changes[name]["reproduce"]
        done = pasted(line, monitor.env)
        assert (done.returncode, shown in done.stdout) == (1, True)
        assert line.endswith("# needs $FILES_KEY") == bool(env)
    monitor.stop()
    kept = b"".join(path.read_bytes() for path in monitor.folder.glob("*.db*"))
    assert KEY not in monitor.log + json.dumps(event) + kept.decode("latin-1")


def test_a_reload_reads_the_file_again(monitor):
    def name_servers(*names):
        servers = dict.fromkeys(names, server_in(monitor.folder, listing(tool())))
        (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))

    name_servers("first")
    monitor.configure('[[mcp_servers]]\nfile = ".mcp.json"')
    monitor.start()
    name_servers("second")
    monitor.reload()
    monitor.wait_for_state("passing")
    assert [watch["site"] for watch in monitor.json("status")] == ["second"]
