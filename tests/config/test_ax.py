import pytest

from monitor.profiles.ax.target import AxTarget
from monitor.secrets.secret import Secret

AX = '[[site]]\nname = "tool"\n[site.ax]\n'


def test_flags_are_keys(site, tmp_path):
    found = site(f"""{AX}
        cli = "node 'my cli.js'"
        http = "http://127.0.0.1:8080/"
        routes = "routes.json"
        env = ["A=b=c"]
        sample = {{ note = 7 }}
        state = "list --json"
        volatile = "at, id"
        failure-copy-allow = "allow.json"
        timeout = 1500
    """)
    assert (found.key, found.profiles) == ("name:tool", ("ax",))
    assert found.target(AxTarget) == AxTarget(
        cli="node 'my cli.js'",
        http="http://127.0.0.1:8080",
        routes=str(tmp_path / "routes.json"),
        env=(("A", "b=c"),),
        sample=(("note", "7"),),
        state=("list --json",),
        volatile=("at", "id"),
        failure_copy_allow=str(tmp_path / "allow.json"),
        timeout=1.5,
        directory=str(tmp_path),
        config=str(tmp_path / "sites.toml"),
    )


def test_a_timeout_may_be_a_duration(site):
    assert site(AX + 'mcp = "x"\ntimeout = "3s"').target(AxTarget).timeout == 3


def test_ax_joins_the_profiles_of_a_site_with_a_url(site):
    found = site('[[site]]\nurl = "shop.example"\nax = { mcp = "https://shop.example/mcp/" }')
    assert found.profiles == ("surface", "probe", "openapi", "a2a", "content", "ax")
    assert found.target(AxTarget).mcp == "https://shop.example/mcp/"


def test_a_site_with_no_url_inherits_no_other_profile(site):
    defaults = '[defaults]\nprofiles = "probe"\nrequire = ["affordance:*", "claim:*"]\n'
    found = site(defaults + AX + 'mcp = "x"')
    assert (found.profiles, found.require) == (("ax",), ("claim:*",))


def test_a_list_only_watch_may_have_secrets(site):
    found = site(AX + 'mcp = "x"\nenv = { gh_token = "t", KEY = { env = "K" }, TZ = "UTC" }')
    assert dict(found.target(AxTarget).env) == {
        "gh_token": Secret("literal", "t"),
        "KEY": Secret("env", "K"),
        "TZ": "UTC",
    }


@pytest.mark.parametrize("env", ['["API_KEY=hunter2"]', '{ KEY = { file = "k" } }'])
@pytest.mark.parametrize(
    "more", ["call_tools = true", 'cli = "x"', 'guard = "x"', 'http = "http://a.b"\nroutes = "r"']
)
def test_no_other_watch_may(error, env, more):
    message = error(f'{AX}mcp = "x"\nenv = {env}\n{more}')
    assert "just lists an MCP server's tools" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (AX, "add cli, http or mcp"),
        (AX + 'http = "http://localhost:1"', "routes is missing"),
        (AX + 'cli = "x"\nconformance = true', "inventory is missing"),
        (AX + 'mcp = "x"\nheaders = { A = "b" }', "mcp URL only"),
        (AX + 'mcp = "https://me:pw@a.example/mcp"', "user name or password"),
        (AX + 'cli = ["node", "x.js"]', "one string"),
        (AX + 'cli = "x \'y"', "never closed"),
        (AX + 'cli = "x"\nenv = ["A"]', "KEY=VALUE"),
        ('[[site]]\nax.cli = "x"', "name is missing"),
        ('[[site]]\nname = "a"\nax.cli = "x"\nprofiles = "probe"', "has only ax"),
    ],
)
def test_a_bad_target_names_its_fix(error, content, fix):
    assert fix in error(content)
