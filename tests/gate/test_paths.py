"""Sites under a path, and documents on a code host, through the commands and the daemon."""

import json
from urllib.parse import quote

import pytest

from tests.support.daemon import site_table, wait_until
from tests.support.sites import route, serve

KEY = "9f8a7d6c5b4a3f2e1d0c"
ALL = {"profiles": None}


def text(path, body, **keys):
    return route(path, "text/plain", text=body, **keys)


def spec(folder, type_="integer"):
    schema = {"application/json": {"schema": {"$ref": "pot.json"}}}
    pots = {"get": {"responses": {"200": {"description": "Fine.", "content": schema}}}}
    root = {"openapi": "3.1.0", "info": {"title": "Kiln", "version": "1"}, "paths": {"/pots": pots}}
    pot = {"type": "object", "required": ["id"], "properties": {"id": {"type": type_}}}
    return [
        text(f"{folder}/openapi.json", json.dumps(root)),
        text(f"{folder}/pot.json", json.dumps(pot)),
    ]


def card(path, *skills):
    listed = [{"id": each, "name": each} for each in skills]
    body = {"name": "Kiln", "url": "/rpc", "protocolVersion": "0.3", "skills": listed}
    return text(path, json.dumps(body))


def losses(monitor):
    done = monitor.run("verify", "--json")
    changes = json.loads(done.stdout)["changes"]
    assert done.returncode == bool(changes), done.stdout
    return sorted(f"{c['site']} {c['kind']}:{c['id']} {c['change']}" for c in changes)


def lock(monitor, *tables):
    monitor.configure(*tables, defaults=ALL)
    done = monitor.run("lock")
    assert done.returncode == 0, done.stderr


def test_documents_on_one_code_host_are_each_a_site(monitor):
    with serve([*spec("/kiln"), *spec("/oven"), card("/card.json", "fire", "glaze")]) as host:
        names = {"a": "kiln/openapi.json", "b": "oven/openapi.json", "c": "card.json"}
        lock(monitor, *(site_table(f"{host.origin}/{at}", name) for name, at in names.items()))
        assert losses(monitor) == []
        host.routes = [*spec("/kiln"), *spec("/oven", "string"), card("/card.json", "fire")]
        assert losses(monitor) == ["b operation:GET /pots weakened", "c skill:glaze withdrawn"]
        host.routes = spec("/oven")
        assert losses(monitor) == ["a check:document regressed", "c agent:card regressed"]


def test_a_large_openapi_document_is_not_taken_for_a_card(monitor):
    root, pot = spec("/kiln")
    with serve([root | {"text": root["text"] + " " * 2**20}, pot]) as host:
        done = monitor.run("check", f"{host.origin}/kiln/openapi.json")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", ["missing.json", "pot.json", "missing/"])
def test_a_url_that_is_no_document_cannot_be_locked(monitor, name):
    with serve(spec("")) as host:
        monitor.configure(site_table(f"{host.origin}/{name}"), defaults=ALL)
        done = monitor.run("lock")
    assert done.returncode != 0
    assert "check its url" in done.stdout + done.stderr


def test_credentials_reach_the_document_and_its_refs_and_are_in_its_curl_line(monitor):
    def private(type_):
        return [each | {"when": {"x-key": KEY}} for each in spec("/kiln", type_)]

    with serve(private("integer")) as host:
        url = f"{host.origin}/kiln/openapi.json"
        lock(monitor, site_table(url) + f'headers.X-Key = "{KEY}"\n')
        host.routes = private("string")
        (change,) = json.loads(monitor.run("verify", "--json").stdout)["changes"]
    assert change["reproduce"].startswith("curl -H 'X-Key: '")
    assert change["reproduce"].endswith(url)


def test_every_profile_looks_under_the_path(monitor):
    def published(at):
        return [
            *spec(at),
            card(f"{at}/.well-known/agent-card.json", "fire"),
            text(f"{at}/llms.txt", "# Tides"),
            text(f"{at}/health", "ok"),
        ]

    own = '[[site.assertion]]\nid = "up"\nrequest.path = "/health"\nexpect = [{ status = 200 }]\n'
    own += '[site.content]\nagents = ["GPTBot"]\n'
    with serve([*published(""), *published("/tides")]) as host:
        tides = site_table(f"{host.origin}/tides/", "tides")
        lock(monitor, site_table(host.origin, "root") + own, tides + own)
        host.routes = [*published(""), text("/robots.txt", "User-agent: *\nDisallow: /tides/")]
        assert losses(monitor) == [
            "tides access:GPTBot withdrawn",
            "tides agent:card regressed",
            "tides assertion:up regressed",
            "tides check:discovery regressed",
            "tides document:/llms.txt withdrawn",
        ]


def test_an_outage_under_the_path_is_one_though_robots_txt_answers(monitor):
    with serve([text("/robots.txt", ""), text(None, "", status=502)]) as host:
        done = monitor.run("check", f"{host.origin}/tides", "--profile", "content")
    assert done.returncode == 3
    assert "502" in done.stdout


@pytest.mark.parametrize("profile", ["surface", "probe"])
def test_check_refuses_a_profile_that_needs_an_origin(monitor, profile):
    done = monitor.run("check", "http://127.0.0.1:1/tides", "--profile", profile)
    assert (done.returncode, f"leave {profile} out" in done.stderr) == (2, True)


def test_the_daemon_keeps_sites_apart_and_shows_no_key(monitor):
    at = f"/s/{KEY}"
    root = text("/llms.txt", "# Root")
    with serve(
        [root, text(f"{at}/llms.txt", f"- [A]({at}/a.md)"), text(f"{at}/a.md", "A")]
    ) as host:
        tables = site_table(host.origin, "root"), f'[[site]]\nurl = "{host.origin}{at}"\n'
        monitor.configure(*tables, defaults={"profiles": ["content"]})
        monitor.start()
        monitor.wait_for_state("passing")
        host.routes = [root]
        (incident,) = wait_until(lambda: monitor.json("incidents"))
        (row,) = (each for each in monitor.watches() if each["site"] != "root")
        name = quote(row["site"], safe="")
        pages = [f"/sites/{name}", f"/api/sites/{name}", f"/badge/{name}/content.svg", "/metrics"]
        pages += [f"/incidents/{incident['id']}", f"/api/sites/{quote(row['url'], safe='')}"]
        for path in pages:
            answer = monitor.get(path)
            assert (answer.status_code, KEY in answer.text) == (200, False), path
        monitor.stop()
    assert KEY not in monitor.log + monitor.run("validate", "--json").stdout
    assert KEY not in monitor.run("export").stdout
    assert KEY.encode() not in monitor.database.read_bytes()
    monitor.configure(tables[0], defaults={"profiles": ["content"]})
    assert "llms.txt" in monitor.run("history", f"{host.origin}{at}/").stdout
