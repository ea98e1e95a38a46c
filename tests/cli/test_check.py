import json
import subprocess
import sys

import pytest

from tests.support.sites import (
    PROBLEM,
    assertion,
    claim,
    probe_routes,
    route,
    serve,
    surface_routes,
)


def check(*arguments):
    command = [sys.executable, "-m", "monitor", "check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_pass_names_its_profile_and_says_no_more_than_was_seen():
    with serve(surface_routes() + probe_routes()) as site:
        result = check(site.origin)
    assert (result.returncode, result.stderr) == (0, "")
    for words in ("XENIA Surface 0.1  pass  20", "PROBE 0.1  pass", "Not tested: identity control"):
        assert words in result.stdout
    assert "claim no-tracking (declared by the site, not verified)" in result.stdout


@pytest.mark.parametrize(
    ("routes", "options", "code"),
    [
        (surface_routes(), [], 0),
        (probe_routes(), [], 0),
        (probe_routes(), ["--profile", "surface", "--profile", "probe"], 1),
        ([], [], 0),
        ([], ["--profile", "probe"], 1),
        ([{"fault": "hang-up"}], [], 3),
        (surface_routes([claim("a", outcome="fail")]), [], 0),
    ],
)
def test_the_exit_code_follows_the_verdicts_of_what_is_offered(routes, options, code):
    with serve(routes) as site:
        assert check(site.origin, *options).returncode == code


@pytest.mark.parametrize("flag", [(), ("--mcp",)])
def test_a_named_config_must_exist_and_its_contact_is_sent(flag, tmp_path):
    config = tmp_path / "sites.toml"
    with serve(probe_routes()) as site:
        target = (*flag, site.origin, "--config", config)
        missing = check(*target)
        assert site.requests == []
        config.write_text('monitor.contact = "ops@example.com"\n[[site]]\nurl = "127.0.0.1:1"')
        check(*target)
        assert "ops@example.com" in site.requests[0].headers["user-agent"]
    assert (missing.returncode, "no such config" in missing.stderr) == (2, True)


def test_show_prints_only_the_profile_that_has_the_finding(tmp_path):
    config = tmp_path / "sites.toml"
    with serve(surface_routes() + probe_routes()) as site:
        config.write_text(f'[[site]]\nurl = "{site.origin}"\nname = "shop"')
        shown = check("--site", "shop", "--show", "claim:*", "--config", config).stdout
    assert ("claim:no-tracking" in shown, "PROBE" in shown) == (True, False)


def test_checks_with_one_cause_are_explained_once():
    app = route(None, "text/html", accept=PROBLEM, text="<div id=app></div>")
    with serve([app, *surface_routes()]) as site:
        output = check(site.origin, "--profile", "surface").stdout
    assert "checks E.STATUS, E.CONTENT_TYPE, E.SCHEMA" in output
    assert output.count("single-page app") == output.count("curl -i") == 1


def test_a_sites_text_cannot_drive_the_terminal():
    routes = surface_routes()
    routes[0]["json"]["not_covered"] = ["\x1b[2J\ud800\nforged"]
    with serve(routes) as site:
        assert r"\x1b[2J\ud800\nforged" in check(site.origin).stdout


def test_sites_from_arguments_and_a_list_are_printed_once_each_in_order(tmp_path):
    with serve([{"delay": 0.3, "status": 404}]) as slow, serve(surface_routes()) as quick:
        listing = tmp_path / "sites.txt"
        listing.write_text(f"{quick.origin}\r\n{slow.origin}/\r\n", encoding="utf-16")
        result = check(slow.origin, "--from", listing, "--profile", "surface", "--json")
    seen = [(line["url"], line["verdict"]) for line in lines(result)]
    assert seen == [(slow.origin, "fail"), (quick.origin, "pass")]


@pytest.mark.parametrize(("options", "posts"), [([], 0), (["--allow-writes"], 1)])
def test_a_write_is_sent_only_when_allowed(options, posts):
    with serve(probe_routes([assertion("order", method="POST")])) as site:
        check(site.origin, *options)
    assert sum(request.method == "POST" for request in site.requests) == posts


def test_requests_go_through_the_proxy():
    with serve([]) as site, serve([]) as proxy:
        check(site.origin, "--profile", "surface", "--proxy", proxy.origin)
    assert [request.path for request in proxy.requests] == [f"{site.origin}/.well-known/agent.json"]
    assert not site.requests


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name a site"),
        (["localhost", "https://me:hunter2@localhost"], "URL 2: the URL holds a user name"),
        (["localhost", "--profile", "ax"], "surface"),
        (["localhost", "--allow-network", "office"], "10.2.0.0/16"),
        (["localhost", "--ca-file", "missing.pem"], "missing.pem"),
        (["localhost", "--proxy", "ftp://me:hunter2@localhost"], "proxy"),
        (["--from", "missing.txt"], "missing.txt"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(arguments, words):
    result = check(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert words in result.stderr
    assert "hunter2" not in result.stderr


def test_all_looks_for_every_profile_and_the_rest_share_one_line():
    with serve([*probe_routes(), route(None, status=404)]) as site:
        result = check(site.origin, "--profile", "all")
    assert result.returncode == 0
    [line] = [line for line in result.stdout.splitlines() if "XENIA Surface" in line]
    assert "Not offered: XENIA Surface, OpenAPI" in line


def test_all_fits_one_screen_however_much_is_offered():
    paths = {f"/things/{n}": {"get": {"responses": {"200": {}}}} for n in range(300)}
    skills = [{"id": f"skill-{n}"} for n in range(40)]
    card = {"name": "A", "url": "/a2a", "protocolVersion": "0.3", "skills": skills}
    routes = [
        route("/openapi.json", json={"openapi": "3.1.0", "info": {}, "paths": paths}),
        route("/.well-known/agent-card.json", json=card),
        route("/robots.txt", "text/plain", text="User-agent: GPTBot\nDisallow: /\n"),
        route(None, status=404),
    ]
    with serve(routes) as site:
        shown = check(site.origin, "--profile", "all").stdout.splitlines()
        in_full = check(site.origin, "--profile", "openapi").stdout
    assert len(shown) <= 24
    assert max(map(len, shown)) <= 100
    assert "  pass     access GPTBot: barred from /, other pages" in shown
    assert "  absent   documents /llms.txt, html, markdown" in shown
    assert "  pass     300 operations: GET /things/0, GET /things/1 and 298 more (offered)" in shown
    assert "and 260 more" in in_full


def test_all_says_once_that_a_site_is_down():
    with serve([route(None, status=503)]) as site:
        result = check(site.origin, "--profile", "all")
    assert result.returncode
    assert result.stdout.count("Status 503") == result.stdout.count("every profile") == 1


def test_a_url_gets_every_profile_and_a_lists_row_two(tmp_path):
    with serve([]) as named, serve([]) as row:
        (tmp_path / "list.txt").write_text(f"{named.origin}\n{row.origin}\n")
        result = check(named.origin, "--from", tmp_path / "list.txt", "--json")
    every = ["surface", "probe", "openapi", "a2a", "content"]
    assert [each["profile"] for each in lines(result)] == [*every, "surface", "probe"]
    assert result.returncode == 1
