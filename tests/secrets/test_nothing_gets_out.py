"""A different secret in every place that can hold one, and targets that echo them all."""

import base64
import json
import random
import re
import shlex
import sqlite3
import string
import sys
import threading
import zlib
from contextlib import closing, contextmanager, suppress
from http.server import ThreadingHTTPServer
from importlib.util import find_spec

import httpx

from monitor.alerts.formats import FORMATS
from monitor.checking.remote.messages import digest_of
from monitor.cli.catalog import COMMANDS
from monitor.config.load import load_config
from tests.secrets import echoing
from tests.support.daemon import table, wait_until, webhook_table

#: These read no config and no history, or only name them.
UNCONCERNED = {"demo", "xray", "init", "compare", "completion", "help", "worker"}


class Planted(dict):
    """By place. A `word` is of letters alone, so that only its place shows it to be a secret."""

    def __init__(self, monitor):
        self._monitor = monitor

    def word(self, place, length=12):
        assert place not in self
        self[place] = "".join(random.Random(place).choices(string.ascii_lowercase, k=length))
        return self[place]

    def key(self, place):
        letters = self.word(place)
        self[place] = f"{letters[:2]}7{letters[2:]}"
        return self[place]

    def variable(self, place):
        name = f"V{len(self)}"
        self._monitor.env[name] = self.word(place)
        return name

    def file(self, place):
        path = self._monitor.folder / f"given-{len(self)}"
        path.write_text(self.word(place) + "\n")
        return {"file": str(path)}

    def command(self, place):
        return [
            *(sys.executable, "-S", echoing.__file__, str(self._monitor.folder)),
            *("-p", self.word(f"{place} -p"), f"--pw={self.word(f'{place} --pw')}"),
            self.key(f"{place} argument"),
            f"postgres://me:{self.word(f'{place} password in a URL')}@db/shop",
        ]

    def url(self, place, origin, path):
        return f"{origin}/s/{self.key(f'{place} path')}{path}?s={self.key(f'{place} query')}"

    def values(self, place, prefix):
        return {
            f"{prefix}Login": self.word(f"{place} named"),
            f"{prefix}A": {"env": self.variable(f"{place} from a variable")},
            f"{prefix}B": self.file(f"{place} from a file"),
        }

    def found_in(self, text):
        """The places of those whose start is in a text."""
        return [place for place, secret in self.items() if secret[:7] in text]


@contextmanager
def echoing_site(folder, token):
    with ThreadingHTTPServer(("127.0.0.1", 0), echoing.Site) as server:
        server.folder, server.token, server.heard = folder, token, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def client_file(folder, planted, origin):
    (folder / "given.env").write_text(f"X_FILE={planted.word('envFile')}\n")
    program, *arguments = planted.command("entry")
    local = {
        "command": program,
        "args": [*arguments, f"${{{planted.variable('variable in args')}}}"],
        "env": {"X_PW": planted.word("entry env"), "X_A": f"${{{planted.variable('entry ${}')}}}"},
        "envFile": "given.env",
    }
    url = planted.url("entry url", origin, "/mcp") + f"&t=${{{planted.variable('url ${}')}}}"
    headers = {
        "Authorization": f"Bearer {planted.word('entry header')}",
        "X-A": f"${{env:{planted.variable('header ${}')}}}",
    }
    servers = {"local": local, "remote": {"url": url, "headers": headers}}
    (folder / "given.json").write_text(json.dumps({"mcpServers": servers}))
    return table("[[mcp_servers]]", file="given.json")


def sites(planted, origin):
    def oauth(place):
        return {
            "token_url": planted.url(f"{place} token_url", origin, "/token"),
            "client_id": "monitor",
            "client_secret": planted.word(f"{place} client_secret"),
        }

    request = {"path": "/cart", "headers": planted.values("assertion", "X-Own-")}
    return [
        table("[[site]]", name="stdio"),
        table("[site.mcp]", command=planted.command("mcp"), env=planted.values("mcp env", "X_")),
        table("[[site]]", name="http", headers=planted.values("site", "X-"), oauth=oauth("mcp")),
        table(
            "[site.mcp]",
            url=planted.url("mcp url", origin, "/mcp"),
            headers=planted.values("mcp headers", "X-Own-"),
        ),
        table("[[site]]", name="ax-stdio"),
        table(
            "[site.ax]", mcp=shlex.join(planted.command("ax")), env=planted.values("ax env", "X_")
        ),
        table("[[site]]", name="ax-http"),
        table(
            "[site.ax]",
            mcp=planted.url("ax url", origin, "/mcp"),
            headers=planted.values("ax headers", "X-"),
        ),
        table(
            "[[site]]",
            name="api",
            url=origin,
            profiles=["openapi", "custom"],
            headers=planted.values("api", "X-"),
            oauth=oauth("api"),
        ),
        table("[site.openapi]", documents=[planted.url("document", origin, "/openapi.json")]),
        table(
            "[[site.assertion]]",
            id="cart",
            request=request,
            expect=[{"json": "$.state", "equals": "ok"}],
        ),
    ]


def webhooks(planted, receiver):
    """The receiver is sent these secrets in its URL and headers, and in no message."""
    for name in FORMATS:
        url = f"{receiver.url}/{name}/{planted.word(f'webhook {name}')}"
        keys = {"format": name}
        if name == "apprise":
            if not find_spec("apprise"):
                continue
            url = url.replace("http://", "json://")
        elif name == "pagerduty":
            keys["routing_key"] = planted.word("routing_key", 32)
        elif name == "standard":
            keys["headers"] = planted.values("webhook headers", "X-")
            planted["signing"] = base64.b64encode(planted.word("signing", 24).encode()).decode()
            keys["secret"] = f"whsec_{planted['signing']}"
        yield name, webhook_table(url, name, **keys)


def contents(path):
    """Of a database also its compressed values."""
    data = path.read_bytes()
    if data.startswith(b"SQLite"):
        with closing(sqlite3.connect(path)) as db:
            for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                for value in (
                    value for row in db.execute(f"SELECT * FROM {name}") for value in row
                ):
                    with suppress(TypeError, zlib.error):
                        data += zlib.decompress(value)
    return data.decode("latin-1")


def pages(monitor, token):
    """Every page that a link leads to, and the API's view of the same."""
    headers = {"Authorization": f"Bearer {token}", "Accept": "text/html"}
    paths = ["/", "/incidents", "/metrics", "/healthz", "/api/watches", "/api/incidents"]
    for watch in monitor.watches():
        site, seen = f"/sites/{watch['site']}", f"/observations/{watch['observation']}"
        paths += site, f"/api{site}", f"/api{site}/history", f"/api{site}/acceptances"
        paths += seen, f"/api{seen}", f"/api{seen}/report"
    for incident in monitor.json("incidents", "--all"):
        paths += f"/incidents/{incident['id']}", f"/api/incidents/{incident['id']}"
    for path in paths:
        answer = monitor.get(path, headers=headers)
        assert answer.status_code == 200 or path == "/healthz", path
        if path.startswith("/sites/"):
            paths += set(re.findall(r'href="(/findings/[^"#]+)', answer.text))
        yield path, answer.text


def test_no_planted_secret_is_in_any_output_or_file(monitor, receiver):
    folder, planted, outputs, ran = monitor.folder, Planted(monitor), [], set()

    def run(*words):
        done = monitor.run(*words)
        assert not re.search("Usage:|Traceback", done.stderr), done.stderr
        ran.add(words[0])
        outputs.append((words, done.stdout + done.stderr))
        return done

    def stage(name):
        (folder / "next").write_text(name)
        (folder / "next").rename(folder / "stage")

    with echoing_site(folder, planted.word("access token")) as site:
        origin = f"http://127.0.0.1:{site.server_port}"
        watched = [client_file(folder, planted, origin), *sites(planted, origin)]
        sent = set(planted)
        hooks = dict(webhooks(planted, receiver))
        token = planted.word("token", 32)
        monitor.configure(
            *watched,
            *hooks.values(),
            defaults={"interval": "1h", "confirm": 1},
            token=token,
            heartbeat=f"{receiver.url}/{planted.word('heartbeat')}",
        )
        names = ("local", "remote", "stdio", "http", "ax-stdio", "ax-http", "api")

        stage("whole")
        assert run("validate", "--json").returncode == 0
        assert run("lock").returncode == 0
        assert run("--once").returncode in (0, 1)
        stage("changed")
        assert run("verify", "--markdown").returncode == 1
        run("check", "--site", "local", "--show", "tool:*")
        monitor.start()
        for name in names:
            asked = {
                "trust_env": False,
                "timeout": 60,
                "headers": {"Authorization": f"Bearer {token}"},
            }
            outputs.append(
                (name, httpx.post(f"{monitor.url}/api/sites/{name}/recheck", **asked).text)
            )
        assert {each["site"]["name"] for each in monitor.json("incidents")} == set(names)
        wait_until(
            lambda: {r.path.split("/")[2] for r in receiver.requests} >= hooks.keys(), "each format"
        )
        outputs += pages(monitor, token)
        monitor.stop()

        seen = [watch["observation"] for watch in monitor.watches()]
        for words in (
            *("status", "incidents --json", "why local", "why api --json", "history remote"),
            *(f"show {seen[0]}", f"diff {seen[0]} {seen[1]}", "recheck stdio", "accept http"),
            *("silence api --for 1s --why test", "silences", "unsilence api", "deliveries --json"),
            *("test-webhook standard", "redeliver --all", "login remote", "logout remote"),
        ):
            run(*words.split())
        for name in ("erring", "down"):
            stage(name)
            run("verify", "--json")
            run("--once")
        run("export", "--reports")
        run("export", "--csv")
        run("backup", folder / "backup.db")

    heard = " ".join(site.heard) + (folder / "heard").read_text()
    basic = re.findall(r"Basic (\S+)", heard)
    heard += " ".join(base64.b64decode(each).decode() for each in basic)
    assert set(planted.found_in(heard)) == sent
    assert ran >= COMMANDS.keys() - UNCONCERNED

    for request in receiver.requests:
        body = request.body.decode().replace(
            f'"{planted["routing_key"]}"', "", "pagerduty" in request.path
        )
        outputs.append((request.path.split("/")[2], body))
    given = {"sites.toml", "heard", *(path.name for path in folder.glob("given*"))}
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in given)
    outputs += ((path.name, contents(path)) for path in files)
    assert {where: found for where, text in outputs if (found := planted.found_in(text))} == {}
    assert "[secret]" in dict(outputs)["backup.db"]


def test_a_workers_job_lets_no_guess_at_a_key_be_tested(monitor):
    def digests(key):
        monitor.configure(
            table("[[site]]", name="http"),
            table("[site.mcp]", url=f"https://mcp.example/s/{key}/mcp"),
            table("[[site]]", url="api.example"),
            table("[site.openapi]", documents=[f"/openapi.json?key={key}"]),
        )
        return [digest_of(site) for site in load_config(monitor.config).sites.values()]

    assert digests("swordfish") == digests("marlin")
