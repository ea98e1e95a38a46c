"""What will not heal by itself is told, with or without a baseline."""

import asyncio
import json
import sys

import pytest

from monitor.checking import recheck as rechecking
from monitor.config.load import load_config
from monitor.model.observation import ManifestStatus, Observation, Obstacle
from monitor.net import Network
from tests.mcp import scripted
from tests.support.daemon import Monitor, table
from tests.support.sites import route, serve
from tests.support.story import ABSENT, DOWN, THROTTLED, UNSEEN, Story, claim, seen

NO_SECRET = Observation.unseen("", 0.0, "KEY is not set; set it", Obstacle.SETUP)
REFUSING = [route(None, status=401)]
API = {"openapi": "3.1.0", "info": {"title": "a", "version": "1"}}
OK = {"get": {"responses": {"200": {"description": "ok"}}}}
DOCUMENT = route("/openapi.json", text=json.dumps(API | {"paths": {"/a": OK}}))
CARD = {"name": "a", "description": "a", "version": "1", "url": "https://a.example/a2a"}
CARD |= {"protocolVersion": "0.3.0", "capabilities": {}, "skills": []}
CARD |= {"defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"]}
SIGNED = 'headers = { Authorization = "Bearer 0123456789" }\n'


def asserting(*paths):
    block = (
        '[[site.assertion]]\nid = "{0}"\nrequest = {{ path = "/{0}" }}\n'
        "expect = [{{ status = 200 }}]\n"
    )
    return "profiles = []\n" + "".join(map(block.format, paths))


def server_command(folder, settings):
    (path := folder / "script.json").write_text(json.dumps(settings))
    return [sys.executable, "-S", "-E", scripted.__file__, str(path)]


class Configured(Story):
    """The real checkers of one `[[site]]`, feeding the real ledger."""

    def __init__(self, folder, text):
        path = folder / "sites.toml"
        path.write_text(f'[[site]]\nname = "shop"\n{text}')
        [site] = load_config(path).sites.values()
        super().__init__(**{name: getattr(site, name) for name in site.__struct_fields__})

    def checks(self, times=3):
        found = {
            name: asyncio.run(rechecking.recheck(Network(), self.site, name))
            for name in self.site.profiles
        }
        for name, observation in [*found.items()] * times:
            self.sees(observation, profile=name)
        return self


@pytest.fixture
def served():
    with serve([]) as site:
        yield site


@pytest.fixture
def watch(tmp_path, served):
    return lambda text: Configured(tmp_path, f'url = "{served.origin}"\n{text}')


@pytest.mark.parametrize("require", [(), ("claim:a",)])
@pytest.mark.parametrize("has_baseline", [True, False])
def test_an_obstacle_is_told_once_after_confirm_checks(has_baseline, require):
    story = Story(require=require).sees(seen(claim()), times=has_baseline)
    assert story.sees(NO_SECRET).told == []
    assert (story.sees(NO_SECRET).state, story.told) == ("stale", ["stale"])
    assert "KEY is not set" in story.incidents[0].summary
    assert story.sees(NO_SECRET, times=5).waits(2 * 86400).told == ["stale"]
    assert (story.sees(seen(claim())).state, story.told) == ("passing", ["stale -> recovered"])


@pytest.mark.parametrize("observation", [THROTTLED, UNSEEN])
def test_a_watch_that_never_has_a_result_expires_too(observation):
    story = Story().sees(observation, times=3)
    assert (story.state, story.told) == ("pending", [])
    assert (story.waits(86400).state, story.told) == ("stale", ["stale"])


def test_what_was_never_offered_nor_named_is_left_out():
    story = Story(optional=("surface",)).sees(ABSENT).sees(NO_SECRET, times=3)
    assert (story.state, story.waits(86400).told) == ("absent", [])
    assert Story(from_watchlist=True).sees(NO_SECRET, times=3).waits(86400).told == []


def test_a_row_that_never_answered_is_checked_as_any_site_that_is_down():
    row, site = (Story(from_watchlist=is_row).sees(DOWN, times=3) for is_row in (True, False))
    assert row.watch.next_due == site.watch.next_due


@pytest.mark.parametrize("has_baseline", [True, False])
@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize(
    ("config", "good"),
    [
        ('profiles = ["openapi"]', DOCUMENT),
        ('profiles = ["a2a"]', route("/.well-known/agent-card.json", text=json.dumps(CARD))),
        (asserting("a", "b"), route(None)),
    ],
    ids=["openapi", "a2a", "custom"],
)
def test_refused_credentials_are_stale(watch, served, config, good, status, has_baseline):
    story, served.routes = watch(SIGNED + config), [good]
    story.checks(has_baseline)
    served.routes = [route(None, status=status)]
    assert (story.checks().state, story.told) == ("stale", ["stale"])
    assert str(status) in story.incidents[0].summary
    assert "headers, oauth or client_cert" in story.incidents[0].detail
    served.routes = [good]
    assert (story.checks().state, story.told) == ("passing", ["stale -> recovered"])


def test_refused_calls_are_stale_though_the_document_is_public(watch, served):
    served.routes = [DOCUMENT, *REFUSING]
    story = watch(f'{SIGNED}profiles = ["openapi"]\n[site.openapi]\ncall = ["GET /a"]')
    assert story.checks().told == ["stale"]


def test_one_refused_endpoint_is_a_loss_if_it_held_and_else_stale(watch, served):
    served.routes = [route(None)]
    held = watch(SIGNED + asserting("a", "b")).checks()
    served.routes = [route("/a"), *REFUSING]
    assert (held.checks().state, held.told) == ("drifted", ["drift assertion:b regressed"])
    assert watch(SIGNED + asserting("a", "b")).checks().told == ["stale"]
    assert watch(f'{SIGNED}ignore = ["assertion:b"]\n{asserting("a", "b")}').checks().told == []


def test_a_refusal_without_credentials_is_still_a_loss(watch, served):
    served.routes = [route(None)]
    story = watch(asserting("a")).checks()
    served.routes = REFUSING
    assert story.checks().told == ["drift assertion:a regressed"]


@pytest.mark.parametrize("exempt", [[], [route("/robots.txt", "text/plain", text="")]])
@pytest.mark.parametrize("status", [401, 403])
def test_a_site_that_begins_to_refuse_every_page_is_stale(watch, served, status, exempt):
    good = served.routes = [route("/", "text/html", text="<html>")]
    story = watch('profiles = ["all"]').checks()
    served.routes = [*exempt, route(None, status=status)]
    assert story.checks().told == ["stale"]
    assert f"answered {status}" in story.incidents[0].summary
    served.routes = good
    assert story.checks().told == ["stale -> recovered"]


def test_a_site_that_refuses_every_path_has_offered_nothing(watch, served, tmp_path):
    served.routes = REFUSING
    story = watch(f'{SIGNED}profiles = ["all"]').checks().waits(3600)
    assert story.told == []
    assert {state for (state,) in story.db.execute("SELECT state FROM watches")} == {"absent"}
    with Monitor(tmp_path) as monitor:
        assert monitor.run("check", "--site", "shop").stdout.startswith("Not offered: ")


@pytest.mark.parametrize(
    "profiles", ['profiles = ["all"]', asserting("a").replace("[]", '["all"]')]
)
@pytest.mark.parametrize(("status", "told"), [(400, 1), (401, 1), (404, 1), (429, 0), (503, 0)])
def test_a_token_endpoints_refusal_is_told_once(watch, served, profiles, status, told):
    served.routes = [route("/token", status=status)]
    oauth = f'token_url = "{served.origin}/token", client_id = "a", client_secret = "0123456789"'
    assert watch(f"oauth = {{ {oauth} }}\n{profiles}").checks().told == ["stale"] * told


@pytest.mark.parametrize("profile", ["mcp", "ax"])
def test_a_server_that_wants_a_sign_in_is_stale(tmp_path, served, profile):
    served.routes = REFUSING
    key = "url" if profile == "mcp" else "mcp"
    story = Configured(tmp_path, table(f"[site.{profile}]", **{key: f"{served.origin}/mcp"}))
    assert (story.checks().state, story.told) == ("stale", ["stale"])


@pytest.mark.parametrize(
    "text",
    [
        '[site.mcp]\ncommand = ["/nonexistent/server"]',
        '[site.mcp]\ncommand = ["true"]\nenv = { KEY = { env = "XENIA_NOT_SET" } }',
        '[site.mcp]\ncommand = ["true"]\nenv = { KEY = { file = "/nonexistent/key" } }',
        '[site.ax]\nmcp = "/nonexistent/server"',
        '[site.ax]\ncli = "/nonexistent/tool"',
    ],
)
def test_what_is_missing_on_our_side_is_named(tmp_path, text):
    story = Configured(tmp_path, text).checks()
    assert (story.state, story.told) == ("stale", ["stale"])
    names = ("program server", "key", "XENIA_NOT_SET", "`tool")
    assert any(name in story.incidents[0].detail for name in names)


@pytest.mark.parametrize("only", ["", 'only = ["tool:a"]\n'])
@pytest.mark.parametrize("has_baseline", [True, False])
def test_tools_that_cannot_be_listed_are_one_incident(tmp_path, has_baseline, only):
    def command(**settings):
        return only + table("[site.mcp]", command=server_command(tmp_path, settings))

    story = Configured(tmp_path, command()).checks(has_baseline)
    broken = command(pages={"tools/list": {scripted.FIRST: scripted.error(-32603, "No database.")}})
    story.configure(targets=Configured(tmp_path, broken).site.targets)
    is_loss = has_baseline and not only
    assert story.checks().told == ["drift check:tools/list regressed" if is_loss else "stale"]


def test_a_checker_that_always_raises_is_told(watch, monkeypatch):
    monkeypatch.setattr(rechecking, "checker", lambda _: 1 / 0)
    story = watch('profiles = ["a2a"]').checks()
    assert (story.watch.status.latest.reading, story.told) == (ManifestStatus.UNSEEN, ["stale"])


def test_the_commands_agree_on_a_deleted_program(tmp_path):
    program = tmp_path / "python"
    program.symlink_to(sys.executable)
    with Monitor(tmp_path) as monitor:
        server = table("[site.mcp]", command=[str(program), *server_command(tmp_path, {})[1:]])
        monitor.configure(table("[[site]]", name="tools"), server, defaults={"expires_after": "1d"})
        assert monitor.run("--once").returncode == 0
        program.unlink()
        assert monitor.run("--once").returncode == 3
        assert monitor.run("recheck", "tools").returncode == 3
        assert [each["state"] for each in monitor.watches()] == ["stale"]
        [incident] = monitor.json("incidents")
        assert "the program python could not be started" in incident["detail"]


@pytest.mark.parametrize("refused", [1, 2])
def test_an_obstacle_that_comes_and_goes_ends_as_one_flapping_incident(refused):
    held = seen(claim())
    story = Story().sees(held).sees(*[NO_SECRET] * refused, held, times=10)
    told, last = len(story.incidents), story.incidents[-1]
    assert (last.kind, last.flapping, last.resolution) == ("stale", True, None)
    assert len(story.sees(*[NO_SECRET] * refused, held, times=10).incidents) == told
    assert story.state == "stale"
    assert (story.sees(held, times=10).told[-1], story.state) == ("stale -> recovered", "passing")


def test_a_long_obstacle_does_not_flap_and_ends_at_the_first_good_check():
    story = Story().sees(seen(claim())).sees(NO_SECRET, times=30).sees(seen(claim()))
    assert story.told == ["stale -> recovered"]
