import pytest

from monitor.mcp import StdioServer
from monitor.secrets.detection import secrets_in
from monitor.secrets.masking import Mask
from tests.ax.sample.web import Reply, serving
from tests.mcp.kit import listing_at, names
from tests.mcp.scripted import address, serving_script, tools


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


def test_credentials_in_a_command_are_found():
    command = ("server", "--api-key", "first-one", "--token=second-one", "--root", "documents")
    assert set(StdioServer(command).credentials()) == {"first-one", "second-one"}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("GITHUB_PAT", "anything", True),
        ("Authorization", "Bearer abc", True),
        ("NOTION", "ntn_4f9aB27c81d0Ee53", True),
        ("TENANT", "123e4567-e89b-12d3-a456-426614174000", True),
        ("X-Tenant", "blue-horse-4711", True),
        ("UPSTREAM", "super-secret-value", True),
        ("AWS_REGION", "ap-southeast-2", False),
        ("UPSTREAM", "db1.internal.example", False),
        ("AUTH", "true", False),
        ("AUTH_MODE", "default", False),
        ("GIT_AUTHOR", "Someone", False),
        ("KEY_FILE", "/etc/keys/4f9aB27c81d0Ee53", False),
        ("NODE_ENV", "production", False),
    ],
)
def test_a_credential_is_told_from_a_setting(name, value, expected):
    assert secrets_in(name, value) == ([value] if expected else [])


def test_of_a_longer_setting_only_the_credential_is_masked():
    value = '{"Authorization": "Bearer hunter-two", "Api-Version": "2022-06-28"}'
    assert secrets_in("HEADERS", value) == ["hunter-two"]
    assert secrets_in("DSN", "Server=backend;Password=hunter-two;") == ["hunter-two"]
    assert secrets_in("OPTIONS", '{"mode": "careful", "apiKey": "hunter-two"}') == ["hunter-two"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("mysql://me:blue%40horse!@db/shop", "mysql://me:[secret]@db/shop"),
        ("mysql://me:blue%2fhorse@db/shop", "mysql://me:[secret]@db/shop"),
        ("mysql://me:blue@horse@db/shop", "mysql://me:[secret]@db/shop"),
        ("mysql://me:blue/horse@db/shop", "mysql://me:[secret]@db/shop"),
        ("me:horses@tcp(db:3306)/shop", "me:[secret]@tcp(db:3306)/shop"),
        ("https://bluehorsestaple@git.example/a", "https://[secret]@git.example/a"),
        ("Authorization: Token bluehorse", "Authorization: Token [secret]"),
        ("http://registry:4873/@shop/server", "http://registry:4873/@shop/server"),
        ("ssh://git@git.example/a", "ssh://git@git.example/a"),
        ("redis://:horses@db,ann@shop.example", "redis://:[secret]@db,ann@shop.example"),
        (r'"{\"token\":\"horses\"}"', r'"{\"token\":\"[secret]\"}"'),
        ("{'token': 'horses', 'mode': 'careful'}", "{'token': '[secret]', 'mode': 'careful'}"),
        (r"Host=db;Password=a\horse's;", "Host=db;Password=[secret];"),
    ],
)
def test_a_password_is_masked_however_it_is_escaped(value, shown):
    assert Mask(secrets_in("", value)).text(value) == shown
