import pytest

from monitor.process import Program
from monitor.profiles.ax.shell import call_line
from monitor.profiles.ax.target import AxTarget
from monitor.profiles.openapi.target import OpenApiTarget
from monitor.secrets.addresses import program_name, shown_url
from monitor.secrets.detection import command_secrets, keys_in_url, secrets_in, url_secrets
from monitor.secrets.masking import Mask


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


@pytest.mark.parametrize(
    ("name", "value", "indirect", "is_secret"),
    [
        ("DB_PW", "oboe", False, True),
        ("dbPw", "oboe", False, True),
        ("SHOP_LOGIN", "oboe", False, True),
        ("DB_PW", "cat", False, False),
        ("UPWARD", "oboe", False, False),
        ("TENANT", "violin", False, False),
        ("TENANT", "violin", True, True),
        ("TENANT", "viola", True, False),
        ("HOME", "/home/ann", True, False),
        ("PATH", "/usr/bin:/bin", True, False),
        ("AWS_PROFILE", "default", True, False),
        ("SORT_KEY", "name", False, False),
    ],
)
def test_a_values_name_and_source_decide_from_which_length_it_is_secret(
    name, value, indirect, is_secret
):
    assert secrets_in(name, value, indirect=indirect) == [value] * is_secret


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        ("postgres", "postgres_query as postgres.", "postgres_query as [secret]."),
        ("postgres", "mypostgres postgresql", "mypostgres postgresql"),
        ("postgres", r"me%3Apostgres%40db\npostgres", r"me%3A[secret]%40db\n[secret]"),
        ("oboe47", "oboe47 oboe477 an_oboe47", "[secret] oboe477 an_oboe47"),
        ("oboe-horn", "an_oboe-horns", "an_[secret]s"),
        ("secret", "a secret, or [secret]", "a [secret], or [secret]"),
        ("postgres://me:violin@db/shop", "bad password violin", "bad password [secret]"),
        ("list_issues,get_issue", "get_issue", "get_issue"),
        ("Please search with care", "search", "search"),
        ("Basic YW5uOnZpb2xpbg==", "ann:violin, violin", "[secret], [secret]"),
        ("sk-4f9aB27c81d0Ee53", "bad key sk-4f9aB2, try again", "bad key [secret], try again"),
        ("sk-4f9aB27c81d0Ee53", "sk-4f9...e53", "[secret]...e53"),
        ("amber-otter-lantern", "amber-ot… amber-otter-lant", "[secret]… [secret]"),
        ("amber-otter-lantern", "an amber-otter", "an amber-otter"),
        ("github_pat_11AB4f9a", "github_search github_pat_...", "github_search github_pat_..."),
        ("https://db.example/4", "https://db.example", "https://db.example"),
    ],
)
def test_an_echo_is_masked_and_ordinary_text_is_not(value, text, shown):
    assert Mask(secrets_in("X", value, indirect=True)).text(text) == shown


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("server -p swordfish", "swordfish"),
        ("server -p 20481234", "20481234"),
        ("server -phunter2", "hunter2"),
        ("server --pw=oboe", "oboe"),
        ("server --api-key first-one", "first-one"),
        ("server -u ann:swordfish", "swordfish"),
        ("server hunter2secret", "hunter2secret"),
        ("server --tenant amber-otter-lantern", "amber-otter-lantern"),
        ("server -x p@ss!word", "p@ss!word"),
        ("server wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
        ("docker run -e DB_PW=oboe image", "oboe"),
        ("npx mcp-remote https://mcp.example/s/k7x2m9qp/mcp", "k7x2m9qp"),
        ("npx mcp-remote --header X-Api-Key: swordfish", "swordfish"),
    ],
)
def test_a_password_among_a_commands_words_is_found(command, secret):
    assert secret in command_secrets(command.split())
    assert secret in command_secrets(["sh", "-c", command])


@pytest.mark.parametrize(
    "command",
    [
        "npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /srv/docs2024 ./a-b-c",
        "npx -p @shop/tools -p shop-mcp shop-tools",
        "uvx --from mcp-server-s3-tools s3 --transport streamable-http",
        "uvx text2image",
        "uv --directory src/v2/data run server.py --read-only --toolsets pull_requests",
        "docker run -i --rm -p 8080:80 -e DB_PASSWORD ghcr.io/shop/s3-tools:1.2 stdio",
        "python3.12 -m shop_server --region ap-southeast-2 --model gpt-4o-mini get_v2_data",
        "server mcp-neo4j-cypher db1.internal.example https://api.example/v1alpha1/mcp",
    ],
)
def test_the_ordinary_words_of_a_command_are_left_alone(command):
    assert command_secrets(command.split()) == []


@pytest.mark.parametrize(
    ("rest", "text", "shown"),
    [
        ("/s/k7x2m9qp/mcp", "mcp with k7x2m9qp", "mcp with [secret]"),
        ("/s/swordfish/mcp", "no /s/swordfish/mcp", "no [secret]"),
        ("/mcp?s=swordfish", "no /mcp?s=swordfish", "no /mcp?[secret]"),
        ("/mcp?key=oboe", "bad key oboe", "bad key [secret]"),
        ("/mcp?blue%2Dhorse4711", "blue-horse4711", "[secret]"),
        ("/github/mcp?toolsets=issues", "github issues by mcp", "github issues by mcp"),
    ],
)
def test_a_key_in_a_servers_url_is_masked_and_its_words_are_not(rest, text, shown):
    assert Mask(url_secrets(f"https://mcp.example{rest}")).text(text) == shown


def test_of_a_documents_url_only_a_key_is_masked():
    url = "https://shop.example/k7x2m9qp/billing-admin-v2/v1beta12/openapi3.json?v=2&token=oboe"
    assert keys_in_url(url) == ["k7x2m9qp", "oboe"]


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("/usr/bin/server", "server"),
        ("/opt/My Apps/server", "server"),
        ("/usr/bin/server -p a/b", "server"),
        ("TOKEN=a/b", "TOKEN"),
    ],
)
def test_a_programs_name_holds_no_argument(word, name):
    assert program_name(word) == name


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://mcp.example", "https://mcp.example"),
        ("https://ann:a@b@mcp.example:8443?s=1", "https://mcp.example:8443/[secret]"),
        ("${BASE}/s/swordfish", "[secret]"),
    ],
)
def test_of_a_url_only_the_origin_is_shown(url, shown):
    assert shown_url(url) == shown


def test_an_ax_target_hides_its_arguments_and_not_its_routes():
    target = AxTarget(
        cli="shop -p swordfish",
        http="http://127.0.0.1:8080/api/orders",
        mock="http://127.0.0.1:8080/api/health?key=marlin mock=true",
        state=("show my-test-room --token oboe",),
        events="watch --pw=viola",
        config="sites.toml",
    )
    assert set(target.secret_values()) == {"swordfish", "marlin", "oboe", "viola"}
    assert not Mask(target.secret_values()).occurs_in(repr(target.shown()))
    assert not call_line(target, Program(("shop", "-p", "swordfish"), {}), {})


def test_a_document_is_still_watched_under_an_id_that_shows_its_key():
    target = OpenApiTarget(documents=("/s/k7x2m9qp/openapi.json",))
    assert target.covers("check", "document /s/[secret]/openapi.json")
    assert target.covers("check", "document /s/k7x2m9qp/openapi.json")
    assert not target.covers("check", "document /openapi.json")
