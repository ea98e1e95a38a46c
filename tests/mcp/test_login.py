"""`login`, `logout`, and the checks that use a sign-in."""

import asyncio
import json
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from mcp.shared.auth import OAuthClientInformationFull
from playwright.sync_api import sync_playwright

from monitor.checking.recheck import recheck
from monitor.config.load import load_config
from monitor.config.queues import goes_to_workers, queues_in
from monitor.config.sign_ins import sign_in_of, sign_ins_folder, stored_sign_in
from monitor.errors import OperatorError
from monitor.model.credentials import LoginClient
from monitor.model.observation import ManifestStatus, Obstacle
from monitor.net import Network
from monitor.net.dial import system_dialer
from monitor.secrets.secret import Secret
from tests.mcp.oauth_server import OAuthServer
from tests.support.daemon import free_port, table, wait_until, webhook_table
from tests.support.programs import XENIA_MONITOR, need
from tests.support.sites import route, serve
from tests.support.wire import Wire, answer
from tests.web.test_browser import OFFLINE

METADATA = "/.well-known/oauth-authorization-server"
LOGIN = "`xenia-monitor login tickets`"


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))


@pytest.fixture
def server():
    with OAuthServer() as made:
        yield made


def entry(url, name="tickets", **keys):
    return table("[[site]]", name=name) + table("[site.mcp]", url=url, **keys)


def site_in(monitor, *tables):
    monitor.configure(*tables, defaults={"profiles": None})
    (site,) = load_config(monitor.config).sites.values()
    return site


def allow(url):
    """What a user does in a browser. Returns the address that it is sent on to."""
    with httpx.Client(trust_env=False, verify=False) as browser:
        return browser.post(browser.get(url).headers["location"]).headers["location"]


async def log_in(site, network=None, visit=None):
    async def prompt(url, _):
        back = await asyncio.to_thread(visit or allow, url)
        await asyncio.to_thread(httpx.get, back, trust_env=False, verify=False)

    target = site.targets["mcp"]
    stored = await (network or Network()).sign_in(site, sign_in_of(site, target.login_url()))
    await stored.log_in(target.login_client(), prompt)


def check(site):
    return recheck(Network(), site, "mcp")


def is_listed(seen):
    return seen.obstacle is None and "tool:search" in {each.key for each in seen.findings}


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


@contextmanager
def login_command(monitor, *flags):
    """Gives the process and the URL that it printed."""
    command = [XENIA_MONITOR, "--config", monitor.config, "login", "tickets", *flags]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=monitor.env, text=True, **pipes) as process:
        try:
            yield process, process.stdout.readline().rstrip("\n")
        finally:
            process.kill()


def test_a_sign_in_from_a_real_browser_is_watched_across_restarts(monitor, receiver):
    chromium = need("chromium")
    opened, opener = monitor.folder / "opened", monitor.folder / "opener"
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    opener.chmod(0o700)
    monitor.env["BROWSER"] = str(opener)
    with OAuthServer(seconds=2) as server:
        provider = server.provider
        site_in(monitor, entry(server.url), webhook_table(receiver.url))
        with login_command(monitor) as (login, url), sync_playwright() as playwright:
            wait_until(lambda: opened.exists() and opened.read_text() == url, "the browser")
            page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
            page.goto(url)
            page.click("button")
            assert login.wait(60) == 0
            shown = login.stdout.read() + login.stderr.read()

        monitor.start()
        monitor.wait_for_state("passing")
        beside = monitor.run("recheck", "tickets", "--json")
        assert beside.returncode == 0
        provider.answering.clear()
        before = provider.refreshes
        wait_until(lambda: provider.refreshes > before, "a refresh")
        monitor.process.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        provider.answering.set()
        assert monitor.process.wait(30) == 0
        monitor.start()
        wait_until(lambda: provider.refreshes > before + 2, "more refreshes")
        monitor.wait_for_state("passing")
        assert (receiver.requests, provider.reused) == ([], [])

        assert "has revoked" in monitor.run("logout", "tickets").stdout
        assert not provider.refresh
        wait_until(lambda: receiver.requests, "the alert")
        monitor.stop()
    (alert,) = (request.body.decode() for request in receiver.requests)
    assert '"stale"' in alert
    assert LOGIN in alert
    shown += beside.stdout + monitor.log + alert + monitor.run("export").stdout
    kept = b"".join(file.read_bytes() for file in monitor.folder.rglob("*") if file.is_file())
    assert [each for each in provider.issued if each in shown or each.encode() in kept] == []


def test_the_address_can_be_pasted_and_only_with_its_own_state(monitor, server):
    site = site_in(monitor, entry(server.url))
    with login_command(monitor, "--no-browser") as (login, url):
        back = allow(url)
        pasted = [url, back.replace("state=", "state=x"), "", f" '{back}' \r"]
        _, errors = login.communicate("\n".join(pasted), timeout=60)
    assert (login.returncode, errors.count("Try again")) == (0, 2)
    assert is_listed(asyncio.run(check(site)))
    folder = sign_ins_folder()
    modes = [stat.S_IMODE(each.stat().st_mode) for each in (folder, *sorted(folder.rglob("*")))]
    assert modes == [0o700, 0o700, 0o600]


async def test_an_echo_of_the_tokens_is_masked_before_it_is_digested(monitor, server):
    await log_in(site := site_in(monitor, entry(server.url)))
    first = await check(site)
    server.provider.access.clear()
    second = await check(site)
    assert is_listed(second)
    assert server.provider.refreshes == 1
    assert first.findings == second.findings
    assert not [token for token in server.provider.issued if token in repr(second)]
    assert {form["resource"] for form in server.forms} == {server.url}


async def test_checks_at_once_spend_a_refresh_token_once(monitor, server, monkeypatch):
    await log_in(site := site_in(monitor, entry(server.url)))
    later(monkeypatch, 4000)
    assert all(map(is_listed, await asyncio.gather(*(check(site) for _ in range(4)))))
    assert (server.provider.refreshes, server.provider.reused) == (1, [])


async def test_tokens_that_end_unannounced_are_renewed_each_time(monitor, server):
    server.provider.says_expiry = False
    await log_in(site := site_in(monitor, entry(server.url)))
    stored, token = await Network().sign_in(site, stored_sign_in(site, "mcp")), None
    for _ in range(6):
        token = await stored.token(refused=token)
    assert (server.provider.refreshes, list(server.provider.access)) == (5, [token])


async def test_a_token_endpoint_that_is_down_loses_nothing(monitor, server, monkeypatch):
    await log_in(site := site_in(monitor, entry(server.url)))
    later(monkeypatch, 4000)
    server.instead["/token"] = 503
    seen = await check(site)
    assert (seen.reading, seen.obstacle) == (ManifestStatus.UNSEEN, None)
    server.instead.clear()
    later(monkeypatch, 10)
    assert is_listed(await check(site))


async def test_a_slow_token_endpoint_does_not_use_the_sites_timeout(monitor, server, monkeypatch):
    slow = entry(server.url).replace("[site.mcp]", "timeout = 2\n[site.mcp]")
    await log_in(site := site_in(monitor, slow))
    later(monkeypatch, 4000)
    server.provider.answering.clear()
    asyncio.get_running_loop().call_later(2.5, server.provider.answering.set)
    assert is_listed(await check(site))


async def test_a_crash_in_a_refresh_ends_in_one_clear_loss(monitor, server, monkeypatch):
    await log_in(site := site_in(monitor, entry(server.url)))
    provider = server.provider
    provider.access.clear()
    provider.answering.clear()
    command = [XENIA_MONITOR, "--config", monitor.config, "check", "--site", "tickets"]
    with subprocess.Popen(command, env=monitor.env) as process:
        wait_until(lambda: provider.refreshes, "the refresh")
        process.kill()
    later(monkeypatch, 61)
    for seen in [await check(site), await check(site)]:
        assert seen.obstacle is Obstacle.SIGN_IN
        assert LOGIN in seen.observed
    assert len(provider.reused) == 1
    await log_in(site)
    assert is_listed(await check(site))


async def test_a_damaged_store_is_told_and_login_mends_it(monitor, server):
    await log_in(site := site_in(monitor, entry(server.url)))
    (file,) = sign_ins_folder().glob("*/*")
    file.write_bytes(b"not a database" * 100)
    seen = await check(site)
    assert seen.obstacle is Obstacle.SETUP
    assert LOGIN in seen.observed
    await log_in(site)
    assert is_listed(await check(site))


async def test_an_edited_entry_gets_no_token(monitor, server):
    await log_in(site_in(monitor, entry(server.url)))
    server.requests.clear()
    for edited in (entry(f"{server.url}?team=2"), entry(server.url, name="other")):
        seen = await check(site := site_in(monitor, edited))
        assert seen.obstacle is Obstacle.SIGN_IN
        assert f"`xenia-monitor login {site.name}`" in seen.fix
    assert {authorization for _, authorization in server.requests} == {None}


async def test_a_header_of_the_config_outranks_a_sign_in_that_is_lost(monitor, server, monkeypatch):
    await log_in(site_in(monitor, entry(server.url)))
    (token,) = server.provider.access
    server.provider.access[token].expires_at = None
    server.provider.refresh.clear()
    later(monkeypatch, 4000)
    site = site_in(monitor, entry(server.url, headers={"authorization": f"Bearer {token}"}))
    assert is_listed(await check(site))
    refused = monitor.run("login", "tickets")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Authorization header" in refused.stderr


async def test_a_site_that_has_signed_in_needs_no_worker(monitor, server):
    site = site_in(monitor, entry(server.url))
    assert goes_to_workers(site, "mcp")
    await log_in(site)
    assert not goes_to_workers(site, "mcp")
    assert queues_in(load_config(monitor.config)) == set()


async def test_a_client_that_was_registered_beforehand(monitor, monkeypatch):
    port = free_port()
    monkeypatch.setenv("SECRET", "hunter2-hunter2")
    with OAuthServer(registers=False) as server:
        with pytest.raises(OperatorError, match="set client_id and callback_port"):
            await log_in(site_in(monitor, entry(server.url)))
        server.provider.clients["ours"] = OAuthClientInformationFull(
            client_id="ours",
            client_secret="hunter2-hunter2",
            token_endpoint_auth_method="client_secret_basic",
            redirect_uris=[f"http://localhost:{port}/callback"],
            scope="read write",
        )
        keys = {"client_secret": {"env": "SECRET"}, "callback_port": port, "scopes": "read write"}
        await log_in(site := site_in(monitor, entry(server.url, client_id="ours", **keys)))
        ((_, asked),) = server.provider.asked.values()
        assert asked.scopes == ["read", "write"]
        server.provider.access.clear()
        assert is_listed(await check(site))


@pytest.mark.parametrize(
    ("given", "secret", "redirect_uri"),
    [
        (
            {"oauth": {"clientId": "ours", "callbackPort": 8765, "scopes": "a b"}},
            None,
            "http://localhost:8765/callback",
        ),
        (
            {"auth": {"CLIENT_ID": "ours", "CLIENT_SECRET": "${env:KEY}", "scopes": ["a", "b"]}},
            Secret("literal", "hunter2"),
            "http://localhost:0/callback",
        ),
        (
            {"oauth": {"clientId": "ours", "redirectUri": "http://[::1]:77/a", "scope": "a b"}},
            None,
            "http://[::1]:77/a",
        ),
    ],
)
def test_a_clients_file_names_the_client(monitor, monkeypatch, given, secret, redirect_uri):
    monkeypatch.setenv("KEY", "hunter2")
    servers = {"tickets": {"url": "https://tickets.example/mcp", **given}}
    (monitor.folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    site = site_in(monitor, table("[[mcp_servers]]", file="mcp.json"))
    expected = LoginClient(Secret("literal", "ours"), secret, redirect_uri, ("a", "b"))
    assert site.targets["mcp"].login_client() == expected


async def test_a_refusal_keeps_the_earlier_sign_in(monitor, server):
    def deny(url):
        query = parse_qs(urlsplit(url).query)
        return f"{query['redirect_uri'][0]}?error=access_denied&state={query['state'][0]}"

    await log_in(site := site_in(monitor, entry(server.url)))
    with pytest.raises(OperatorError, match="access_denied"):
        await log_in(site, visit=deny)
    assert is_listed(await check(site))


@pytest.mark.parametrize(
    ("key", "url", "words"),
    [
        ("authorization_endpoint", "file:///no/such/page", "http or https URL"),
        ("registration_endpoint", "https://inside.example/register", "the address guard refused"),
    ],
)
async def test_a_url_that_the_server_names_is_not_trusted(monitor, server, key, url, words):
    async def resolver(host):
        return ["10.0.0.7"]

    async def dialer(protocol, address, port):
        assert address == "127.0.0.1"
        return await system_dialer(protocol, address, port)

    metadata = httpx.get(server.origin + METADATA, trust_env=False, verify=False).json()
    server.instead[METADATA] = metadata | {key: url}
    site, opened = site_in(monitor, entry(server.url)), []
    with pytest.raises(OperatorError, match=words):
        await log_in(site, Network(resolver=resolver, dialer=dialer), visit=opened.append)
    assert (opened, stored_sign_in(site, "mcp")) == ([], None)


async def test_only_a_site_that_has_signed_in_needs_the_sdk(monitor, server, monkeypatch):
    await log_in(site := site_in(monitor, entry(server.url)))
    monkeypatch.setitem(sys.modules, "monitor.net.sign_in", None)
    assert "pip install 'xenia-monitor[login]'" in (await check(site)).observed
    other = await check(site_in(monitor, entry(server.url, name="other")))
    assert other.obstacle is Obstacle.SIGN_IN


@pytest.mark.parametrize(
    ("service", "xdg", "folder"),
    [
        ("/var/lib/x:/var/lib/y", "/state", "/var/lib/x/sign-ins"),
        ("", "/state", "/state/xenia-monitor/sign-ins"),
        (".", "state", "/home/ops/.local/state/xenia-monitor/sign-ins"),
    ],
)
def test_where_sign_ins_are_kept(monkeypatch, service, xdg, folder):
    for name, value in {"STATE_DIRECTORY": service, "XDG_STATE_HOME": xdg}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HOME", "/home/ops")
    assert sign_ins_folder() == Path(folder)


async def test_a_released_store_opens(monitor):
    site = site_in(monitor, entry("http://127.0.0.1:1/mcp"))
    folder = sign_ins_folder() / "ffb93f67b8bae1589d79bd79de4bbd08a45f9268bbdeae8ca116eeaa2d734a87"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "oauth.sqlite3")) as db:
        db.executescript(Path(__file__).with_name("sign_in_format_1.sql").read_text())
    stored = await Network().sign_in(site, stored_sign_in(site, "mcp"))
    assert await stored.token() == "sample-access-token"


@pytest.mark.parametrize(
    ("keys", "sent"), [({}, "URL"), ({"resource": "urn:a"}, "urn:a"), ({"resource": False}, None)]
)
async def test_client_credentials_name_the_server(monitor, server, keys, sent):
    async def refuse(request, *_):
        return answer(b'{"error": "invalid_target"}', 400)

    async with Wire(refuse) as issuer:
        oauth = {"token_url": issuer.url, "client_id": "a", "client_secret": "hunter2", **keys}
        site = table("[[site]]", name="tickets", oauth=oauth)
        seen = await check(site_in(monitor, site + table("[site.mcp]", url=f"{server.url}?key=1")))
    form = parse_qs(issuer.requests[0].partition("\r\n\r\n")[2])
    assert form.get("resource") == (sent and [sent.replace("URL", server.url)])
    assert "invalid_target; set resource" in seen.observed


async def test_a_folder_that_cannot_be_used_is_found_before_the_browser(monitor, server):
    sign_ins_folder().write_text("")
    opened = []
    with pytest.raises(OperatorError, match="cannot be kept in"):
        await log_in(
            site_in(monitor, entry(server.url)), visit=lambda u: opened.append(u) or allow(u)
        )
    assert (opened, server.provider.issued) == ([], [])


async def test_a_server_that_only_wants_a_key_is_not_said_to_need_a_client(monitor):
    with serve([route(None, status=401)]) as keyed, pytest.raises(OperatorError) as raised:
        await log_in(site_in(monitor, entry(f"{keyed.origin}/mcp")))
    assert "API key" in str(raised.value)
