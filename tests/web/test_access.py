"""The app runs in this process here, so that it can believe that it listens anywhere."""

import time
from contextlib import closing

import httpx
import pytest
from msgspec.structs import replace

from monitor.model.config import Config, Settings
from monitor.secrets.secret import Secret
from monitor.store.database import open_database
from monitor.text.times import DAY
from monitor.web.app import application, routes
from monitor.web.threads import Threads

TOKEN = "pässword"
BEARER = {"Authorization": f"Bearer {TOKEN}".encode()}
BROWSER = {"Accept": "text/html"}
OPEN = {
    *("/healthz", "/about", "/api", "/openapi.json", "/api/openapi.json", "/login"),
    *("/.well-known/agent.json", "/.well-known/probe.json"),
}
#: No such site is stored, so a 404 shows that the request was let in.
ACTION = "/api/sites/shop/recheck"
LET_IN = 404


def paths(method):
    chosen = (route.path_format for route in routes() if method in route.methods)
    return [path.format(name="shop", id=1, profile="probe", finding="a:b") for path in chosen]


class Daemon:
    def __init__(self, folder):
        settings = Settings(folder / "none.db", token=Secret("literal", TOKEN))
        self.config, self.unwell = Config(folder / "sites.toml", settings), []
        self.threads = Threads()

    def problems(self):
        return self.unwell

    def metrics_text(self):
        return b"xenia_watches 0\n"

    async def write(self, work):
        with closing(open_database(self.config.settings.database)) as db:
            return work(db)

    def set(self, **settings):
        self.config = replace(self.config, settings=replace(self.config.settings, **settings))

    def client(self, listening="127.0.0.1", url="http://127.0.0.1:19366"):
        app = application(self, self.threads, (listening, 19366))
        return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=url)


@pytest.fixture
def daemon(tmp_path):
    made = Daemon(tmp_path)
    with closing(made.threads):
        yield made


async def codes(client, method, chosen, **options):
    answers = [await client.request(method, path, **options) for path in chosen]
    return {answer.json()["code"] if answer.is_error else "ok" for answer in answers}


async def test_beyond_loopback_all_but_the_surface_needs_the_token(daemon):
    client, closed = daemon.client("0.0.0.0"), set(paths("GET")) - OPEN
    assert await codes(client, "GET", OPEN) == {"ok"}
    assert await codes(client, "GET", closed) == {"token_required"}
    assert "token_required" not in await codes(client, "GET", closed, headers=BEARER)
    assert (await client.get("/metrics")).headers["www-authenticate"].startswith("Bearer")


async def test_beyond_loopback_with_no_token_reading_is_refused_with_the_fix(daemon):
    daemon.set(token=None)
    client = daemon.client("::")
    assert await codes(client, "GET", set(paths("GET")) - OPEN) == {"reading_off"}
    assert "public = true" in (await client.get("/", headers=BROWSER)).text
    assert (await client.get("/healthz")).status_code == 200


async def test_public_opens_reading_to_any_host_and_opens_no_action(daemon):
    daemon.set(public=True)
    client = daemon.client("0.0.0.0", "http://status.example")
    assert await codes(client, "GET", ["/", "/metrics", "/api/watches"]) == {"ok"}
    assert await codes(client, "POST", [ACTION]) == {"token_required"}


@pytest.mark.parametrize(
    "authorization", [None, "Bearer", "Bearer p", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN]
)
async def test_no_action_runs_without_the_whole_token(daemon, authorization):
    headers = {"Authorization": authorization.encode()} if authorization else {}
    actions = [path for path in paths("POST") if path.startswith("/api")]
    assert await codes(daemon.client(), "POST", actions, headers=headers) == {"token_required"}
    assert await codes(daemon.client(), "POST", actions, headers=BEARER) == {"site_not_found"}


async def test_actions_are_off_without_a_token(daemon):
    daemon.set(token=None)
    chosen = set(paths("POST")) - {"/logout"}
    assert await codes(daemon.client(), "POST", chosen, headers=BEARER) == {"actions_off"}


async def test_a_token_that_cannot_be_read_lets_nobody_in(daemon, tmp_path):
    daemon.set(token=Secret("file", str(tmp_path / "gone")))
    client = daemon.client()
    assert (await client.post(ACTION, headers={"Authorization": "Bearer "})).status_code == 401
    assert (await client.post("/login", data={"token": ""})).status_code == 401
    for refused in (
        await client.post(ACTION, headers=BEARER),
        await client.post("/login", data={"token": TOKEN}),
    ):
        assert "cannot read its own token" in refused.text
        assert str(tmp_path) not in refused.text


async def test_the_token_is_entered_once_and_the_cookie_is_not_it(daemon):
    client = daemon.client("0.0.0.0")
    asked = await client.get("/incidents/3?x=1", headers=BROWSER)
    assert asked.status_code == 401
    assert 'name="next" value="/incidents/3?x=1"' in asked.text
    wrong = await client.post("/login", data={"token": "guess"})
    assert (wrong.status_code, dict(client.cookies)) == (401, {})

    entered = await client.post("/login", data={"token": f" {TOKEN}\n", "next": "/incidents/3"})

    assert (entered.status_code, entered.headers["location"]) == (303, "/incidents/3")
    cookie = entered.headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert "ssword" not in cookie
    assert (await client.post(ACTION)).status_code == LET_IN
    await client.post("/logout")
    assert (await client.post(ACTION)).status_code == 401


async def test_signing_out_ends_every_copy_of_that_cookie_and_no_other(daemon):
    leaving, staying, copy = daemon.client(), daemon.client(), daemon.client()
    for client in (leaving, staying):
        await client.post("/login", data={"token": TOKEN})
    copy.cookies = dict(leaving.cookies)
    assert (await copy.post(ACTION)).status_code == LET_IN

    await leaving.post("/logout")

    assert (await copy.post(ACTION)).status_code == 401
    assert (await staying.post(ACTION)).status_code == LET_IN


@pytest.mark.parametrize("spoil", ["new token", "later end", "no end", "age"])
async def test_a_cookie_stops_working(daemon, spoil, monkeypatch):
    [(name, value)] = (await daemon.client().post("/login", data={"token": TOKEN})).cookies.items()
    if spoil == "new token":
        daemon.set(token=Secret("literal", "another"))
    elif spoil == "age":
        later = time.time() + 31 * DAY
        monkeypatch.setattr(time, "time", lambda: later)
    else:
        value = "9" + value if spoil == "later end" else "x"
    answer = await daemon.client().post(ACTION, headers={"Cookie": f"{name}={value}"})
    assert answer.status_code == 401


@pytest.mark.parametrize(
    "back",
    ["//evil.example", "/\\evil.example", "/\t/evil.example", "https://evil.example", "/\r\nA: b"],
)
async def test_signing_in_never_leads_to_another_site(daemon, back):
    entered = await daemon.client().post("/login", data={"token": TOKEN, "next": back})
    assert entered.headers["location"] == "/"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:19366", "Sec-Fetch-Site": "same-origin"}, LET_IN),
        ({"Origin": "https://monitor.example"}, LET_IN),
        ({"Referer": "http://127.0.0.1:19366/sites/shop"}, LET_IN),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "https://monitor.example.evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:8000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Referer": "https://evil.example/"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
async def test_a_cross_site_post_is_refused_even_with_the_token(daemon, headers, status):
    daemon.set(public_url="https://monitor.example/xenia")
    assert (await daemon.client().post(ACTION, headers=BEARER | headers)).status_code == status


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("LOCALHOST:8000", "[::1]:19366", "127.0.0.2")),
        *((host, 200) for host in ("monitor.example", "monitor.example:443")),
        *((host, 403) for host in ("evil.example:19366", "localhost.evil.example", "")),
        *((host, 403) for host in ("127.0.0.1.evil.example", "a@localhost", "localhost/<b>")),
    ],
)
async def test_on_loopback_only_our_own_hosts_are_answered(daemon, host, status):
    daemon.set(public_url="https://monitor.example", public=True)
    headers = {"Host": host, "X-Forwarded-Host": "monitor.example"}
    assert (await daemon.client().get("/api/watches", headers=headers)).status_code == status


@pytest.mark.parametrize(
    "proxied",
    [
        {"Host": "monitor.example"},
        {"X-Forwarded-Host": "monitor.example"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Forwarded-Proto": "https"},
        {"X-Real-IP": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
    ],
    ids=str,
)
async def test_a_proxy_does_not_open_a_monitor_on_loopback_to_its_visitors(daemon, proxied):
    async def status(headers):
        return (await daemon.client().get("/api/watches", headers=headers)).status_code

    daemon.set(public_url="https://monitor.example")
    assert [await status(each) for each in ({}, proxied, proxied | BEARER)] == [200, 401, 200]
    daemon.set(token=None)
    assert await status(proxied) == 403
    daemon.set(public=True)
    assert await status(proxied) == 200


async def test_behind_a_proxy_links_and_the_cookie_follow_public_url(daemon):
    daemon.set(public_url="https://monitor.example/xenia", public=True)
    client = daemon.client(url="https://monitor.example")
    for path in ("/", "/xenia", "/xenia/"):
        assert 'href="/xenia/incidents"' in (await client.get(path)).text
    manifest = (await client.get("/.well-known/agent.json")).json()
    assert manifest["resources"][0]["href"] == "https://monitor.example/xenia/about"
    cookie = (await client.post("/xenia/login", data={"token": TOKEN})).headers["set-cookie"]
    assert "Secure" in cookie
    assert "Path=/xenia" in cookie


async def test_every_answer_carries_a_strict_policy(daemon):
    for path in (*paths("GET"), "/static/monitor.css", "/nowhere"):
        headers = (await daemon.client().get(path, headers=BROWSER)).headers
        assert headers["content-security-policy"].startswith("default-src 'none';")
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"


async def test_bad_health_is_a_503_that_names_it_and_leaves_the_surface_up(daemon):
    daemon.unwell = [f"the database {daemon.config.settings.database} is locked"]
    client = daemon.client()
    health = await client.get("/healthz")
    assert (health.status_code, health.json()["detail"]) == (503, "the database is locked")
    assert await codes(client, "GET", OPEN - {"/healthz"}) == {"ok"}
    assert "the database is locked" in (await client.get("/")).text


async def test_a_damaged_database_is_a_503_and_leaves_the_surface_up(daemon):
    daemon.config.settings.database.write_text("no database at all" * 100)
    client = daemon.client()
    answer = await client.get("/api/watches")
    assert (answer.status_code, answer.json()["retryable"]) == (503, True)
    assert answer.json()["detail"].startswith("the database is not a SQLite database")
    assert await codes(client, "GET", OPEN) == {"ok"}
