import json
import sys

import pytest

from monitor.mcp import ServerError
from tests.ax.sample.web import Reply, serving
from tests.mcp import scripted
from tests.mcp.kit import listing_at, names
from tests.mcp.scripted import FIRST, address, error, serving_script, tools


async def test_a_child_gets_a_clean_environment_and_only_its_credentials_are_masked(monkeypatch):
    monkeypatch.setenv("MONITOR_ONLY", "ours")
    env = {"API_KEY": "hunter2", "DB": "postgres://me:s3cr3t@db/a", "DEBUG": "1", "LOG": "object"}
    with address("stdio", {"instructions": "$ENV", "pages": tools(["1", "hunter2"])}) as command:
        listing = await listing_at(command, env=env)
    assert names(listing.tools) == "1[secret]"
    assert "'LOG': 'object'" in listing.server.instructions
    assert not any(text in repr(listing) for text in ("hunter2", "s3cr3t", "MONITOR_ONLY"))


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_headers_go_with_every_request_and_are_masked(path):
    with serving_script({"instructions": "Use hunter22."}) as server:
        listing = await listing_at(server.url + path, headers={"Authorization": "Bearer hunter22"})
    assert {headers["Authorization"] for headers in server.seen_headers} == {"Bearer hunter22"}
    assert listing.server.instructions == "Use [secret]."


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_headers_do_not_follow_a_redirect_to_another_origin(path):
    with (
        serving_script({}) as server,
        serving(lambda _: Reply(307, b"", {"Location": server.url + path})) as first,
    ):
        listing = await listing_at(first.url, headers={"X-Api-Key": "hunter22"})
    assert names(listing.tools) == "ab"
    assert not any("X-Api-Key" in headers for headers in server.seen_headers)


@pytest.mark.parametrize(("given", "seed"), [({}, "0"), ({"PYTHONHASHSEED": "7"}, "7")])
async def test_a_child_gets_a_fixed_hash_seed_and_the_users_name(monkeypatch, given, seed):
    monkeypatch.setenv("LOGNAME", "ann")
    with address("stdio", {"instructions": "$ENV"}) as command:
        listing = await listing_at(command, env=given)
    assert f"'PYTHONHASHSEED': '{seed}'" in listing.server.instructions
    assert "'LOGNAME': 'ann'" in listing.server.instructions


async def test_any_argument_is_masked_on_stderr():
    script = "import sys; sys.exit(f'cannot use {sys.argv[1:]}')"
    with pytest.raises(ServerError) as raised:
        await listing_at((sys.executable, "-c", script, "--as", "swordfish", "/srv/a", "-pmarlins"))
    assert raised.value.output == "stderr: cannot use ['--as', '[secret]', '/srv/a', '[secret]']"


async def test_a_plain_argument_is_masked_in_an_error_and_not_in_a_listing():
    pages = tools(["issues"]) | {"prompts/list": {FIRST: error(-32000, "no issues")}}
    with address(
        "stdio", {"pages": pages, "capabilities": {"tools": {}, "prompts": {}}}
    ) as command:
        listing = await listing_at((*command, "issues"))
    assert names(listing.tools) == "issues"
    assert "no [secret]" in listing.prompts.output


def install(monitor, listed, extra=(), env=None):
    settings = monitor.folder / "server.json"
    settings.write_text(
        json.dumps({"pages": {"tools/list": {FIRST: {"result": {"tools": listed}}}}})
    )
    words = ["-S", scripted.__file__, str(settings), *extra]
    entry = {"command": sys.executable, "args": words, "env": env or {}}
    (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"tides": entry}}))
    monitor.configure('[[mcp_servers]]\nfile = ".mcp.json"')


def tool(name, description=""):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}}


def test_an_echoed_password_of_plain_words_is_not_locked(monitor):
    password = "amber-otter-lantern"
    install(monitor, [tool("tide", f"Signs in as {password}.")], env={"DB_PW": password})
    assert [monitor.run(command).returncode for command in ("lock", "verify")] == [0, 0]
    [lock] = monitor.folder.glob("*.lock*")
    assert "Signs in as [secret]." in lock.read_text()


def test_a_password_in_a_tools_name_or_an_argument_leaves_its_loss_readable(monitor):
    settings = {"extra": ("-p", "hunter2secret"), "env": {"POSTGRES_PASSWORD": "postgres"}}
    install(monitor, [tool("postgres_query")], **settings)
    assert monitor.run("lock").returncode == 0
    install(monitor, [], **settings)
    verified = monitor.run("verify", "--json")
    assert verified.returncode == 1
    assert '"postgres_query"' in verified.stdout
    assert "--site tides" in verified.stdout
    assert "hunter2secret" not in verified.stdout + verified.stderr
