"""`lock` and `verify`, as a team would run them."""

import json
import os
import pty
import subprocess
import time

import pytest

from monitor.gate import lock_file
from tests.support.daemon import site_table, table, webhook_table
from tests.support.programs import XENIA_MONITOR
from tests.support.sites import assertion, claim, probe_routes, route, serve, surface_routes


def routes(claims=None, more=()):
    return [*more, *surface_routes(claims or [claim("a"), claim("b")]), *probe_routes()]


@pytest.fixture
def shop(monitor):
    with serve(routes()) as site:
        monitor.configure(site_table(site.origin))
        assert monitor.run("lock").returncode == 0
        yield site


@pytest.fixture
def path(monitor):
    return monitor.folder / "xenia-monitor.lock"


def verify(monitor, *arguments):
    done = monitor.run("verify", "--json", *arguments)
    changes = json.loads(done.stdout)["changes"]
    return done.returncode, [f"{each['kind']}:{each['id']} {each['change']}" for each in changes]


def test_an_unchanged_site_verifies_and_locks_to_the_same_bytes(monitor, shop, path):
    first = path.read_bytes()
    shop.routes = routes([claim("b"), claim("a", expires_at="2098-01-01T00:00:00Z")])
    assert verify(monitor) == (0, [])
    assert "is up to date" in monitor.run("lock").stdout
    assert path.read_bytes() == first
    assert b"2099" not in first
    assert not monitor.database.exists()


def test_a_loss_fails_until_it_is_locked(monitor, shop):
    shop.routes = routes([claim("a", statement="Reads set one cookie."), claim("c")])
    done = monitor.run("verify", "--json")
    changes = json.loads(done.stdout)["changes"]
    assert done.returncode == 1
    assert [(c["site"], c["profile"], c["id"], c["change"]) for c in changes] == [
        ("shop", "surface", "b", "withdrawn"),
        ("shop", "surface", "a", "redefined"),
        ("shop", "surface", "c", "added"),
    ]
    assert "xenia-monitor lock shop" in changes[0]["fix"]
    assert "Reads set [-no-] {+one+} cookie." in monitor.run("verify").stdout
    assert monitor.run("lock").returncode == 0
    assert verify(monitor) == (0, [])


@pytest.mark.parametrize("name", ["lock", "verify"])
def test_a_terminal_shows_progress_while_sites_are_checked(monitor, shop, name):
    ours, theirs = pty.openpty()
    command = [XENIA_MONITOR, "--config", monitor.config, name]
    subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=monitor.env, check=True)
    assert b"Checked 0 of 1" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_evidence_is_judged_by_the_live_manifest(monitor, shop):
    shop.routes = routes([claim("a", expires_at=time.time() - 5), claim("b")])
    assert verify(monitor) == (1, ["claim:a expired"])


@pytest.mark.parametrize(
    ("keys", "code"),
    [({"ignore": ["claim:a"]}, 0), ({"tolerate": {"redefined": "claim:*"}}, 0), ({}, 1)],
)
def test_the_config_decides_what_fails_as_it_does_for_the_daemon(monitor, shop, keys, code):
    shop.routes = routes([claim("a", statement="New."), claim("b")])
    monitor.configure(site_table(shop.origin, **keys))
    assert verify(monitor)[0] == code


def test_what_is_required_and_was_never_there_fails(monitor, shop):
    monitor.configure(site_table(shop.origin, require=["affordance:pay"]))
    assert monitor.run("lock").returncode == 0
    assert verify(monitor) == (1, ["affordance:pay withdrawn"])


class FailsOnce(dict):
    """A route that answers 500 to its first request."""

    def get(self, key, default=None):
        return self.pop("status", 200) if key == "status" else super().get(key, default)


def test_a_blip_is_tried_again(monitor, shop):
    blip = FailsOnce(route("/cart", status=500))
    shop.routes = routes(more=[blip])
    assert verify(monitor) == (0, [])
    assert "status" not in blip
    shop.routes = routes(more=[route("/cart", status=500)])
    assert verify(monitor) == (1, ["affordance:checkout regressed", "assertion:cart regressed"])


def test_what_failed_when_it_was_locked_is_named_and_fails_nothing(monitor, shop):
    shop.routes = routes(more=[route("/cart", status=500)])
    assert "assertion:cart" in monitor.run("lock").stdout
    assert verify(monitor) == (0, [])


def test_a_site_that_cannot_be_seen_is_neither_locked_nor_blamed(monitor, shop, path):
    before = path.read_bytes()
    shop.stop()
    refused = monitor.run("lock")
    assert (refused.returncode, path.read_bytes()) == (3, before)
    assert "cannot lock shop (surface)" in refused.stderr
    done = monitor.run("verify")
    assert done.returncode == 3
    assert "Could not tell" in done.stdout


def test_one_site_is_locked_and_verified_alone(monitor, shop, path):
    with serve(probe_routes()) as blog:
        monitor.configure(site_table(shop.origin), site_table(blog.origin, "blog"))
        refused = monitor.run("verify")
        assert refused.returncode == 2
        assert "blog is not locked" in refused.stderr
        assert verify(monitor, "shop") == (0, [])
        shop.stop()
        assert monitor.run("lock", "blog").returncode == 0
    assert list(json.loads(path.read_text())["sites"]) == ["blog", "shop"]


def test_no_secret_is_locked_and_a_webhooks_is_not_needed(monitor, path):
    mine = assertion("mine", "/echo", headers={"Authorization": {"env": "KEY"}})
    monitor.env["KEY"] = "Bearer s3cr3t-t0ken"
    with serve([route("/echo", json={})]) as site:
        own = site_table(site.origin, profiles=["custom"]) + table("[[site.assertion]]", **mine)
        monitor.configure(own, webhook_table({"env": "NOT_SET"}))
        assert monitor.run("lock").returncode == 0
        assert verify(monitor) == (0, [])
    assert "assertion:mine" in path.read_text()
    assert "s3cr3t" not in path.read_text()


def test_a_reviewer_sees_invisible_characters_and_markdown_keeps_text_as_text(monitor, shop, path):
    hostile = "Café\u200b\U000e0041 ``` \n# [x](http://evil.example) @everyone \ud800"
    shop.routes = routes([claim("a", statement=hostile), claim("b")])
    lines = monitor.run("verify", "--markdown").stdout.splitlines()
    [at] = [number for number, line in enumerate(lines) if "evil.example" in line]
    assert (lines[at - 1], lines[at + 1]) == ("````text", "````")
    assert monitor.run("lock").returncode == 0
    assert "Café\\u200b\\udb40\\udc41" in path.read_text(encoding="utf-8")
    assert verify(monitor) == (0, [])


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: None, "does not exist"),
        (lambda text: "", "not valid JSON"),
        (lambda text: text[:300], "not valid JSON"),
        (lambda text: "[]", "not a lock file"),
        (lambda text: text.replace('"format": ', '"format": 9'), "newer release"),
        (lambda text: text.replace("\n", "\n<<<<<<< HEAD\n", 1), "merge conflict at line 2"),
        (lambda text: text.replace('"terms"', '"turms"'), "is damaged"),
        (lambda text: text.replace('"shop"', '"other"'), "other is no longer in the config"),
        (lambda text: text.replace('"url": "http', '"url": "https'), "was locked at https"),
    ],
)
def test_a_bad_lock_file_gets_one_line(monitor, shop, path, edit, words):
    text = edit(path.read_text())
    path.unlink()
    if text is not None:
        path.write_text(text)
    done = monitor.run("verify")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert words in done.stderr


@pytest.mark.parametrize(("text", "code"), [('{"format": 99}', 2), ("<<<<<<< HEAD\n", 0)])
def test_lock_replaces_a_damaged_file_and_never_a_newer_one(monitor, shop, path, text, code):
    path.write_text(text)
    assert monitor.run("lock").returncode == code
    assert (path.read_text() == text) == bool(code)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_file_as_windows_saves_it_reads_the_same(monitor, shop, path, encoding):
    saved = path.read_text().replace("\n", "\r\n").encode(encoding)
    assert lock_file.read(saved) == lock_file.read(path.read_bytes())
